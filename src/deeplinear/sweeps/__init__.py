"""Many chains over a grid of settings, on worker processes or a cluster."""
