"""The readings of a table with a column per annotator, or with a row per annotator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._messages import preview
from .. import _names
from .._columns import uses
from .._forms import Spec, Voting
from . import panels
from .rows import plain_ids, row_readings
from .sense import Agreement, Reading, agreement_in_rows, fault_in_labels
from .survey import FEW, Survey


def _spec(survey: Survey, layout: str, votes: Sequence[Voting]) -> Spec:
    """Return a Spec in which an empty cell ticks nothing, unless "[]" is written for that."""
    columns = (survey[str(voting.label)].column for voting in votes)
    keeps = survey.options.checkboxes is not None and all("[]" not in c.categories for c in columns)
    return Spec(layout, votes=tuple(votes), keeps_blanks=keeps)


def _question(survey: Survey) -> str:
    return next(iter(_names.listed([], survey.options.checkboxes)), "label")


def _wide(survey: Survey, voters: list[str], doubt: str = "") -> Iterator[Reading]:
    if (
        survey.n_rows >= FEW / 2
        and voters
        and not survey.voters
        and fault_in_labels(survey, voters)
    ):
        return
    question, names = _question(survey), survey.own_names(voters)
    if len(voters) == 1 and _names.find(voters, "label"):
        names = [survey.document.stem]  # the file is named after its annotator
    gold = survey.gold_of(question, 1)
    votes = [Voting(v, question, name=n, gold=gold) for v, n in zip(voters, names, strict=True)]
    found = agreement_in_rows(survey.label_codes(voters)) if voters else Agreement()
    yield from row_readings(survey, _spec(survey, "wide", votes), found, doubt=doubt)


def _by_question(survey: Survey, names: list[str]) -> list[Reading]:
    """Return the readings of columns such as "Ann_topic", if they answer several questions."""
    pairs = dict(zip(names, panels.by_question(survey, names), strict=False))
    # Beside "label1" and "label2", the columns "worker1" and "worker2" say who gave each.
    who = {slot: name for name, (slot, asked) in pairs.items() if _names.find([asked], "annotator")}
    pairs = {name: pair for name, pair in pairs.items() if name not in who.values()}
    questions = list(dict.fromkeys(asked for _, asked in pairs.values()))
    if not questions:
        return []
    gold = {asked: survey.gold_of(asked, len(questions)) for asked in questions}
    votes = [
        Voting(n, asked, who.get(slot), slot, gold[asked]) for n, (slot, asked) in pairs.items()
    ]
    first = survey.label_codes([name for name in pairs if pairs[name][1] == questions[0]])
    return list(row_readings(survey, _spec(survey, "wide", votes), agreement_in_rows(first)))


def _panel_readings(survey: Survey, group: list[str]) -> Iterator[Reading]:
    voters, doubtful = panels.split_panel(survey, group)
    if not doubtful:
        yield from _wide(survey, voters, panels.left_out(survey, voters, group))
        return
    doubt = (
        f"The columns {preview(doubtful, 8)} hold labels like the annotators', but may be gold, "
        "predictions, a majority or something else."
    )
    kinds, found = panels.families(doubtful), agreement_in_rows(survey.label_codes(group))
    for more in [], *(kinds if 1 < len(kinds) <= 4 else []), doubtful:
        for reading in _wide(survey, [name for name in group if name in voters + more], doubt):
            # These differ too little for their agreement to choose between them.
            found = reading.agreement if reading.agreement.is_clear and not more else found
            yield (reading := replace(reading, agreement=found))
            for name in doubtful * (not (more or survey.gold) and survey.options.gold is None):
                yield from [replace(reading, gold=name)] * _names.mentions(name, "gold")


def _respondent(survey: Survey, used: Sequence[str]) -> str | None:
    """Return the column that names each row's annotator."""
    free = [name for name in survey.free if name not in used and survey[name].is_full]
    usual = _names.find(free, "annotator") or _names.find(
        [name for name in free if survey[name].is_unique], "respondent"
    )
    return survey.annotator or next(iter(usual or plain_ids(survey, free)), None)


def _transposed(survey: Survey, names: list[str], doubt: str = "") -> Reading:
    who, gold = _respondent(survey, names), survey.options.gold
    rows = list(uses(survey[who].column)) if who else []
    keys = [_names.require(rows, gold, "gold")] if gold else _names.find(rows, "gold")
    spec = _spec(survey, "transposed", [Voting(name, _question(survey), who) for name in names])
    found = agreement_in_rows(survey.label_codes(names).T)
    return Reading(survey, replace(spec, gold_row=next(iter(keys), None)), found, doubt=doubt)


