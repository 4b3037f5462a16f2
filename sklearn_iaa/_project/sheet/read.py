"""Reading gold: from review sheets, other tables, tools' exports and mappings."""

import errno
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._annotations.frames import as_pandas
from ..._messages import preview, warn
from ...exceptions import InputWarning
from ...io import _names
from ...io._cells import text_of
from ...io._sheets import Sheet, item_ids, read_sheets
from ...io._study import Study
from . import exports
from .identity import DRAWN, FINGERPRINT, Identity
from .match import Rows, checked_ids, match_rows, refuse_merged_classes

_COLUMNS = ["item", "question", "label"]


@dataclass(frozen=True, eq=False)
class GoldSheet:
    """A table of gold, whose rows have found their items."""

    name: str
    path: Path | None
    answers: pd.DataFrame  # item, question and label, as text
    # In the sheet's order: each row's place among the items, its cell under drawn, the seed of
    # its fingerprint or "", is_filled, and is_gone if its item was deleted from the votes.
    rows: pd.DataFrame
    notes: Sequence[str] = ()  # the warnings from reading it

    def is_replaced_by(self, later: "GoldSheet") -> bool:
        """Tell this sheet, filled in further or corrected, from a new one under the same name."""
        if self.path is None or later.path != self.path:
            return False
        answered = self.rows["place"][self.rows["is_filled"]]
        return answered.empty or bool(answered.isin(later.rows["place"]).any())


class _Wanted(NamedTuple):
    """What gold is sought for, and how the votes name their items."""

    questions: Sequence[str]
    other_questions: Sequence[str]  # which the votes answer too
    item_columns: Sequence[str]
    identity: Identity | None

    def ask_for_names(self, name: str, columns: Any) -> ValueError:
        """Return the error for a table whose columns could mean several things."""
        gold = "'gold'" if len(self.questions) == 1 else f"'{self.questions[0]}.gold' and so on"
        proviso = f", if they answer {preview(self.questions)}" if self.other_questions else ""
        return ValueError(
            f"The gold in {name} has the columns {preview(list(columns), 12)}. Name them 'item' "
            f"and {gold}{proviso}."
        )


def _has_gold(names: Any) -> bool:
    return bool(_names.find(names, "gold")) or any(name.endswith(".gold") for name in names)


def _answer_columns(
    names: list[str], questions: Sequence[str], others: Sequence[str]
) -> dict[str, list[str]]:
    """Return the candidates for each question's column; ``others`` are questions not wanted."""
    found = {}
    # Beside a column that is called gold, any other holds something else, such as a suggestion.
    has_gold = _has_gold(names)
    for question in questions:
        forms = [f"{question}.gold", f"gold.{question}"]
        forms += _names.find(names, "gold") if len(questions) == 1 else []
        forms += [] if has_gold else [question, f"{question}.label"]
        found[question] = next(filter(None, (_names.matching(names, form) for form in forms)), [])
    if len(questions) == 1 and not has_gold and not found[questions[0]]:
        free = [name for name in names if not _names.matching(others, name.removesuffix(".label"))]
        found[questions[0]] = _names.find(free, "label") or free
    return {question: columns for question, columns in found.items() if columns}


def _answers(name: str, table: pd.DataFrame, names: list[str], wanted: _Wanted) -> pd.DataFrame:
    """Return the question and label of each answer in some columns, by its row's position."""
    table = table.reset_index(drop=True)
    asking = next(iter(_names.find(names, "question")), None)
    if asking and not table[asking].isin(wanted.questions).any():
        asking = None
    names = [column for column in names if column and column != asking]
    found = _answer_columns(names, [""] if asking else wanted.questions, wanted.other_questions)
    if not found or any(len(columns) > 1 for columns in found.values()):
        raise wanted.ask_for_names(name, table)
    parts = []
    for question, (column,) in found.items():
        part = pd.DataFrame(
            {"question": table[asking] if asking else question, "label": table[column]}
        )
        # Under gold, an empty cell is not filled in yet. Elsewhere it ticks no checkbox.
        is_sheet = "gold" in _names.plain(column)
        parts.append(part[part["label"].notna() & ((part["label"] != "") | (not is_sheet))])
    return pd.concat(parts)


def _id_columns(table: pd.DataFrame, wanted: _Wanted) -> list[str]:
    if "item" in table:
        return ["item"]
    if wanted.item_columns and all(name in table for name in wanted.item_columns):
        return list(wanted.item_columns)
    found = _names.find(table, "item") or _names.matching(table, FINGERPRINT)
    if not found and table.shape[1] == 2:
        answers = _answer_columns(list(table), wanted.questions, wanted.other_questions)
        found = [name for name in table if [name] not in answers.values()]
    return found if len(found) == 1 else []


