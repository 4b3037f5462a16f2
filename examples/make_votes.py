"""Write simulated_votes.csv: eight simulated annotators sort 150 support tickets."""

from pathlib import Path

import numpy as np

from sklearn_iaa.datasets import simulate_votes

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
table.to_csv(Path(__file__).with_name("simulated_votes.csv"), index=False)
