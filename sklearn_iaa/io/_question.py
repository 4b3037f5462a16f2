"""From one question's ballots to Annotations."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._annotations import Annotations, coded_votes, contents_of, with_contents
from .._annotations.labels import as_list
from .._annotations.rows import order_is_open
from .._arrays import Ints
from .._messages import advise, preview, warn
from ..exceptions import InputWarning
from ._cells import is_mark, word
from ._columns import cells, compact, filled, mapped, texts, uses
from ._detect.survey import FEW
from ._forms import PROBA, Choice, kept
from ._options import ROW_NUMBER, Options
from ._spellings import Meanings, as_checkboxes, interpret


@dataclass(frozen=True, eq=False)
class Question:
    """All that the files hold on one question. An item's code is its position in ``items``."""

    name: str
    items: pd.Index
    cast: pd.DataFrame  # the ballots of votes and blanks
    gold: pd.DataFrame
    gold_column: str | None  # if all gold comes from a column of the votes' own file
    n_blanks: int = 0  # empty cells that got no ballot
    is_anonymous: bool = False
    layouts: frozenset[str] = frozenset()  # of the files
    classes: Any = None  # where they are listed
    order: Any = None  # the scale's classes, or True for numbers

    @property
    def has_row_per_item(self) -> bool:
        """Whether the files fix the order of the items."""
        return self.layouts <= {"wide", "counts", "lists"}


def with_notes(votes: Annotations, **notes: Any) -> Annotations:
    """Add entries to the votes' summary."""
    return with_contents(votes, notes=contents_of(votes).notes | notes)


def _refuse_orphans(cast: pd.DataFrame, question: Question) -> None:
    ways: dict[str, list[dict[str, Any]]] = {
        "item": [{"item": ROW_NUMBER}] * question.has_row_per_item,
        "annotator": [{"anonymous": True}],
    }
    for role in ["item"] if question.is_anonymous else ways:
        if not (is_filled := filled(cells(cast, role))).all():
            cause = (
                f"The votes in rows {preview(np.unique(cast.index[~is_filled]))} have no {role}."
            )
            raise Choice(f"{cause} Fill it in, or delete those rows.", ways[role])


def _from_counts(
    question: Question, cast: pd.DataFrame, code: Ints, labels: list[Any]
) -> Annotations:
    if len(cast.select_dtypes(float).columns):
        raise ValueError(advise("Probabilities need named annotators.", "Give {annotator}."))
    listed = question.classes or labels
    column = np.array([listed.index(label) for label in labels])[code]
    times = cast["times"].to_numpy(float) if "times" in cast else np.ones(len(cast))
    shape = len(question.items), len(listed)
    counts = sparse.coo_array((times, (cast["item"].array.codes, column)), shape)
    return Annotations.from_counts(counts.tocsr(), classes=listed, order=question.order)


