"""
How many items pin down the noise?
==================================

Three simulated annotators share a known noise matrix T. As they label more items, the error
of its estimate falls with the square root of their number. So does the bound on that error,
which needs no knowledge of T and holds with probability 0.95.
"""

import matplotlib.pyplot as plt
import numpy as np

from sklearn_iaa import NoiseTransitionEstimator, bounds
from sklearn_iaa.datasets import simulate_votes

T = np.array([[0.85, 0.15], [0.15, 0.85]])
sizes = [300, 1000, 3000, 10_000, 30_000]
rng = np.random.RandomState(0)

errors, limits = np.empty((2, len(sizes), 20))
for row, column in np.ndindex(errors.shape):
    votes = simulate_votes(rng.randint(2, size=sizes[row]), T, random_state=rng)
    noise = NoiseTransitionEstimator(method="symmetric", prior=[0.5, 0.5]).fit(votes)
    errors[row, column] = np.linalg.norm(noise.T_ - T, 2)
    limits[row, column] = bounds.transition_error(noise)

_, ax = plt.subplots(layout="constrained")
ax.loglog(sizes, limits.mean(axis=1), "o-", label="Bound, mean of 20 runs")
ax.loglog(sizes, errors.max(axis=1), "s-", label="True error, largest of 20 runs")
ax.loglog(sizes, errors.mean(axis=1), "^-", label="True error, mean of 20 runs")
ax.set(xlabel="Items, with three votes each", ylabel="Error of T (spectral norm)")
ax.legend()
plt.show()
