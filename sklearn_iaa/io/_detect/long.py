"""The readings of a table with a row per vote."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ..._arrays import Ints
from ..._messages import preview
from .. import _names
from .._columns import groups, n_groups, varies_within
from .._formats.records import PARENT
from .._forms import Spec, Voting
from .._options import ROW_NUMBER
from .sense import (
    FEW_REPEATS,
    Agreement,
    Reading,
    agreement,
    fault_in_labels,
    further_keys,
    n_pairs,
)
from .survey import FEW, SAMPLE_ROWS, Survey

# Of the columns without a usual name, this many are tried in a role.
_MOST_TRIED = 4


class _Trial:
    """All the rows of the first items, for one idea of what names an item."""

    def __init__(self, survey: Survey, seed: tuple[str, ...], labels: list[str]) -> None:
        self.survey, self.seed, self.known = survey, seed, labels
        rows = np.arange(min(survey.n_rows, SAMPLE_ROWS))
        if seed:
            first = survey[seed[0]]
            last = int(first.codes.min()) + first.n_distinct * FEW * SAMPLE_ROWS // survey.n_rows
            rows = np.flatnonzero(first.codes <= np.int64(last))[: FEW * SAMPLE_ROWS * 2]
        self.rows, self.n_rows = rows, len(rows)
        self.codes = cache(lambda name: survey[name].codes[rows])
        self.labels = cache(lambda name: survey.label_codes([name], rows)[:, 0])
        spare = [name for name in survey.free if name not in (*seed, *labels)]
        # A question that is the same throughout an item is only the item's text.
        asking = (n for n in _names.find(spare, "question") if not survey[n].fault)
        item = self.item(seed, None)
        self.asking = next((n for n in asking if varies_within(item, self.codes(n))), None)
        self.spare = [
            name
            for name in spare
            if name != self.asking
            and survey[name].n_distinct
            and not _names.mentions(name, "aside")
            and "gold" not in _names.words(name)
        ]

    def item(self, names: tuple[str, ...], asking: str | None) -> Ints:
        """Return a code for each row's item and question."""
        columns = [*names, *filter(None, [asking])]
        return groups(*map(self.codes, columns)) if names else np.arange(self.n_rows)

    def is_shared(self, item: Ints, name: str) -> bool:
        """Tell a column in which most votes have the same value as another on their item."""
        return 5 * n_groups(item, self.codes(name)) <= 4 * self.n_rows

    def annotators(self, usual: list[str]) -> list[str | None]:
        """Return the columns that may say who voted, and None if perhaps none does."""
        survey, item = self.survey, self.item(self.seed, self.asking)
        if survey.annotator or survey.options.anonymous:
            return [survey.annotator]
        usual = [name for name in usual if name not in self.seed]
        # A column such as "user" may only describe the item, as a post's author does.
        if any(varies_within(item, self.codes(name)) for name in usual) or not n_pairs(item):
            return list(usual) or [None]
        could = [
            name
            for name in self.spare
            if name not in survey.document.inherited
            and survey[name].is_full
            and not (survey[name].fault or survey[name].is_unique or _names.find([name], "tally"))
            and varies_within(item, self.codes(name))
        ]

        def is_never_repeated(name: str) -> bool:
            by_chance = n_pairs(item) * n_pairs(self.codes(name)) / (self.n_rows**2 / 2)
            # A measurement would sometimes be equal within an item, given enough chances.
            is_telling = not survey[name].is_numeric or _names.is_id(name) or 2 * by_chance >= FEW
            return is_telling and FEW * n_pairs(item, self.codes(name)) <= by_chance

        names = list(filter(is_never_repeated, could))
        if names:
            return [*usual, *names[:_MOST_TRIED]]
        is_one_voter = any(survey[name].n_distinct == 1 for name in usual)
        return [*usual, *could[:_MOST_TRIED] * bool(self.known), *[None] * (not is_one_voter)]

    def items(self, who: str | None, is_usual: bool) -> Iterator[tuple[tuple[str, ...], str]]:
        """Yield the columns that may name the item, each set with any doubt about it."""
        survey, seed = self.survey, self.seed
        item = self.item(seed, self.asking)
        voter = self.codes(who) if who else np.arange(self.n_rows)
        others = [
            name for name in self.spare if name != who and varies_within(item, self.codes(name))
        ]
        # Annotators share the parts of an item, but not such things as a submission's id.
        has_several = varies_within(item, voter)
        parts = [
            n for n in others if (self.is_shared(item, n) if has_several else survey[n].recurs)
        ]
        if self.n_rows - n_groups(item, voter) > FEW_REPEATS * self.n_rows:
            added = further_keys([item, voter], {name: self.codes(name) for name in parts})
            cause = f"Annotators vote several times on an item, but once for each {preview(added)}."
            is_name = who is not None and (is_usual or (self.known and not survey[who].is_numeric))
            is_usual_seed = survey.item is not None or _is_item_name(seed[0])
            keeps_seed = is_name and (is_usual_seed or (is_usual and not added))
        else:
            added = [name for name in parts if self._splits(item, voter, name)][:1]
            cause, keeps_seed = f"The votes on an item differ in {preview(added)}.", True
        if added and survey.item is None:
            yield (*seed, *added), ""
        if keeps_seed:
            yield seed, f"{cause} That may be part of the item." * bool(added)

    def _splits(self, item: Ints, voter: Ints, name: str) -> bool:
        """Tell a column that cuts an item's votes into those on different things."""
        codes = self.codes(name)
        if self.survey[name].is_wordy and n_groups(codes) > n_groups(item):
            return n_groups(item, codes) > (1 + FEW_REPEATS) * n_groups(item)
        # A second answer agrees within an item, and an annotator's team is always the same.
        is_about_voter = n_pairs(voter) and not varies_within(voter, codes)
        if not self.known or is_about_voter or agreement(item, codes).is_clear:
            return False
        label = self.labels(self.known[0])
        return agreement(groups(item, codes), label).beats(agreement(item, label, codes))

    def answers(self, names: tuple[str, ...], who: str | None) -> tuple[list[str], list[str]]:
        """Return the columns that may hold labels: those that differ within an item, and others."""
        survey, item = self.survey, self.item(names, self.asking)
        # An answer that never changes describes its annotator only if it had chances to change.
        vote_often = who is not None and self.n_rows - n_groups(self.codes(who)) >= FEW
        could = [
            name
            for name in self.spare
            if name in survey.open
            and name not in (*names, who)
            and not (_names.is_id(name) or fault_in_labels(survey, [name]))
            and not (vote_often and not varies_within(self.codes(who), self.codes(name)))
            # Labels are sometimes equal within an item; annotators' names are not.
            and (who or not n_pairs(item) or n_pairs(item, self.codes(name)))
        ]
        varying = [name for name in could if varies_within(item, self.codes(name))]
        most = max(n_groups(item) / 2, FEW / 2)
        return varying, [n for n in could if n not in varying and survey[n].n_distinct <= most]

    def agreement(self, names: tuple[str, ...], who: str | None, label: str) -> Agreement:
        """Measure the agreement of one reading."""
        voter = self.codes(who) if who else None
        return agreement(self.item(names, self.asking), self.labels(label), voter)


