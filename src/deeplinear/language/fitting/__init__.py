"""Fit a speaker to people's answers, and to the chains that they made."""
