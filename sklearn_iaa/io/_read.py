"""From a path to Annotations: the format, then the layout, then the votes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any, TypeAlias

import pandas as pd

from .._annotations import Annotations
from .._annotations.labels import as_list
from .._messages import preview
from .._validation import check_choice
from . import _files, _flat_exports, _grid, _json, _names, _nested_exports
from ._ballots import from_rows, to_annotations
from ._options import Options
from ._tables import read_table

LAYOUTS = ("wide", "long", "label-studio", "mturk", "toloka", "prodigy", "argilla", "doccano")
_NESTED = {
    "label-studio": _nested_exports.label_studio,
    "prodigy": _nested_exports.prodigy,
    "argilla": _nested_exports.argilla,
}
_FLAT = {
    "label-studio": _flat_exports.label_studio,
    "mturk": _flat_exports.mturk,
    "toloka": _flat_exports.toloka,
}

Content: TypeAlias = pd.DataFrame | _json.Records


def read_annotations(
    path: str | PathLike[str],
    *,
    format: str | None = None,
    layout: str | None = None,
    item: str | None = None,
    annotator: str | None = None,
    label: str | None = None,
    annotators: Any = None,
    question: str | None = None,
    gold: Any = None,
    classes: Any = None,
    missing_values: Any = None,
    repeats: str = "share",
    merge_spellings: bool = True,
    sheet: str | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> Annotations:
    """Read votes from a spreadsheet, or from an annotation tool's export.

    Each choice that is left at None is read from the file, and where the file is
    ambiguous the error names the option that settles it. Ids are text, as written, and
    items keep the file's order. The result's ``summary`` accounts for every row.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed as .gz, .bz2, .xz or .zip. The limits are
        1 GB packed or unpacked, 200 million cells, and 100 levels of JSON.
    format : {"csv", "tsv", "excel", "parquet", "json", "jsonl"}, default=None
        By default, that of the extension.
    layout : str, default=None
        "wide" (a column per annotator), "long" (a row per vote), "label-studio",
        "mturk", "toloka", "prodigy", "argilla" or "doccano".
    item, annotator, label : str, default=None
        The columns of a long table. A wide table has only ``item``.
    annotators : list of str, default=None
        The columns of a wide table that hold votes.
    question : str, default=None
        The question to read, where the file holds several.
    gold : str, path, mapping or Series, default=None
        Trusted labels: a column, a file of items and labels, or labels keyed by item.
    classes : list, default=None
        All allowed labels.
    missing_values : label or list of labels, default=None
        The marks for no vote, besides an empty cell, NaN, null and #N/A. By default a
        warning says how marks such as NA and None were read.
    repeats : {"share", "last", "count"}, default="share"
        As in :meth:`Annotations.from_long`.
    merge_spellings : bool, default=True
        Merge labels that differ only in case, spacing, width or a final full stop, under
        the commonest spelling.
    sheet : str, default=None
        The sheet of a workbook.
    header_row : int, default=None
        The number of the header's row, from 1. With 0 the columns are named 1, 2, ...
    delimiter, encoding : str, default=None
        For text. UTF-8, UTF-16 and Windows-1252 need no ``encoding``.

    Returns
    -------
    Annotations

    Examples
    --------
    >>> from pathlib import Path
    >>> from sklearn_iaa.io import read_annotations
    >>> rows = ["id;a;b", "007;cat;Cat ", "008;dog;"]
    >>> _ = Path("votes.csv").write_text(chr(10).join(rows))
    >>> votes = read_annotations("votes.csv")
    >>> votes.items.tolist(), votes.summary["merged"]
    (['007', '008'], {'Cat': 'cat'})
    """
    check_choice("format", format, (None, *_files.FORMATS))
    check_choice("layout", layout, (None, *LAYOUTS))
    is_column = names_column(gold)
    item, annotator, label = (
        None if name is None else str(name) for name in (item, annotator, label)
    )
    voters = None if annotators is None else [str(name) for name in as_list(annotators)]
    options = Options(
        format=format,
        layout=layout,
        item=item,
        annotator=annotator,
        label=label,
        annotators=voters,
        question=question,
        gold_column=gold if is_column else None,
        classes=classes,
        missing_values=missing_values,
        repeats=repeats,
        merge_spellings=merge_spellings,
        sheet=sheet,
        header_row=header_row,
        delimiter=delimiter,
        encoding=encoding,
    )
    notes: dict[str, Any] = {"skipped": Counter()}
    ballots = _ballots(_contents(Path(path), options, notes), options, notes)
    if is_column and notes["layout"] not in ("wide", "long"):
        raise ValueError(
            f"There is no file {gold!r}. "
            "For a tool's export, gold= names a file of items and labels."
        )
    return to_annotations(ballots, None if is_column else read_gold(gold), options, notes)


def names_column(gold: Any) -> bool:
    """Tell a column of gold labels from a file of them."""
    return isinstance(gold, str) and not Path(gold).is_file() and not _files.format_of(gold)


def read_gold(gold: Any) -> pd.Series | None:
    """Return labels by item, from a mapping or a file."""
    if gold is None or isinstance(gold, Mapping | pd.Series):
        return None if gold is None else pd.Series(gold, dtype=object)
    if not isinstance(gold, str | PathLike):
        raise TypeError(
            f"Got gold as a {type(gold).__name__}, expected a column, a file or labels keyed by "
            "item. For a label per row, call with_gold on the result."
        )
    try:
        content, *_ = _contents(Path(gold), Options(), {"skipped": Counter()}).values()
    except ValueError as error:
        raise ValueError(f"In the gold file: {error}") from None
    table = _as_table(content)
    items, labels = (
        _names.find(table, "item"),
        _names.find(table, "gold") or _names.find(table, "label"),
    )
    if table.shape[1] == 2 and (items or labels):
        items = items or [name for name in table if name not in labels]
        labels = labels or [name for name in table if name not in items]
    if len(items) != 1 or len(labels) != 1:
        raise ValueError(
            f"The gold file has the columns {preview(list(table), 12)}. "
            "Name two of them 'item' and 'label'."
        )
    return table.set_index(items[0])[labels[0]]


def _contents(path: Path, options: Options, notes: dict[str, Any]) -> dict[str, Content]:
    files = _files.unpack(path)
    if len(files) > 1:
        notes["skipped"]["files that are no tables"] = sum(
            not _files.format_of(name) for name in files
        )
        files = {name: data for name, data in files.items() if _files.format_of(name)}
    if not files:
        raise ValueError("The ZIP holds no table. Export it again.")
    return {name: _content(name, data, options, notes) for name, data in files.items()}


def _content(name: str, data: bytes, options: Options, notes: dict[str, Any]) -> Content:
    kind = notes["format"] = options.format or _files.format_of(name)
    if kind is None:
        raise ValueError(
            f"The extension of {name!r} is not known. Save it as .csv, .tsv, .xlsx, .parquet, "
            ".json or .jsonl, or name one of those formats with format=."
        )
    if kind == "excel":
        return _grid.read_excel(data, options, notes)
    if kind == "parquet":
        return _grid.read_parquet(data)
    text, notes["encoding"] = _files.decode(data, options.encoding)
    if kind in ("json", "jsonl"):
        return _json.read_records(text)
    return _grid.read_delimited(text, "\t" if kind == "tsv" else ",", options, notes)


def _as_table(content: Content) -> pd.DataFrame:
    return content if isinstance(content, pd.DataFrame) else _json.as_table(content)


def _tool(content: Content) -> tuple[str | None, bool]:
    """Recognise an export by its keys, and say whether its votes are nested."""
    records = [] if isinstance(content, pd.DataFrame) else content
    keys = (
        set(content.columns)
        if isinstance(content, pd.DataFrame)
        else {key for record in records for key in record}
    )
    lists = [record.get("annotations", record.get("completions")) for record in records]
    if any(
        isinstance(part, dict) and "result" in part
        for parts in lists
        if isinstance(parts, list)
        for part in parts
    ):
        return "label-studio", True
    if {"_input_hash", "answer"} <= keys:
        return "prodigy", True
    is_nested = any(
        isinstance(given, list)
        for r in records
        if isinstance(r.get("responses"), dict)
        for given in r["responses"].values()
    )
    if is_nested or any(str(key).endswith(".responses.users") for key in keys):
        return "argilla", True
    signs = {
        "label-studio": {"id", "annotator", "annotation_id"},
        "mturk": {"HITId", "WorkerId"},
        "toloka": {"ASSIGNMENT:worker_id"},
    }
    return next((tool for tool, names in signs.items() if names <= keys), None), False


@contextmanager
def _expecting(layout: str) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(
            f"The file is not laid out as a {layout} export is ({type(error).__name__}: {error}). "
            "Export it again, or name another layout with layout=."
        ) from None


def _ballots(contents: dict[str, Content], options: Options, notes: dict[str, Any]) -> pd.DataFrame:
    (name, content), *others = contents.items()
    tool, nested = _tool(content)
    layout = options.layout or (None if options.annotator or options.annotators else tool)
    lone = (
        PurePosixPath(name).stem == "all"
        and layout is None
        and not _names.find(_as_table(content), "annotator")
    )
    if others or layout == "doccano" or (lone and {"id", "label"} <= set(_as_table(content))):
        notes["layout"] = "doccano"
        return _flat_exports.doccano(
            {name: _as_table(part) for name, part in contents.items()}, options
        )
    if layout is None or layout in ("wide", "long"):
        return read_table(_as_table(content), options, notes)
    notes["layout"] = layout
    with _expecting(layout):
        if layout in _FLAT and not (nested and layout in _NESTED):
            return _FLAT[layout](_as_table(content), options)
        if options.item or options.label:
            raise ValueError(
                f"A {layout} export has no columns to name with item= or label=. Use question=."
            )
        records = content.to_dict("records") if isinstance(content, pd.DataFrame) else content
        numbered = enumerate(records, 1)
        return from_rows(
            [
                {"row": number} | ballot
                for number, record in numbered
                for ballot in _NESTED[layout](record)
            ]
        )
