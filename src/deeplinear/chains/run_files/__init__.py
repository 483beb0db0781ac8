"""Run files: netCDF with a format version. docs/run-files.md describes the layout."""
