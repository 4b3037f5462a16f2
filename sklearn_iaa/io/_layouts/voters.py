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
from .._cells import whole_number
from .._options import Options, advice
from .._table import Column, Table
from .roles import share_labels, vocabulary

# With fewer values than this, a column's vocabulary proves nothing.
_ENOUGH = 5
# Agreement is measured on this many rows, and only in a panel: a crowd always has guessers.
_SAMPLE_ROWS = 2000
_LARGEST_PANEL = 60
# Where the typical annotator departs from the majority this often, one who never does is
# suspect. Fewer times will do if the column's name also stands out.
_DEPARTURES = 12
_DEPARTURES_IF_ODDLY_NAMED = 3
_NAME_THEM = "Name the columns of votes with"
_OR_LONG = "or, for a row per vote, name the columns with item=, annotator= and label=."


def sampled_codes(table: Table, names: Sequence[str]) -> Ints:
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
        if (n_rows := both.sum()) >= 4 * _ENOUGH:
            first, second = codes[both, a], codes[both, b]
            chance = np.bincount(first, None, n_labels) @ np.bincount(second, None, n_labels)
            chance = chance / n_rows**2
            if np.ptp(first) and np.ptp(second):
                kappas[a, b] = kappas[b, a] = ((first == second).mean() - chance) / (1 - chance)
    return kappas


def _mean(kappas: Floats) -> float:
    known = kappas[~np.isnan(kappas)]
    return float(known.mean()) if len(known) else np.nan


def _loners(table: Table, voters: list[str]) -> list[str]:
    """Return the columns that agree with nobody, in a panel whose other members do."""
    if not 3 <= len(voters) <= _LARGEST_PANEL:
        return []
    kappas = _kappas(sampled_codes(table, voters))
    loners = []
    for i, name in enumerate(voters):
        others = _mean(np.delete(np.delete(kappas, i, 0), i, 1))
        if others > 0.2 and np.fmax.reduce(kappas[i]) < min(0.3, 0.6 * others):
            loners.append(name)
    return loners


def _odd_names(voters: list[str]) -> list[str]:
    """Return the names beside a numbered series, as "agreed" is beside "coder1" and "coder2"."""
    stems = [re.sub(r"\d+", "", _names.plain(name)) for name in voters]
    stem, n_names = Counter(stems).most_common(1)[0]
    is_series = n_names > max(1, len(voters) / 2)
    return [name for name, own in zip(voters, stems, strict=True) if is_series and own != stem]


def _majority_columns(table: Table, voters: list[str]) -> list[str]:
    """Return the columns that only repeat the label which more than half of the others gave."""
    if not 4 <= len(voters) <= _LARGEST_PANEL:
        return []
    codes, odd, found = sampled_codes(table, voters), _odd_names(voters), []
    # (n_rows, n_voters): the number of columns that hold the same label as this one.
    support = ((codes[:, :, None] == codes[:, None, :]) & (codes >= 0)[:, None, :]).sum(axis=2)
    n_others = (codes >= 0).sum(axis=1) - 1
    for i, name in enumerate(voters):
        most = np.delete(support - (codes == codes[:, [i]]), i, axis=1).max(axis=1)
        is_decided = (codes[:, i] >= 0) & (2 * most > n_others)
        departures = ((codes != codes[:, [i]]) & (codes >= 0))[is_decided].sum(axis=0)
        enough = _DEPARTURES_IF_ODDLY_NAMED if name in odd else _DEPARTURES
        is_majority = (support[:, i] - 1 == most)[is_decided].all()
        if is_majority and np.median(np.delete(departures, i)) >= enough:
            found.append(name)
    return found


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
            # Further right, only rising numbers and codes such as "A-17" count.
            top = column[:100].tolist()
            is_code = all(re.fullmatch(r"[^\W\d]\S*", text) for text in top) or (
                all(map(str.isdecimal, top)) and top == sorted(top, key=float)
            )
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


def _are_rules(table: Table, labels: dict[str, set[str]]) -> bool:
    """Tell columns that each give one label or abstain, and so need not share any."""
    return all(len(own) < 2 and not table[name].filled.all() for name, own in labels.items())


