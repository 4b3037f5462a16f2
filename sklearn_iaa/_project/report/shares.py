"""The section on each class's share, and on a scale's mean."""

from typing import Any

import numpy as np
import pandas as pd

from ..._messages import count
from .document import Column, Finding, Part, Table, estimates, numbers, texts
from .question import Entry, Question
from .wording import decimal, percent, quoted, with_interval

# With fewer random gold items than this, a group's interval is seldom of use.
_ENOUGH_IN_A_GROUP = 25


def _class_shares(entry: Entry, groups: pd.Series | None) -> pd.DataFrame:
    """Return the shares by group and class, and how many items are ``labelled`` so."""
    of_item = np.zeros(len(entry.votes), dtype=int) if groups is None else groups.to_numpy()
    table = entry.audit.class_shares(of_item)
    labelled = pd.DataFrame({"group": of_item, "class": entry.votes.classes[entry.labels]})
    table["labelled"] = labelled.value_counts().reindex(table.index, fill_value=0)
    table = table.reset_index()
    if entry.option is None:
        return table
    return table[table["class"].astype(bool)].assign(**{"class": entry.option})


def _shares(question: Question, groups: pd.Series | None) -> pd.DataFrame:
    table = pd.concat([_class_shares(entry, groups) for entry in question.entries])
    return table.sort_values("group", kind="stable", ignore_index=True)


def _share_columns(question: Question, shares: pd.DataFrame) -> list[Column]:
    return [
        texts("Option" if question.is_checkboxes else "Class", shares["class"]),
        estimates("Share" if question.n_sampled else "Share (a guess)", shares),
        numbers("Items labelled so", shares["labelled"], "count"),
    ]


def _largest(question: Question, shares: pd.DataFrame) -> Finding:
    top = shares.loc[shares["estimate"].idxmax()]
    kind = "option" if question.is_checkboxes else "class"
    verb = "applies to" if question.is_checkboxes else "is the true answer on"
    said = f"{quoted(top['class'])} {verb} {with_interval(top, of_what='of the items')}"
    if len(shares) > 1:
        rest = shares.drop(top.name)
        second = rest.loc[rest["estimate"].idxmax()]
        detail = f"The next {kind} is {quoted(second['class'])}, with {with_interval(second)}. "
    else:
        detail = ""
    if question.n_open:
        detail += (
            "A share counts an unsure item partly for each answer, so it can differ from a count "
            "of the labels."
        )
    basis = "Measured on gold" if question.n_sampled else "By the model's own guess"
    return Finding(f"{basis}, {said}.", detail.strip())


def _mean(entry: Entry, order: Any) -> Finding:
    (mean,) = entry.audit.mean_score().itertuples()
    scale = f"The scale runs from {quoted(order[0])} to {quoted(order[-1])}"
    if entry.votes.classes.dtype == object:
        scale += f", counted as 1 to {len(order)}"
    guess = "" if entry.audit.sampled.any() else "guessed "
    return Finding(f"The {guess}mean is {with_interval(mean, decimal)}.", f"{scale}.")


def _range(question: Question, by: Any, what: str, found: pd.DataFrame, write: Any) -> Finding:
    """Compare the groups with the lowest and the highest estimate."""
    low, high = (found.iloc[row] for row in np.argsort(found["estimate"].to_numpy())[[0, -1]])
    start = f"By {quoted(by)}, {what}"
    if write(low.estimate) == write(high.estimate):
        return Finding(f"{start} is {write(low.estimate)} in every group.")
    ends = [f"{write(end.estimate)} for {quoted(end.name)}" for end in (low, high)]
    lead = f"{start} runs from {ends[0]} to {ends[1]}"
    if not question.n_sampled:
        return Finding(f"{lead}.", "These are guesses, and the gap may be the annotators' bias.")
    if low.high >= high.low:
        return Finding(f"{lead}, which may be chance.", "Their intervals overlap.")
    return Finding(f"{lead}.", "Their intervals do not overlap." * bool(question.n_open))


def _by_group(question: Question, groups: pd.Series) -> tuple[Finding, list[Table]]:
    shares, entry = _shares(question, groups), question.entries[0]
    sizes = pd.Series(question.sample.items).groupby(groups.to_numpy()).agg(["size", "sum"])
    note = f"The groups are those of the column {quoted(groups.name)}."
    is_thin = sizes["sum"] < np.minimum(sizes["size"], _ENOUGH_IN_A_GROUP)
    if question.n_sampled and is_thin.any():
        note += (
            " A group's interval rests on its own random gold, and that is under "
            f"{_ENOUGH_IN_A_GROUP} items in {count(int(is_thin.sum()), 'group')}."
        )
    columns = [texts("Group", shares["group"]), *_share_columns(question, shares)]
    tables = [Table("Shares in each group", columns, note, "Shares by group")]
    if entry.votes.order is None:
        spread = shares.groupby("class", sort=False)["estimate"].agg(np.ptp)
        widest = shares[shares["class"] == spread.idxmax()].set_index("group")
        what = f"the share of {quoted(spread.idxmax())}"
        return _range(question, groups.name, what, widest, percent), tables
    means = entry.audit.mean_score(groups.to_numpy()).join(sizes)
    means = means.sort_values("estimate", ascending=False, kind="stable")
    columns = [
        texts("Group", means.index),
        estimates("Mean" if question.n_sampled else "Mean (a guess)", means, "decimal"),
        numbers("Items", means["size"], "count"),
        numbers("Random gold", means["sum"], "count"),
    ]
    tables.insert(0, Table("Mean of each group", columns, note, "Means by group"))
    return _range(question, groups.name, "the mean", means, decimal), tables


def shares(question: Question, groups: pd.Series | None) -> Part:
    """Give each class's share and a scale's mean, in all and in each group of items."""
    overall = _shares(question, None)
    findings = [_largest(question, overall)]
    if (order := question.votes.order) is not None and len(order) > 1:
        findings.append(_mean(question.entries[0], order))
    tables = [Table("Shares of all items", _share_columns(question, overall), sheet="Shares")]
    if groups is None:
        return Part(findings, tables)
    finding, more = _by_group(question, groups)
    return Part([findings[0], finding, *findings[1:]], tables + more)
