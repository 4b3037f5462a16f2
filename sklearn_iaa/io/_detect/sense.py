"""The test of sense, which every reading of a table passes before it is used or advised.

It rests on one measure: votes on the same item agree more often than votes on different ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import hypot, inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Ints
from ..._messages import preview
from .. import _names
from .._columns import groups, n_groups
from .._forms import Spec
from .._options import ROW_NUMBER
from .survey import FEW, Survey

# A kappa this small is no sign of anything, however many votes show it.
_NEGLIGIBLE = 0.05


class Agreement(NamedTuple):
    """A kappa, its standard error if the votes were random, and the pairs that it rests on."""

    kappa: float = 0.0
    error: float = inf
    n_pairs: float = 0

    @classmethod
    def of(cls, n_pairs: float, n_agreeing: float, chance: float) -> "Agreement":
        """Compare the share of pairs that agree with the share that would by chance."""
        if not (n_pairs and 0 < chance < 1):
            return cls(n_pairs=n_pairs)
        kappa = (n_agreeing / n_pairs - chance) / (1 - chance)
        return cls(kappa, sqrt(chance / (1 - chance) / n_pairs), n_pairs)

    @property
    def is_clear(self) -> bool:
        """Whether the votes agree beyond doubt."""
        return self.n_pairs >= FEW and self.kappa > _NEGLIGIBLE + 2 * self.error

    def beats(self, other: "Agreement") -> bool:
        """Tell agreement that is clear, and at least twice another beyond doubt."""
        margin = max(other.kappa, 2 * hypot(self.error, other.error))
        return self.is_clear and self.kappa - other.kappa > margin


def n_pairs(*codes: Ints) -> int:
    """Count the pairs of rows that are equal in all of these codes."""
    sizes = np.bincount(groups(*codes))
    return int(sizes @ (sizes - 1)) // 2


def agreement(item: Ints, label: Ints, voter: Ints | None = None) -> Agreement:
    """Measure how well different voters agree on an item; a label of -1 is no vote."""
    is_vote = label >= 0
    item, label = item[is_vote], label[is_vote]
    who = np.arange(len(item)) if voter is None else voter[is_vote]

    def between_voters(*codes: Ints) -> int:
        return n_pairs(*codes) - n_pairs(*codes, who)

    chance = between_voters(label) / max(between_voters(np.zeros_like(item)), 1)
    return Agreement.of(between_voters(item), between_voters(item, label), chance)


def agreement_in_rows(labels: Ints, sides: Ints | None = None) -> Agreement:
    """Measure agreement between the columns of label codes, or between sides made of them."""
    row, column = np.nonzero(labels >= 0)
    return agreement(row, labels[row, column], column if sides is None else sides[column])


def further_keys(keys: list[Ints], spare: dict[str, Ints]) -> list[str]:
    """Return the fewest spare columns that, with ``keys``, tell nearly all rows apart."""

    def n_repeats(names: Sequence[str]) -> int:
        return len(keys[0]) - n_groups(*keys, *(spare[name] for name in names))

    added: list[str] = []
    left = at_first = n_repeats([])
    while left and (better := {n: r for n in spare if (r := n_repeats([*added, n])) < left}):
        added.append(min(better, key=better.__getitem__))
        left = better[added[-1]]
        if FEW * left <= at_first:
            break
    # A column of answers may have been the best first step, and be needless beside later ones.
    for name in added[:-1]:
        if n_repeats(others := [other for other in added if other != name]) <= left:
            added = others
    return [name for name in spare if name in added] if FEW * left <= at_first else []


def fault_in_labels(survey: Survey, names: Sequence[str]) -> str:
    """Say why some columns, taken together, hold no classes."""
    for name in (name for name in names if survey[name].fault):
        return f"The column {name!r} holds {survey[name].fault}."
    n_votes = sum(survey[name].n_filled for name in names)
    if n_votes >= 2 * FEW and not 0 < 4 * len(survey.vocabulary(names)) <= 3 * n_votes:
        return f"Few values in {preview(names)} come twice, as classes would."
    return ""


class Trust(IntEnum):
    """What speaks for a reading, apart from its agreement."""

    GUESSED = 0  # its ids have no usual name, or do not tell its rows apart
    PLAIN = 1
    VOUCHED = 2  # its columns have the usual names, hold lists of votes, or add up as counts
    SIGNED = 3  # and a column with a usual name says who voted


@dataclass(frozen=True, eq=False)
class Reading:
    """One way to read a table."""

    survey: Survey
    spec: Spec
    agreement: Agreement
    trust: Trust = Trust.PLAIN
    doubt: str = ""  # why it is not used without asking, even if no other reading makes sense
    gold: str | None = None  # a column that gold= would have to name

    @property
    def options(self) -> dict[str, Any]:
        """The options that give it."""
        spec, names = self.spec, self.survey.names
        who, labels = spec.columns("who"), spec.columns("label")
        voting = _names.briefly(
            [n for n in names if n in labels + who * (spec.layout == "wide")], names
        )
        found: dict[str, Any] = {}
        if spec.layout == "long" or len(spec.item) > 1 or self.trust == Trust.GUESSED:
            found["item"] = _names.briefly(spec.item, names) or ROW_NUMBER
        if spec.layout == "long":
            found |= {"annotator": who[0]} if who else {"anonymous": not spec.votes[0].name}
            found["label"] = voting
        elif spec.layout in ("wide", "transposed"):
            found |= {"transpose": spec.layout == "transposed", "annotators": voting}
        else:
            has_class_columns = spec.layout == "counts" and len(labels) > 1
            found |= {"layout": spec.layout, "classes" if has_class_columns else "label": voting}
        found["gold"] = self.gold
        return {name: value for name, value in found.items() if value}


def _is_outdone(reading: Reading, other: Reading) -> bool:
    own, theirs = reading.agreement, other.agreement
    # Single votes on every item make sense only if the table offers nothing more.
    if theirs.n_pairs and not own.n_pairs:
        return True
    if reading.trust == Trust.GUESSED < other.trust and theirs.n_pairs:
        who = [name for name in reading.spec.columns("who") if reading.survey[name].recurs]
        is_simple = len(reading.spec.item) == 1 and who
        return not (own.is_clear and (is_simple or not other.spec.item))
    # Beside the usual names, only a better panel among the other columns is a rival.
    signed = other.spec.columns("who") if other.trust == Trust.SIGNED else []
    if signed and reading.spec.columns("who") != signed:
        # A "model" or a "user" may as well have written what the panel judges.
        if not _names.find(signed, "person"):
            return not own.is_clear
        # One person's answers to several questions may well be alike.
        are_questions = set(reading.spec.columns("label")) <= set(other.spec.columns("label"))
        return are_questions or not (own.beats(theirs) if theirs.is_clear else own.is_clear)
    return theirs.beats(own) and not own.is_clear


def sensible(readings: Sequence[Reading]) -> list[Reading]:
    """Return the readings that make sense beside the others, the likeliest first."""
    left = [
        reading
        for reading in readings
        if reading.trust >= Trust.VOUCHED or not any(_is_outdone(reading, r) for r in readings)
    ]
    return sorted(left, key=lambda reading: (-reading.trust, not reading.agreement.is_clear))
