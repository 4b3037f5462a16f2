"""From observed and chance disagreement to a coefficient and its interval."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

# A sample with hardly any disagreement has hardly any spread, and would claim certainty. So an
# interval allows for about three more differing votes (the rule of three). Each spoils 2 / n_votes
# of the pairs, and an interval is about two standard errors wide on each side.
_UNSEEN_DISAGREEMENT = 3.0


class Coefficient(NamedTuple):
    """One coefficient or, as arrays, one for each class or pair of annotators."""

    value: Any  # NaN where no disagreement is possible
    error: Any  # the standard error
    n_items: Any

    def limits(self, confidence: float) -> tuple[Any, Any]:
        """Return Student's interval, within [-1, 1]; NaN for a single item."""
        half = special.stdtrit(self.n_items - 1, (1 + confidence) / 2) * self.error
        lowest = np.minimum(self.value, -1)
        return np.maximum(self.value - half, lowest), np.minimum(self.value + half, 1)


def share_of_chance(observed: Any, chance: Any) -> Any:
    """Divide a disagreement by the one that chance gives, or give NaN where that is 0."""
    return observed / np.where(chance > 0, chance, np.nan)


def coefficient(
    observed: Any, chance: Any, squares: Any, *, n_items: Any, n_votes: Any, step: float
) -> Coefficient:
    """Return 1 - observed / chance, with a standard error by linearisation (Gwet, 2008).

    ``squares`` sums, over the items, the square of how much each one moves
    ``observed - (1 - value) * chance``. ``step`` is the smallest disagreement of two votes.
    """
    spread = np.sqrt(np.maximum(squares, 0) * n_items / np.maximum(n_items - 1, 1))
    spread = np.maximum(spread, _UNSEEN_DISAGREEMENT * step / n_votes)
    value = 1 - share_of_chance(observed, chance)
    return Coefficient(value, share_of_chance(spread, chance), n_items)
