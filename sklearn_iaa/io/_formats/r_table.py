"""What R's write.table gives by default: quoted text, with one space between cells."""

import csv
import io
import re
from itertools import chain

from ..._messages import Message

# A header of quoted names, and below it a row that starts with a quoted cell or a number.
_START = re.compile(r'"[^"\r\n]*"( "[^"\r\n]*")+\r?\n("[^"\r\n]*"|[^\s",;|]*) ')
# A vector: one name, and below it a row's name and one cell.
_VECTOR = re.compile(r'"[^"\r\n]*"\r?\n"[^"\r\n]*" ("[^"\r\n]*"|[^\s",;|]+)\r?\n')


def recognise(text: str) -> bool:
    """Tell such a table by its first two rows."""
    return bool(_START.match(text) or _VECTOR.match(text))


def as_csv(text: str) -> str:
    """Rewrite the table with commas, and with an empty heading above the rows' names."""
    # R puts a backslash before a quotation mark, but none before a backslash.
    rows = csv.reader(io.StringIO(text.replace('\\"', '""'), ""), delimiter=" ", strict=True)
    written = io.StringIO()
    try:
        names, first = next(rows), next(rows)
        header = [""] * (len(first) > len(names)) + names
        writer = csv.writer(written)
        writer.writerow(header)
        for row in filter(None, chain([first], rows)):
            if row == names:  # append=TRUE writes the header again
                continue
            if len(row) != len(header):
                raise csv.Error(f"it has {len(row)} cells, not {len(header)}")
            writer.writerow(row)
    except csv.Error as error:
        cause = f"Line {rows.line_num} does not fit a table from R's write.table ({error}). "
        remedy = "Save it with write.csv or, if several spaces separate cells, give "
        raise ValueError(Message(cause, remedy, {"delimiter": " "}, ".")) from None
    return written.getvalue()
