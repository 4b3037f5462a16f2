"""The report on a labelling project.

``report`` gathers the figures, as data, from a module for each section. ``findings.txt`` words
them and ``tables.toml`` gives their tables headings. ``page`` and ``workbook`` lay both out.
"""

from .question import Asked, Entry
from .report import Report, build_report

__all__ = ["Asked", "Entry", "Report", "build_report"]
