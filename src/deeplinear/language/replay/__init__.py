"""Replay: teach a model what people were taught, and compare their answers."""
