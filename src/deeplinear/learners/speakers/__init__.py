"""The speaker: a learner of words that gives every word a probability."""
