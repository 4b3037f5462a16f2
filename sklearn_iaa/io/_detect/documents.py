"""Finding the tables in a file: its delimiter, its sheets or members, its JSON records."""

import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..._messages import Message, advise, preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._columns import filled
from .._formats import delimited, format_of, frames, r_table, workbook
from .._formats.packing import decode, unpack
from .._formats.records import Records, inner_records, is_records, read_json
from .._forms import Choice, Document
from .._options import Options
from .header import TOP_ROWS, below_header, named, refuse_short_header

_TOP_BYTES = 2**16
# Excel's hint at the delimiter, on a line of its own.
_HINT = re.compile(r'\A"?sep=."?(?=[\r\n])')
_PAPERWORK = re.compile(r"(?i)(read.?me|licen[cs]e|copying|changelog|citation|codebook|guideline)")
# What doccano writes for a member without annotations, in one format or another.
_NOTHING = re.compile(rb'\s*(\[\s*\]|"")?\s*')


class Piped(NamedTuple):
    """What was read from a pipe, which cannot be read again."""

    path: Path
    files: dict[str, bytes]


Source: TypeAlias = Path | Piped | pd.DataFrame


def _text(name: str, data: bytes, options: Options) -> tuple[str, str]:
    text, encoding = decode(data, options.encoding)
    if options.encoding is None and encoding == "cp1252":
        # No detector tells one legacy encoding from another in a small file, but a person can.
        start = re.search(r"[^\0-\x7f]", text).start()  # type: ignore[union-attr]
        word = re.search(r"\w*[^\0-\x7f]+\w*", text[max(start - 20, 0) : start + 40])
        cause = f"{name} is not Unicode, and was read as Windows-1252, which gives the word "
        shown = f"{word and word[0]!r}. If that is garbled, name the encoding with "
        warn(Message(cause, shown, {"encoding": ...}, "."), InputWarning)
    return text, encoding


def _widths(data: bytes, delimiter: str) -> list[int]:
    """Return the number of cells in each of the top rows; 0 for an empty line."""
    mark = delimiter.encode()
    ends = mark if mark == b" " else mark + b",;\t|"
    top = data[: data.find(b"\n", _TOP_BYTES) + 1 or len(data)]
    lines = delimited.without_quoted_cells(top, ends)[0].splitlines()[:TOP_ROWS]
    return [len(line.split() if mark == b" " else line.split(mark)) * bool(line) for line in lines]


def _find_delimiter(data: bytes, usual: str) -> str:
    """Choose the delimiter that cuts the most rows into equally many cells."""

    def regularity(delimiter: str) -> tuple[int, bool]:
        widths = Counter(_widths(data, delimiter))
        return max((n for width, n in widths.items() if width > 1), default=0), delimiter == usual

    best = max(",;\t|", key=regularity)
    is_spaced = not regularity(best)[0] and len(set(_widths(data, " ")) - {0}) == 1
    return " " if is_spaced else best


def _delimited(name: str, data: bytes, options: Options, usual: str) -> Document:
    (text, encoding), delimiter = _text(name, data, options), options.delimiter
    if not delimiter and r_table.recognise(text):
        text, delimiter = r_table.as_csv(text), ","
    if hint := _HINT.match(text):
        text = text[hint.end() :]
    # Most files are UTF-8 already, and a second copy would only take memory.
    data = data if text.encode() == data else text.encode()
    del text
    delimiter = (delimiter or _find_delimiter(data, usual)).replace("\\t", "\t")
    if len(delimiter) != 1 or delimiter in '"\r\n':
        expected = ", expected one character, or \\t for a tab."
        raise ValueError(Message("Got ", {"delimiter": delimiter}, expected))
    # Much TSV has no quoting at all, and then a quotation mark is text wherever it stands.
    may_be_bare = delimiter == "\t" and data[:1] != b'"'
    is_bare = may_be_bare and delimited.has_stray_quotes(data, b"\t")
    grid = delimited.read_grid(data, delimiter, has_quotes=not is_bare)
    if options.header_row is None and not is_bare:
        refuse_short_header(grid, _widths(data, delimiter))
    return replace(below_header(grid, options), encoding=encoding)


