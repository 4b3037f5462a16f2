"""
One vote an item
================

Each item gets one vote, from one of five simulated annotators. Three of them mostly take green
for blue, and with no second vote their agreement cannot show it. The features can: ``refine``,
which is on by default, notices who departs from the classifier's predictions, and in which
way. A bias as strong as this one takes more rounds than the default's two.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from sklearn_iaa import SoftLabelClassifier
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.exceptions import InputWarning

X, codes = make_blobs(1800, centers=[[0, 0], [4, 0], [2, 3.5]], random_state=0)
colours = np.array(["blue", "green", "orange"])[codes]
X, X_test, y, y_test = X[:900], X[900:], colours[:900], colours[900:]

careful = 0.85 * np.eye(3) + 0.05
colour_blind = [careful[0], [0.8, 0.15, 0.05], careful[2]]
votes = simulate_votes(y, [careful] * 2 + [colour_blind] * 3, votes_per_item=1, random_state=0)

_, axes = plt.subplots(1, 3, figsize=(11, 4), sharex=True, sharey=True, layout="constrained")
for ax, refine in zip(axes, (0, "auto", 5), strict=True):
    # Without refine, a warning says that single votes are taken as clean.
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        model = SoftLabelClassifier(LogisticRegression(), refine=refine)
        model.fit(X, votes)
    labels = model.classes_[model.label_proba_.argmax(axis=1)]
    ax.scatter(*X.T, c=[f"tab:{label}" for label in labels], s=10)
    ax.set_title(
        f"Training labels with refine={refine!r}\ntest accuracy {model.score(X_test, y_test):.2f}"
    )
plt.show()
