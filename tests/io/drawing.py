"""Drawing tables of every layout, with columns that distract and names that mislead."""

import json

import numpy as np
import pandas as pd

LAYOUTS = ["wide", "long", "anonymous", "transposed", "counts", "lists", "keyed", "nested"]
CLASSES = [["no", "yes"], ["cat", "dog", "emu"], [0, 1], [0, 1, 2], [1, 2, 3, 4, 5], list("AFJNS")]
PANELS = [
    [f"rater{i}" for i in range(1, 7)],
    ["Ann", "Bo", "Cy", "Dee", "Eli", "Fay"],
    ["judge-small", "judge-mid", "judge-large", "judge-huge", "judge-tiny", "judge-old"],
    ["human", "gpt4", "llm", "claude", "expert", "mistral"],
]
MISLEADING_PANEL = ["Key", "Ann", "prediction", "Bo", "model", "Cy"]
# Each kind of column has an honest name first, and then names that mislead.
NAMES = {
    "serial": ["row_uid", "annotator_id", "label_id", "vote", "nr"],
    "template": ["templ_id", "group", "batch"],
    "prose": ["text", "response", "answer", "annotation", "question"],
    "constant": ["lang", "task", "model", "user", "label", "item"],
    "system": ["system", "model", "user", "category"],
    "timer": ["seconds", "rating", "value", "score"],
    "majority": ["majority", "Mehrheit", "agreed", "final", "consensus_label"],
    "tallies": ["count_{}", "n{}", "{}_votes", "rater_{}"],
    "soft": ["soft_{}", "p{}", "label.{}"],
    "total": ["n_votes", "N", "size"],
}
WORDS = [
    "amber",
    "basil",
    "cedar",
    "dune",
    "ember",
    "fjord",
    "grove",
    "heath",
    "inlet",
    "kelp",
    "larch",
    "marsh",
]


def draw_votes(rng):
    """Return a table of labels, with None for no vote, and the classes."""
    classes = np.array(CLASSES[rng.integers(len(CLASSES))], dtype=object)
    n_items, n_annotators = rng.choice([40, 80, 200]), rng.integers(3, 7)
    truth = rng.integers(len(classes), size=(n_items, 1))
    is_right = rng.random((n_items, n_annotators)) < rng.uniform(0.55, 0.85, n_annotators)
    labels = classes[np.where(is_right, truth, rng.integers(len(classes), size=is_right.shape))]
    if rng.random() < 0.3:
        labels[np.arange(n_items), rng.integers(n_annotators, size=n_items)] = None
    return pd.DataFrame(
        labels, [f"x{i:03}" for i in rng.permutation(n_items)], dtype=object
    ), classes


def distractions(rng, votes, classes, kinds, is_misleading):
    """Return columns about each item, none of which holds votes."""
    n_items, columns = len(votes), {}
    tallies = {label: (votes == label).sum(axis=1).to_numpy() for label in classes}
    total = sum(tallies.values())
    values = {
        "serial": 7000 + rng.permutation(n_items),
        "template": rng.integers(1, 9, n_items),
        "prose": [" ".join(rng.choice(WORDS, 5)) for _ in range(n_items)],
        "constant": "en",
        "system": rng.choice(["base", "tuned", "big"], n_items),
        "timer": rng.gamma(3, 4, n_items).round(2),
        "majority": classes[np.argmax(list(tallies.values()), axis=0)],
        "total": total,
    }
    for kind in kinds:
        name = rng.choice(NAMES[kind]) if is_misleading else NAMES[kind][0]
        if kind in ("tallies", "soft"):
            shown = {
                c: n if kind == "tallies" else (n / total).round(2) for c, n in tallies.items()
            }
            columns |= {name.format(label): column for label, column in shown.items()}
        else:
            columns[name] = values[kind]
    return pd.DataFrame(columns, votes.index)


def draw(seed, folder):
    """Write a table. Return its path, each item's true labels, and whether it is ordinary."""
    rng, layout = np.random.default_rng(seed), LAYOUTS[seed % len(LAYOUTS)]
    (votes, classes), is_misleading = draw_votes(rng), rng.random() < 0.6
    panel = MISLEADING_PANEL if is_misleading and rng.random() < 0.2 else PANELS[rng.integers(4)]
    votes.columns = panel[: votes.shape[1]]
    kinds = rng.choice(list(NAMES), rng.integers(5), replace=False).tolist()
    kinds = [k for k in kinds if layout != "counts" or k not in ("tallies", "soft", "majority")]
    others = distractions(rng, votes, classes, kinds, is_misleading)
    others = others.drop(columns=votes.columns, errors="ignore")
    item = rng.choice(["id", "item_id", "clip", "ref"] if is_misleading else ["id", "item_id"])
    who, label = rng.choice(
        [["rater", "label"], ["wer", "verdict"], ["model", "choice"]][: 1 + 2 * is_misleading]
    )
    by_item = {i: row.dropna().to_dict() for i, row in votes.iterrows()}
    long = pd.DataFrame(
        [(i, *vote) for i, own in by_item.items() for vote in own.items()],
        columns=[item, who, label],
    )
    about = json.loads(others.to_json(orient="index")) or {i: {} for i in by_item}
    if layout in ("long", "anonymous"):
        table = long.join(others.drop(columns=[who, label], errors="ignore"), on=item)
        table = table.drop(columns=[who] * (layout == "anonymous"))
    elif layout == "transposed":
        clicks = {f"page{i}_clicks": rng.integers(7, 12, votes.shape[1]) for i in range(len(kinds))}
        table = votes.T.add_prefix("Q").assign(finished="done", **clicks).reset_index(names=who)
    elif layout == "keyed":
        table = {i: about[i] | {"annotations": own} for i, own in by_item.items()}
    elif layout == "nested":
        table = [
            {item: i, **about[i], "given": [{who: k, label: v} for k, v in own.items()]}
            for i, own in by_item.items()
        ]
    else:
        own = {
            "wide": votes,
            "counts": pd.crosstab(long[item], long[label]).rename(columns=lambda c: f"c{c}"),
            "lists": pd.DataFrame(
                {"given": {i: json.dumps(list(own.values())) for i, own in by_item.items()}}
            ),
        }[layout].loc[votes.index]
        table = pd.concat([own, others][:: rng.choice([1, -1])], axis=1).reset_index(names=item)
    path = folder / ("votes.csv" if isinstance(table, pd.DataFrame) else "votes.json")
    path.write_text(table.to_csv(index=False) if path.suffix == ".csv" else json.dumps(table))
    prefix = "c" * (layout == "counts")
    truth = sorted(sorted(f"{prefix}{v}" for v in own.values()) for own in by_item.values())
    return path, truth, layout in ("wide", "long") and not is_misleading


def labels_by_item(study):
    """Return each item's labels, as ``draw`` does."""
    if len(study.questions) > 1:
        return None
    (votes,) = study.questions.values()
    names = np.array(list(map(str, votes.classes)))
    return sorted(
        sorted(np.repeat(names, row.round().astype(int)).tolist()) for row in votes.counts
    )