def _is_wrapper(value: dict[str, Any], key: str) -> bool:
    """Tell an object that wraps its records, under a key, from one whose keys are ids."""
    if is_records(inner := value[key]):
        parts = filter(None, value.values())
        alike = (is_records(part) and part[0].keys() == inner[0].keys() for part in parts)
        is_record = _names.find(value, "item") and len(inner) <= len(value)
        return not is_record and (len(value) == 1 or not all(alike))
    return isinstance(inner, dict) and len(inner) > len(value) and is_records(list(inner.values()))


def _unwrapped(value: Any) -> list[Any]:
    """Return the records in a JSON value, whichever way a program wrote its table."""
    if isinstance(value, list):
        if value and all(isinstance(row, list) for row in value):
            return [{str(i): cell for i, cell in enumerate(row, 1)} for row in value]
        return value
    if not isinstance(value, dict) or not value:
        return [value] if value else []
    if {"columns", "data"} <= value.keys():  # pandas' "split"
        rows = zip(value.get("index", range(len(value["data"]))), value["data"], strict=True)
        names = list(map(str, value["columns"]))
        return [{"": index} | dict(zip(names, row, strict=True)) for index, row in rows]
    parts = list(value.values())
    by_column = _names.find(value, "item") or _names.find(value, "annotator")
    if all(isinstance(part, list) for part in parts):
        if by_column and len(set(map(len, parts))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
        return [{"key": key, "labels": part} for key, part in value.items()]
    if not all(isinstance(part, dict) for part in parts):
        return [value]
    keys = list(dict.fromkeys(chain.from_iterable(parts)))
    if by_column or (len(keys) > len(parts) and all(key.isdigit() for key in keys)):
        return [{"": key} | {name: part.get(key) for name, part in value.items()} for key in keys]
    return [{"" if "key" in part else "key": key} | part for key, part in value.items()]


def _from_json(value: Any, path: str | None) -> Document:
    """Return the records at a path; by default the outermost, or the most that an object wraps."""
    steps, walked, outer = path.split(".") if path else [], list[Any](), dict[str, Any]()
    while isinstance(value, dict) and value:
        sizes = {k: len(v) for k, v in value.items() if isinstance(v, list | dict)}
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:2]
        key = steps[0] if steps else next((k for k in largest if _is_wrapper(value, k)), None)
        if key not in sizes:
            break
        outer |= {name: part for name, part in value.items() if name not in sizes}
        value, steps, walked = value[key], steps[1:], [*walked, key]
    records: Records = _unwrapped(value)
    if not records:
        raise ValueError("The file is empty. Export it again.")
    if not is_records(records):
        raise ValueError(
            "Expected a list of JSON objects, one for each vote or item. Name the values with keys."
        )
    # The wrapper's own id or name is not that of its records.
    outer = {name: part for name, part in outer.items() if not _names.find([name], "item")}
    document = Document([outer | r for r in records] if outer else records, path=".".join(walked))
    return below(document, ".".join(steps)) if steps else document


def below(document: Document, path: str) -> Document:
    """Return the records that a document's own records hold at a path."""
    records, inherited = inner_records(document.records, path)
    path = f"{document.path}.{path}" if document.path else path
    return replace(document, content=records, path=path, inherited=inherited)


def from_frame(frame: pd.DataFrame, options: Options) -> Document:
    """Return a data frame as text or, if its cells hold objects, as records."""
    columns = frames.own_columns(frame)
    names = [name for name, _ in columns]
    samples = (values.dropna()[:TOP_ROWS] for _, values in columns if values.dtype == object)
    if any(isinstance(cell, dict) or is_records(cell) for cell in chain.from_iterable(samples)):
        rows = zip(*(values.tolist() for _, values in columns), strict=True)
        return _from_json([dict(zip(names, row, strict=True)) for row in rows], options.records)
    texts = [frames.text_column(values) for _, values in columns]
    return named(names, texts, pd.RangeIndex(1, len(frame) + 1))


