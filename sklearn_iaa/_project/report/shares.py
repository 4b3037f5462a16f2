"""The figures on each class's share and a scale's mean, in all and by group."""

from typing import Any

import numpy as np
import pandas as pd

from .question import Asked, Entry, Figures

# The pairs grow with the square of the groups. Past this many, the groups are only listed.
_MOST_PAIRS = 20_000


def _class_shares(entry: Entry, of_item: Any) -> pd.DataFrame:
    table = entry.audit.class_shares(of_item)
    labelled = pd.DataFrame({"group": of_item, "class": entry.votes.classes[entry.labels]})
    table["n_labelled"] = labelled.value_counts().reindex(table.index, fill_value=0)
    table = table.reset_index()
    if entry.option is None:
        return table
    return table[table["class"].astype(bool)].assign(**{"class": entry.option})


def _shares(question: Asked, of_item: Any) -> pd.DataFrame:
    table = pd.concat([_class_shares(entry, of_item) for entry in question.entries])
    return table.sort_values("group", kind="stable", ignore_index=True)


def shares(question: Asked) -> Figures:
    """Give each class's share, and on a scale the mean."""
    is_scale = question.votes.order is not None and len(question.votes.order) > 1
    return {
        "classes": _shares(question, np.zeros(len(question.votes), int)).drop(columns="group"),
        "mean": question.entries[0].audit.mean_score().iloc[0].to_dict() if is_scale else None,
    }


def _measures(question: Asked) -> list[tuple[Entry, Any, Any]]:
    """List what the groups are compared in: an entry, its class or None, and the name of that."""
    entry, classes = question.entries[0], question.votes.classes.tolist()
    if question.is_checkboxes:
        return [(box, True, box.option) for box in question.entries]
    if entry.votes.order is not None:
        return [(entry, None, None)]
    # Of two classes, one is the rest of the other.
    return [(entry, label, label) for label in classes[len(classes) == 2 :]]


def _higher_first(pairs: pd.DataFrame) -> pd.DataFrame:
    """Put the higher group first in each pair, and the clearest pairs first in the table."""
    turned = pairs.rename(columns={"first": "second", "second": "first"})
    turned = turned.assign(estimate=-pairs["estimate"], low=-pairs["high"], high=-pairs["low"])
    pairs = pd.concat([pairs[pairs["estimate"] >= 0], turned[~(pairs["estimate"] >= 0)]])
    return pairs.sort_values(["needs_all", "differs", "estimate"], ascending=[True, False, False])


def by_group(question: Asked, groups: pd.Series) -> Figures:
    """Compare the groups in their mean score, or else in the share of each class."""
    of_item, measures = groups.to_numpy(), _measures(question)
    sizes = pd.Series(question.sampled).groupby(of_item).agg(n_items="size", n_sampled="sum")
    n_open = pd.Series(~question.has_gold).groupby(of_item).sum()
    n_pairs = len(sizes) * (len(sizes) - 1) // 2
    is_compared = question.sampled.any() and 0 < n_pairs * len(measures) <= _MOST_PAIRS
    means, pairs = [], []
    for entry, label, name in measures:
        found = entry.audit.group_means(of_item, label).join(sizes).assign(measure=name)
        found = found.sort_values("estimate", ascending=False, kind="stable").reset_index()
        if is_compared:
            table = entry.audit.compare_groups(of_item, label, n_tables=len(measures))
            n_left = sum(n_open[table.index.get_level_values(i)].to_numpy() for i in (0, 1))
            table["needs_all"] = ~table["differs"] & (table["more_gold"] >= n_left)
            pairs.append(_higher_first(table.reset_index()).assign(measure=name))
            close = {frozenset(pair) for pair in table.index[~table["differs"]]}
            names = found["group"].tolist()
            found["alike"] = [[b for b in names if frozenset((a, b)) in close] for a in names]
        means.append(found)
    # The class in which the groups differ most comes first.
    differing = [
        set(map(frozenset, t[["first", "second"]][t["differs"]].to_numpy())) for t in pairs
    ]
    needs = [n for t in pairs for n in t["more_gold"][~t["needs_all"]] if n > 0]
    spread = [np.ptp(table["estimate"].to_numpy()) for table in means]
    order = np.lexsort((spread, [*map(len, differing)] or spread))[::-1]
    return {
        "column": groups.name,
        "n_groups": len(sizes),
        "n_pairs": n_pairs,
        "n_differ": len(set().union(*differing)) if pairs else None,
        "n_within_reach": len(needs),
        "more_gold": np.median(needs) if needs else None,
        "means": pd.concat([means[place] for place in order], ignore_index=True),
        "pairs": pd.concat([pairs[place] for place in order], ignore_index=True) if pairs else None,
        "shares": _shares(question, of_item),
    }