def _is_item_name(name: str) -> bool:
    return bool(_names.find([name], "item")) or _names.is_id(name) or name == PARENT


def _seeds(survey: Survey, labels: list[str], usual: list[str]) -> list[tuple[str, ...]]:
    """Return the columns that may name the item, alone or with others."""
    if survey.item is not None:
        return [survey.item]
    free = [name for name in survey.free if name not in labels + usual]
    if inherited := survey.document.inherited:  # nested votes belong to their parent
        whole = [
            n for n in free if n in inherited and survey[n].n_distinct == survey[PARENT].n_distinct
        ]
        inner = _names.find([n for n in free if n not in inherited and survey[n].recurs], "item")
        return [(name,) for name in (_names.find(whole, "item")[:1] or [PARENT]) + inner]
    # One item is no project, unless the table is too small to hold more.
    varied = [name for name in free if survey[name].n_distinct > (survey.n_rows >= FEW)]
    found = _names.find(varied, "item")
    repeated = [
        n for n in varied if n not in found and survey[n].n_distinct < 0.9 * survey[n].n_filled
    ]
    repeated.sort(key=lambda name: -survey[name].n_distinct)
    # An id may number the votes, and a column such as "task" may only name a batch of items.
    if not any(survey[name].recurs and survey[name].n_distinct >= FEW for name in found):
        named = [n for n in repeated if _is_item_name(n) and not _names.find([n], "question")]
        # Without a usual name, the items are in one of the columns with the most values.
        fewest = 2 if usual or survey.n_rows < FEW else FEW
        finest = [
            n
            for n in repeated
            if survey[n].n_distinct >= fewest and survey[n].fault in ("", "free text")
        ]
        found += named or finest[:2] * (not found or not usual)
    found = found or [name for name in varied if name][: bool(usual or survey.labels)]
    return [(name,) for name in found] or [()] * bool(survey.labels)


