"""From one question's ballots to Annotations."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._annotations import Annotations, coded_votes, contents_of, majority_codes, with_contents
from .._annotations.labels import as_list
from .._arrays import Ints
from .._messages import preview, warn
from ..exceptions import InputWarning
from ._answers import word
from ._ballots import Ballots
from ._options import ROW_NUMBER, Options, advice
from ._spellings import Meanings, checkbox_advice, interpret, is_mark
from ._table import Column

# So many items with split votes would show a gold column to differ from the majority.
_ENOUGH_SPLIT_ITEMS = 30
# Fewer items than this may all have one label by chance.
_FEW_ITEMS = 10


@dataclass(frozen=True, eq=False)
class Question:
    """All that the files hold on one question. An item's code is its position in ``items``."""

    name: str
    items: pd.Index
    cast: Ballots  # votes and blanks
    gold: Ballots
    gold_column: str | None  # if all gold comes from a column of the votes' own file
    n_blanks: int = 0  # empty cells that got no ballot
    is_anonymous: bool = False
    layouts: frozenset[str] = frozenset()  # of the files
    classes: Any = None  # where they are listed
    order: Any = None  # the scale's classes, or True for numbers

    @property
    def has_row_per_item(self) -> bool:
        """Whether a row's number could serve as the item's id."""
        return self.layouts <= {"wide", "counts", "lists"}

    @property
    def is_grid(self) -> bool:
        """Whether the files may have an entry for each item and annotator, vote or no vote."""
        return bool(self.layouts) and self.layouts <= {"wide", "transposed", "lists"}


def with_notes(votes: Annotations, **notes: Any) -> Annotations:
    """Add entries to the votes' summary."""
    return with_contents(votes, notes=contents_of(votes).notes | notes)


def count_votes(question: Question, labels: Mapping[str, Any], options: Options) -> Annotations:
    """Return the votes, without gold; ``labels`` holds what each text means, or None."""
    cast = question.cast
    meant = [labels.get(text) for text in cast.label.texts]
    distinct = list(dict.fromkeys(label for label in meant if label is not None))
    position = {label: code for code, label in enumerate(distinct)}
    code = np.array([position.get(label, -1) for label in meant], np.int32)[cast.label.codes]
    voted = code >= 0
    if not voted.any():
        raise ValueError(
            f"The file holds no votes (of {len(cast) + question.n_blanks:,} answers, all are "
            "blank). Check the export, or name the column with label=."
        )
    cast, code = cast[voted], code[voted]
    _refuse_orphans(cast, question)
    if question.is_anonymous:
        votes = _from_counts(question, cast, code, distinct)
    else:
        names = cast.annotator.compact()
        by_name = np.argsort(names.texts)
        table = {
            "task": cast.item.codes,
            "worker": np.argsort(by_name).astype(np.int32)[names.codes],
            "label": pd.Categorical.from_codes(code, pd.Index(distinct, dtype=object)),
        }
        votes = Annotations.from_long(
            pd.DataFrame(table, copy=False),
            items=pd.RangeIndex(len(question.items)),
            classes=question.classes,
            repeats=options.repeats,
            order=question.order,
        )
        votes = with_contents(
            votes, annotators=pd.Index(names.texts[by_name].tolist(), name="annotator")
        )
    votes = with_contents(votes, items=question.items, has_item_ids=True)
    return with_notes(votes, blanks=question.n_blanks + int((~voted).sum()))


def _refuse_orphans(cast: Ballots, question: Question) -> None:
    remedies = {
        "item": f"number the rows with {advice(item=ROW_NUMBER)}"
        if question.has_row_per_item
        else "name other columns with item=",
        "annotator": f"give {advice(anonymous=True)}",
    }
    needed = {"item": cast.item} | ({} if question.is_anonymous else {"annotator": cast.annotator})
    for role, column in needed.items():
        if not column.filled.all():
            raise ValueError(
                f"The votes in rows {preview(np.unique(cast.rows[~column.filled]))} have no "
                f"{role}. Fill it in, delete those rows, or {remedies[role]}."
            )


def _from_counts(question: Question, cast: Ballots, code: Ints, labels: list[Any]) -> Annotations:
    listed = question.classes or labels
    column = np.array([listed.index(label) for label in labels])[code]
    shape = len(question.items), len(listed)
    counts = sparse.coo_array((cast.times.astype(float), (cast.item.codes, column)), shape)
    return Annotations.from_counts(counts.tocsr(), classes=listed, order=question.order)


def _check_for_ticks(question: Question, votes: Annotations, options: Options) -> None:
    """Refuse one label beside many blanks, which would give every item that label."""
    summary = votes.summary
    if len(votes.classes) > 1 or summary["blanks"] < max(2, 0.1 * summary["votes"]):
        return
    message = (
        f"Every answer to {question.name!r} is {preview(votes.classes)[1:-1]} or blank. If blank "
        f"means not ticked, give {checkbox_advice(question.name, options)}. If it means no vote, "
        f"give {advice(classes=votes.classes.tolist())}."
    )
    if len(votes) >= _FEW_ITEMS:
        raise ValueError(message)
    warn(message, InputWarning)


