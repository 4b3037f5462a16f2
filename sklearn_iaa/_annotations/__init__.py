"""The container of votes, and the ways from tables into it."""

from .container import Annotations

__all__ = ["Annotations"]
