"""A `Result`, and the renderers that show any of them. They know nothing of modes or words."""
