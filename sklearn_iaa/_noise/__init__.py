"""Noise models, which turn votes into evidence about the true class."""
