"""The tables as people see them, on the page and in the workbook alike."""

import tomllib
from collections.abc import Callable, Iterator
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...io._cells import text_of
from .question import Figures
from .wording import decimal, percent, quoted, roughly, whole

_FAMILIES = {"raw": "Raw agreement", "alpha": "Krippendorff's alpha", "fleiss": "Fleiss' kappa"}
_FAMILIES |= {"cohen_kappa": "Cohen's kappa", "gwet_ac1": "Gwet's AC1", "gwet_ac2": "Gwet's AC2"}
_YARDSTICKS = {
    "gold": "Right on {own} of {n} gold items, against {others} for the others.",
    "labels": "Matches the label on {own} of {n} items, against {others} for the others there.",
    "partners": "Agrees with the second voter on {own} of {n} items; others do on {others}.",
}
_MARKS = {"is_gold": "gold", "is_drawn": "drawn at random"}
_MARKS |= {"is_overruled": "against the majority", "is_tied": "tied vote"}


class Field(NamedTuple):
    """A column under its heading."""

    title: str
    kind: str  # "text", "votes", or a kind of number
    values: Any  # an array
    limits: tuple["Field", ...] = ()  # the ends of an interval, if there is one


class Listing(NamedTuple):
    """A table under its title, with the rows that matter most first."""

    path: str
    fields: list[Field]
    title: str
    sheet: str
    note: str = ""
    is_drawn: bool = False  # a page shows it as a picture, where that has room for it


def source(name: str) -> str:
    """Read a file of this package."""
    return files(__package__).joinpath(name).read_text("utf-8")


def _field(title: str, values: Any, kind: str = "text", *limits: Any) -> Field:
    if kind == "text":
        codes, distinct = pd.factorize(np.asarray(values, dtype=object), use_na_sentinel=False)
        return Field(title, kind, np.array([*map(text_of, distinct)], dtype=object)[codes])
    ends = [_field(f"{title}, {n}", v, kind) for n, v in zip(("low", "high"), limits, strict=False)]
    return Field(title, kind, np.asarray(values, dtype=float), tuple(ends))


def _slip(row: Any) -> str:
    if not row.rate > 0:
        return ""
    items = f"{percent(row.rate)} of {whole(row.rate_of)} {'gold ' * row.measured}items"
    if hasattr(row, "option"):
        verb, have = ("Misses", "have") if row.truth else ("Ticks", "lack")
        return f"{verb} it on {items} that {have} it."
    are = "that are" if row.measured else "labelled"
    return f"Votes {quoted(row.mistaken_for)} on {items} {are} {quoted(row.truth)}."


def _why(row: Any) -> str:
    rates = {"own": percent(row.own), "others": percent(row.others), "n": whole(row.n_items)}
    said = [_YARDSTICKS[row.against].format(**rates)] * (row.verdict != "leans")
    said += ["That may still be chance."] * (row.verdict == "unsure")
    if not np.isnan(row.lean):
        side = "above" if row.lean > 0 else "below"
        said.append(f"Scores {decimal(abs(row.lean), 1)} steps {side} the others on average.")
    return " ".join([*said, _slip(row)])


def _cast(row: Any) -> str:
    if hasattr(row, "option"):
        verbs = "Rightly omits", "Wrongly ticks", "Misses", "Rightly ticks"
        return f"{verbs[2 * row.truth + row.vote]} {quoted(row.option)}"
    return f"{quoted(row.vote)} for {quoted(row.truth)}"


def _outcome(row: Any) -> str:
    if row.differs:
        return "The first is higher."
    if not row.needs_all:
        return f"Not told apart. About {roughly(row.more_gold):,} more gold labels may settle it."
    if np.isfinite(row.more_gold):
        return "Not told apart. Even gold on all of their items may not settle it."
    return "Too close for gold on these items to settle."


def _named(row: Any) -> str:
    name = next(name for key, name in _FAMILIES.items() if row.coefficient.startswith(key))
    weights = row.coefficient.rpartition("_")[2]
    return f"{name}, {weights} weights" if weights in ("linear", "quadratic") else name


# The columns that put several figures of a row into words.
_WORDED: dict[str, Callable[[Any], str]] = {"slip": _slip, "why": _why, "outcome": _outcome}
_WORDED |= {"cast": _cast, "named": _named}
_WORDED |= {"pair": lambda row: f"{text_of(row.first)} \u2013 {text_of(row.second)}"}


def _fields(table: pd.DataFrame, columns: list[str], is_scale: bool) -> Iterator[Field]:
    # Groups are compared in a mean on a scale, and else in a share.
    estimates = "estimate", "mean" if is_scale else "share"
    for key, title, *kind in (column.split(" | ") for column in columns):
        key, start = ("estimate", "") if key in estimates else (key, f"{key}_")
        values = [*map(_WORDED[key], table.itertuples())] if key in _WORDED else table.get(key)
        if values is None:
            continue
        limits = table.filter([f"{start}low", f"{start}high"]).dropna(axis=1, how="all")
        is_guess = key == "estimate" and "n_labelled" in table and limits.empty
        field = _field(title + " (a guess)" * is_guess, values, *kind, *limits.to_numpy().T)
        if (pd.notna(field.values) & (field.values.astype(object) != "")).any():
            yield field


def listings(question: Figures) -> Iterator[Listing]:
    """Yield each table that a question has, apart from its items."""
    for path, look in tomllib.loads(source("tables.toml")).items():
        table: Any = question
        for key in path.split("."):
            table = None if table is None else table[key]
        if table is not None and len(table):
            fields = _fields(table, look.pop("columns"), question["kind"] == "scale")
            yield Listing(path, [*fields], **look)


def item_listing(figures: Figures) -> Listing:
    """List the items with their text, and with their answers to every question."""
    questions, answers = figures["questions"], []
    for name, question in questions.items():
        table, start = question["items"], f"{name}: " * (len(questions) > 1)
        notes = np.full(len(table), "", dtype=object)
        for key, mark in _MARKS.items():
            notes[table[key]] += np.where(notes[table[key]] == "", mark, f", {mark}").astype(object)
        kinds = {"label": "text", "confidence": "percent", "score": "decimal", "status": "text"}
        answers += [_field(start + k.title(), table[k], v) for k, v in kinds.items() if k in table]
        answers.append(Field(f"{start}Votes", "votes", table["votes"].to_numpy()))
        answers += [Field(f"{start}Note", "text", notes)] * bool((notes != "").any())
    kept = [Field(name, "text", np.array(texts, object)) for name, texts in figures["kept"].items()]
    note = "The least sure come first, and gold last."
    note += " To see each item's text here, name its column with the option keep." * (not kept)
    return Listing(
        "items", [_field("Item", table["item"]), *kept, *answers], "Items", "Items", note
    )


def tally(votes: list[tuple[Any, Any, float]]) -> str:
    """Write who voted what, with a line for each answer and the most voted first."""
    voters: dict[Any, list[tuple[Any, float]]] = {}
    for who, answer, weight in votes:
        voters.setdefault(answer, []).append((who, weight))
    lines = []
    for answer, cast in sorted(voters.items(), key=lambda pair: -sum(n for _, n in pair[1])):
        names = ", ".join(text_of(who) for who, _ in cast if who is not None)
        total = round(sum(n for _, n in cast), 2)
        lines.append(f"{text_of(answer) or 'no ticks'} ({total:g})" + f": {names}" * bool(names))
    return "\n".join(lines)
