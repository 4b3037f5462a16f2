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
from . import limits
from .document import Document
from .header import SAMPLE_ROWS, below_header
from .packing import decode

_DELIMITERS = ",;\t|"
_SAMPLE_CHARACTERS = 2**20
# Excel's hint at the delimiter, on a line of its own.
_HINT = re.compile(r'\A"?sep=."?(?=[\r\n])')
# Stands in for a delimiter outside ASCII, which pandas' fast parser does not take.
_UNIT_SEPARATOR = "\x1f"


def _find_delimiter(sample: str, usual: str) -> str:
    """Choose the delimiter that cuts the most rows into equally many cells."""

    def regularity(delimiter: str) -> tuple[int, bool]:
        rows = csv.reader(io.StringIO(sample, ""), delimiter=delimiter, skipinitialspace=True)
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(map(len, islice(rows, SAMPLE_ROWS)))
        return max((n for width, n in widths.items() if width > 1), default=0), delimiter == usual

    return max(_DELIMITERS, key=regularity)


def _without_quoted_cells(data: bytes, delimiter: bytes) -> bytes:
    """Blank out the quoted cells, and refuse a stray quote, which would swallow rows."""
    if b'"' not in data:
        return data
    ends = re.escape(delimiter) + rb"\r\n"
    spaces = b"" if delimiter == b" " else b" *+"
    # A quotation mark opens a cell only at its start; elsewhere it is text.
    start = rb"(?<![^%s])%s\"" % (ends, spaces)
    bare = re.sub(start + rb'[^"]*+(?:""[^"]*+)*+"%s(?![^%s])' % (spaces, ends), b"", data)
    if b'"' in bare and (stray := re.search(start, bare)):
        row = len(bare[: stray.end()].splitlines())
        raise ValueError(
            f"A quotation mark in row {row} is not closed where its cell ends. Remove "
            "it, save the file again from a spreadsheet, or check delimiter=."
        )
    return bare


def _width(data: bytes, delimiter: bytes) -> int:
    """Count the cells in the longest row, and refuse too many in all."""
    others = bytes(set(range(256)) - set(delimiter + b"\r\n"))
    outline = _without_quoted_cells(data, delimiter).translate(None, others)
    line_ends = np.flatnonzero(np.frombuffer(b"\n" + outline + b"\n", np.uint8) != delimiter[0])
    width = int(np.diff(line_ends).max())
    limits.check_cells(max(outline.count(b"\n"), outline.count(b"\r")), width)
    return width


def _grid(data: bytes, delimiter: str) -> list[Column]:
    width = _width(data, delimiter.encode())
    # A first row of text tells pandas how many columns to expect, and that none holds numbers.
    # Saying so with dtype= takes five times as long.
    first_row = delimiter.join(["_"] * width).encode() + b"\n"
    cells = pd.read_csv(
        io.BytesIO(first_row + data),
        sep=delimiter,
        header=None,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    coded = (pd.factorize(column.iloc[1:]) for _, column in cells.items())
    return [Column.coded(codes.astype(np.int32), texts.to_numpy(object)) for codes, texts in coded]


def read(data: bytes, options: Options, usual: str) -> Document:
    """Read text whose cells are separated by one character, which is ``usual`` if in doubt."""
    text, encoding = decode(data, options.encoding)
    delimiter = options.delimiter or _find_delimiter(text[:_SAMPLE_CHARACTERS], usual)
    if len(delimiter := delimiter.replace("\\t", "\t")) != 1 or delimiter in '"\r\n':
        raise ValueError(f"Got delimiter={delimiter!r}, expected one character, or \\t for a tab.")
    stand_in = delimiter if delimiter.isascii() else _UNIT_SEPARATOR
    if hint := _HINT.match(text):
        text = text[hint.end() :]
    data = (text or "\n").replace(delimiter, stand_in).encode()
    del text
    try:
        grid = _grid(data, stand_in)
    except pd.errors.ParserError as error:
        if "out of memory" in str(error):
            raise MemoryError from None
        raise
    if stand_in != delimiter:
        grid = [column.map(lambda cell: cell.replace(stand_in, delimiter)) for column in grid]
    return Document(*below_header(grid, options.header_row), encoding=encoding)