def stated(cast: pd.DataFrame, labels: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments of ``from_long`` that name the ballots' columns of probabilities."""
    proba = {labels[name.removeprefix(PROBA)]: name for name in cast if name.startswith(PROBA)}
    return {"proba": proba or None, "confidence": "confidence" if "confidence" in cast else None}


def _from_long(
    question: Question, cast: pd.DataFrame, label: Any, labels: Mapping[str, Any], options: Options
) -> Annotations:
    names = compact(cells(cast, "annotator"))
    by_name = np.argsort(texts(names))
    worker = np.argsort(by_name).astype(np.int32)[names.codes]
    table = {"task": cast["item"].array.codes, "worker": worker, "label": label}
    table |= {name: cast[name].to_numpy() for name in cast.select_dtypes(float)}
    given, classes = stated(cast, labels), question.classes
    if given["proba"] and classes is None:
        classes = sorted({*given["proba"], *label.categories})
    votes = Annotations.from_long(
        pd.DataFrame(table, cast.index, copy=False),
        items=pd.RangeIndex(len(question.items)),
        classes=classes,
        repeats=options.repeats,
        order=question.order,
        **given,
    )
    return with_contents(
        votes, annotators=pd.Index(texts(names)[by_name].tolist(), name="annotator")
    )


def count_votes(question: Question, labels: Mapping[str, Any], options: Options) -> Annotations:
    """Return the votes, without gold; ``labels`` holds what each text means, or None."""
    cast, given = question.cast, cells(question.cast, "label")
    meant = [labels.get(text) for text in texts(given)]
    distinct = list(dict.fromkeys(label for label in meant if label is not None))
    position = {label: code for code, label in enumerate(distinct)}
    code = np.array([position.get(label, -1) for label in meant], np.int32)[given.codes]
    if not (voted := code >= 0).any():
        cause = f"The file holds no votes: all {len(cast) + question.n_blanks:,} answers are blank."
        raise ValueError(advise(cause, "Check the export, or name the column with {label}."))
    cast, code = kept(cast, voted), code[voted]
    _refuse_orphans(cast, question)
    if question.is_anonymous:
        votes = _from_counts(question, cast, code, distinct)
    else:
        label = pd.Categorical.from_codes(code, pd.Index(distinct, dtype=object), validate=False)
        votes = _from_long(question, cast, label, labels, options)
    is_guessed = not question.has_row_per_item and order_is_open(question.items)
    votes = with_contents(
        votes, items=question.items, has_item_ids=True, row_order_guessed=is_guessed
    )
    return with_notes(votes, blanks=question.n_blanks + int((~voted).sum()))


def _check_for_ticks(question: Question, votes: Annotations, options: Options) -> None:
    """Refuse one label beside many blanks, which would give every item that label."""
    if len(votes.classes) > 1 or votes.summary["blanks"] < max(2, votes.summary["votes"] / FEW):
        return
    cause = f"Every answer to {question.name!r} is {preview(votes.classes)[1:-1]} or blank."
    way = as_checkboxes(question.name, options)
    if len(votes) >= FEW:
        ways = [way, {"classes": votes.classes.tolist()}]
        raise Choice(f"{cause} A blank may mean not ticked, or no vote.", ways)
    warn(advise(cause, "If a blank means not ticked, give {checkboxes}.", **way), InputWarning)


def _warn_of_constant_annotators(votes: Annotations) -> None:
    """Name those who give one label to nearly all items, though the others mostly do not."""
    coded = coded_votes(votes)
    if coded.annotator is None or len(votes) < 2 * FEW:
        return
    n_votes = np.bincount(coded.annotator, minlength=len(votes.annotators))
    for who in np.flatnonzero(n_votes >= 0.9 * len(votes))[:100]:
        own = coded.annotator == who
        labels, others = coded.label[own], coded.label[~own]
        if not np.ptp(labels) and FEW * np.count_nonzero(others != labels[0]) > len(others):
            name, label = votes.annotators[who], preview(votes.classes[labels[:1]])[1:-1]
            cause = f"{name!r} gives every item the label {label}, and so tells nothing about any."
            warn(f"{cause} Check that these are an annotator's votes.", InputWarning)


def _check_gold_column(question: Question, column: str) -> None:
    """Refuse a column of gold that mostly holds something else, before it spoils the labels."""
    voted = {word(text) for text in uses(cells(question.cast, "label"))}
    voted |= {word(str(label)) for label in as_list(question.classes)}
    gold = mapped(cells(question.gold, "label"), lambda text: "" if is_mark(text) else word(text))
    labels = pd.DataFrame({"item": question.gold["item"].array.codes, "label": gold.tolist()})
    labels = labels[filled(gold)].drop_duplicates()
    strange = labels["label"][~labels["label"].isin(voted)]
    twice = labels["item"][labels["item"].duplicated()]
    if len(strange) > max(2, len(labels) / 2):
        fault = f"holds values that nobody voted for, such as {preview(strange.unique(), 3)}"
    elif len(twice):
        fault = f"gives the items {preview(question.items[twice.unique()])} two different labels"
    else:
        return
    raise Choice(f"The gold column {column!r} {fault}, and may be no gold.", [{"gold": False}])


def _warn_if_gold_is_the_majority(votes: Annotations, column: str) -> None:
    """Name a column that covers most items, and sides with the votes however split they are."""
    known = votes[coded_votes(votes).has_gold & (votes.n_votes > 0)]
    gold, counts = coded_votes(known).gold, known.counts
    n_split = np.count_nonzero(np.count_nonzero(counts, axis=1) > 1)
    is_top = counts[np.arange(len(known)), gold] == counts.max(axis=1)
    if is_top.all() and n_split >= 3 * FEW and 2 * len(known) > len(votes):
        cause = f"The gold column {column!r} is always the most voted label."
        warn(advise(cause, "If it is not gold, give {gold}.", gold=False), InputWarning)


def with_gold(votes: Annotations, gold: pd.DataFrame, labels: Mapping[str, Any]) -> Annotations:
    """Add the trusted labels; ``labels`` holds what each text means, or None."""
    given = cells(gold, "label")
    meant = np.array([labels.get(text) for text in texts(given)], dtype=object)[given.codes]
    trusted = pd.Series(meant, votes.items[gold["item"].array.codes], dtype=object).dropna()
    return votes.with_gold(trusted) if len(trusted) else votes


def interpreted(
    question: Question, options: Options, n_votes: Mapping[str, int]
) -> tuple[Question, Meanings]:
    """Return the question with its classes and order as labels, and what each spelling means.

    ``n_votes`` counts the votes for each spelling.
    """
    if question.gold_column is not None:
        _check_gold_column(question, question.gold_column)
    order, cast = question.order, question.cast
    named = order if question.classes is None and isinstance(order, list) else question.classes
    n_votes = {n.removeprefix(PROBA): 0 for n in cast if n.startswith(PROBA)} | dict(n_votes)
    known = {*n_votes, *map(str, as_list(named))}

    def plain(text: str) -> str:
        """Blank out marks such as "-" that nobody voted for, and undo our own CSV's escape."""
        if text[:1] == "'" and text not in known and text[1:] in known:
            return text[1:]
        return "" if is_mark(text) and word(text) not in map(word, known) else text

    gold = question.gold.assign(label=mapped(cells(question.gold, "label"), plain))
    (spellings := Counter(n_votes)).update(uses(cells(gold, "label")))
    has_gaps = question.n_blanks > 0 or not filled(cells(cast, "label")).all()
    is_grid = bool(question.layouts) and question.layouts <= {"wide", "transposed", "lists"}
    hints = {"is_scale": order is not None, "must_mark_gaps": is_grid and not has_gaps}
    meanings = interpret(spellings, question.name, options, named, **hints)
    allowed = {*(meanings.classes or meanings.label_of.values()), None}
    if unknown := [text for text, label in meanings.label_of.items() if label not in allowed]:
        cause = (
            f"The labels {preview(unknown)} are not among the classes {preview(meanings.classes)}."
        )
        option = "{order}" if question.classes is None else "{classes}"
        remedy = f"List every label in {option}, or name marks for no vote in {{missing_values}}."
        raise ValueError(advise(cause, remedy))
    if isinstance(order, list):
        scale = meanings if named is order else interpret({}, "", options, order, is_scale=True)
        order = scale.classes
    elif meanings.is_fractional:
        order = True
    return replace(question, gold=gold, classes=meanings.classes, order=order), meanings


def read_choice(question: Question, options: Options) -> Annotations:
    """Return the votes on a question that has one answer."""
    question, meanings = interpreted(question, options, uses(cells(question.cast, "label")))
    votes = count_votes(question, meanings.label_of, options)
    if question.classes is None:
        _check_for_ticks(question, votes, options)
    _warn_of_constant_annotators(votes)
    votes = with_gold(votes, question.gold, meanings.label_of)
    if question.gold_column is not None and options.gold is None and votes.summary["gold"]:
        _warn_if_gold_is_the_majority(votes, question.gold_column)
    return with_notes(votes, merged=meanings.merged, marks=meanings.marks)
