"""The readings of a table with a row per vote."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ..._arrays import Ints
from ..._messages import preview
from .. import _names
from .._columns import groups, n_groups, varies_within
from .._formats.records import PARENT
from .._forms import Spec, Voting
from .sense import Agreement, Reading, Trust, agreement, fault_in_labels, further_keys, n_pairs
from .survey import FEW, SAMPLE_ROWS, Survey

Names = tuple[str, ...]

# Real files have a few repeated votes, which need no explaining.
_FEW_REPEATS = 0.02


class _Trial:
    """All the rows of the first items, for one idea of the column that names an item."""

    def __init__(self, survey: Survey, seed: Names, known: list[str]) -> None:
        self.survey, self.seed, self.known = survey, seed, known  # the last are columns of labels
        rows = np.arange(min(survey.n_rows, SAMPLE_ROWS))
        if seed:
            ids, most = survey[seed[0]], FEW * SAMPLE_ROWS
            last = np.int64(ids.codes.min()) + ids.n_distinct * most // (2 * survey.n_rows) + 1
            rows = np.flatnonzero((ids.codes <= last) | (survey.n_rows <= most))[:most]
        self.n_rows, self.asking = len(rows), None
        # Without a column, every row is an item, or an annotator, of its own.
        self.codes = cache(lambda name: rows if name is None else survey[name].codes[rows])
        self.labels = cache(lambda name: survey.label_codes([name], rows)[:, 0])
        spare = [n for n in survey.free if n and n not in (*seed, *known) and survey[n].n_filled]
        # A question that is the same throughout an item is only the item's text.
        asking = [name for name in _names.find(spare, "question") if not survey[name].fault]
        self.asking = next(iter(self.varying(self.item(seed), asking)), None)
        self.spare = [n for n in spare if n != self.asking and not _is_aside(n)]

    def item(self, names: Names) -> Ints:
        """Return a code for each row's item and question."""
        return groups(*map(self.codes, [*(names or [None]), *filter(None, [self.asking])]))

    def varying(self, key: Ints, names: list[str]) -> list[str]:
        """Return the columns that differ between rows with the same key."""
        return [name for name in names if varies_within(key, self.codes(name))]

    def annotators(self, usual: list[str]) -> list[str | None]:
        """Return the columns that may say who voted, and None if perhaps none does."""
        survey, item = self.survey, self.item(self.seed)
        if survey.annotator or survey.options.anonymous:
            return [survey.annotator]
        # A column such as "user" may only describe the item, as a post's author does.
        if self.varying(item, usual) or not n_pairs(item):
            return list(usual) or [None]
        could = [n for n in self.spare if n in survey.open or _names.find([n], "item")]
        could = self.varying(item, [name for name in could if survey[name].is_full])
        could = [n for n in could if not (survey[n].fault or _names.find([n], "tally"))]

        def is_never_repeated(name: str) -> bool:
            by_chance = n_pairs(item) * n_pairs(self.codes(name)) / (self.n_rows**2 / 2)
            # A measurement would sometimes be equal within an item, given enough chances.
            is_telling = not survey[name].is_numeric or _names.is_id(name) or 2 * by_chance >= FEW
            return is_telling and FEW * n_pairs(item, self.codes(name)) < by_chance

        if found := list(filter(is_never_repeated, could)):
            return [*usual, *found]
        is_one_voter = any(survey[name].n_distinct == 1 for name in usual)
        return [*usual, *could[:3] * bool(self.known), *[None] * (not is_one_voter)]

    def items(self, who: str | None, is_usual: bool) -> Iterator[tuple[Names, str]]:
        """Yield the columns that may name the item, each set with any doubt about it."""
        survey, seed, item, voter = self.survey, self.seed, self.item(self.seed), self.codes(who)
        parts = [n for n in self.varying(item, self.spare) if n != who and survey[n].recurs]
        # Annotators share the parts of an item, but not such things as a submission's id.
        if varies_within(item, voter):
            parts = [n for n in parts if 5 * n_groups(item, self.codes(n)) <= 4 * self.n_rows]
        if self.n_rows - n_groups(item, voter) > _FEW_REPEATS * self.n_rows:
            added = further_keys([item, voter], {name: self.codes(name) for name in parts})
            cause = f"Annotators vote several times on an item, but once for each {preview(added)}."
            is_name = is_usual or (self.known and not survey[str(who)].is_numeric)
            is_item = survey.item is not None or _names.is_item(seed[0])
            may_stand_alone = is_name and (is_item or (is_usual and not added))
        else:
            added = [name for name in parts if self._splits(item, voter, name)][:1]
            cause, may_stand_alone = f"The votes on an item differ in {preview(added)}.", True
        if added and survey.item is None:
            yield (*seed, *added), ""
        if may_stand_alone:
            yield seed, f"{cause} That may be part of the item." * bool(added)

    def _splits(self, item: Ints, voter: Ints, name: str) -> bool:
        """Tell a column that cuts an item's votes into those on different things."""
        codes = self.codes(name)
        if self.survey[name].is_wordy and n_groups(codes) > n_groups(item):
            return n_groups(item, codes) > (1 + _FEW_REPEATS) * n_groups(item)
        # A second answer agrees within an item, and an annotator's team is always the same.
        is_about_voter = n_pairs(voter) and not varies_within(voter, codes)
        if not self.known or is_about_voter or agreement(item, codes).is_clear:
            return False
        label = self.labels(self.known[0])
        return agreement(groups(item, codes), label).beats(agreement(item, label, codes))

    def label_sets(self, names: Names, who: str | None) -> tuple[list[list[str]], Agreement]:
        """Return the sets of columns of labels to choose from, and the best agreement in any.

        They do not compete by their agreement, since a hard question is a question too.
        """
        survey, known, item, voter = self.survey, self.known, self.item(names), self.codes(who)
        could = [n for n in self.spare if n in survey.open and n not in (*names, who)]
        could = [n for n in could if not (_names.is_id(n) or fault_in_labels(survey, [n]))]
        if self.n_rows - n_groups(voter) >= FEW:  # what never changes describes the annotator
            could = self.varying(voter, could)
        elif who is None and n_pairs(item):  # unlike names, labels are sometimes equal
            could = [name for name in could if n_pairs(item, self.codes(name))]
        if who and survey[who].n_distinct == 1:  # a judge that was sampled can agree with itself
            voter = self.codes(None)
        varying, most = self.varying(item, could), max(n_groups(item), FEW) / 2
        steady = [n for n in could if n not in varying and survey[n].n_distinct <= most]
        found = {name: agreement(item, self.labels(name), voter) for name in known + varying}
        unmeasured = Agreement(n_pairs=n_pairs(item) - n_pairs(item, voter))
        best = max(found.values(), key=lambda its: (its.is_clear, its.kappa), default=unmeasured)
        is_clear = any(found[name].is_clear for name in varying)
        if survey.wants_all and not survey.labels:
            sets = [[n for n in survey.names if n in (known + varying or steady)]]
        elif survey.asked or (survey.proba and not known):
            return [known], best
        # A column such as "category" may describe the item, beside the labels themselves.
        elif known and (self.varying(item, known) or not is_clear):
            sets = [[name] for name in known]
        else:
            # A lone column that varies without agreeing may be a measurement.
            some = known + varying + steady * (len(varying) < 2 and not is_clear)
            sets = [[name] for name in some] + [varying] * (len(varying) > 1)
        # The votes may well be in a column that cannot be read; then a guess must prove itself.
        is_nested = any(survey[name].fault == "nested data" for name in survey.open)
        is_unproven = (is_nested or _names.find(survey.open, "label")) and not (known or is_clear)
        return [] if is_unproven else list(filter(None, sets)), best

    def spec(self, names: Names, who: str | None, labels: list[str]) -> Spec:
        """Return the Spec of one reading."""
        survey, item, tally = self.survey, self.item(names), None
        # Where each of an item's labels has one row, a column such as "n" counts its votes.
        if who is None and labels and n_pairs(item) and not n_pairs(item, self.codes(labels[0])):
            tallies = _names.find(survey.free, "tally")
            tally = next((name for name in tallies if survey[name].is_numeric), None)
        name = "" if who or n_pairs(item) or survey.options.anonymous else survey.document.stem
        votes = [Voting(n, n, who, name, survey.gold_of(n, len(labels))) for n in labels]
        votes = votes or [Voting(None, "label", who, name, survey.gold)]
        return Spec("long", names, tuple(votes), self.asking, tally)

    def readings(self, names: Names, who: str | None, doubt: str) -> Iterator[Reading]:
        """Yield a reading for each set of labels."""
        survey, known, (sets, found) = self.survey, self.known, self.label_sets(names, who)
        is_given = who is not None and who == survey.annotator
        is_named, is_person = (
            is_given or _names.find([who or ""], r) for r in ("annotator", "person")
        )
        has_ids = survey.item is not None or not names or names[0] == PARENT
        # A few "items" with many votes each are a column of labels, unless they are called items.
        n_classes = min((survey[name].n_distinct for some in sets for name in some), default=0)
        is_called_so = has_ids or _names.mentions(names[0], "thing") or _names.is_id(names[0])
        if not is_called_so and n_groups(self.item(names)) <= n_classes < self.n_rows / FEW:
            return
        if not (who or found.n_pairs or survey.asked or survey.options.anonymous):
            return  # one annotator's file, which is read as a wide table
        if not (is_named or known) and found.n_pairs < FEW < self.n_rows / FEW:
            return  # a row per item, of which a few happen to be alike
        # Beside a column that names every row, another with a usual name may only group the items.
        has_row_ids = any(survey[name].is_unique for name in _names.find(survey.free, "item"))
        is_item = has_ids or (
            _names.is_item(names[0]) and (known or not (has_row_ids and found.n_pairs))
        )
        if not (is_item or (is_named and known)):
            trust = Trust.GUESSED
        elif doubt or not (known or (is_person and (found.n_pairs or survey[str(who)].recurs))):
            trust = Trust.PLAIN
        elif is_named:
            trust = Trust.SIGNED if known or found.n_pairs else Trust.VOUCHED
        else:
            trust = Trust.PLAIN if who else Trust.VOUCHED
        if who and not (doubt or is_named or found.is_clear or found.n_pairs < 3 * FEW):
            doubt = f"The column {who!r} may name the annotators, but their votes do not agree."
        for labels in sets:
            yield Reading(survey, self.spec(names, who, labels), found, trust, doubt)


