"""Writing results, so that no file is left half-written and text stays text."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from .._messages import printable

Chunks = Iterable[pd.DataFrame]

_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767
# What a spreadsheet would run; a lone sign or a plain number is safe.
_FORMULA = r"^(?=[\s]*(?:=|[-+@](?![0-9.]*$)))"


def check_target(target: Path, *inputs: Path) -> None:
    """Refuse, before any work, an output that cannot be written or is an input."""
    for source in inputs:
        is_same = target.exists() and source.exists() and target.samefile(source)
        if is_same or source.resolve() in target.resolve().parents:
            raise ValueError(
                f"The output {target} would overwrite the input {source}. "
                "Choose another name with -o."
            )
    if not target.resolve().parent.is_dir() or (target.exists() and not target.is_file()):
        raise ValueError(f"Cannot write {target}: name a file in a folder that exists.")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path that takes the target's place only once it is whole."""
    target = target.resolve()
    with TemporaryDirectory(prefix=".sklearn-iaa-", dir=target.parent) as folder:
        partial = Path(folder, target.name)
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        os.replace(partial, target)


def _with_text(chunk: pd.DataFrame, change: Callable[[pd.Series], pd.Series]) -> pd.DataFrame:
    texts = [name for name in ("item", "label") if not pd.api.types.is_numeric_dtype(chunk[name])]
    return chunk.assign(**{name: change(chunk[name].astype(object).map(str)) for name in texts})


def write_delimited(chunks: Chunks, file: Any, delimiter: str, escape: bool) -> None:
    """Write CSV to a binary file; ``escape`` puts an apostrophe before would-be formulas."""
    formula = re.compile(_FORMULA)
    for number, chunk in enumerate(chunks):
        if escape:
            chunk = _with_text(chunk, lambda texts: texts.map(lambda text: formula.sub("'", text)))
        if file.isatty():
            chunk = _with_text(chunk, lambda texts: texts.map(printable)).rename(columns=printable)
        chunk = chunk.assign(
            **{
                name: chunk[name].round(8)
                for name in chunk
                if name == "confidence" or name.startswith("proba_")
            }
        )
        chunk.to_csv(
            file,
            sep=delimiter,
            index=False,
            header=not number,
            encoding="utf-8",
            errors="backslashreplace",
        )


def _write_json(chunks: Chunks, file: Any, lines: bool) -> None:
    parts = (
        c.to_json(orient="records", lines=lines, force_ascii=False).encode()
        for c in chunks
        if len(c)
    )
    if lines:
        file.writelines(parts)
    else:
        file.writelines(
            (b"," if number else b"[") + part[1:-1] for number, part in enumerate(parts)
        )
        file.write(b"]\n")


def _write_parquet(chunks: Chunks, file: Any) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    tables = (pa.Table.from_pandas(chunk, preserve_index=False) for chunk in chunks if len(chunk))
    first = next(tables)
    with parquet.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _write_excel(chunks: Chunks, file: Any) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, n_rows = Workbook(write_only=True), 1
    sheet = book.create_sheet("labels")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, printable(value, _EXCEL_CHARACTERS))
        text.data_type = "s"
        return text

    for number, chunk in enumerate(chunks):
        if (n_rows := n_rows + len(chunk)) > _EXCEL_ROWS:
            raise ValueError(
                f"An Excel sheet holds {_EXCEL_ROWS:,} rows at most. Write .csv or .parquet."
            )
        for row in [chunk.columns] * (not number) + list(chunk.itertuples(index=False)):
            sheet.append([cell(value) for value in row])
    book.save(file)


def table_writer(target: Path | None, escape: bool) -> Callable[[Chunks], None]:
    """Return what writes a table to the target, by its extension, or to standard output."""
    writers: dict[str, Callable[[Chunks, Any], None]] = {
        ".csv": lambda chunks, file: write_delimited(chunks, file, ",", escape),
        ".tsv": lambda chunks, file: write_delimited(chunks, file, "\t", escape),
        ".json": lambda chunks, file: _write_json(chunks, file, lines=False),
        ".jsonl": lambda chunks, file: _write_json(chunks, file, lines=True),
        ".parquet": _write_parquet,
        ".xlsx": _write_excel,
    }
    if target is None:
        return lambda chunks: writers[".csv"](chunks, sys.stdout.buffer)
    if target.suffix.lower() not in writers:
        raise ValueError(
            f"Cannot write {target.name}: end the name in one of {', '.join(writers)}."
        )

    def write(chunks: Chunks) -> None:
        with replacing(target) as partial, partial.open("wb") as file:
            writers[target.suffix.lower()](chunks, file)

    return write
