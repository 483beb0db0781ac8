"""Inflection: how the forms of words fare as they pass from learner to learner."""
