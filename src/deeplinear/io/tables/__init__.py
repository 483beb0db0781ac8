"""Cells to a dataset of items and features, from a wide or a long table."""
