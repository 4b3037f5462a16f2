"""From a frame of text and its Spec to ballots. Nothing here guesses."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from pandas import Categorical

from .._arrays import Floats, Ints
from .._messages import Message, preview
from ._cells import SEPARATORS, is_mark, labels_in, separator_of, whole_number
from ._columns import (
    as_ids,
    cells,
    column_of,
    compact,
    filled,
    frame_of,
    joined_ids,
    mapped,
    numbers,
    passes,
    stacked,
    uses,
)
from ._forms import PROBA, Document, Poll, Spec, Voting, all_ballots, ballots, kept

LIST_SEPARATORS = SEPARATORS + "# "
_MOST_VOTES = 2**31


def ids_in(document: Document, spec: Spec) -> Categorical:
    """Return each row's id: from a column, from several, or the row's number below the header."""
    if spec.item:
        ids = joined_ids([cells(document.frame, name) for name in spec.item])
    else:
        ids = column_of((document.frame.index - document.header_row).tolist())
    return mapped(ids, spec.id_prefix.__add__) if spec.id_prefix else ids


def counts_in(column: Categorical) -> Ints:
    """Return each cell's number of votes: 0 if it is empty or says NA, -1 if it is no count."""
    column = compact(column)
    found = (
        0 if not text or is_mark(text) else int(whole_number(text) or -1)
        for text in column.categories
    )
    return np.array([n if 0 <= n < _MOST_VOTES else -1 for n in found], np.int64)[column.codes]


def entries(column: Categorical, separators: str = LIST_SEPARATORS) -> tuple[Categorical, Ints]:
    """Return the entries of all the lists in a column, and the number of them in each row."""
    column = compact(column)
    separator = separator_of(uses(column), separators)
    lists = [labels_in(text, separator) if text else [] for text in column.categories]
    sizes = np.array(list(map(len, lists)), np.int64)
    lengths, starts = sizes[column.codes], (np.cumsum(sizes) - sizes)[column.codes]
    shift = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return column_of(list(chain.from_iterable(lists)))[shift + np.arange(lengths.sum())], lengths


def by_position(frame: pd.DataFrame, name: str) -> list[Categorical]:
    """Return a column for each position of the equally long lists in a column."""
    found, lengths = entries(cells(frame, name))
    if len(sizes := set(lengths.tolist()) - {0}) > 1:
        raise ValueError(
            f"The lists in {name!r} have from {min(sizes)} to {max(sizes)} entries, so their "
            "positions do not match. Make them equally long."
        )
    padded, starts = stacked([found, column_of([""])]), np.cumsum(lengths) - lengths
    return [padded[np.where(lengths, starts + i, len(found))] for i in range(max(sizes, default=0))]


def _probabilities(frame: pd.DataFrame, name: str, certain: int) -> Floats:
    """Return a column's numbers as shares, with NaN for an empty cell."""
    column = compact(cells(frame, name))
    shares = numbers(column) / np.where(passes(column, lambda text: "%" in text), 1, certain)
    is_given = passes(column, lambda text: text and not is_mark(text))
    for row in np.flatnonzero(is_given & ~((shares >= 0) & (shares <= 1)))[:1]:
        raise ValueError(
            f"Row {frame.index[row]} holds {column[row]!r} under {name!r}, expected a probability "
            f"from 0 to {certain}. Mend it, or turn scores, logits or a scale such as 1 to 5 into "
            "shares from 0 to 1 first."
        )
    return shares


def answers_in(frame: pd.DataFrame, voting: Voting) -> dict[str, Any]:
    """Return a column's labels, and how sure each is. Without a label, the likeliest counts."""
    answers: dict[str, Any] = {"label": cells(frame, voting.label)}
    if voting.confidence:
        answers["confidence"] = _probabilities(frame, voting.confidence, voting.certain)
    if voting.proba:
        proba = {key: _probabilities(frame, name, voting.certain) for key, name in voting.proba}
        table, rows = np.column_stack(list(proba.values())), np.arange(len(frame))
        is_stated = ~np.isnan(table).all(axis=1)
        likeliest = np.where(is_stated, np.nan_to_num(table).argmax(axis=1), len(proba))
        both = stacked([answers["label"], column_of([*proba, ""])])
        answers["label"] = both[np.where(filled(answers["label"]), rows, len(rows) + likeliest)]
        answers |= {PROBA + key: shares for key, shares in proba.items()}
    return answers


def _tallies(frame: pd.DataFrame, name: str, column: Categorical) -> Ints:
    counts = counts_in(column)
    for row in np.flatnonzero(counts < 0)[:1]:
        cause = f"Row {frame.index[row]} holds {column[row]!r} under {name!r}, expected a whole "
        remedy = "number of votes. Mend it, multiply shares by the number of votes, or name the "
        raise ValueError(Message(cause, remedy, "columns of counts with ", {"classes": ...}, "."))
    return counts


def _question(frame: pd.DataFrame, spec: Spec, voting: Voting) -> Categorical | str:
    if spec.question is None:
        return voting.question
    suffix = f".{voting.question}" * (len(spec.columns("question")) > 1)
    return mapped(cells(frame, spec.question), lambda text: text and text + suffix)