def _is_aside(name: str) -> bool:
    return _names.mentions(name, "aside") or "gold" in _names.words(name)


def _seeds(survey: Survey, free: list[str], has_annotator: bool) -> list[str]:
    """Return the columns that may name the item, alone or with others."""
    size = {name: survey[name].n_distinct for name in free}
    if inherited := survey.document.inherited:  # nested votes belong to their parent
        whole = [
            name for name in free if name in inherited and size[name] == survey[PARENT].n_distinct
        ]
        inner = _names.find([n for n in free if n not in inherited and survey[n].recurs], "item")
        return (_names.find(whole, "item")[:1] or [PARENT]) + inner
    # One item is no project, unless the table is too small to hold more.
    varied = [name for name in free if size[name] > (survey.n_rows >= FEW)]
    found = _names.find(varied, "item")
    if any(survey[name].recurs and size[name] >= FEW for name in found):
        return found
    # An id may number the votes, and a column such as "task" may only name a batch of items.
    repeated = [n for n in varied if n not in found and size[n] < 0.9 * survey[n].n_filled]
    repeated.sort(key=size.__getitem__, reverse=True)
    named = [n for n in repeated if _names.is_item(n) and not _names.find([n], "question")]
    # Without a usual name, the items are in one of the columns with the most values.
    fewest = 2 if has_annotator or survey.n_rows < FEW else FEW
    finest = [n for n in repeated if size[n] >= fewest and survey[n].fault in ("", "free text")]
    found += named or finest[:2] * (not (found and has_annotator))
    return found or [name for name in varied if name][: has_annotator or bool(survey.labels)]


