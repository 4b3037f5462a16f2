"""From a path to documents. Each format has a file here, and a line in ``FORMATS``."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ..._messages import preview
from .._names import listed
from .._options import Options, advice
from . import delimited, parquet, records, workbook
from .document import Document
from .packing import unpack


class Format(NamedTuple):
    """How a format is recognised and read."""

    suffixes: tuple[str, ...]
    read: Callable[[bytes, Options], list[Document]]


FORMATS = {
    "csv": Format((".csv", ".txt"), partial(delimited.read, usual=",")),
    "tsv": Format((".tsv", ".tab"), partial(delimited.read, usual="\t")),
    "excel": Format((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), workbook.read),
    "parquet": Format(parquet.SUFFIXES, parquet.read),
    "json": Format((".json",), records.read),
    "jsonl": Format((".jsonl", ".ndjson"), records.read),
}
_PAPERWORK = re.compile(
    r"(read.?me|licen[cs]e|copying|changelog|citation|codebook|guidelines?)\b", re.IGNORECASE
)
# What doccano writes for a member without annotations, in one format or another.
_NOTHING = re.compile(rb'\s*(\[\s*\]|"")?\s*')


def format_of(name: str) -> str | None:
    """Name the format that a file's extension stands for."""
    return next((key for key, its in FORMATS.items() if name.lower().endswith(its.suffixes)), None)


def _tables_in_zip(files: dict[str, bytes], named: list[str]) -> dict[str, bytes]:
    if named:
        return {name: files[name] for name in named}
    tables = {
        name: data
        for name, data in files.items()
        if format_of(name)
        and not _PAPERWORK.match(PurePosixPath(name).name)
        and not _NOTHING.fullmatch(data)
    }
    # Beside files whose extension promises a table, plain text is prose.
    return {name: data for name, data in tables.items() if name[-4:].lower() != ".txt"} or tables


def _read(name: str, data: bytes, options: Options) -> list[Document]:
    kind = options.format or format_of(name)
    if kind is None:
        raise ValueError(
            f"The extension of {name!r} is not known. Save it as .csv, .tsv, .xlsx, .parquet, "
            ".json or .jsonl, or name one of those formats with format=."
        )
    return [replace(found, name=name, format=kind) for found in FORMATS[kind].read(data, options)]


def _has_sheets(files: dict[str, bytes], options: Options) -> bool:
    return any((options.format or format_of(name)) == "excel" for name in files)


def load(path: Path, options: Options) -> list[Document]:
    """Return what a file holds: one document or, from a ZIP or a workbook, perhaps several."""
    if path.is_dir():
        return [parquet.read_folder(path)]
    files = unpack(path)
    named = listed(files, options.sheet)
    if named and set(named) <= files.keys():
        options = replace(options, sheet=None)
    elif named and path.suffix.lower() == ".zip" and not _has_sheets(files, options):
        raise ValueError(
            f"The ZIP holds {preview(list(files), 12)}, but got {preview(named, 12)}. Name some of "
            "those with sheet=, or leave it out."
        )
    else:  # any names are of sheets
        named = []
    if len(files) == 1:
        return _read(*files.popitem(), options)
    tables = _tables_in_zip(files, named)
    if not tables:
        raise ValueError("The ZIP holds no table. Export it again.")
    documents = [
        replace(document, has_siblings=not named)
        for name, data in tables.items()
        for document in _read(name, data, options)
    ]
    left_out = Counter({"files that are no tables": len(files) - len(tables)})
    return [replace(documents[0], skipped=documents[0].skipped + left_out), *documents[1:]]


def several_tables(documents: list[Document]) -> ValueError:
    """Return the error for a ZIP whose tables do not belong together."""
    largest = max(documents, key=lambda document: len(document.table))
    return ValueError(
        f"The ZIP holds several tables: {preview([d.name for d in documents], 12)}. Choose one, "
        f"as with {advice(sheet=largest.name)}, or unpack it and name the files of votes."
    )
