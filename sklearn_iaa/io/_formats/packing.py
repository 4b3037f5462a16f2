"""From a path to the bytes of its files, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

from bs4 import UnicodeDammit

from ..._messages import advise
from . import limits

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_BYTES = 2**24


def open_archive(data: bytes) -> zipfile.ZipFile:
    """Open a ZIP file, which never yields more than the sizes that it declares."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(sum(member.file_size for member in archive.infolist()), "The file unpacks to")
    return archive


def _read(file: Any, what: str) -> bytes:
    """Read a stream that does not tell its size, such as a pipe, up to the limit."""
    content = io.BytesIO()
    while block := file.read(_BLOCK_BYTES):
        limits.check_size(content.tell() + len(block), what)
        content.write(block)
    return content.getvalue()


def unpack(path: Path) -> dict[str, bytes]:
    """Return the file's content by name; a ZIP may hold several."""
    limits.check_size(path.stat().st_size, "The file holds")
    with path.open("rb") as file:
        data = _read(file, "The file holds")
    suffix = path.suffix.lower()
    if suffix in _OPENERS:
        damaged = limits.damaged_as(f"a {suffix} file", OSError)
        with damaged, _OPENERS[suffix](io.BytesIO(data)) as file:
            return {path.stem: _read(file, "The file unpacks to")}
    if suffix != ".zip":
        return {path.name: data}
    with limits.damaged_as("a ZIP file"), open_archive(data) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        # macOS adds hidden files of its own.
        return {name: archive.read(name) for name in names if PurePosixPath(name).name[0] != "."}


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text, and the name of its encoding."""
    if encoding is None:
        # Latin-1 takes any bytes, and so keeps the library from guessing further.
        found = UnicodeDammit(data or b" ", user_encodings=["utf-8", "cp1252", "latin-1"])
        text, name = found.unicode_markup or "", found.original_encoding or "utf-8"
        if name.startswith(("utf-", "cp1252")):
            encoding = name.removesuffix("le").removesuffix("be").replace("-", "_")
    else:
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            cause = f"The file is not text in {encoding} ({error})."
            raise ValueError(advise(cause, "Name another with {encoding}.")) from None
    if encoding is None or "\0" in text:
        remedy = "Name its encoding with {encoding}, or its real format with {format}."
        raise ValueError(advise("The file is not text in UTF-8, UTF-16 or Windows-1252.", remedy))
    # MS-DOS programs end a file with this character.
    return text.rstrip("\x1a"), encoding
