"""
One label per item, and a reported kappa
========================================

Many data sets publish only the majority label and the annotators' agreement. That is enough
to train through the noise: the paper's Scenario II. The votes here are simulated, and the
example needs the torch extra.
"""

import numpy as np
from sklearn.metrics import balanced_accuracy_score

from sklearn_iaa import KnownNoise
from sklearn_iaa.datasets import make_bands, simulate_votes
from sklearn_iaa.metrics import fleiss_kappa
from sklearn_iaa.nn import NoisyNetClassifier

PRIOR = [0.8, 0.2]
X, y = make_bands(5000, prior=PRIOR, random_state=0)
X_test, y_test = make_bands(5000, prior=PRIOR, random_state=1)

# A data set's makers publish the majority of three simulated votes, and their kappa.
votes = simulate_votes(y, [[0.7, 0.3], [0.3, 0.7]], n_annotators=3, random_state=0)
labels, kappa = votes.majority, fleiss_kappa(votes)

noise = KnownNoise(kappa=kappa, prior=PRIOR, aggregation="majority", n_annotators=3)
for loss in "majority", "forward", "backward":
    model = NoisyNetClassifier(noise=noise, loss=loss, random_state=0).fit(X, labels)
    accuracy = balanced_accuracy_score(y_test, model.predict(X_test))
    confidence = model.predict_proba(X_test)[np.arange(len(y_test)), y_test].mean()
    print(f"{loss}: balanced accuracy {accuracy:.3f}, mean P(true class) {confidence:.2f}")
print(f"From kappa {kappa:.2f}, P(label | truth) is\n{model.noise_.Gamma_.round(2)}")
