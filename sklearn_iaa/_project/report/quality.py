"""The section on how good the labels are."""

import math

import numpy as np
import pandas as pd
from scipy import sparse

from ..._annotations import class_ranks, coded_votes, majority_codes
from ..._arrays import Floats
from ..._messages import count
from ...io._cells import text_of
from .document import Finding, Part, Table, estimates, numbers, texts
from .question import Entry, Estimate, Question
from .wording import percent, quoted, roughly, with_interval

# On a shorter scale, nearly every label is within one step.
_LONG_SCALE = 4
# More classes than this make a grid that nobody can read.
_MOST_CLASSES_IN_GRID = 12
# A guess is shown as ">99.9%" at best.
_NEVER_CERTAIN = 0.9999
# The upper end of each band of confidence.
_BANDS = {"under 60%": 0.6, "60% to 80%": 0.8, "80% to 95%": 0.95, "95% or more": np.inf}


def _still_wrong(question: Question) -> str:
    among = count(question.n_open, "item") + " without gold" * bool(question.has_gold.any())
    if n_wrong := roughly(question.n_wrong, question.n_open):
        return f"about {count(n_wrong, 'wrong label')} among the {among}"
    return f"less than one wrong label among the {among}"


def _guessed(question: Question, right: str) -> Finding:
    share = min(1 - question.n_wrong / len(question.votes), _NEVER_CERTAIN)
    detail = (
        f"That makes {_still_wrong(question)}. Nothing has measured it: votes cannot reveal a "
        "mistake that most annotators share. The true number can be several times as large, "
        "or as small."
    )
    if n_gold := int(question.has_gold.sum()):
        detail += (
            f" The gold on {count(n_gold, 'item')} is used in the labels, but only gold that is "
            "drawn at random can measure them."
        )
    return Finding(f"By the model's own guess, {percent(share)} of the labels are {right}.", detail)


def _measured(question: Question, right: str) -> Finding:
    rival = f"For the majority vote it is {with_interval(question.majority_accuracy)}."
    if not question.n_open:
        return Finding(
            "Every item has gold, so the labels are the gold itself.",
            f"Without each item's own gold, {percent(question.accuracy.estimate)} of them would be "
            f"{right}. {rival}",
        )
    sample = count(question.n_sampled, "gold item")
    sample += ", taken to be random" if question.sample.is_assumed else " drawn at random"
    mends = (
        f"mends {count(question.n_mended, 'label')}" if question.n_mended else "changes no label"
    )
    at_most = math.ceil(round(question.n_wrong_at(question.accuracy.low), 6))
    detail = (
        f"{rival} Both rest on {sample}; an item's own gold played no part in its label. The gold "
        f"itself then {mends}, which leaves {_still_wrong(question)}"
    )
    is_more = at_most > roughly(question.n_wrong, question.n_open)
    detail += f", and perhaps as many as {at_most:,}." if is_more else "."
    if n_other := int(question.has_gold.sum()) - question.n_sampled:
        detail += f" The gold on {count(n_other, 'more item')} is not part of the sample."
    share = with_interval(question.accuracy, of_what=f"of the labels are {right}")
    return Finding(f"Measured on gold, {share}.", detail)


def _within_a_step(question: Question) -> dict[str, Estimate]:
    entry = question.entries[0]
    ranks = class_ranks(entry.votes)
    if ranks is None or len(ranks) < _LONG_SCALE:
        return {}
    is_near = np.abs(ranks[entry.audit.labels, None] - ranks) <= 1
    is_right = is_near[np.arange(len(is_near)), coded_votes(entry.votes).gold]
    chance = (entry.audit.proba * is_near).sum(axis=1)
    return {"The model's, allowing one step off": question.measure(is_right, chance)}


def _accuracy_table(question: Question) -> Table:
    rows = {"The model's": question.accuracy, "The majority vote": question.majority_accuracy}
    rows |= _within_a_step(question)
    columns = [texts("Labels", list(rows)), estimates("Right", pd.DataFrame(rows.values()))]
    note = "The model labels each gold item without its gold. A majority that ties is drawn by lot."
    return Table("Accuracy, measured on gold", columns, note, "Accuracy")


