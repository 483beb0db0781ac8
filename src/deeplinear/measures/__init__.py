"""Plain functions of datasets, runs and chains."""
