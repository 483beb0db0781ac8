"""Cells to lexicons and experiments."""