def _no_gold(column: str, fault: str) -> str:
    return f"The gold column {column!r} {fault}. If it is not gold, give {advice(gold=False)}."


def _check_gold_column(question: Question, column: str) -> None:
    """Refuse a column of gold that mostly holds something else, before it spoils the labels."""
    voted = {word(text) for text in question.cast.label.uses}
    voted |= {word(str(label)) for label in as_list(question.classes)}
    gold = question.gold.label.map(lambda text: "" if is_mark(text) else word(text))
    labels = pd.DataFrame({"item": question.gold.item.codes, "label": gold.tolist()})
    labels = labels[gold.filled].drop_duplicates()
    strange = labels["label"][~labels["label"].isin(voted)]
    if len(strange) > max(2, len(labels) / 2):
        examples = preview(strange.unique(), 3)
        raise ValueError(
            _no_gold(column, f"holds values that nobody voted for, such as {examples}")
        )
    if len(twice := labels["item"][labels["item"].duplicated()]):
        examples = preview(question.items[twice.unique()])
        raise ValueError(_no_gold(column, f"gives the items {examples} two different labels"))


def _doubt_gold_column(votes: Annotations, column: str) -> None:
    """Warn of a column that only repeats the majority, or that has nothing to do with the votes."""
    known = votes[coded_votes(votes).has_gold & (votes.n_votes > 0)]
    if len(known) < _ENOUGH_SPLIT_ITEMS:
        return
    gold, counts, majority = coded_votes(known).gold, known.counts, majority_codes(known)
    is_split = np.count_nonzero(counts, axis=1) > 1
    is_top = counts[np.arange(len(known)), gold] == counts.max(axis=1)
    n_classes = counts.shape[1]
    chance = (
        np.bincount(gold, None, n_classes) @ np.bincount(majority, None, n_classes) / len(gold) ** 2
    )
    if is_top.all() and is_split.sum() >= _ENOUGH_SPLIT_ITEMS and 2 * len(known) > len(votes):
        warn(_no_gold(column, "is always the most voted label"), InputWarning)
    elif (gold == majority).mean() < chance + 0.1 * (1 - chance):
        warn(_no_gold(column, "agrees with the votes hardly better than chance"), InputWarning)


def with_gold(votes: Annotations, gold: Ballots, labels: Mapping[str, Any]) -> Annotations:
    """Add the trusted labels; ``labels`` holds what each text means, or None."""
    meant = np.array([labels.get(text) for text in gold.label.texts], dtype=object)
    trusted = pd.Series(
        meant[gold.label.codes], votes.items[gold.item.codes], dtype=object
    ).dropna()
    return votes.with_gold(trusted) if len(trusted) else votes


def _plain_gold(gold: Column, voted: Mapping[str, int]) -> Column:
    """Blank out marks such as "-" that nobody voted for, and undo our own CSV's escape."""

    def plain(text: str) -> str:
        if text[:1] == "'" and text not in voted and text[1:] in voted:
            return text[1:]
        return "" if is_mark(text) and word(text) not in map(word, voted) else text

    return gold.map(plain)


def interpreted(
    question: Question, options: Options, uses: Mapping[str, int]
) -> tuple[Question, Meanings]:
    """Return the question with its classes and order as labels, and what each spelling means.

    ``uses`` counts the votes for each spelling.
    """
    if question.gold_column is not None:
        _check_gold_column(question, question.gold_column)
    order, is_scale = question.order, question.order is not None
    named = order if question.classes is None and isinstance(order, list) else question.classes
    known = {**uses, **dict.fromkeys(map(str, as_list(named)), 1)}
    gold = replace(question.gold, label=_plain_gold(question.gold.label, known))
    has_gaps = question.n_blanks > 0 or not question.cast.label.filled.all()
    meanings = interpret(
        Counter(uses) + Counter(gold.label.uses),
        question.name,
        options,
        named,
        is_scale=is_scale,
        must_mark_gaps=question.is_grid and not has_gaps,
    )
    if meanings.classes is not None:
        allowed = {*meanings.classes, None}
        if unknown := [text for text, label in meanings.label_of.items() if label not in allowed]:
            raise ValueError(
                f"The labels {preview(unknown)} are not among the classes "
                f"{preview(meanings.classes)}. List every label in "
                f"{'order' if question.classes is None else 'classes'}=, or name marks for no "
                "vote in missing_values=."
            )
    if isinstance(order, list):
        order = (
            meanings.classes
            if named is order
            else interpret({}, "", options, order, is_scale=True).classes
        )
    elif meanings.is_fractional:
        order = True
    return replace(question, gold=gold, classes=meanings.classes, order=order), meanings


def read_choice(question: Question, options: Options) -> Annotations:
    """Return the votes on a question that has one answer."""
    question, meanings = interpreted(question, options, question.cast.label.uses)
    votes = count_votes(question, meanings.label_of, options)
    if question.classes is None:
        _check_for_ticks(question, votes, options)
    votes = with_gold(votes, question.gold, meanings.label_of)
    if question.gold_column is not None and options.gold is None:
        _doubt_gold_column(votes, question.gold_column)
    return with_notes(votes, merged=meanings.merged, marks=meanings.marks)
