"""The command line: one thin module for each command. Heavy libraries are imported late."""
