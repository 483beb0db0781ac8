"""Datasets, spectra, schedules and runs: the types that the other layers exchange."""
