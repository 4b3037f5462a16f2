"""Checks of the arguments that several estimators share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Wide enough for figures copied from a table with four decimals.
SUM_TOLERANCE = 1e-3


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    """Refuse a value that is none of the choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"Got {name}={value!r}, expected one of {listed}.")


def check_prior(prior: Any, classes: NDArray[Any], named_order: Any = None) -> NDArray[np.float64]:
    """Return class shares in the order of ``classes``.

    A sequence follows ``named_order``, the user's ``classes=``, where there is one.
    """
    if isinstance(prior, Mapping | pd.Series):
        named_order = list(prior.keys())
        prior = [prior[name] for name in named_order]
    try:
        shares = np.array(prior, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(
            f"Got prior={prior!r}, expected a share for each class, such as [0.8, 0.2]."
        ) from None
    if shares.shape != classes.shape:
        raise ValueError(
            f"prior has {shares.size} entries for the {len(classes)} classes "
            f"{preview(classes)}. Give one share per class, and name classes that "
            "have no votes in classes=."
        )
    if not (shares > 0).all() or abs(shares.sum() - 1) > SUM_TOLERANCE:
        raise ValueError(
            f"prior must be a distribution: positive shares that sum to 1. Got "
            f"{preview(shares)}, with sum {shares.sum():g}."
        )
    if named_order is not None:
        position = pd.Index(list(named_order)).get_indexer(classes)
        if (position < 0).any():
            raise ValueError(
                f"prior has no share for {preview(classes[position < 0])}. Key it by "
                f"the classes {preview(classes)}."
            )
        shares = shares[position]
    return shares / shares.sum()


def check_transition(T: Any, name: str = "T") -> NDArray[np.float64]:
    """Return a copy of one or more square matrices whose rows are distributions."""
    matrix = np.array(T, dtype=float)
    if matrix.ndim < 2 or matrix.shape[-1] != matrix.shape[-2] or not matrix.size:
        raise ValueError(
            f"{name} must be square, with a row and a column per class. Got shape {matrix.shape}."
        )
    totals = matrix.sum(axis=-1, keepdims=True)
    if not (matrix >= 0).all() or np.abs(totals - 1).max() > SUM_TOLERANCE:
        raise ValueError(
            f"Each row of {name} must be non-negative and sum to 1, since {name}[i, j] "
            f"is P(vote j | truth i). Got row sums {preview(totals.ravel())}. If the "
            "columns sum to 1, transpose it."
        )
    return matrix / totals


def check_weights(sample_weight: Any, n_items: int) -> NDArray[np.float64]:
    """Return a weight for each item; None means 1."""
    weight = np.array(1.0 if sample_weight is None else sample_weight, dtype=float)
    if weight.ndim == 0:
        weight = np.full(n_items, weight)
    if weight.shape != (n_items,):
        raise ValueError(
            f"sample_weight has shape {weight.shape}, expected one weight for each of "
            f"the {n_items:,} items."
        )
    if not (np.isfinite(weight) & (weight >= 0)).all() or not weight.any():
        raise ValueError(
            "sample_weight must be finite and non-negative, and contain at least one "
            "non-zero number."
        )
    return weight


def preview(values: Any, limit: int = 5) -> str:
    """Show the first few values in a message."""
    head = [v.item() if isinstance(v, np.generic) else v for v in values[:limit]]
    shown = [text if len(text) < 60 else text[:56] + "..." for text in map(repr, head)]
    return "[" + ", ".join(shown + ["..."] * (len(values) > limit)) + "]"


def printable(value: Any, limit: int | None = None) -> str:
    """Return a user's text with control characters spelled out, and cut to a length."""
    text = str(value)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    if limit is None or len(text) <= limit:
        return text
    # Long names often differ only at their ends.
    return text[: limit // 2] + "\u2026" + text[-((limit - 1) // 2) :]
