"""Compiled loops on plain arrays. Their callers validate."""
