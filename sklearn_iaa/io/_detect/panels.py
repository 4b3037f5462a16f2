"""Finding a panel: the columns that hold labels of one kind, each from one annotator."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from ..._arrays import Ints
from .. import _names
from .._cells import number_in, word
from .._columns import column_of, n_groups, varies_within
from .sense import agreement, agreement_in_rows
from .survey import FEW, Survey

# Among more columns than this, none is sought that was worked out from its neighbours.
MOST_SEARCHED = 60


def runs(n_columns: int) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each run of two or more neighbours, the longest first."""
    sizes = range(n_columns, 1, -1) if n_columns <= MOST_SEARCHED else [n_columns]
    return ((start, start + n) for n in sizes for start in range(n_columns - n + 1))


def tallies(survey: Survey, names: Sequence[str]) -> list[str]:
    """Return the columns that count, in every row, neighbours' votes for one label or for any."""
    numeric = [name for name in names if survey[name].is_numeric and survey[name].n_distinct > 1]
    if not numeric or survey.n_rows < FEW or len(names) > MOST_SEARCHED:
        return []
    labels, counts = survey.label_codes(names), np.nan_to_num(survey.numbers(numeric))
    # Two columns are equal if their sums under random weights are, which is quick to look up.
    weights = np.random.default_rng(0).integers(2**30, size=len(labels))
    per_label = np.zeros((len(names) + 1, labels.max() + 2))
    np.add.at(per_label, (np.arange(1, len(names) + 1), labels), weights[:, None])
    per_label[:, -1] = per_label[:, :-1].sum(axis=1)
    so_far, totals = per_label.cumsum(axis=0), weights @ counts
    found = set()
    for start, stop in runs(len(names)):
        is_tally = np.isin(totals, so_far[stop] - so_far[start]) & (counts.max(axis=0) > 1)
        found |= set(np.compress(is_tally, numeric).tolist()) - set(names[start:stop])
    return [name for name in names if name in found]


def shares(survey: Survey, names: Sequence[str]) -> list[str]:
    """Return neighbouring columns of fractions that add up to 1 in nearly every row."""
    names = [name for name in names if survey[name].is_numeric and survey[name].n_filled]
    if not any((number_in(text) or 0) % 1 for name in names for text in survey[name].top):
        return []
    values = np.nan_to_num(survey.numbers(names))
    is_share = ((values >= 0) & (values <= 1)).all(axis=0)
    names, values = np.compress(is_share, names).tolist(), values[:, is_share]
    for start, stop in runs(len(names)) if len(values) >= FEW / 2 and len(names) > 1 else ():
        part = values[:, start:stop]
        # Shares are often rounded to two digits.
        if (part % 1).any() and np.mean(np.abs(part.sum(axis=1) - 1) < 0.03) > 0.9:
            return names[start:stop] + shares(survey, names[:start] + names[stop:])
    return []


def _by_vocabulary(survey: Survey, names: list[str]) -> list[list[str]]:
    """Group the columns of which half the cells, or half the labels, are found in others too."""
    users = Counter(label for name in names for label in survey[name].vocabulary)
    links: list[tuple[Any, Any]] = []
    for name in names:
        own = survey[name].vocabulary
        shared = [n for label, n in own.items() if users[label] > 1]
        if 2 * sum(shared) >= own.total() or 2 * len(shared) >= len(own) or len(names) == 2:
            links += [(name, (label,)) for label in own]
    # In a crowd, an annotator's few labels may be ones that nobody else uses.
    few = min(FEW, survey.n_rows)
    links += [(n, kin[0]) for kin in families(names) for n in kin if survey[n].n_filled < few]
    sets = DisjointSet([*names, *((label,) for label in users)])
    for link in links:
        sets.merge(*link)
    found = defaultdict(list)
    for name in names:
        found[sets[name]].append(name)
    return sorted(found.values(), key=len, reverse=True)


def are_rules(survey: Survey, names: list[str]) -> bool:
    """Tell columns that each give one label or abstain."""
    return all(survey[name].n_distinct == 1 and not survey[name].is_full for name in names)