def _with_longer_ids(table: pd.DataFrame, wanted: _Wanted) -> pd.DataFrame:
    """Complete the ids of a sheet from before a column that it shows became part of the id."""
    parts = list(wanted.item_columns)
    hidden = [name for name in parts if name == "item" or name not in table]
    if not wanted.identity or "item" not in table or len(parts) < 2 or len(hidden) != 1:
        return table
    ids, items = (
        item_ids(table.assign(**{hidden[0]: table["item"]}), parts),
        wanted.identity.study.items,
    )
    if not ids.isin(items).any():
        return table
    return table.assign(item=ids).drop(columns=FINGERPRINT, errors="ignore")


def _rows(name: str, table: pd.DataFrame, wanted: _Wanted) -> Rows:
    table = _with_longer_ids(table, wanted)
    if not (names := _id_columns(table, wanted)):
        raise wanted.ask_for_names(name, table)
    ids = table[names[0]] if len(names) == 1 else item_ids(table, names)
    identity = wanted.identity
    texts = [column for column in identity.text_columns if column in table] if identity else []
    return Rows(name, table, ids, texts, are_ids_loose=bool(identity and identity.has_row_numbers))


def _from_table(name: str, table: pd.DataFrame, wanted: _Wanted) -> tuple[Rows, pd.DataFrame]:
    endings = {column.split(".")[-1] for column in table}
    if {"label", "confidence", "n_votes"} <= endings and not _has_gold(table):
        warn(
            f"{name} looks like the output of aggregate, and each of its labels is taken as true. "
            "Unless a person has checked them all, the model is measured against itself: put the "
            "checked ones in a column named gold.",
            InputWarning,
        )
    rows, ids = _rows(name, table, wanted), _id_columns(table, wanted)
    return rows, _answers(name, table, [column for column in table if column not in ids], wanted)


def _from_export(name: str, sheet: Sheet, wanted: _Wanted) -> tuple[Rows, pd.DataFrame]:
    data, given, ids = exports.flatten(sheet)
    rows = exports.task_rows(name, str(sheet.tool), data, ids, wanted.identity)
    rows = rows if isinstance(rows, Rows) else _rows(name, rows, wanted)
    if given.columns.empty:
        return rows, pd.DataFrame(columns=_COLUMNS[1:])
    return rows, _answers(name, given, exports.closed_questions(given, wanted.questions), wanted)


def _refuse_row_numbers(gold: pd.Series, wanted: _Wanted) -> None:
    """Refuse a column that was taken from a table, and so is keyed by that table's rows."""
    index, is_from_sheet = gold.index, str(gold.name).endswith("gold")
    if index.name or index.dtype.kind not in "iu":
        return
    n_items = len(wanted.identity.study.items) if wanted.identity else np.inf
    if not index.max() < max(2 * len(index), n_items if is_from_sheet else 0):
        return
    if not (wanted.identity and wanted.identity.study.items.tolist() == list(map(str, index))):
        raise ValueError(
            "The index of the gold may hold row numbers, and not ids. Give the whole table, with "
            "its column 'item'. If the index does hold ids, name it: gold.rename_axis('item')."
        )


def _from_mapping(gold: Any, wanted: _Wanted) -> tuple[Rows, pd.DataFrame]:
    if len(wanted.questions) > 1:
        raise ValueError(
            "Labels keyed by item cannot be the gold of several questions. Give a table with the "
            f"columns 'item', '{wanted.questions[0]}.gold' and so on."
        )
    ids = [
        "/".join(map(text_of, k)) if isinstance(k, tuple) else text_of(k) for k, _ in gold.items()
    ]
    labels = [text_of(sorted(v, key=str) if isinstance(v, set) else v) for _, v in gold.items()]
    table = pd.DataFrame({"item": ids, "gold": labels}, range(1, len(ids) + 1), dtype=object)
    rows = Rows("the gold", table, table["item"], [], are_ids_exact=True)
    return rows, _answers(rows.name, table, ["gold"], wanted)


def _from_frame(frame: pd.DataFrame, wanted: _Wanted) -> tuple[Rows, pd.DataFrame]:
    frame = frame.rename(columns=str)
    if "item" not in frame and any(frame.index.names):
        frame = frame.reset_index(names=[str(name) for name in frame.index.names])
    elif frame.shape[1] == 1:
        _refuse_row_numbers(frame.iloc[:, 0], wanted)
        frame = frame.reset_index(names="item")
    return _from_table("the table", frame.astype(object).map(text_of).astype(object), wanted)


def _tabs_of_gold(path: Path, tabs: list[Sheet]) -> list[Sheet]:
    """Leave out the tabs that the user has added to a review sheet, or to a tab with gold."""
    with_gold = [tab for tab in tabs if _has_gold(tab.frame)]
    ours = [tab for tab in tabs if _names.matching(tab.frame, DRAWN)]
    if ours and (others := [t.name for t in with_gold if t not in ours and "item" in t.frame]):
        warn(
            f"In {path.name}, the tabs {preview(others)} are no review sheets, and are not read. "
            "To use their gold, save each as a file of its own.",
            InputWarning,
        )
    return ours or with_gold or tabs


