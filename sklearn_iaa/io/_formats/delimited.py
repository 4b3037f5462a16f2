"""CSV and TSV."""

import csv
import io
import re

import numpy as np
import pandas as pd
from pandas import Categorical

from ..._messages import advise
from .._columns import as_text, mapped
from . import limits

# The parser needs several times the memory of what it reads, so it gets this much at once.
_BLOCK_BYTES = 2**22
# Stands in for a delimiter outside ASCII, which pandas' fast parser does not take.
_UNIT_SEPARATOR = "\x1f"


def without_quoted_cells(data: bytes, delimiter: bytes) -> tuple[bytes, int | None]:
    """Shorten each quoted cell to a letter. Also return the row of a stray quote, if any."""
    if b'"' not in data:
        return data, None
    ends = re.escape(delimiter) + rb"\r\n"
    spaces = b"" if delimiter == b" " else b" *+"
    # A quotation mark opens a cell only at its start; elsewhere it is text.
    start = rb'(?<![^%s])%s"' % (ends, spaces)
    bare = re.sub(start + rb'[^"]*+(?:""[^"]*+)*+"%s(?![^%s])' % (spaces, ends), b"q", data)
    stray = re.search(start, bare) if b'"' in bare else None
    return bare, len(bare[: stray.end()].splitlines()) if stray else None


def has_stray_quotes(data: bytes, delimiter: bytes) -> bool:
    """Tell a quote that is never closed, or is closed only after swallowing whole rows."""
    bare, open_row = without_quoted_cells(data, delimiter)
    joins_lines = bare.count(b"\n") < data.count(b"\n")
    widths = (line.count(delimiter) for line in data.splitlines() if line) if joins_lines else ()
    return bool(open_row) or len(set(widths)) == 1


def _blocks(data: bytes, delimiter: bytes, has_quotes: bool) -> list[tuple[slice, int]]:
    """Cut the data between rows, and return each block with the cells in its longest row.

    This refuses too many cells, and a stray quote, which would swallow the rows after it.
    """
    others = bytes(set(range(256)) - set(delimiter + b"\r\n"))
    blocks: list[tuple[slice, int]] = []
    start, size, n_rows = 0, _BLOCK_BYTES, 0
    while start < len(data):
        stop = data.find(b"\n", start + size) + 1 or len(data)
        bare, open_row = data[start:stop], None
        if has_quotes:
            bare, open_row = without_quoted_cells(bare, delimiter)
        if open_row and stop == len(data):
            row = n_rows + open_row
            cause = f"A quotation mark in row {row} is not closed where its cell ends."
            remedy = "Remove it, save the file again from a spreadsheet, or check {delimiter}."
            raise ValueError(advise(cause, remedy))
        if open_row:  # the cut may be inside a cell of several lines
            size *= 2
            continue
        outline = b"\n" + bare.translate(None, others) + b"\n"
        line_ends = np.flatnonzero(np.frombuffer(outline, np.uint8) != delimiter[0])
        blocks.append((slice(start, stop), int(np.diff(line_ends).max())))
        n_rows += max(outline.count(b"\n") - 2, outline.count(b"\r"))
        limits.check_cells(n_rows, max(width for _, width in blocks))
        start, size = stop, _BLOCK_BYTES
    return blocks


def read_grid(data: bytes, delimiter: str, has_quotes: bool) -> list[Categorical]:
    """Return the columns of UTF-8 text, with a cell for every row, title and header included."""
    if not delimiter.isascii():
        data = data.replace(delimiter.encode(), _UNIT_SEPARATOR.encode())
        grid = read_grid(data, _UNIT_SEPARATOR, has_quotes)
        return [mapped(c, lambda cell: cell.replace(_UNIT_SEPARATOR, delimiter)) for c in grid]
    blocks = _blocks(data or b"\n", delimiter.encode(), has_quotes)
    # A first row of text tells pandas how many columns to expect, and that none holds numbers.
    # Saying so with dtype= takes five times as long.
    first_row = delimiter.join("_" * max(width for _, width in blocks)).encode() + b"\n"
    has_padding = delimiter == " " or b' "' in data  # other cells are trimmed later
    try:
        parts = [
            pd.read_csv(
                io.BytesIO(first_row + data[block]),
                sep=delimiter,
                header=None,
                quoting=csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=has_padding,
                low_memory=False,
            ).iloc[1:]
            for block, _ in blocks
        ]
    except pd.errors.ParserError as error:
        raise (MemoryError() if "out of memory" in str(error) else error) from None
    columns = list(zip(*([column for _, column in part.items()] for part in parts), strict=True))
    del parts
    grid = []
    while columns:  # each is let go as soon as it is coded
        codes, texts = pd.factorize(pd.concat(columns.pop(), ignore_index=True))
        grid.append(as_text(codes, texts.to_numpy(object).tolist()))
    return grid[::-1]
