"""Wide, long and count tables into coded votes."""

from ..frames import as_cells
from .coding import REPEATS
from .counts import read_counts
from .long import check_columns, encode_ids, read_long
from .wide import read_wide

__all__ = [
    "REPEATS",
    "as_cells",
    "check_columns",
    "encode_ids",
    "read_counts",
    "read_long",
    "read_wide",
]
