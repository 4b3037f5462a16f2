"""From label values to sorted classes and integer codes."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._arrays import Ints
from .._messages import InPython, Message, preview

MAX_CLASSES = 5_000
BLANK = -1
# A column of few values shows them all in its first rows, which spares a pass over the rest.
_FIRST_ROWS = 20_000


def factorize(values: Any) -> tuple[Ints, pd.Index]:
    """Return codes and distinct values; a missing value gets ``BLANK``."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes, used = _used_only(pd.Categorical(values).codes, len(dtype.categories))
        return codes, pd.Index(dtype.categories[used], tupleize_cols=False)
    if isinstance(dtype, np.dtype) and dtype.kind == "i" and len(values):
        values = np.asarray(values)
        # Seen as unsigned, a negative number is huge, so one pass checks both ends.
        largest = int(values.view(dtype.str.replace("i", "u")).max())
        if largest < min(2 * len(values), np.iinfo(dtype).max):
            # Small integers need no hash table.
            codes, used = _used_only(values, largest + 1)
            return codes, pd.Index(used)
    try:
        codes, distinct = pd.factorize(values)
    except TypeError as error:
        raise TypeError(
            "Each cell of the argument must be a string, a number or a boolean "
            f"({error}). Several labels in one answer are multi-label data: make a "
            "table for each label."
        ) from None
    if distinct.dtype == np.float16:
        distinct = distinct.astype(float)
    return codes, pd.Index(distinct, tupleize_cols=False)


def _used_only(codes: Ints, n_codes: int) -> tuple[Ints, Ints]:
    """Renumber codes so that none is skipped, and return the old codes that were in use."""
    # The extra last entry is where BLANK lands.
    is_used = np.zeros(n_codes + 1, dtype=bool)
    is_used[codes[:_FIRST_ROWS]] = True
    if not is_used[:-1].all():
        is_used[codes] = True
    used = np.flatnonzero(is_used[:-1])
    if len(used) == n_codes:
        return codes if codes.itemsize >= 4 else codes.astype(np.int32), used
    renumbered = np.full(n_codes + 1, BLANK, dtype=np.int32)
    renumbered[used] = np.arange(len(used))
    return renumbered[codes], used


def as_list(values: Any) -> list[Any]:
    """Take None, one value or several."""
    if values is None:
        return []
    return list(values) if pd.api.types.is_list_like(values) else [values]


def as_classes(values: list[Any], *, named: bool = False) -> NDArray[Any]:
    """Return distinct labels in their own type and order; 1.0 is the integer 1."""
    if all(isinstance(value, str) for value in values):
        return np.array([str(value) for value in values], dtype=object)
    if all(isinstance(value, bool | np.bool_) for value in values):
        return np.array(values, dtype=bool)
    if any(isinstance(value, complex | np.complexfloating) for value in values):
        raise ValueError("Complex data not supported: votes must be class labels.")
    numbers = [v for v in values if isinstance(v, Real) and not isinstance(v, bool)]
    if len(numbers) < len(values):
        examples = list({type(value): value for value in values}.values())
        cause = "mix types" if len(examples) > 1 else "are of an unknown type"
        raise ValueError(
            Message(
                f"The labels {cause}, as in {preview(examples)}. Convert them all to strings, "
                "integers or booleans, and name any mark for 'no vote' in ",
                {"missing_values": ...},
                ".",
            )
        )
    array = np.array(numbers)
    if array.dtype.kind != "f":
        return array.astype(np.int64) if array.dtype.kind == "i" else array
    whole = (array == array.round()) & (np.abs(array) < 2.0**63)
    if whole.all():
        return array.astype(np.int64)
    if not named or not np.isfinite(array).all():
        raise ValueError(
            Message(
                f"Unknown label type: continuous values such as {preview(array[~whole])}. Votes "
                "must be class labels. Bin them, or list the allowed values in ",
                {"classes": ...},
                ", or in ",
                {"order": ...},
                " if they are points of a scale.",
                InPython(" For probabilities, use Annotations.from_proba."),
            )
        )
    return array


def check_classes(classes: Any, name: str = "classes") -> NDArray[Any]:
    """Return the user's ``classes=`` as an array, in the user's order."""
    if not pd.api.types.is_list_like(classes) or not len(classes):
        raise ValueError(f"Got {name}={classes!r}, expected a list of the labels.")
    _check_limit(list(classes))
    named = as_classes(list(classes), named=True)
    if pd.Index(named).has_duplicates:
        raise ValueError(f"{name}={preview(named)} repeats a label. List each once.")
    return named


def merged_classes(several: list[NDArray[Any]]) -> NDArray[Any]:
    """Return the sorted union of several arrays of classes."""
    labels = [label for classes in several for label in classes.tolist()]
    merged = np.unique(as_classes(labels, named=True))
    _check_limit(merged.tolist())
    return merged


def is_mark(value: Any, marks: set[Any]) -> bool:
    """Tell whether a cell means no vote: it is blank text, or one of the user's marks."""
    return value in marks or (isinstance(value, str) and not value.strip())


def locate(labels: Any, classes: NDArray[Any]) -> Ints:
    """Return each label's position among the classes, or -1."""
    position = {label: index for index, label in enumerate(classes.tolist())}
    return np.array([position.get(label, -1) for label in labels], dtype=np.int32)


def unknown_labels(labels: Any, classes: NDArray[Any]) -> ValueError:
    """Return the error for labels that are not among the classes."""
    return ValueError(
        Message(
            f"The labels {preview(labels)} are not among the classes {preview(classes)}. List "
            "every label in ",
            {"classes": ...},
            ", or name marks for 'no vote' in ",
            {"missing_values": ...},
            " when reading the votes.",
        )
    )


def encode_labels(
    codes: Ints,
    distinct: pd.Index,
    classes: Any = None,
    missing_values: Any = None,
    *,
    fractions_ok: bool = False,
) -> tuple[Ints, NDArray[Any]]:
    """Turn factorized labels into positions among the sorted classes, or ``BLANK``."""
    values = distinct.tolist()
    marks = set(as_list(missing_values))
    real = np.array([not is_mark(value, marks) for value in values], dtype=bool)
    labels = distinct[real].tolist()
    if classes is None:
        _check_limit(labels)
        classes = np.sort(as_classes(labels, named=fractions_ok))
    else:
        classes = np.sort(check_classes(classes))
    found = locate(labels, classes)
    if (found < 0).any():
        raise unknown_labels(distinct[real][found < 0], classes)
    # The extra last entry is where a code of -1 lands.
    lookup = np.full(len(values) + 1, BLANK, dtype=np.int32)
    lookup[:-1][real] = found
    if (lookup[:-1] == np.arange(len(values))).all():
        return codes.astype(np.int32), classes
    return lookup[codes], classes


def _check_limit(labels: list[Any]) -> None:
    if len(labels) > MAX_CLASSES:
        raise ValueError(
            f"Got {len(labels):,} different labels, such as {preview(labels, 3)}, and "
            f"the limit is {MAX_CLASSES:,} classes. If this is free text, an id or a "
            "continuous score, choose the column that holds the labels."
        )
