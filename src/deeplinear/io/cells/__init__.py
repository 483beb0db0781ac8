"""A grid to a header and rows: the layout, the columns' names, and what each cell stands for."""
