"""Checks of the arguments that several estimators share."""

from collections.abc import Mapping, Sequence
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._messages import Message, preview

# Wide enough for figures copied from a table with four decimals.
SUM_TOLERANCE = 1e-3


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    """Refuse a value that is none of the choices."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(Message("Got ", {name: value}, f", expected one of {listed}."))


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = inf,
    *,
    closed: str = "",
    whole: bool = False,
    otherwise: str = "",
) -> float:
    """Return a number from between the limits.

    ``closed`` names the limits that are allowed too: "low", "high" or "both". ``otherwise``
    names, for the message, what the caller accepts in place of a number.
    """
    signs = ["<=" if closed in (side, "both") else "<" for side in ("low", "high")]
    is_number = isinstance(value, Integral if whole else Real)
    ends = [limit for limit, sign in zip((low, high), signs, strict=True) if sign == "<="]
    if is_number and (low < value < high or value in ends):
        return float(value)
    kind = "a whole number" if whole else "a number"
    raise ValueError(
        f"Got {name}={value!r}, expected {otherwise + ' or ' if otherwise else ''}{kind} with "
        f"{low} {signs[0]} {name} {signs[1]} {high}."
    )


def check_count(name: str, value: Any, least: int, most: float = inf) -> int:
    """Return a whole number from ``least`` to ``most``."""
    check_number(name, value, least, most, closed="low" if most == inf else "both", whole=True)
    return int(value)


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
