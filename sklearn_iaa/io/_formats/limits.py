"""The limits of size, and the error for bytes that a library cannot read."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from ..._messages import advise

MAX_BYTES = 2**30  # of a file, and of what it unpacks to
MAX_CELLS = 200_000_000
IF_TOO_LARGE = (
    "Keep only the columns of votes, or save them as a Parquet folder and aggregate that."
)


def check_size(n_bytes: int, what: str) -> None:
    """Refuse more bytes than the limit."""
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"{what} more than the limit of {MAX_BYTES / 2**20:,.0f} MB. {IF_TOO_LARGE}"
        )


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a table with more cells than the limit."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The table has {n_rows:,} rows and {n_columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. {IF_TOO_LARGE}"
        )


@contextmanager
def damaged_as(kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about the bytes into one that says what to do."""
    errors += (EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
    try:
        yield
    except MemoryError:  # pyarrow's is also one of its own errors
        raise
    except errors as error:
        cause = f"The file is damaged, encrypted or not {kind} ({error})."
        remedy = "Export it again, or name its real format with {format}."
        raise ValueError(advise(cause, remedy)) from None