def long_readings(survey: Survey) -> Iterator[Reading]:
    """Yield a reading for each choice of the item, the annotator and the labels."""
    could = [name for name in survey.open if not fault_in_labels(survey, [name])]
    is_settled = survey.labels or (survey.asked and not survey.wants_all)
    known = list(dict.fromkeys(survey.asked + _names.find(could, "label") * (not is_settled)))

    def is_voter(name: str) -> bool:
        """Tell a column such as "llm" that holds the labels of another, and names nobody."""
        own = survey[name].vocabulary.keys()
        if survey.labels or survey[name].is_unique or (known and survey[name].is_numeric):
            return False
        return any(2 * len(own & survey[n].vocabulary) > len(own) for n in could if n != name)

    usual = _names.find([name for name in survey.free if name not in known], "annotator")
    usual = [survey.annotator] if survey.annotator else [n for n in usual if not is_voter(n)]
    free, seen = [name for name in survey.free if name not in known + usual], set()
    seeds: list[Names] = [(name,) for name in _seeds(survey, free, bool(usual))]
    seeds = [survey.item] if survey.item is not None else seeds or [()] * bool(survey.labels)
    for seed in seeds:
        trial = _Trial(survey, seed, known)
        for who in trial.annotators(usual):
            for names, doubt in trial.items(who, who in usual):
                # Different columns may name the same items, as an id and a text do.
                top = [survey[name].codes[: FEW * SAMPLE_ROWS] for name in names]
                if (key := (who, n_groups(*top) if top else 0)) not in seen:
                    seen.add(key)
                    yield from (found := list(trial.readings(names, who, doubt)))
                    # A "subject" may be the one who votes, and then the other column is the item.
                    is_swapped = who and who not in usual and (who,) not in seeds
                    if is_swapped and survey.item is None and any(r.doubt for r in found):
                        seeds.append((str(who),))
