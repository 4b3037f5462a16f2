"""Ordered scales. An order holds each class once, from the lowest to the highest."""

from collections.abc import Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arrays import Floats, Ints
from .._messages import Message, preview
from .labels import as_list, check_classes, is_mark, locate


def ordered_categories(dtypes: list[Any], missing_values: Any = None) -> NDArray[Any] | None:
    """Return the scale that all the columns' ordered Categorical types share, or None."""
    # A column of another kind may hold labels that have no place on the scale.
    if not dtypes or not all(isinstance(d, pd.CategoricalDtype) and d.ordered for d in dtypes):
        return None
    marks = set(as_list(missing_values))
    listed = [[label for label in d.categories if not is_mark(label, marks)] for d in dtypes]
    longest = max(listed, key=len)
    is_one_scale = longest and all(agrees(scale, longest) for scale in listed)
    return np.fromiter(longest, dtype=object) if is_one_scale else None


def declared_order(
    order: Any, categories: NDArray[Any] | None = None, classes: Any = None, voted: Any = ()
) -> NDArray[Any] | bool:
    """Return the scale that ``order=`` lists, or else that the ``ordered_categories`` do.

    True stands for numbers by their size, and False for no order. Unless the user asks for an
    order, categories add no class: they only order ``classes``, or else the ``voted`` labels.
    """
    if order is not None and not isinstance(order, bool | np.bool_):
        return _checked_list(order)
    if categories is None or (order is not None and not order):
        return bool(order)
    if classes is not None:
        named = set(check_classes(classes).tolist())
        if not named <= set(categories):
            return bool(order)
    else:
        named = set(categories if order else voted)
    scale = [label for label in categories if label in named]
    return check_classes(scale) if scale else False


def _checked_list(order: Any) -> NDArray[Any]:
    if not pd.api.types.is_list_like(order) or isinstance(order, Set) or not len(order):
        raise ValueError(
            f"Got order={order!r}, expected a list of the classes from lowest to highest, "
            "or True for numbers."
        )
    return check_classes(order, "order")


def check_order(order: Any, classes: NDArray[Any]) -> NDArray[Any] | None:
    """Return the sorted ``classes`` from lowest to highest, as ``order=`` says, or None."""
    scale = declared_order(order)
    if scale is False:
        return None
    if scale is True:
        if not _are_numbers(classes):
            raise ValueError(
                Message(
                    {"order": True},
                    f" orders numbers, but the classes are {preview(classes)}. List them in ",
                    {"order": ...},
                    ", from lowest to highest.",
                )
            )
        return classes.copy()
    position = locate(scale.tolist(), classes)
    if (unplaced := locate(classes.tolist(), scale) < 0).any():
        raise off_the_scale(classes[unplaced], scale)
    if (position < 0).any():
        raise ValueError(
            Message(
                {"order": ...},
                f" holds {preview(scale[position < 0])}, which the classes "
                f"{preview(classes)} lack. List the same labels in both.",
            )
        )
    return classes[position]


def off_the_scale(labels: Any, order: NDArray[Any]) -> ValueError:
    """Return the error for labels that an order does not hold."""
    return ValueError(
        Message(
            f"The labels {preview(labels)} have no place in the order {preview(order)}. List "
            "every label in ",
            {"order": ...},
            ", or name marks for 'no vote' in ",
            {"missing_values": ...},
            ".",
        )
    )


def order_among(order: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any] | None:
    """Return other sorted classes in the same order, or None if some have no place in it."""
    position = locate(order.tolist(), classes)
    if np.count_nonzero(position >= 0) == len(classes):
        return classes[position[position >= 0]]
    if _are_numbers(order) and _are_numbers(classes):
        if (order[:-1] < order[1:]).all():
            return classes.copy()
        if (order[:-1] > order[1:]).all():
            return classes[::-1].copy()
    return None


def agrees(part: list[Any], whole: list[Any]) -> bool:
    """Tell whether one order is another with some classes left out."""
    kept = set(part)
    return [label for label in whole if label in kept] == part


def ranks(order: NDArray[Any], classes: NDArray[Any]) -> Ints:
    """Return the rank, from 0, of each of the sorted classes."""
    return locate(classes.tolist(), order)


def scores(order: NDArray[Any], classes: NDArray[Any]) -> Floats:
    """Return each sorted class's value if they are numbers, or else its rank from 1."""
    return (classes if _are_numbers(classes) else ranks(order, classes) + 1).astype(float)


def _are_numbers(classes: NDArray[Any]) -> bool:
    return classes.dtype.kind in "biuf"
