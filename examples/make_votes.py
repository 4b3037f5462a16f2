"""
The simulated files
===================

This writes the files beside it. In ``simulated_votes.csv``, eight simulated annotators sort 150
support tickets. In ``simulated_panel.csv``, six simulated judges grade 600 answers of three
systems, and ``simulated_truth.csv`` has the grades that the simulation started from.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from sklearn_iaa.datasets import simulate_votes

HERE = Path(__file__).parent

classes = ["billing", "bug", "feature", "other"]
truth = np.random.RandomState(0).choice(classes, 150, p=[0.3, 0.35, 0.2, 0.15])

# Mistakes mostly go between bug and feature, or to other. The last annotator guesses.
mistakes = np.array(
    [[0, 0.2, 0.1, 0.7], [0.1, 0, 0.7, 0.2], [0.1, 0.7, 0, 0.2], [0.4, 0.3, 0.3, 0]]
)
T = [right * np.eye(4) + (1 - right) * mistakes for right in np.linspace(0.95, 0.6, 7)]
table = simulate_votes(
    truth, [*T, np.full((4, 4), 0.25)], votes_per_item=4, random_state=0
).to_long()
table["task"] = table["task"].map("ticket-{:03}".format)
table["worker"] = table["worker"].map("simulated-{}".format)
table.to_csv(HERE / "simulated_votes.csv", index=False)

# Each system answers a sum: exactly, only roughly, or wrongly.
rng, n, grades = np.random.RandomState(0), 600, np.array(["wrong", "close", "exact"])
system = rng.choice(["small", "medium", "large"], n)
grade = rng.binomial(2, pd.Series(system).map({"small": 0.3, "medium": 0.5, "large": 0.75}))
first, second = rng.randint(110, 990, (2, n))
answer = first + second + np.choose(grade, [rng.randint(100, 200, n), rng.randint(1, 10, n), 0])
is_assured = rng.rand(n) < 0.4
tone = np.where(is_assured, "certainly", "perhaps")
text = [f"{a} + {b} is {t} {c}." for a, b, t, c in zip(first, second, tone, answer, strict=True)]
items = pd.Index([f"answer-{number:03}" for number in range(n)], name="item")
panel = pd.DataFrame({"system": system, "text": text}, items)

# An assured tone fools most judges into a grade too high, so they err together. Besides, each
# sometimes grades at random, and the last one often does.
fooled = [0.9, 0.9, 0.85, 0.8, 0.05, 0.9]
careless = [0.1, 0.1, 0.15, 0.15, 0.15, 0.5]
for name, chance, slip in zip("abcdef", fooled, careless, strict=True):
    seen = np.minimum(grade + (is_assured & (rng.rand(n) < chance)), 2)
    panel[f"judge-{name}"] = grades[np.where(rng.rand(n) < slip, rng.randint(3, size=n), seen)]
panel.to_csv(HERE / "simulated_panel.csv")
pd.Series(grades[grade], items, name="label").to_csv(HERE / "simulated_truth.csv")
