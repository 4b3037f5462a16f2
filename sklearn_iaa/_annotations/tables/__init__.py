"""Wide, long and count tables into coded votes."""

from .coding import REPEATS
from .counts import read_counts
from .long import check_columns, check_roles, encode_ids, read_long
from .wide import read_wide

__all__ = [
    "REPEATS",
    "check_columns",
    "check_roles",
    "encode_ids",
    "read_counts",
    "read_long",
    "read_wide",
]
