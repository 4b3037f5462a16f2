"""The section on who needs attention, and on who would be enough."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._messages import count
from ..._noise.base import traits_of
from ...audit._selection import selection_table
from ...inspection import annotator_table
from . import attention
from .document import Finding, Part, Table, estimates, numbers, texts
from .question import Question
from .wording import listed, percent, quoted, with_interval

_STRONG_CORRELATION = 0.3
# Choosing among annotators takes this much random gold, and tries teams up to this size.
_GOLD_TO_CHOOSE, _LARGEST_TEAM = 25, 5
# A team is enough if its accuracy comes this close to that of all annotators.
_CLOSE = 0.02


class Staff(NamedTuple):
    """The section on a question's annotators, and those whom it would retrain."""

    part: Part
    to_retrain: list[Any]


def _habit(row: Any, is_checkbox: bool) -> str:
    if not row.rate > 0:
        return ""
    share = f"on {percent(row.rate)} of their items"
    if not is_checkbox:
        return f"Votes {quoted(row.mistaken_for)} {share} labelled {quoted(row.truth)}."
    return f"Misses it {share} that have it." if row.truth else f"Ticks it {share} that lack it."


def _records(question: Question) -> list[pd.DataFrame]:
    """Return for each entry the annotators who voted in the batch, the best first."""
    records = []
    for entry in question.entries:
        table = annotator_table(entry.noise, entry.votes, sample=question.sample.items)
        table = table[table["n_votes"] > 0].rename(columns={"accuracy": "estimate"})
        table["habit"] = [_habit(row, question.is_checkboxes) for row in table.itertuples()]
        if not traits_of(entry.noise).annotators_differ:
            table["skill"] = np.nan
        records.append(table)
    return records


def _everybody(question: Question, records: list[pd.DataFrame]) -> Table:
    table = pd.concat(records)
    columns = [
        texts("Annotator", table.index),
        *question.option_column(list(map(len, records))),
        numbers("Votes", table["n_votes"], "count"),
    ]
    if question.n_sampled:
        columns += [
            estimates("Right on gold", table),
            numbers("Gold items", table["n_gold"], "count"),
        ]
    columns.append(numbers("Matches the label", table["agreement"], "percent"))
    note = "Matching the label is no proof of being right, since the label comes from the votes."
    if table["skill"].notna().any():
        columns.append(numbers("Skill (a guess)", table["skill"], "percent"))
        note += " Skill is the model's guess at accuracy, corrected for favouring common classes."
    columns.append(texts("Commonest slip", table["habit"]))
    return Table("All annotators", columns, note, "Annotators")


def _who_needs_attention(question: Question, reasons: dict[Any, str], n_voters: int) -> Finding:
    if reasons:
        names = list(reasons)
        verb = "needs" if len(names) == 1 else "need"
        lead = (
            f"{len(names):,} of {count(n_voters, 'annotator')} {verb} attention: {listed(names)}."
        )
        detail = "They stray from the labels clearly more than others do on the same items."
        if question.n_sampled:
            return Finding(lead, detail)
        detail += " So would a good annotator who opposes a mistaken majority; only gold can tell."
        return Finding(f"By the model's own guess, {lead}", detail)
    if n_voters == 1:
        return Finding("There is one annotator, and nobody to compare them with.")
    can_tell = attention.comparable(question.entries[0])
    if can_tell.sum() < attention.ENOUGH_ITEMS or (
        can_tell.mean() < 0.5 and question.n_sampled < _GOLD_TO_CHOOSE
    ):
        return Finding(
            "The votes say little about who is wrong.",
            "That takes items with three votes, or with two and gold, and there are too few.",
        )
    return Finding("No annotator is clearly worse than the others on the same items.")


