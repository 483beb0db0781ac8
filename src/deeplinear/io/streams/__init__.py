"""Tables too tall to hold, read a few rows at a time."""
