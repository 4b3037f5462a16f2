"""Telling a wide table's columns of votes from its other columns."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..._arrays import Floats, Ints
from ..._messages import preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._answers import word
from .._options import Options, advice
from .._table import Column, Table
from .roles import vocabulary

# With fewer values than this, a column's vocabulary proves nothing.
_ENOUGH = 5
# Agreement is measured on this many rows, and only in a panel: a crowd always has guessers.
_SAMPLE_ROWS = 2000
_LARGEST_PANEL = 60
_NAME_THEM = "Name the columns of votes with"
_OR_LONG = "or, for a row per vote, name the columns with item=, annotator= and label=."


def _coded(table: Table, names: Sequence[str]) -> Ints:
    """Return labels as codes of shape (n_sampled_rows, n_names), with -1 for no vote."""
    step = max(len(table) // _SAMPLE_ROWS, 1)
    labels = Column.concat([table[name][::step] for name in names]).map(word)
    return np.where(labels.filled, labels.codes, -1).reshape(len(names), -1).T


def _kappas(codes: Ints) -> Floats:
    """Return Cohen's kappa for each pair of columns; NaN where too few rows tell."""
    n_columns, n_labels = codes.shape[1], codes.max() + 1
    kappas = np.full((n_columns, n_columns), np.nan)
    for a, b in zip(*np.triu_indices(n_columns, 1), strict=True):
        both = (codes[:, a] >= 0) & (codes[:, b] >= 0)
        if (n_rows := both.sum()) >= 2 * _ENOUGH:
            first, second = codes[both, a], codes[both, b]
            chance = np.bincount(first, None, n_labels) @ np.bincount(second, None, n_labels)
            if (chance := chance / n_rows**2) < 1:
                kappas[a, b] = kappas[b, a] = ((first == second).mean() - chance) / (1 - chance)
    return kappas


def _mean(kappas: Floats) -> float:
    known = kappas[~np.isnan(kappas)]
    return float(known.mean()) if len(known) else np.nan


def _loners(table: Table, voters: list[str]) -> list[str]:
    """Return the columns that agree with nobody, in a panel whose other members do."""
    if not 3 <= len(voters) <= _LARGEST_PANEL:
        return []
    kappas = _kappas(_coded(table, voters))
    loners = []
    for i, name in enumerate(voters):
        others = _mean(np.delete(np.delete(kappas, i, 0), i, 1))
        if others > 0.2 and np.fmax.reduce(kappas[i]) < min(0.3, 0.6 * others):
            loners.append(name)
    return loners


def _check_header(table: Table, labels: dict[str, set[str]], users: Counter[str]) -> None:
    original = dict(table.repeated)
    if sum(word(original.get(name, name)) in users for name in labels) >= max(len(labels) - 1, 2):
        raise ValueError(
            f"The first row, {preview([original.get(name, name) for name in table])}, looks like "
            "votes. Give header_row=0 if the file has no header, or "
            f"header_row={table.header_row or 1} if these are annotators' names."
        )


def id_column(table: Table, names: Sequence[str], voters: Sequence[str]) -> list[str]:
    """Return the first column that is no annotator and tells all rows apart, if it can be ids."""
    for name in names:
        column = table[name]
        if name not in voters and column.is_unique and column.filled.all():
            is_first = name == next(iter(table))
            # Further right, only codes such as "A-17" count: not sentences, scores or dates.
            is_code = all(re.fullmatch(r"[^\W\d]\S*", text) for text in column[:100].uses)
            if (is_first and not _names.mentions(name, "about a vote")) or (
                is_code and not _names.is_aside(name) and len(table) >= _ENOUGH
            ):
                return [name]
    return []


def _refuse_strangers(labels: dict[str, set[str]]) -> None:
    """Refuse groups of columns with no label in common, such as names beside votes."""
    left = dict(labels)
    known = next(iter(left.values()), set())
    while linked := [name for name, own in left.items() if own & known]:
        known = known.union(*map(left.pop, linked))
    if left and len(left) < len(labels):
        first = [name for name in labels if name not in left]
        raise ValueError(
            f"The columns {preview(list(left))} have no label in common with the others. "
            f"{_NAME_THEM} {advice(annotators=first)} or {advice(annotators=list(left))}."
        )


