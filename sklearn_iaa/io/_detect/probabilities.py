"""Joining the columns of confidences and probabilities to the votes that they describe."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._annotations.labels import as_list
from ..._messages import Message, advise, preview, warn
from ...exceptions import InputWarning
from .. import _names
from .._cells import text_of, word
from .._forms import Spec, Voting
from . import panels
from .survey import FEW, Survey


def _certain(survey: Survey, names: Sequence[str]) -> int:
    """Tell percentages from shares. Numbers up to 10 are a scale, and are refused later."""
    totals = np.nansum(survey.numbers(names), axis=1)
    return 100 if totals.any() and np.median(totals[totals != 0]) > FEW else 1


def _owner(votes: Sequence[Voting], name: str) -> int | None:
    """Return the place of the column of votes whose own words a name repeats."""
    words = [set(_names.words(voting.label or "")) for voting in votes]
    own = [some - set.intersection(*words) if len(words) > 1 else some for some in words]
    fitting = [place for place, some in enumerate(own) if some and some <= set(_names.words(name))]
    return max(fitting, key=lambda place: len(own[place]), default=None)


def _by_voter(survey: Survey) -> list[list[str]]:
    """Group the columns of probabilities so that each group's rows add up to 1."""
    names = survey.proba
    groupings = [[names], panels.families(names)]
    for pairs in panels.grids(names):
        found = defaultdict(list)
        for name, (voter, _) in zip(names, pairs, strict=True):
            found[voter].append(name)
        groupings.append(list(found.values()))

    def misfit(grouping: list[list[str]]) -> float:
        totals = [np.nansum(survey.numbers(g), axis=1) / _certain(survey, g) for g in grouping]
        return float(np.mean([np.abs(total[total != 0] - 1).sum() for total in totals]))

    return min(groupings, key=misfit)


def _with_proba(survey: Survey, voting: Voting, names: list[str]) -> Voting:
    """Name each column's class: by what tells its name from the others', or by classes=."""
    start, end = _names.common_ends(names)
    classes = [name[len(start) :].removesuffix(end) for name in names]
    listed = [text_of(label) for label in as_list(survey.options.classes)]
    known = set(map(word, listed)) or survey.vocabulary(filter(None, [voting.label]))
    if known and known.isdisjoint(map(word, classes)):
        classes = listed if known.isdisjoint(map(word, names)) else names
    if len(classes) != len(names) or len(names) < 2:
        cause = f"Expected a column for each class, named after it, but got {preview(names)}."
        remedy = "List their classes in order with {classes} or, for the probability of the label "
        raise ValueError(advise(cause, remedy + "itself, give {confidence}."))
    proba = tuple(zip(classes, names, strict=True))
    return voting._replace(proba=proba, certain=_certain(survey, names))


def with_probabilities(survey: Survey, spec: Spec) -> Spec:
    """Return the Spec with the columns that confidence= and proba= name."""
    votes = list(spec.votes)
    is_unnamed = spec.layout == "long" or _names.find(spec.columns("label"), "label")
    is_lone = len(votes) == 1 and is_unnamed
    for name in survey.confidence:
        place = 0 if len(votes) == 1 else _owner(spec.votes, name)
        if place is None or votes[place].confidence:
            raise ValueError(
                f"Expected {name!r} to repeat the name of a column of votes, as 'Ann_confidence' "
                f"does. Rename it after one of {preview(spec.columns('label'))}."
            )
        votes[place] = votes[place]._replace(confidence=name, certain=_certain(survey, [name]))
    for names in ([survey.proba] if is_lone else _by_voter(survey)) if survey.proba else ():
        shared = " ".join(_names.common_ends(names))
        place = 0 if is_lone else _owner(spec.votes, shared)
        if place is None:  # a voter who gives nothing but probabilities
            like = votes[0] if spec.votes else Voting(None, gold=survey.gold)
            place, name = len(votes), shared.strip("_-. ") or survey.document.stem
            votes.append(Voting(None, like.question, name=name, gold=like.gold))
        votes[place] = _with_proba(survey, votes[place], names)
    return replace(spec, votes=tuple(votes))


def point_out(survey: Survey, spec: Spec) -> None:
    """Name the option that would use ignored columns of confidences or probabilities."""
    used = {name for names in spec.roles.values() for name in names}
    could = [
        n for n in survey.open if n not in used and survey[n].is_numeric and survey[n].n_filled
    ]
    names = panels.shares(survey, could) if spec.layout == "long" and spec.columns("who") else []
    option = "proba" if names else "confidence"
    for name in () if names else could:
        shares = survey.numbers([name]) / _certain(survey, [name])
        is_paired = len(spec.votes) == 1 or _owner(spec.votes, name) is not None
        if (
            _names.mentions(name, "confidence")
            and is_paired
            and not ((shares < 0) | (shares > 1)).any()
        ):
            names.append(name)
    if names and len(names) <= (len(spec.votes) if option == "confidence" else np.inf):
        cause = f"The columns {preview(names)} look like probabilities, and were ignored. "
        given = {option: _names.briefly(names, survey.names)}
        warn(Message(cause, "To weigh the votes by them, give ", given, "."), InputWarning)
