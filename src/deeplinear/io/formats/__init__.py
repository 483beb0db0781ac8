"""Files to a grid of cells, with a module for each family of formats."""