def _erring_together(question: Question) -> list[Finding]:
    pairs = pd.concat([traits_of(entry.noise).correlated_pairs for entry in question.entries])
    strong = pairs[pairs["correlation"] >= _STRONG_CORRELATION]
    strong = strong.sort_values("correlation", ascending=False).drop_duplicates(
        ["annotator", "other"]
    )
    if not len(strong):
        return []
    names = listed(strong.iloc[0, :2].tolist())
    who = names if len(strong) == 1 else f"{count(len(strong), 'pair')}, such as {names},"
    return [
        Finding(
            f"{who} tend to make the same mistakes.",
            "They may copy each other, or share a model or a misreading, so they count for less.",
        )
    ]


def _teams(question: Question, n_voters: int) -> pd.DataFrame | None:
    """Choose annotators one by one, if they are a panel in which most vote on each item."""
    is_panel = n_voters > 1 and question.votes.n_votes.mean() > n_voters / 2
    if question.is_checkboxes or not is_panel or question.n_sampled < _GOLD_TO_CHOOSE:
        return None
    size = min(_LARGEST_TEAM, n_voters - 1)
    table = selection_table(question.entries[0].audit, size)
    return table.rename(columns={"accuracy": "estimate"}) if len(table) else None


def _enough(
    question: Question, teams: pd.DataFrame, reasons: dict[Any, str]
) -> tuple[Finding, list[Any]]:
    """Name the smallest team that does about as well as all annotators."""
    everybody = f"against {percent(question.accuracy.estimate)} with everybody"
    (close,) = np.nonzero(teams["estimate"].to_numpy() >= question.accuracy.estimate - _CLOSE)
    if not len(close):
        best = teams.iloc[teams["estimate"].argmax()]
        lead = f"The gold shows no choice of up to {count(len(teams), 'annotator')} to be enough."
        return Finding(lead, f"The best is right on {with_interval(best)}, {everybody}."), []
    team = list(teams.index[: close[0] + 1])
    detail = (
        f"Corrected by the gold, their votes give labels that are right on "
        f"{with_interval(teams.iloc[close[0]])}, {everybody}."
    )
    if odd := [name for name in team if name in reasons]:
        detail += f" The mistakes of {listed(odd)} are regular enough to be corrected."
    return Finding(f"It may be enough to keep {listed(team, _LARGEST_TEAM)}.", detail), team


def _team_table(teams: pd.DataFrame) -> Table:
    columns = [
        numbers("Keep", np.arange(len(teams)) + 1, "count"),
        texts("Adding", teams.index),
        estimates("Right together", teams),
    ]
    note = (
        "Each row is for that annotator with all above. The choice is made again without each "
        "tenth of the gold and scored on that tenth, so the first row need not equal that "
        "annotator's own record."
    )
    return Table("Which annotators would be enough", columns, note, "Whom to keep")


def annotators(question: Question) -> Staff:
    """Say who is often wrong and how, who errs with whom, and who would be enough."""
    names = question.votes.annotators
    if not len(names):
        return Staff(Part([Finding("The votes do not say who cast them.")]), [])
    records = _records(question)
    reasons = {names[who]: why for who, why in attention.reasons(question.entries).items()}
    n_voters, tables = len(records[0]), []
    team: list[Any] = []
    findings = [_who_needs_attention(question, reasons, n_voters)]
    if reasons:
        flagged = records[0].loc[list(reasons)]
        habits = [""] * len(flagged) if question.is_checkboxes else flagged["habit"]
        why = [" ".join(both) for both in zip(reasons.values(), habits, strict=True)]
        columns = [texts("Annotator", flagged.index), texts("Why", why)]
        tables.append(
            Table("Annotators who need attention", columns, sheet="Attention", is_wide=True)
        )
    if (teams := _teams(question, n_voters)) is not None:
        finding, team = _enough(question, teams, reasons)
        findings.append(finding)
        tables.append(_team_table(teams))
    part = Part(findings + _erring_together(question), [*tables, _everybody(question, records)])
    return Staff(part, [name for name in reasons if name not in team])
