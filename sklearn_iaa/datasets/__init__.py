"""Simulated votes, and the paper's synthetic task."""

from ._bands import make_bands
from ._votes import simulate_votes

__all__ = ["make_bands", "simulate_votes"]