def groups_of(survey: Survey) -> list[list[str]]:
    """Return the groups of columns that hold like labels, the largest first."""
    names = [n for n in survey.open if survey[n].n_filled and not survey[n].fault]
    names = [name for name in names if not survey[name].holds_votes(name)]
    usual = [name for name in names if not _names.mentions(name, "aside")]
    # Where nearly every name mentions, say, confidence, that is what the annotators were asked.
    names = usual if len(usual) > 1 or len(names) < len(usual) + 3 else names
    # An item's id is no label, unless it only has the name of one.
    others = [n for n in _names.find(names, "item") if survey.item is None and not survey[n].recurs]
    if (first := survey.first) in names and survey[first].n_distinct == survey.n_rows:
        shared = survey.vocabulary(names[1:]) & survey.vocabulary([first])
        is_serial = survey.n_rows > 2 and survey.counts_rows(first)
        others += [first] * (is_serial or 2 * len(shared) < survey.n_rows)
    names = [name for name in names if name not in others]
    derived = tallies(survey, names) + shares(survey, names)
    names = [name for name in names if name not in derived]
    # A few rows need not share any label, and nor need rules.
    if survey.n_rows < FEW / 2:
        names = [n for n in names if not (_names.is_id(n) or _names.find([n], "person"))] or names
        brief = [name for name in names if not survey[name].is_wordy]
        names = brief if len(brief) > 1 else names
    elif not are_rules(survey, names):
        return _by_vocabulary(survey, names)
    return [names] * bool(names)


def families(names: Sequence[str]) -> list[list[str]]:
    """Group names that differ only in a number, or else in their last word or their first."""
    found, left = [], list(names)
    for part in r"\d+", r"(?<=[\W_])[^\W_]*$", r"^[^\W_]*(?=[\W_])":
        alike = defaultdict(list)
        for name in left:
            alike[re.sub(part, "#", name)].append(name)
        found += [family for family in alike.values() if len(family) > 1]
        left = [family[0] for family in alike.values() if len(family) == 1]
    return sorted(found, key=len, reverse=True) + [[name] for name in left]


def _is_majority(labels: Ints, is_named_so: bool) -> bool:
    """Tell a last column that always holds a most voted label of the others, who often differ."""
    labels = labels[labels[:, -1] >= 0]
    own, others = labels[:, -1:], labels[:, :-1]
    support = ((others[:, :, None] == others[:, None, :]) & (others >= 0)[:, None]).sum(axis=2)
    is_top = (others == own).sum(axis=1) == support.max(axis=1)
    n_departures = ((others != own) & (others >= 0)).sum() / others.shape[1]
    return bool(is_top.all() and (is_named_so or n_departures >= FEW / 2))


def _is_worked_out(labels: Ints) -> bool:
    """Tell a last column that follows from which labels the others gave, as a minimum does."""
    labels = labels[(labels >= 0).all(axis=1)]
    others, own = labels[:, :-1], labels[:, -1]
    given = column_of([sorted(set(row)) for row in others.tolist()]).codes
    # Only a disagreement that comes again can show that the column always settles it alike.
    split = given[np.ptp(others, axis=1) > 0]
    return (
        len(split) - n_groups(split) >= FEW and n_groups(own) > 1 and not varies_within(given, own)
    )


def is_suspect(name: str) -> bool:
    """Tell a name that is usual for gold, a prediction, a majority or a fact about the item."""
    return _names.mentions(name, "gold", "majority", "other") or _names.is_id(name)


