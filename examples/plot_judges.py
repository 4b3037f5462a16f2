"""
Audit a panel of judges with 100 checks
=======================================

Five simulated judges grade 2,000 answers from 1 to 3, and most are fooled by the same fluent
answers. Their votes cannot show that. Gold labels for 100 random items can: they improve all the
labels, and give class shares and accuracies with intervals.
"""

# %%
# The panel
# ---------
# In real use, the votes come from ``io.read_annotations`` and the truth is unknown.

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sklearn_iaa import Annotations, PosteriorLabeler, audit, inspection

N = 2000
rng = np.random.default_rng(0)
truth = pd.Series(rng.choice([1, 2, 3], N, p=[0.45, 0.35, 0.2]))
fluent = rng.random(N) < 0.4

table = pd.DataFrame()
for judge, fooled in {"a": 0.9, "b": 0.9, "c": 0.8, "d": 0.7, "e": 0.2}.items():
    grade = np.minimum(truth + (fluent & (rng.random(N) < fooled)), 3)
    table[f"judge {judge}"] = np.where(rng.random(N) < 0.15, rng.integers(1, 4, N), grade)
votes = Annotations.from_wide(table, order=True)
majority = votes.majority

# %%
# Check a random sample, and label everything
# -------------------------------------------

checked = rng.choice(votes.items, 100, replace=False)
votes = votes.with_gold(truth[checked])
labeler = PosteriorLabeler().fit(votes)
labels = labeler.predict(votes)

for name, guess in ("majority vote", majority), ("with the gold", labels):
    print(f"{name}: {(guess == truth).drop(checked).mean():.1%} right on the unchecked items")

# %%
# How many, and how good?
# -----------------------
# ``None`` stands for the model's own labels, each scored without its own gold.

shares = audit.class_shares(votes)
accuracies = pd.concat(
    {
        "the model": audit.accuracy(None, votes),
        "majority vote": audit.accuracy(majority, votes),
        **{judge: audit.accuracy(table[judge], votes) for judge in table},
    }
).droplevel("group")


def plot_intervals(ax: plt.Axes, found: pd.DataFrame, true: list[float], title: str) -> None:
    rows, (estimate, low, high) = np.arange(len(found)), found.to_numpy().T
    ax.errorbar(estimate, rows, xerr=[estimate - low, high - estimate], fmt="o", label="audit, 95%")
    ax.plot(true, rows, "k|", markersize=18, label="truth")
    ax.set(yticks=rows, yticklabels=found.index, ylim=(len(rows) - 0.5, -0.5), title=title)
    ax.xaxis.set_major_formatter("{x:.0%}")


figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
plot_intervals(left, shares, [np.mean(truth == c) for c in shares.index], "Share of each grade")
left.plot([np.mean(majority == c) for c in shares.index], range(3), "x", label="majority vote")
guesses = [labels, majority, *table.to_numpy().T]
plot_intervals(right, accuracies, [np.mean(guess == truth) for guess in guesses], "Accuracy")
figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=3)
plt.show()

# %%
# Which judges are enough?
# ------------------------
# Each row's accuracy is for that judge with those above, on gold that did not choose them.

print(audit.select_annotators(votes).round(2))

# %%
# Mend the likeliest errors
# -------------------------
# These items are picked, so ``sample=`` names the gold that was drawn at random.

doubtful = inspection.relabel_priorities(labeler, votes, expert=True).index[:100]
print(f"{(labels != truth)[doubtful].mean():.0%} of the 100 most doubtful labels were wrong")
votes = votes.with_gold(truth[[*checked, *doubtful]])
print(audit.class_shares(votes, sample=checked).round(2))
