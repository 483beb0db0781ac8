"""Bytes to a grid of cells: one module for each kind of file."""
