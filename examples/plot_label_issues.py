"""
Finding wrong labels
====================

Two simulated annotators label the digits, and each is right four times in five.
``label_issues`` weighs their votes against out-of-fold predictions. These are the twelve labels
that it doubts most, with what it suggests instead.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.inspection import label_issues

digits = load_digits()
T = 0.8 * np.eye(10) + 0.2 * (1 - np.eye(10)) / 9
votes = simulate_votes(digits.target, T, n_annotators=2, random_state=0)

issues = label_issues(LogisticRegression(max_iter=500), digits.data / 16, votes)
wrong = issues["label"] != digits.target[issues.index]
print(f"Wrong labels: {wrong.mean():.0%} of all, and {wrong.head(100).mean():.0%} of the first 100")

_, axes = plt.subplots(2, 6, figsize=(9, 4), layout="constrained")
for ax, issue in zip(axes.flat, issues.itertuples(), strict=False):
    ax.imshow(digits.images[issue.Index], cmap="gray_r")
    ax.set(title=f"label {issue.label}\nsuggestion {issue.suggestion}", xticks=[], yticks=[])
plt.show()
