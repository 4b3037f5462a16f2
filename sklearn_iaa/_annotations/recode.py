"""Giving coded votes other classes, or gold labels."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._messages import Message, preview, warn
from .._votes.coded import NO_GOLD, Stated
from ..exceptions import InputWarning
from . import guards
from .contents import Contents
from .labels import encode_labels, factorize, locate, merged_classes, unknown_labels
from .order import off_the_scale, order_among
from .rows import align_to_items


def recoded(source: Contents, classes: NDArray[Any]) -> Contents:
    """Code the votes by other sorted classes, which must hold those in use."""
    votes = source.coded
    if source.classes.tolist() != classes.tolist():
        code = locate(source.classes.tolist(), classes)
        used = np.union1d(np.unique(votes.label), votes.gold[votes.has_gold])
        stated = votes.stated
        if stated is not None:
            used = np.union1d(used, np.flatnonzero(stated.proba.any(axis=0)))
        if (code[used] < 0).any():
            raise unknown_labels(source.classes[used[code[used] < 0]], classes)
        gold = np.where(votes.has_gold, code[votes.gold], np.int32(NO_GOLD))
        if stated is not None:
            guards.refuse_too_many_probabilities(len(stated.vote), len(classes))
            proba = np.zeros((len(stated.vote), len(classes)))
            proba[:, code[used]] = stated.proba[:, used]
            stated = Stated(stated.vote, proba)
        label = code[votes.label]
        votes = replace(votes, label=label, gold=gold, n_classes=len(classes), stated=stated)
    order = None if source.scale is None else order_among(source.scale, classes)
    if order is None and _order_asked_for(source) is not None:
        warn(
            Message(
                f"Some of the classes {preview(classes)} have no place in the order "
                f"{preview(source.order)}, so it is not used. List them all in ",
                {"order": ...},
                ".",
            ),
            InputWarning,
        )
    return source._replace(coded=votes, classes=classes, order=order)


def with_gold(
    source: Contents, gold: Any, *, classes_fixed: bool = False, missing_values: Any = None
) -> Contents:
    """Replace the gold. A label that nobody voted for becomes a class, unless they are fixed."""
    source = source._replace(drawn=None)
    if gold is None:
        none = np.full(source.coded.n_items, NO_GOLD, np.int32)
        return source._replace(coded=replace(source.coded, gold=none))
    codes, distinct = factorize(align_to_items(gold, source))
    if not classes_fixed and (locate(distinct, source.classes) < 0).any():
        # Where a scale has half points, gold may use others.
        fractions_ok = source.order is not None or source.classes.dtype.kind == "f"
        labels = encode_labels(codes, distinct, None, missing_values, fractions_ok=fractions_ok)[1]
        classes = merged_classes([source.classes, labels])
        asked = _order_asked_for(source)
        if asked is not None and order_among(asked, classes) is None:
            raise off_the_scale(labels[locate(labels.tolist(), asked) < 0], asked)
        guards.check_unvoted_gold(distinct[codes[codes >= 0]], labels, source.classes)
        source = recoded(source, classes)
    codes = encode_labels(codes, distinct, source.classes, missing_values)[0]
    return source._replace(coded=replace(source.coded, gold=codes))


def _order_asked_for(source: Contents) -> NDArray[Any] | None:
    """Return the order, unless it only came with the columns' type, and so binds nothing."""
    return source.order if source.categories is None else None