def _columns_of_votes(frame: pd.DataFrame, item: Categorical, spec: Spec) -> dict[str, Any]:
    """Read a long table or a wide one. They differ only in what names the annotator."""
    names = {who: as_ids(cells(frame, who)) for who in spec.columns("who")}
    times = {"times": _tallies(frame, spec.tally, cells(frame, spec.tally))} if spec.tally else {}
    parts = []
    for voting in spec.votes:
        who, question = names.get(voting.who, voting.name), _question(frame, spec, voting)  # type: ignore[arg-type]
        answers = answers_in(frame, voting)
        part = ballots(frame.index, item=item, annotator=who, question=question, **answers, **times)
        parts.append(part if spec.keeps_blanks else kept(part, filled(answers["label"])))
    cast = all_ballots(parts)
    n_blanks = (len(frame) * len(parts) - len(cast)) // len(spec.columns("question"))
    return {"ballots": cast, "n_blanks": n_blanks}


def _lists(frame: pd.DataFrame, item: Categorical, spec: Spec) -> dict[str, Any]:
    parts = []
    for voting in spec.votes:
        votes, n_votes = entries(cells(frame, voting.label))
        names, n_names = entries(cells(frame, voting.who))
        if voting.who and (unequal := (n_votes != n_names) & (n_votes > 0)).any():
            cause = f"The rows {preview(frame.index[unequal])} have unequally many entries in "
            remedy = f"{voting.label!r} and {voting.who!r}. Mend them, or give "
            raise ValueError(Message(cause, remedy, {"anonymous": True}, "."))
        row = np.repeat(np.arange(len(frame)), n_votes)
        who = as_ids(names[np.repeat(n_votes > 0, n_names)]) if voting.who else ""
        texts = {"item": item[row], "annotator": who, "label": votes}
        parts.append(ballots(frame.index[row], question=voting.question, **texts))
    return {"ballots": all_ballots(parts)}


def _counts(frame: pd.DataFrame, item: Categorical, spec: Spec) -> dict[str, Any]:
    names = spec.columns("label")
    columns = [cells(frame, name) for name in names]
    if len(names) == 1:
        columns = by_position(frame, names[0])
        names *= len(columns)
    classes = spec.classes or tuple(map(str, range(len(columns))))
    if len(classes) != len(columns):
        cause = f"Expected {len(classes)} counts in each cell of {names[0]!r}. Name a class for "
        raise ValueError(Message(cause, "each position with ", {"classes": ...}, "."))
    counts = np.column_stack([_tallies(frame, *pair) for pair in zip(names, columns, strict=True)])
    row, place = np.nonzero(counts)
    given = {"item": item[row], "label": column_of(classes)[place], "times": counts[row, place]}
    return {"ballots": ballots(frame.index[row], question="label", **given), "classes": classes}


def _transposed(document: Document, spec: Spec) -> dict[str, Any]:
    frame, names = document.frame, spec.columns("label")
    columns = [cells(frame, name) for name in names]
    # A lone column may hold all of an annotator's labels, in the order of the items.
    spread = by_position(frame, names[0]) if len(names) == 1 and not spec.keeps_blanks else []
    if len(spread) > 1:
        columns, names = spread, [str(number) for number in range(1, len(spread) + 1)]
    place, row = np.divmod(np.arange(len(names) * len(frame)), len(frame))
    who = ids_in(document, Spec("wide", tuple(spec.columns("who"))))[row]
    items, label = column_of(names), stacked(columns)
    given = {"item": items[place], "annotator": who, "question": spec.votes[0].question}
    cast, is_answer = ballots(frame.index[row], label=label, **given), filled(label)
    is_answer, is_gold = is_answer | spec.keeps_blanks, passes(who, lambda n: n == spec.gold_row)
    return {
        "ballots": cast[is_answer & ~is_gold],
        "gold": cast[is_answer & is_gold],
        "items": items,
        "fields": frame_of({}, pd.RangeIndex(len(names))),
        "n_blanks": int((~is_answer & ~is_gold).sum()),
    }


LAYOUTS = {"long": _columns_of_votes, "wide": _columns_of_votes, "lists": _lists, "counts": _counts}


def read_layout(document: Document, spec: Spec) -> Poll:
    """Read a table as its Spec says."""
    frame = document.frame
    used = set(chain.from_iterable(spec.roles.values()))
    if twice := [name for own, name in document.repeated.items() if {own, name} & used]:
        cause = f"The header repeats {preview(twice)}. Rename those columns or, if the file has "
        raise ValueError(Message(cause, "no header, give ", {"header_row": 0}, "."))
    if spec.layout == "transposed":
        found = _transposed(document, spec)
    else:
        item, gold = ids_in(document, spec), []
        for voting in {(v.gold, v.question): v for v in spec.votes if v.gold}.values():
            label, question = cells(frame, voting.gold), _question(frame, spec, voting)
            gold.append(
                ballots(frame.index, item=item, label=label, question=question)[filled(label)]
            )
        found = {"items": item, "fields": frame, "gold": all_ballots(gold)}
        found |= LAYOUTS[spec.layout](frame, item, spec)
    has_names = spec.layout == "transposed" or any(v.who or v.name for v in spec.votes)
    return Poll(
        **found,
        item_columns=spec.item,
        ignored_columns=[name for name in frame if name and name not in used],
        is_anonymous=not has_names,
        is_unnamed=len(spec.columns("question")) == 1 and spec.question is None,
    )
