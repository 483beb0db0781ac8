"""Sets of flags that commands share."""
