"""The command line: one thin function for each command. Heavy libraries are imported late."""