def find_voters(table: Table, names: list[str], has_item: bool, options: Options) -> list[str]:
    """Return the columns whose labels other columns use too."""
    usual = [name for name in names if not _names.is_aside(name)]
    if len(usual) < 2:
        usual = [name for name in names if name and not _names.find([name], "remark")]
        usual = usual if len(usual) > 2 else [n for n in usual if not _names.is_aside(n)] or usual
    labels = {name: vocabulary(table[name]) for name in usual}
    users = Counter(label for own in labels.values() for label in own)
    if not has_item and options.header_row is None:
        _check_header(table, labels, users)
    voters, odd = [], []
    for name, own in labels.items():
        column, shared = table[name], sum(users[label] > 1 for label in own)
        n_filled = int(column.filled.sum())
        is_unique = column.n_distinct == len(table)
        if not has_item and name == next(iter(table)) and is_unique and 2 * shared < len(table):
            continue
        if shared and not (is_unique and n_filled > 4 * shared):
            voters.append(name)
        elif name.startswith("unnamed "):
            odd.append(name)
        elif len(table) < _ENOUGH or not n_filled:
            voters.append(name)
        elif _names.mentions(name, "about an item") or (len(own) == 1 and n_filled == len(table)):
            continue
        elif n_filled < _ENOUGH or (len(own) >= n_filled / 2 and 2 * n_filled < len(table)):
            warn(
                f"Column {name!r} has a few entries, such as {preview(list(column.uses), 3)}, that "
                "no other column uses, so it was ignored. If it holds votes, name every "
                "column of votes with annotators=.",
                InputWarning,
            )
        elif column.n_distinct < n_filled / 2:
            odd.append(name)
    if len(odd) == 1 and not any(table[name].n_distinct for name in voters):
        return odd  # one judge
    if odd:
        examples = preview(list(table[odd[0]].uses), 3)
        raise ValueError(
            f"Column {odd[0]!r} holds values such as {examples}, which no other column uses. "
            f"{_NAME_THEM} {advice(annotators=voters) if len(voters) > 1 else 'annotators='} "
            f"{_OR_LONG}"
        )
    return voters


def check_voters(table: Table, voters: list[str], names: list[str]) -> list[str]:
    """Leave out, or warn of, columns that hold labels but may be no annotators."""
    labels = {name: vocabulary(table[name]) for name in voters}
    _refuse_strangers({n: labels[n] for n in voters if table[n].filled.sum() >= 2 * _ENOUGH})
    users = Counter(label for own in labels.values() for label in own)
    doubts = dict.fromkeys(_loners(table, voters), "agrees with no other")
    for name in voters if len(voters) > 2 else ():
        uses = table[name].uses
        if 2 * sum(n for text, n in uses.items() if users[word(text)] == 1) > sum(uses.values()):
            doubts[name] = "mostly holds labels that no other uses"
    flags = [name for name in doubts if _names.mentions(name, "flag")]
    for name in names:
        own = vocabulary(table[name]) if name not in voters else set()
        if name in flags or (
            own
            and own <= users.keys()
            and _names.is_aside(name)
            and not _names.find([name], "remark")
        ):
            warn(
                f"Column {name!r} holds values like the labels, but its name suggests no "
                "annotator, so it was ignored. If it holds votes, name every column of votes "
                "with annotators=.",
                InputWarning,
            )
    voters = [name for name in voters if name not in flags]
    for name in (name for name in doubts if name not in flags):
        warn(
            f"Column {name!r} was read as an annotator, but it {doubts[name]}. If it is none, "
            f"give {advice(annotators=[other for other in voters if other not in doubts])}.",
            InputWarning,
        )
    return voters


def split_by_question(table: Table, voters: list[str], asked: list[str]) -> list[tuple[str, str]]:
    """Return (annotator, question) for names such as "Ann_topic"; none if there is one question."""
    splits = (
        [re.fullmatch(pattern, name) for name in voters]
        for pattern in (r"(.+?)[\W_]+(.+)", r"(.+)[\W_]+(.+)", r"(\D+)(\d+)")
    )
    for found in splits if 4 <= len(voters) <= _LARGEST_PANEL else ():
        pairs = [match.groups() for match in found if match]
        sizes = [len(set(side)) for side in zip(*pairs, strict=True)]
        if len(set(pairs)) < len(voters) or min(sizes) < 2 or np.prod(sizes) != len(voters):
            continue
        kappas = _kappas(_coded(table, voters))
        for side in 1, 0:
            question = np.array([pair[side] for pair in pairs])
            same = question[:, None] == question
            # "gpt_short" and "gpt_long" are two annotators if they answer the same question.
            within, across = _mean(kappas[same]), _mean(kappas[~same])
            if set(asked) & set(question) or within > max(0.15, 2 * abs(across)):
                return [(pair[1 - side], pair[side]) for pair in pairs]
    return []