def find_voters(table: Table, names: list[str], has_item: bool, options: Options) -> list[str]:
    """Return the columns whose labels other columns use too."""
    names = [name for name in names if not (_names.find([name], "statistic") and len(names) > 2)]
    usual = [name for name in names if not _names.is_aside(name)]
    unsure = [name for name in names if name and not _names.find([name], "remark")]
    # Where nearly every name mentions, say, confidence, that is what the annotators were asked.
    if len(usual) < 2 and len(unsure) > 2 + len(usual):
        usual = unsure
    usual = usual or [name for name in names if _names.plain(name).startswith("predict")]
    labels = {name: vocabulary(table[name]) for name in usual}
    users = Counter(label for own in labels.values() for label in own)
    if not has_item and options.header_row is None:
        _check_header(table, labels, users)
    if _are_rules(table, labels):
        return usual
    # A column with labels of its own is odd, unless it is plainly text, or about the item.
    voters, odd = [], []
    are_numbers = all(map(whole_number, users))
    for name, own in labels.items():
        column, shared = table[name], sum(users[label] > 1 for label in own)
        n_filled = int(column.filled.sum())
        is_unique = column.n_distinct == len(table)
        may_be_ids = not has_item and name == next(iter(table)) and is_unique
        if may_be_ids and (2 * shared < len(table) or _names.mentions(name, "thing")):
            continue
        if shared and not (is_unique and n_filled > 4 * shared):
            voters.append(name)
        elif name.startswith("unnamed "):
            odd.append(name)
        elif len(table) < _ENOUGH or not n_filled or (n_filled < _ENOUGH and are_numbers):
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
        named = advice(annotators=voters) if share_labels(table, voters) else "annotators="
        examples = preview(list(table[odd[0]].uses), 3)
        raise ValueError(
            f"Column {odd[0]!r} holds values such as {examples}, which no other column uses. "
            f"{_NAME_THEM} {named} {_OR_LONG}"
        )
    return voters


def check_voters(table: Table, voters: list[str], names: list[str]) -> list[str]:
    """Leave out, or warn of, columns that hold labels but may be no annotators."""
    labels = {name: vocabulary(table[name]) for name in voters}
    if _are_rules(table, labels):
        return voters
    _refuse_strangers({n: labels[n] for n in voters if table[n].filled.sum() >= 2 * _ENOUGH})
    users = Counter(label for own in labels.values() for label in own)

    def brings_own_labels(name: str) -> bool:
        uses = table[name].uses
        return 2 * sum(n for text, n in uses.items() if users[word(text)] == 1) > sum(uses.values())

    def is_like_votes(name: str) -> bool:
        own = vocabulary(table[name])
        return bool(own) and own <= users.keys()

    strange = [name for name in voters if len(voters) > 2 and brings_own_labels(name)]
    doubtful = list(dict.fromkeys(strange + _loners(table, voters)))
    flags = [name for name in doubtful if _names.mentions(name, "flag")]
    asides = [n for n in names if n not in voters and _names.mentions(n, "about a vote")]
    if ignored := flags + list(filter(is_like_votes, asides)):
        warn(
            f"The columns {preview(ignored, 12)} hold values like the labels, but their names "
            "suggest no annotators, so they were ignored. If they hold votes, name every column "
            "of votes with annotators=.",
            InputWarning,
        )
    if counted := [name for name in doubtful if name not in flags]:
        warn(
            f"The columns {preview(counted, 12)} were read as annotators, but they agree with no "
            "other, or mostly hold labels of their own. If they are no annotators, give "
            f"{advice(annotators=[name for name in voters if name not in doubtful])}.",
            InputWarning,
        )
    voters = [name for name in voters if name not in flags]
    if derived := _majority_columns(table, voters):
        warn(
            f"The columns {preview(derived)} were read as annotators, but they always hold the "
            "majority of the others. If they were worked out from those, give "
            f"{advice(annotators=[name for name in voters if name not in derived])}.",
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
        kappas = _kappas(sampled_codes(table, voters))
        for side in 1, 0:
            question = np.array([pair[side] for pair in pairs])
            same = question[:, None] == question
            # "gpt_short" and "gpt_long" are two annotators if they answer the same question.
            within, across = _mean(kappas[same]), _mean(kappas[~same])
            is_known = set(asked) & set(question) or (
                _names.find(question, "annotator") and _names.find(question, "label")
            )
            if is_known or within > max(0.15, 2 * abs(across)):
                return [(pair[1 - side], pair[side]) for pair in pairs]
    return []
