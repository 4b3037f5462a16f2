"""Votes from spreadsheets and from annotation tools' exports."""

from ._read import read_annotations, read_questions

__all__ = ["read_annotations", "read_questions"]
