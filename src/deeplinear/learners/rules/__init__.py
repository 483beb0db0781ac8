"""Two-layer linear networks that learn by rules other than gradient descent."""
