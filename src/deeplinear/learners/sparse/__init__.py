"""Linear networks for thousands of items that each have a few inputs."""
