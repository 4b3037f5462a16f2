"""From a path to the bytes of its files, within the limits of size."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from charset_normalizer import from_bytes

MAX_BYTES = 2**30  # of a file, and of what it unpacks to
MAX_CELLS = 200_000_000

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_FORMATS = {
    "csv": (".csv", ".txt"),
    "tsv": (".tsv", ".tab"),
    "excel": (".xlsx", ".xlsm"),
    "parquet": (".parquet", ".pq"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
}
FORMATS = tuple(_FORMATS)
_LARGER = "Keep only the columns of votes, or save them as a Parquet folder and aggregate that."


def format_of(name: str) -> str | None:
    """Name the format that a file's extension stands for."""
    return next((kind for kind, ends in _FORMATS.items() if name.lower().endswith(ends)), None)


def check_size(n_bytes: int, what: str) -> None:
    """Refuse more bytes than the limit."""
    if n_bytes > MAX_BYTES:
        raise ValueError(f"{what} more than the limit of {MAX_BYTES / 2**20:,.0f} MB. {_LARGER}")


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a table with more cells than the limit."""
    if n_rows * n_columns > MAX_CELLS:
        raise ValueError(
            f"The table has {n_rows:,} rows and {n_columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. {_LARGER}"
        )


@contextmanager
def damaged_as(kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about the bytes into one that says what to do."""
    errors += (EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
    try:
        yield
    except errors as error:
        raise ValueError(
            f"The file is damaged, encrypted or not {kind} ({error}). Export it again, or "
            "name its real format with format=."
        ) from None


def open_archive(data: bytes) -> zipfile.ZipFile:
    """Open a ZIP file, which never yields more than the sizes that it declares."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()), "The file unpacks to")
    return archive


def unpack(path: Path) -> dict[str, bytes]:
    """Return the file's content by name; a ZIP may hold several."""
    if path.is_dir():
        raise ValueError("This is a folder. Name a file in it, or see sklearn_iaa.dask.aggregate.")
    check_size(path.stat().st_size, "The file holds")
    with path.open("rb") as file:
        # A pipe does not tell its size.
        data = file.read(MAX_BYTES + 1)
    check_size(len(data), "The file holds")
    suffix = path.suffix.lower()
    if suffix in _OPENERS:
        with damaged_as(f"a {suffix} file", OSError), _OPENERS[suffix](io.BytesIO(data)) as file:
            data = file.read(MAX_BYTES + 1)
        check_size(len(data), "The file unpacks to")
        return {path.stem: data}
    if suffix != ".zip":
        return {path.name: data}
    with damaged_as("a ZIP file"), open_archive(data) as archive:
        members = [PurePosixPath(name) for name in archive.namelist() if not name.endswith("/")]
        # macOS adds hidden files of its own.
        return {str(m): archive.read(str(m)) for m in members if not m.name.startswith(".")}


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, and the name of its encoding."""
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(
        data, cp_isolation=candidates, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in str(match):
        raise ValueError(
            f"The file is not text in {', '.join(candidates)}. Name its encoding with encoding=, "
            "or its real format with format=."
        )
    return str(match), match.encoding
