"""Cells to a dataset, from a wide table, a long one, or one of similarities."""
