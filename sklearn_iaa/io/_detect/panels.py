"""Finding a panel: the columns that hold labels of one kind, each from one annotator."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._arrays import Ints
from ..._messages import preview
from .. import _names
from .._cells import number_in
from .sense import agreement, agreement_in_rows
from .survey import FEW, Survey

# Among more columns than this, none is sought that was worked out from its neighbours.
MOST_SEARCHED = 60


def runs(n_columns: int) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each run of two or more neighbours, the longest first."""
    sizes = range(n_columns, 1, -1) if n_columns <= MOST_SEARCHED else [n_columns]
    return ((start, start + n) for n in sizes for start in range(n_columns - n + 1))


def tallies(survey: Survey, names: Sequence[str]) -> list[str]:
    """Return the columns that count, in every row, some neighbours' votes for a label or for any."""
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


def by_vocabulary(survey: Survey, names: Sequence[str]) -> list[list[str]]:
    """Group the columns of which half the cells, or half the labels, are found in others too."""
    users = Counter(label for name in names for label in survey[name].vocabulary)
    place = {label: number for number, label in enumerate(users, len(names))}
    links = []
    for number, name in enumerate(names):
        own = survey[name].vocabulary
        shared = [n for label, n in own.items() if users[label] > 1]
        if 2 * sum(shared) >= own.total() or 2 * len(shared) >= len(own):
            links += [(number, place[label]) for label in own]
    size = len(names) + len(users)
    graph = sparse.coo_array(
        (np.ones(len(links)), np.reshape(links, (-1, 2)).T.astype(int)), (size, size)
    )
    found = defaultdict(list)
    for name, group in zip(names, connected_components(graph, directed=False)[1], strict=False):
        found[group].append(name)
    return sorted(found.values(), key=len, reverse=True)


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


def is_suspect(name: str) -> bool:
    return _names.mentions(name, "gold", "majority", "other") or _names.is_id(name)


def split_panel(survey: Survey, group: list[str]) -> tuple[list[str], list[str]]:
    """Return the annotators among columns with like labels, and the columns that may be too.

    A column is doubted only if something sets it apart: its name, or the labels that it uses.
    """
    suspects = list(filter(is_suspect, group))
    # If nearly all are called "prediction", then those are the annotators.
    suspects = (
        suspects
        if len(suspects) < 2 or len(suspects) < len(group) - 1 or len(families(suspects)) > 1
        else []
    )
    plain = [name for name in group if name not in suspects] or suspects
    main, *rest = families(plain)
    is_series = len(main) > 1 and (2 * len(main) > len(plain) or len(rest[0]) > 1)
    base = main if is_series else plain
    labels, place = survey.label_codes(group), {name: i for i, name in enumerate(group)}
    voters, doubtful = list(plain), []
    for name in group if len(group) <= MOST_SEARCHED else suspects:
        others = [other for other in base if other != name]
        if not others:
            continue
        kinds = {frozenset(survey[other].vocabulary) for other in others}
        own = survey[name].vocabulary
        has_own_labels = not is_series and len(kinds) == 1 < len(others) and set(own) not in kinds
        is_apart = name not in base or has_own_labels
        columns = labels[:, [place[other] for other in [*others, name]]]
        is_named_so = _names.mentions(name, "majority")
        may_be_derived = is_named_so or (len(others) > 2 and not (is_series and name in base))
        is_derived = (
            may_be_derived and len(others) <= MOST_SEARCHED and _is_majority(columns, is_named_so)
        )
        if not (is_apart or is_derived):
            continue
        within = agreement_in_rows(columns[:, :-1])
        across = agreement_in_rows(columns, np.arange(len(others) + 1) // len(others))
        is_unrelated = within.is_clear and not across.is_clear and within.kappa > 2 * across.kappa
        is_unrelated |= len(own) == 1 and survey[name].is_full and survey.n_rows >= FEW
        fractions = sum(
            n
            for label, n in own.items()
            if (number_in(label) or 0) % 1 and not any(label in k for k in kinds)
        )
        if name in suspects:
            is_out = is_unrelated or (is_derived and is_named_so)
            doubtful += [name] * (not is_out)
        elif is_unrelated or is_derived or FEW * fractions > own.total():
            voters.remove(name)
            doubtful.append(name)
    return voters, [name for name in doubtful if name not in voters]


def misspelled(survey: Survey, voters: list[str], others: Sequence[str]) -> str:
    """Doubt a panel beside a column that says the same in other words, as Y and N for yes and no."""
    n_labels = len(set().union(*(survey[name].vocabulary for name in voters)))
    for name in others if survey.n_rows >= FEW else ():
        if survey[name].n_distinct == n_labels > 1 and not is_suspect(name):
            labels = survey.label_codes([*voters, name])
            row, column = np.nonzero((labels[:, :-1] >= 0) & (labels[:, -1:] >= 0))
            told = agreement(labels[row, -1], labels[row, column], row)
            if told.is_clear and 2 * told.kappa > agreement_in_rows(labels[:, :-1]).kappa > 0:
                return (
                    f"The column {name!r} follows the votes, but in labels of its own, such as "
                    f"{preview(list(survey[name].top), 3)}. If it holds votes, spell them as the "
                    "others do."
                )
    return ""


def grids(names: Sequence[str]) -> Iterator[list[tuple[str, str]]]:
    """Yield ways to cut names such as "Ann_topic" in two, where each half meets every other."""
    for pattern in r"(.+?)[\W_]+(.+)", r"(.+)[\W_]+(.+)", r"(\D+)(\d+)", r"(.*\D)(\d+)[\W_]*":
        pairs = [
            match.groups() for name in names if (match := re.fullmatch(pattern, name, re.DOTALL))
        ]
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