def _option_table(question: Question) -> Table:
    audits = [entry.audit for entry in question.entries]
    ours = pd.concat([audit.accuracy(audit.labels) for audit in audits])
    majority = pd.concat([audit.accuracy(majority_codes(audit.votes)) for audit in audits])
    columns = [estimates("The model's labels", ours), estimates("The majority vote", majority)]
    return Table(
        "Accuracy of each option, measured on gold",
        question.option_column(1) + columns,
        sheet="Accuracy by option",
    )


def _confidence_table(question: Question) -> Table:
    band = np.digitize(question.results["confidence"][~question.has_gold], [*_BANDS.values()])
    n_items = np.bincount(band, minlength=len(_BANDS))
    return Table(
        "How sure the model is",
        [texts("Confidence", list(_BANDS)[::-1]), numbers("Items", n_items[::-1], "count")],
        "Its own guess at the chance that a label is right, on the items without gold.",
        "Confidence",
    )


def _votes_by_label(entry: Entry) -> Floats:
    """Count the votes for each class (columns) on the items with each label (rows)."""
    coded = coded_votes(entry.votes)
    cells = (entry.labels[coded.item], coded.label)
    return sparse.coo_array((coded.weight, cells), (coded.n_classes,) * 2).toarray()


def _mix_ups(entry: Entry) -> tuple[list[Finding], list[Table]]:
    counts, classes, order = _votes_by_label(entry), entry.votes.classes, entry.class_order
    totals = counts.sum(axis=1, keepdims=True)
    rates = counts / np.where(totals > 0, totals, np.nan)
    label, vote = np.nonzero(counts * ~np.eye(len(counts), dtype=bool))
    if not len(label):
        return [], []
    worst = np.argsort(-counts[label, vote], kind="stable")
    label, vote = label[worst], vote[worst]
    finding = Finding(
        f"The commonest mix-up is to vote {quoted(classes[vote[0]])} on an item labelled "
        f"{quoted(classes[label[0]])}.",
        f"That is {percent(rates[label[0], vote[0]])} of the votes on such items.",
    )
    columns = [
        texts("Label", classes[label]),
        texts("Vote", classes[vote]),
        numbers("Such votes", counts[label, vote], "count"),
        numbers("Share of the votes on items with that label", rates[label, vote], "percent"),
    ]
    has_grid = len(classes) <= _MOST_CLASSES_IN_GRID
    tables = [
        Table("Votes that differ from the label", columns, "", "Mix-ups", is_on_page=not has_grid)
    ]
    if has_grid:
        shades = [numbers(text_of(classes[c]), rates[order, c], "shade") for c in order]
        note = "A row shows how the votes divide on the items with that label."
        tables.append(Table("Votes by label", [texts("Label", classes[order]), *shades], note))
    return [finding], tables


def quality(question: Question, agreement: Finding) -> Part:
    """Say how often the labels are right, and whether that is measured."""
    right = "right in every option" if question.is_checkboxes else "right"
    findings = [(_measured if question.n_sampled else _guessed)(question, right), agreement]
    n_overruled, n_tied = int(question.is_overruled.sum()), int(question.is_tied.sum())
    if n_overruled or n_tied:
        said = [f"the label goes against the majority on {count(n_overruled, 'item')}"] * bool(
            n_overruled
        )
        said += [f"the vote is tied on {count(n_tied, 'item')}"] * bool(n_tied)
        lead = ", and ".join(said).capitalize() + "."
        findings.append(
            Finding(
                lead, "Such labels follow the gold, the better annotators or the commoner class."
            )
        )
    tables = [_accuracy_table(question)] if question.n_sampled else []
    if question.n_sampled and question.is_checkboxes:
        tables.append(_option_table(question))
    if question.n_open:
        tables.append(_confidence_table(question))
    more_findings, more_tables = ([], []) if question.is_checkboxes else _mix_ups(*question.entries)
    return Part(findings + more_findings, tables + more_tables)