def _standing(survey: Survey, labels: Ints, names: list[str], is_apart: bool) -> str:
    """Judge the last of some columns by the others: a "voter", "doubtful", or "other"."""
    *others, name = names
    own, kinds = survey[name].vocabulary, {frozenset(survey[n].vocabulary) for n in others}
    is_named_so = _names.mentions(name, "majority")
    if (is_named_so or 2 < len(others) <= MOST_SEARCHED) and _is_majority(labels, is_named_so):
        return "other" if is_named_so else "doubtful"
    if not (is_apart or (len(kinds) == 1 < len(others) and set(own) not in kinds)):
        return "voter"
    within = agreement_in_rows(labels[:, :-1])
    across = agreement_in_rows(labels, np.arange(len(names)) // len(others))
    is_constant = len(own) == 1 and survey[name].n_filled == survey.n_rows >= FEW
    if is_constant or (within.is_clear and not across.is_clear and within.kappa > 2 * across.kappa):
        return "other" if is_suspect(name) else "doubtful"
    new = own.keys() - set().union(*kinds)
    n_fractions = sum(own[label] for label in new if (number_in(label) or 0) % 1)
    is_odd = FEW * n_fractions > own.total() or (is_apart and is_suspect(name))
    return "doubtful" if is_odd else "voter"


def split_panel(survey: Survey, group: list[str]) -> tuple[list[str], list[str]]:
    """Return the annotators among columns with like labels, and the columns that may be too.

    A column is doubted only if something sets it apart: its name, or the labels that it uses.
    One that merely disagrees with the others is an annotator, and may be the best.
    """
    plain = [name for name in group if not is_suspect(name)]
    main, *rest = families(plain if len(plain) > 1 else group)
    is_series = len(main) > 1 and (not rest or len(main) > len(rest) or len(rest[0]) > 1)
    base = main if is_series else plain or group
    labels, standing = survey.label_codes(group), dict.fromkeys(group, "voter")
    for place, name in enumerate(group):
        if name in base and (is_series or len(group) > MOST_SEARCHED or len(base) < 2):
            continue
        if len(group) <= MOST_SEARCHED or name not in plain:
            names = [*(other for other in base if other != name), name]
            places = list(map(group.index, names))
            standing[name] = _standing(survey, labels[:, places], names, name not in base)
        # What a formula works out stands to the right of its inputs.
        before = [p for p in range(place) if standing[group[p]] == "voter"]
        may_follow = standing[name] == "voter" and 1 < len(before) <= MOST_SEARCHED
        if may_follow and _is_worked_out(labels[:, [*before, place]]):
            standing[name] = "doubtful"
    voters, doubtful = ([n for n in group if standing[n] == kind] for kind in ("voter", "doubtful"))
    return voters, doubtful


def left_out(survey: Survey, voters: list[str], group: list[str]) -> str:
    """Doubt a panel beside a column that may hold votes in other words, such as Y and N."""
    known, others = survey.vocabulary(voters), [n for n in survey.open if n not in group]
    if survey.n_rows < FEW or len(voters) < 2:
        return ""
    others = [n for n in others if not (is_suspect(n) or _names.mentions(n, "aside"))]
    usual = agreement_in_rows(survey.label_codes(voters)).kappa if others else 0
    for name in others[:MOST_SEARCHED]:
        own, is_related = survey[name], False
        if own.fault == "free text":  # a judge who sometimes explains itself
            is_related = (
                2 * sum(n for t, n in own.top.items() if word(t) in known) > own.top.total()
            )
        elif own.n_distinct == len(known) > 1:
            labels = survey.label_codes([*voters, name])
            row, column = np.nonzero((labels[:, :-1] >= 0) & (labels[:, -1:] >= 0))
            # Rows to which an annotator gave one label agree by the square of the panel's kappa.
            told = agreement(labels[row, -1], labels[row, column], row).kappa
            is_related = told > max(0.75 * usual**2, FEW / 2 / len(labels))
            is_related |= len(families([*voters, name])) == 1
        if is_related:
            cause = f"The column {name!r} may hold votes too, but has labels of its own."
            return f"{cause} If it does, spell them as the others do."
    return ""


def grids(names: Sequence[str]) -> Iterator[list[tuple[str, str]]]:
    """Yield ways to cut names such as "Ann_topic" in two, where each half meets every other."""
    for pattern in r"(.+?)[\W_]+(.+)", r"(.+)[\W_]+(.+)", r"(\D+)(\d+)":
        pairs = [cut.groups() for name in names if (cut := re.fullmatch(pattern, name, re.DOTALL))]
        sizes = [len(set(side)) for side in zip(*pairs, strict=True)]
        if len(set(pairs)) == len(names) > 0 and min(sizes) > 1 and np.prod(sizes) == len(names):
            yield [(first, second) for first, second in pairs]
            yield [(second, first) for first, second in pairs]


def by_question(survey: Survey, names: list[str]) -> list[tuple[str, str]]:
    """Return (annotator, question) for each column, if the columns answer several questions."""
    asked = _names.listed([], survey.options.question)
    for pairs in grids(names) if len(names) <= MOST_SEARCHED else ():
        questions, side = np.unique([question for _, question in pairs], return_inverse=True)
        has_roles = _names.find(questions, "annotator") and _names.find(questions, "label")
        if has_roles or set(asked) & set(questions):
            return pairs
        # "gpt_short" and "gpt_long" are two annotators if they answer the same question.
        labels = survey.label_codes(names)
        within = [agreement_in_rows(labels[:, side == i]) for i in range(len(questions))]
        across = agreement_in_rows(labels, side)
        typical = sorted(within)[len(within) // 2]
        if typical.beats(across) or (typical.is_clear and across.error == np.inf):
            return pairs
    return []