def _item_sets(survey: Survey, group: list[str]) -> Iterator[list[str]]:
    """Yield the columns that may be items: all, or a series of names where others differ."""
    series = panels.families(group)
    if len(series[0]) < 3 or 2 * sum(len(some) for some in series if len(some) > 1) < len(group):
        yield group
        return
    labels = {name: frozenset(survey.vocabulary(some)) for some in series for name in some[:1]}
    labels = {name: labels[some[0]] for some in series for name in some}
    # Series with the same labels belong together. A lone column may use only some of them.
    for kind in dict.fromkeys(labels[some[0]] for some in series if len(some) > 2):
        yield [name for name in group if labels[name] == kind]
        if near := [n for n in group if [n] in series and len(labels[n]) > 1 and labels[n] < kind]:
            yield [name for name in group if labels[name] == kind or name in near]


def _orientations(survey: Survey, group: list[str], who: str | None) -> tuple[bool, bool]:
    """Tell whether the rows may be items, and whether they may be annotators."""

    def most(names: Sequence[str], kind: str) -> bool:
        return 2 * sum(_names.mentions(name, kind) for name in names) > len(names)

    is_given = survey.item is not None or survey.proba or survey.options.layout
    if is_given or len(group) < 3 or most(group, "person") or panels.are_rules(survey, group):
        return True, False
    if who and not survey[who].is_unique:
        return True, False
    labels, ids = survey.label_codes(group), list(survey[who].top) if who else []
    in_rows, in_columns = agreement_in_rows(labels), agreement_in_rows(labels.T)
    is_named = bool(_names.find([who or ""], "annotator")) or most(ids, "person")
    if in_rows.is_clear and in_rows.kappa > in_columns.kappa:
        return True, is_named and not in_rows.beats(in_columns)
    is_form = bool(_names.find(survey.free, "respondent")) and not _names.find(survey.free, "item")
    is_flat = len(group) > max(survey.n_rows, FEW / 2)
    has_item_ids = _names.mentions(who or "", "thing")
    if not in_columns.beats(in_rows):
        return not (is_named and is_flat), is_named or ((is_form or is_flat) and not has_item_ids)
    if is_named or is_form or is_flat or most(group, "thing"):
        return has_item_ids, True
    return True, bool(who) and len(group) >= FEW / 2 and not (has_item_ids or in_rows.is_clear)


def transposed_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings of a table that is known to have a row per annotator."""
    found = [] if survey.voters else panels.groups_of(survey)
    lists = [[name] for name in survey.open if survey[name].lists]
    for group in (
        [group for group in found if len(group) > 1] or lists * (not survey.voters) or found
    ):
        yield from (_transposed(survey, names) for names in _item_sets(survey, group))
    if survey.voters:
        yield _transposed(survey, survey.voters)


def wide_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings in which each of several columns is an annotator's, or an item's."""
    if survey.voters:
        yield from _by_question(survey, survey.voters) or _wide(survey, survey.voters)
        return
    found = panels.groups_of(survey)
    lone = [group[0] for group in found if len(group) == 1]
    answers = {name for group in found for name in group if "gold" not in _names.words(name)}
    if readings := _by_question(survey, [n for n in survey.open if n in answers and n not in lone]):
        yield from readings
        return
    for group in found[: len(found) - len(lone)]:
        who = _respondent(survey, group)
        may_be_items, may_be_people = _orientations(survey, group, who)
        is_sure = not may_be_items and _names.find([who or ""], "annotator")
        doubt = "" if is_sure else "Each row may be an annotator's, and each column an item."
        for names in _item_sets(survey, group) if may_be_people else ():
            reading = _transposed(survey, names, doubt)
            yield replace(reading, agreement=Agreement(n_pairs=1)) if may_be_items else reading
        if may_be_items:
            yield from _panel_readings(survey, group)


def lone_readings(survey: Survey) -> Iterator[Reading]:
    """Yield the readings of one annotator's file, or of one that holds only probabilities."""
    lone = [group[0] for group in panels.groups_of(survey)]
    varied = [name for name in lone if survey[name].n_distinct > 1] or lone
    plain = [name for name in varied if not panels.is_suspect(name)] or varied
    named = [[name] for name in _names.find(varied, "label")]
    for voters in named or ([[]] if survey.proba else [plain] * (len(plain) == 1)):
        yield from (r for r in _wide(survey, voters) if not r.doubt and len(r.spec.item) < 2)
