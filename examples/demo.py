"""
Better labels, and a better classifier
======================================

Majority vote against sklearn_iaa, with simulated annotators on the digits.
"""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from sklearn_iaa import NoiseTransitionEstimator, SoftLabelClassifier
from sklearn_iaa.datasets import simulate_votes

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, random_state=0)

# Twenty simulated annotators, from careless to careful. Half of their mistakes go
# to a digit that looks alike, and three of them see each image.
look_alike = np.eye(10)[[6, 7, 3, 8, 9, 6, 5, 1, 3, 4]]
mistakes = (look_alike + (1 - np.eye(10)) / 9) / 2
T = [right * np.eye(10) + (1 - right) * mistakes for right in np.linspace(0.25, 0.95, 20)]
votes = simulate_votes(y_train, T, votes_per_item=3, random_state=0)

noise = NoiseTransitionEstimator().fit(votes)
print(f"Simulated {votes}, with kappa {noise.kappa_:.2f}.")
print(
    f"From agreement alone, a vote is right {noise.prior_ @ noise.T_.diagonal():.0%} of the time."
)
print(f"In truth it is right {np.mean(T, axis=0).diagonal().mean():.0%} of the time.\n")

learner = LogisticRegression(max_iter=1000)
models = {
    "majority vote": SoftLabelClassifier(learner, targets="majority"),
    "ours, from the votes alone": SoftLabelClassifier(learner, refine=0),
    "ours, with the images' help": SoftLabelClassifier(learner),
}
results = {}
for name, model in models.items():
    model.fit(X_train, votes)
    results[name] = {
        "label accuracy": np.mean(model.label_proba_.argmax(axis=1) == y_train),
        "test accuracy": model.score(X_test, y_test),
        "test log loss": log_loss(y_test, model.predict_proba(X_test)),
    }
print(pd.DataFrame(results).T.round(3))
