"""The steps to take next, as data. Each names its ``action``."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..._arrays import Ints
from .question import Asked, Figures

# An hour or two of checking. As a random sample, it measures accuracy to within ten points.
_A_SHEET = 100
# With less random gold than this, more of it is worth more than mending single labels.
_THIN_SAMPLE = 50
# Checking an item is worth the time if its label is at least this likely to be wrong.
_WORTH_A_LOOK = 0.05


def _to_draw(question: Asked) -> int:
    """Return how many more items should be checked at random."""
    # Once a sheet is drawn, gold of unknown origin no longer measures.
    n_drawn = 0 if question.sample.is_assumed else int(question.sampled.sum())
    wanted = [question.sample.to_draw, question.triage.more_to_draw if question.triage else 0]
    if question.sampled.sum() < _THIN_SAMPLE and not question.sample.to_draw:
        wanted.append(_A_SHEET - n_drawn)
    return min(max(wanted), int(np.sum(~question.has_gold)))


def _mend(questions: Sequence[Asked], found: Sequence[Figures], rows: Ints) -> list[Figures]:
    doubt = np.array([1 - q.results["confidence"].to_numpy()[rows[:_A_SHEET]] for q in questions])
    n = np.sum(doubt.sum(axis=0) >= _WORTH_A_LOOK)
    # The model's guess for these items yields to what was measured for them all.
    mended = np.minimum(doubt[:, :n].sum(axis=1), [q["quality"]["n_wrong"] for q in found]).sum()
    return [{"action": "mend", "n_items": n, "n_mended": mended}] if round(mended) else []


def _on_people(found: Sequence[Figures]) -> list[Figures]:
    """Tell those whom their own gold shows to be worse from those who only stand out."""
    is_proven: dict[object, bool] = {}
    for staff in filter(None, (question["annotators"] for question in found)):
        for name, verdict in staff["attention"][["annotator", "verdict"]].itertuples(index=False):
            if verdict != "unsure":
                is_proven[name] = is_proven.get(name, False) or verdict == "worse"
    steps = [
        {"action": action, "annotators": [name for name, is_so in is_proven.items() if is_so == on]}
        for action, on in (("retrain", True), ("look", False))
    ]
    return [step for step in steps if step["annotators"]]


def _on_groups(found: Sequence[Figures], n_open: int) -> list[Figures]:
    """Ask for the gold that would settle a typical pair of groups that cannot be told apart."""
    needs = [q["groups"]["more_gold"] for q in found if q["groups"] and q["groups"]["more_gold"]]
    if not needs:
        return []
    # A sheet draws as many from every group, and a pair is two of them.
    n_items = int(np.ceil(min(needs) / 2)) * found[0]["groups"]["n_groups"]
    return [{"action": "draw by group", "n_items": min(max(n_items, _A_SHEET), n_open)}]


def advice(
    questions: Sequence[Asked],
    figures: Figures,
    least_sure: Ints,
    review: Callable[..., str],
) -> list[Figures]:
    """List the next steps, the most useful first."""
    found, n_to_draw = [*figures["questions"].values()], max(map(_to_draw, questions))
    n_open = figures["n_items"] - min(question["n_gold"] for question in found)
    # Random gold changes which labels are in doubt, so it comes first and alone.
    if n_to_draw:
        steps: list[Figures] = [{"action": "draw", "n_items": n_to_draw}]
    elif figures["max_error"] is not None:
        n = len({row for q in questions if q.triage for row in q.triage.to_check.tolist()})
        steps = [{"action": "check", "n_items": n}] * bool(n) + _on_groups(found, n_open)
    else:
        steps = _mend(questions, found, least_sure) + _on_groups(found, n_open)
    options: Mapping[str, Figures] = {
        "draw": {"random": True},
        "draw by group": {"random": True, "by": (found[0]["groups"] or {}).get("column")},
        "check": {"max_error": figures["max_error"]},
        "mend": {},
    }
    for step in steps:
        if step["action"] in options:
            step["command"] = review(n=int(step["n_items"]), **options[step["action"]])
    return steps[:1] + _on_people(found) + steps[1:]
