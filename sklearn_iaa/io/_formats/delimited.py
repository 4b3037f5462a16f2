"""CSV and TSV."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd

from .._options import Options
from .._table import Column
from . import limits, r_table
from .document import Document
from .header import SAMPLE_ROWS, below_header, refuse_short_header
from .packing import decode

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 2**20
# The parser needs several times the memory of what it reads, so it gets this much at once.
_BLOCK_BYTES = 2**22
# Excel's hint at the delimiter, on a line of its own.
_HINT = re.compile(r'\A"?sep=."?(?=[\r\n])')
# Stands in for a delimiter outside ASCII, which pandas' fast parser does not take.
_UNIT_SEPARATOR = "\x1f"


def _top_rows(sample: str, delimiter: str) -> list[list[str]]:
    """Return the first rows, each with as many cells as the file gives it."""
    reader = csv.reader(io.StringIO(sample, ""), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(reader, SAMPLE_ROWS))
    return rows[:-1] if len(sample) == _SAMPLE_CHARACTERS else rows


def _find_delimiter(sample: str, usual: str) -> str:
    """Choose the delimiter that cuts the most rows into equally many cells."""

    def regularity(delimiter: str) -> tuple[int, bool]:
        widths = Counter(map(len, _top_rows(sample, delimiter)))
        return max((n for width, n in widths.items() if width > 1), default=0), delimiter == usual

    return max(_DELIMITERS, key=regularity)


def _without_quoted_cells(data: bytes, delimiter: bytes) -> tuple[bytes, int | None]:
    """Blank out the quoted cells. Also return the row of a quote that is left open, if any."""
    if b'"' not in data:
        return data, None
    ends = re.escape(delimiter) + rb"\r\n"
    spaces = b"" if delimiter == b" " else b" *+"
    # A quotation mark opens a cell only at its start; elsewhere it is text.
    start = rb'(?<![^%s])%s"' % (ends, spaces)
    bare = re.sub(start + rb'[^"]*+(?:""[^"]*+)*+"%s(?![^%s])' % (spaces, ends), b"", data)
    stray = re.search(start, bare) if b'"' in bare else None
    return bare, len(bare[: stray.end()].splitlines()) if stray else None


def _blocks(data: bytes, delimiter: bytes) -> list[tuple[slice, int]]:
    """Cut the data between rows, and return each block with the cells in its longest row.

    This refuses too many cells, and a stray quote, which would swallow the rows after it.
    """
    others = bytes(set(range(256)) - set(delimiter + b"\r\n"))
    blocks: list[tuple[slice, int]] = []
    start, size, n_rows = 0, _BLOCK_BYTES, 0
    while start < len(data):
        stop = data.find(b"\n", start + size) + 1 or len(data)
        bare, open_row = _without_quoted_cells(data[start:stop], delimiter)
        if open_row and stop == len(data):
            raise ValueError(
                f"A quotation mark in row {n_rows + open_row} is not closed where its cell ends. "
                "Remove it, save the file again from a spreadsheet, or check delimiter=."
            )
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


def _grid(data: bytes, delimiter: str) -> list[Column]:
    blocks = _blocks(data, delimiter.encode())
    # A first row of text tells pandas how many columns to expect, and that none holds numbers.
    # Saying so with dtype= takes five times as long.
    first_row = delimiter.join("_" * max(width for _, width in blocks)).encode() + b"\n"
    parts = [
        pd.read_csv(
            io.BytesIO(first_row + data[block]),
            sep=delimiter,
            header=None,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        ).iloc[1:]
        for block, _ in blocks
    ]
    columns = list(zip(*([column for _, column in part.items()] for part in parts), strict=True))
    del parts
    grid = []
    while columns:  # each is let go as soon as it is coded
        codes, texts = pd.factorize(pd.concat(columns.pop(), ignore_index=True))
        grid.append(Column.coded(codes.astype(np.int32), texts.to_numpy(object)))
    return grid[::-1]


def read(data: bytes, options: Options, usual: str) -> list[Document]:
    """Read text whose cells are separated by one character, which is ``usual`` if in doubt."""
    text, encoding = decode(data, options.encoding)
    delimiter = options.delimiter
    if not delimiter and r_table.recognise(text):
        text, delimiter = r_table.as_csv(text), ","
    delimiter = delimiter or _find_delimiter(text[:_SAMPLE_CHARACTERS], usual)
    if len(delimiter := delimiter.replace("\\t", "\t")) != 1 or delimiter in '"\r\n':
        raise ValueError(f"Got delimiter={delimiter!r}, expected one character, or \\t for a tab.")
    stand_in = delimiter if delimiter.isascii() else _UNIT_SEPARATOR
    if hint := _HINT.match(text):
        text = text[hint.end() :]
    top = _top_rows(text[:_SAMPLE_CHARACTERS], delimiter)
    text = (text or "\n").replace(delimiter, stand_in)
    # Most files are UTF-8 already, and a second copy would only take memory.
    data = data if text.encode() == data else text.encode()
    del text
    try:
        grid = _grid(data, stand_in)
    except pd.errors.ParserError as error:
        if "out of memory" in str(error):
            raise MemoryError from None
        raise
    if stand_in != delimiter:
        grid = [column.map(lambda cell: cell.replace(stand_in, delimiter)) for column in grid]
    if options.header_row is None:
        refuse_short_header(top, grid)
    return [Document(*below_header(grid, options.header_row), encoding=encoding)]
