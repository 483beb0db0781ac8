"""What a learner is, its default settings, and the linear learners."""