def _label_sets(
    trial: _Trial, varying: list[str], steady: list[str], clear: list[str]
) -> list[list[str]]:
    """Return the sets of columns of labels between which a user would have to choose."""
    survey, known = trial.survey, trial.known
    if survey.wants_all and not survey.labels:
        found = known + varying or steady
        return [[name for name in survey.names if name in found]] * bool(found)
    if survey.asked() or (survey.proba and not known):
        return [known]
    # A column such as "category" may describe the item, beside the labels themselves.
    item = trial.item(trial.seed, trial.asking)
    if known and (not clear or any(varies_within(item, trial.codes(name)) for name in known)):
        return [[name] for name in known]
    # A lone column that varies without agreeing may be a measurement, beside unanimous labels.
    found = known + varying + (steady if len(varying) < 2 and not clear else [])
    return [[name] for name in found] + [varying] * (len(varying) > 1)


def _spec(trial: _Trial, item: tuple[str, ...], who: str | None, labels: list[str]) -> Spec:
    survey, keys = trial.survey, trial.item(item, trial.asking)
    # Where each of an item's labels has one row, a column such as "n" counts its votes.
    has_row_per_label = who is None and labels and not n_pairs(keys, trial.codes(labels[0]))
    tallies = _names.find(survey.free, "tally") if has_row_per_label and n_pairs(keys) else []
    tally = next((n for n in tallies if all(map(str.isdecimal, survey[n].top))), None)
    is_alone = who is None and not n_pairs(keys) and not survey.options.anonymous
    name, gold_of = survey.document.stem * is_alone, survey.gold_of
    votes = [Voting(label, label, who, name, gold_of(label, len(labels))) for label in labels]
    votes = votes or [Voting(None, "label", who, name, survey.gold)]
    return Spec("long", item, tuple(votes), trial.asking, tally)


def _fault(trial: _Trial, who: str | None, labels: list[str], found: Agreement) -> str:
    survey = trial.survey
    if survey.asked():
        return ""
    if who is None and not found.n_pairs and not survey.options.anonymous:
        return "-"  # one annotator's file, which is read as a wide table
    # The votes may well be in a column that cannot be read, and then a guess must prove itself.
    unread = _names.find(survey.open, "label") + [
        n for n in survey.open if survey[n].fault == "nested data"
    ]
    if unread and labels and labels[0] not in trial.known and not found.is_clear:
        return fault_in_labels(survey, unread[:1]) or "-"
    return ""