def _from_file(path: Path, wanted: _Wanted) -> Iterator[tuple[Rows, pd.DataFrame]]:
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, "There is no such file of gold", str(path))
    try:
        sheets = read_sheets(path)
    except ValueError as error:
        cause = str(error).partition(". ")[0]  # the options that it advises are for the votes
        raise ValueError(f"In the gold file {path.name}: {cause}. Save it as plain CSV.") from None
    sheets = sheets if path.suffix.lower() == ".zip" else _tabs_of_gold(path, sheets)
    for sheet in sheets:
        name = path.name if len(sheets) == 1 else f"{path.name} ({sheet.name})"
        # A column of gold that somebody added to an export overrules the answers beside it.
        is_overruled = _has_gold(sheet.frame) and "annotation_id" not in sheet.frame
        if sheet.tool in exports.TOOLS and not (is_overruled and sheet.tool != "label-studio"):
            yield _from_export(name, sheet, wanted)
        else:
            yield _from_table(name, sheet.frame, wanted)


def _tables(source: Any, wanted: _Wanted) -> list[tuple[Rows, pd.DataFrame]]:
    if isinstance(source, pd.Series):
        _refuse_row_numbers(source, wanted)
    if isinstance(source, Mapping | pd.Series):
        return [_from_mapping(source, wanted)]
    if isinstance(source, str | PathLike):
        tables = list(_from_file(Path(source), wanted))
    elif isinstance(frame := as_pandas(source), pd.DataFrame):
        tables = [_from_frame(frame, wanted)]
    else:
        raise TypeError(
            f"Got gold as a {type(source).__name__}, expected a file, a data frame such as a "
            "sheet's filled to_frame(), or labels keyed by item. For a label per row, call "
            "Annotations.with_gold."
        )
    if tables and not any(len(answers) for _, answers in tables):
        warn(f"The gold in {tables[0][0].name} holds no labels. Fill some in.", InputWarning)
    return tables


def _is_answered(rows: Rows, answers: pd.DataFrame) -> Any:
    return np.isin(np.arange(len(rows.ids)), answers.index[answers["label"] != ""])


def read_gold(sources: Sequence[Any], identity: Identity) -> list[GoldSheet]:
    """Read files, data frames and mappings of gold for a study."""
    study, sheets = identity.study, []
    usual = study.accounts[0].item_columns
    wanted = _Wanted(study.question_names, study.other_questions, usual, identity)
    for source in sources:
        for rows, answers in _tables(source, wanted):
            places = match_rows(rows, identity, is_filled := _is_answered(rows, answers))
            answers = answers[places[answers.index.to_numpy(int)] >= 0]
            answers = answers.assign(item=study.items[places[answers.index.to_numpy(int)]])
            marks = _names.matching(rows.frame, DRAWN)
            drawn = rows.frame[marks[0]].to_numpy(object) if marks else ""
            seeds = rows.fingerprints["seed"].to_numpy(object)
            # A row whose text was edited has no place either, but its item is still there.
            is_gone = (places < 0) & (rows.are_ids_loose | ~rows.ids.isin(study.items).to_numpy())
            listed = pd.DataFrame(
                {
                    "place": places,
                    DRAWN: drawn,
                    "seed": seeds,
                    "is_filled": is_filled,
                    "is_gone": is_gone,
                }
            )
            path = Path(source).resolve() if isinstance(source, str | PathLike) else None
            sheets.append(GoldSheet(rows.name, path, answers[_COLUMNS], listed))
    return sheets


def with_sheets(study: Study, sheets: Sequence[GoldSheet]) -> Study:
    """Return the study with the gold of these sheets."""
    if not sheets:
        return study
    study = study.with_gold(pd.concat([sheet.answers for sheet in sheets], ignore_index=True))
    for sheet in sheets:
        exports.refuse_verdicts(sheet.name, sheet.answers["label"], study)
        if sheet.path and sheet.path.suffix.lower() in (".csv", ".tsv"):
            for votes in study.questions.values():
                refuse_merged_classes(sheet.name, sheet.answers["label"], votes.classes)
    return study


def gold_table(sources: Sequence[Any], question: str, item_columns: Sequence[str]) -> pd.DataFrame:
    """Return the item, question and label of all gold, for votes that are too many to list."""
    parts = [pd.DataFrame(columns=_COLUMNS)]
    for source in sources:
        for rows, answers in _tables(source, _Wanted([question], [], item_columns, None)):
            ids = checked_ids(rows, _is_answered(rows, answers)).to_numpy(object)
            parts.append(answers.assign(item=ids[answers.index.to_numpy(int)])[_COLUMNS])
    return pd.concat(parts, ignore_index=True)