def _sheets(data: bytes, options: Options, every: bool) -> list[Document]:
    def choose(known: list[str], visible: list[str]) -> list[str]:
        wanted = list(dict.fromkeys(_names.listed(known, options.sheet)))
        if not set(wanted) <= set(known):
            cause = f"The workbook has the sheets {preview(known, 12)}. Name some of those with "
            raise ValueError(Message(cause, {"sheet": ...}, "."))
        return wanted or visible or known

    grids = workbook.read_grids(data, choose)
    if options.sheet is None:
        cells = {n: sum(map(filled, g), np.zeros(1, int)) for n, g in grids.items()}
        tables = [n for n, per_row in cells.items() if (per_row > (not every)).sum() > (not every)]
        grids = {name: grids[name] for name in tables or list(grids)[:1]}
    documents = []
    for name, grid in grids.items():
        try:
            table = below_header(grid, options)
        except ValueError as error:
            raise ValueError(Message(f"In the sheet {name!r}: ", error.args[0])) from None
        documents.append(replace(table, sheet=name, is_named_by_sheet=len(grids) > 1))
    if options.sheet is None and len(documents) > 1 and not every:
        raise which_tables("workbook", {str(d.sheet): d for d in documents})
    return documents


def which_tables(kind: str, tables: dict[str, Document]) -> Choice:
    """Return the refusal of several tables. Those with like columns may belong together."""
    names = list(tables)
    # A sheet with a name such as "Consensus" is a result, and a list of the items has no votes.
    headers = {
        name: {_names.plain(key) for key in table.keys}
        for name, table in tables.items()
        if not _names.mentions(name, "aside", "majority", "gold")
        and not all(_names.find([key], "item") for key in table.keys)
    }
    alike = (
        [name for name, other in headers.items() if 2 * len(own & other) >= len(own)]
        for own in headers.values()
    )
    together = [some for some in (max(alike, key=len, default=[]), names) if len(some) > 1]
    ways = [*together, *([name] for name in names)]
    return Choice(
        f"The {kind} holds several tables: {preview(names, 12)}.",
        [{"sheet": _names.briefly(some, names)} for some in ways],
    )


def _read(name: str, data: bytes, options: Options, every: bool) -> list[Document]:
    kind = options.format or format_of(name)
    if kind in ("csv", "tsv"):
        found = [_delimited(name, data, options, "," if kind == "csv" else "\t")]
    elif kind in ("json", "jsonl"):
        text, encoding = _text(name, data, options)
        found = [replace(_from_json(read_json(text), options.records), encoding=encoding)]
    elif kind == "parquet":
        found = [from_frame(frames.read_parquet(data), options)]
    elif kind == "excel":
        found = _sheets(data, options, every)
    else:
        remedy = "Save it as .csv, .tsv, .xlsx, .parquet, .json or .jsonl, or give {format}."
        raise ValueError(advise(f"The extension of {name!r} is not known.", remedy))
    return [replace(document, name=name, format=kind) for document in found]


def _tables_in_zip(files: dict[str, bytes]) -> list[str]:
    tables = [n for n in files if format_of(n) and not _PAPERWORK.match(PurePosixPath(n).name)]
    tables = [name for name in tables if not _NOTHING.fullmatch(files[name])]
    # Beside files whose extension promises a table, plain text is prose.
    return [name for name in tables if name[-4:].lower() != ".txt"] or tables


def load(source: Source, options: Options, *, every: bool = False) -> list[Document]:
    """Return a source's tables. With ``every``, a workbook gives all its sheets unasked."""
    if isinstance(source, pd.DataFrame):
        return [replace(from_frame(source, options), name="a data frame", format="frame")]
    if isinstance(source, Path) and source.is_dir():
        document = from_frame(frames.read_folder(source), options)
        return [replace(document, name=source.name, format="parquet")]
    path, unpacked = (source, unpack(source)) if isinstance(source, Path) else source
    files = dict(unpacked)
    del unpacked
    wanted = _names.listed(files, options.sheet) if path.suffix.lower() == ".zip" else []
    if set(wanted) <= files.keys():
        options = replace(options, sheet=None) if wanted else options
    elif any((options.format or format_of(name)) == "excel" for name in files):
        wanted = []  # the names are of sheets
    else:
        cause = f"The ZIP holds {preview(list(files), 12)}, but got {preview(wanted, 12)}."
        raise ValueError(advise(cause, "Name some of those with {sheet}."))
    if len(files) == 1:
        return _read(*files.popitem(), options, every)
    if not (tables := wanted or _tables_in_zip(files)):
        raise ValueError("The ZIP holds no table. Export it again.")
    found = (document for name in tables for document in _read(name, files[name], options, every))
    first, *others = (replace(document, has_siblings=not wanted) for document in found)
    left_out = Counter({"files that are no tables": len(files) - len(tables)})
    return [replace(first, skipped=first.skipped + left_out), *others]