def _readings(
    trial: _Trial, item: tuple[str, ...], who: str | None, doubt: str
) -> Iterator[Reading]:
    survey = trial.survey
    varying, steady = trial.answers(item, who)
    measured = {name: trial.agreement(item, who, name) for name in trial.known + varying}
    # Columns of labels do not compete, since a hard question is a question too.
    best = max(measured.values(), key=lambda found: (found.is_clear, found.kappa), default=None)
    if best is None:
        keys = trial.item(item, trial.asking)
        best = Agreement(n_pairs=n_pairs(keys) - (n_pairs(keys, trial.codes(who)) if who else 0))
    clear = [name for name in varying if measured[name].is_clear]
    is_named = who is not None and (
        who == survey.annotator or bool(_names.find([who], "annotator"))
    )
    is_person = is_named and (who == survey.annotator or bool(_names.find([str(who)], "person")))
    is_usual = is_person or (bool(trial.known) and (who is None or is_named))
    is_guess = survey.item is None and not (
        _is_item_name(item[0] if item else PARENT) or (is_named and trial.known)
    )
    # A few "items" with many votes each are a column of labels, unless they are called items.
    n_classes = min((survey[name].n_distinct for name in measured), default=0)
    if survey.item is None and n_groups(trial.item(item, None)) <= n_classes < trial.n_rows / FEW:
        if not (_names.mentions(item[0], "thing") or _names.is_id(item[0])):
            return
    is_usual = (
        is_usual
        and not is_guess
        and bool(trial.known or trial.n_rows < FEW or not survey[str(who)].is_unique)
    )
    # Where the votes do not agree, a guessed annotator may as well be part of the item.
    if who and not (is_named or best.is_clear or best.n_pairs < 3 * FEW):
        doubt = (
            doubt or f"The column {who!r} may name the annotators, but their votes do not agree."
        )
    for labels in _label_sets(trial, varying, steady, clear):
        options: dict[str, Any] = {"item": _names.briefly(item, survey.names) or ROW_NUMBER}
        options |= {"annotator": who} if who else {"anonymous": True} if best.n_pairs else {}
        options |= {"label": _names.briefly(labels, survey.names)} if labels else {}
        leads = is_usual and who is not None and bool(trial.known or best.n_pairs)
        spec, fault = _spec(trial, item, who, labels), _fault(trial, who, labels, best)
        yield Reading(
            survey, spec, options, best, doubt, is_usual and not doubt, leads, is_guess, fault
        )


def long_readings(survey: Survey) -> Iterator[Reading]:
    """Yield a reading for each choice of the item, the annotator and the labels."""
    could = [name for name in survey.open if not fault_in_labels(survey, [name])]
    labels = survey.asked() or _names.find(could, "label")
    if survey.wants_all and not survey.labels:
        labels = list(dict.fromkeys(labels + _names.find(could, "label")))
    usual = (
        []
        if survey.annotator
        else _names.find([n for n in survey.free if n not in labels], "annotator")
    )
    # A column such as "llm" that holds the labels of another is a voter, and names none.
    for name in list(usual):
        own = survey[name].vocabulary.keys()
        if not (labels and survey[name].is_numeric) and not survey[name].is_unique:
            others = (survey[other].vocabulary for other in could if other != name)
            usual = (
                []
                if any(own <= its.keys() or len(own & its.keys()) > len(own) / 2 for its in others)
                and not survey.labels
                else usual
            )
    seen = set()
    for seed in _seeds(survey, labels, usual):
        trial = _Trial(survey, seed, labels)
        for who in trial.annotators(usual):
            for item, doubt in trial.items(who, who in (*usual, survey.annotator)):
                # Different columns may name the same items, as an id and a text do.
                n_items = (
                    n_groups(*(survey[name].codes[: FEW * SAMPLE_ROWS] for name in item))
                    if item
                    else 0
                )
                if (who, n_items) not in seen:
                    seen.add((who, n_items))
                    yield from _readings(trial, item, who, doubt)
