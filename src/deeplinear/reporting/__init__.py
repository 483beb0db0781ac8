"""The HTML page, and how results look in a notebook."""
