"""
Active learning: a model as one more voter
==========================================

Simulated annotators have voted on 150 of 1,200 digits. A classifier learns from those votes, and
its out-of-fold probabilities join them as one more voter. Every digit then has a label, and
``relabel_priorities`` says which ones an expert should look at. Each round gives the expert's
answers back as gold. For comparison, the same number of digits is picked at random.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from sklearn_iaa import PosteriorLabeler
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.inspection import relabel_priorities
from sklearn_iaa.model_selection import cross_val_predict_proba

X, truth = load_digits(return_X_y=True)
X, truth = X[:1200] / 16, truth[:1200]
T = 0.8 * np.eye(10) + 0.02
# The digits that nobody has seen get a row without votes.
people = simulate_votes(truth[:150], T, random_state=0).align(range(1200), allow_unvoted=True)

model, folds = LogisticRegression(C=10, max_iter=300), KFold(3, shuffle=True, random_state=0)
ROUNDS, BATCH = 5, 40

for strategy in "relabel_priorities", "at random":
    gold, accuracy = {}, []
    for _ in range(ROUNDS):
        known = people.with_gold(gold) if gold else people
        votes = known.with_proba({"model": cross_val_predict_proba(model, X, known, cv=folds)})
        priorities = relabel_priorities(PosteriorLabeler().fit(votes), votes, expert=True)
        accuracy.append(np.mean(priorities["label"] == truth[priorities.index]))

        waiting = priorities.drop(list(gold))
        if strategy == "at random":
            waiting = waiting.sample(frac=1, random_state=0)
        gold |= {item: truth[item] for item in waiting.index[:BATCH]}
    plt.plot(BATCH * np.arange(ROUNDS), accuracy, marker="o", label=strategy)

plt.xlabel("digits that the expert has labelled")
plt.ylabel("share of all labels that are right")
plt.legend(title="Digits picked")
plt.show()
