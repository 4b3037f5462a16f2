"""matplotlib displays, in the manner of scikit-learn's."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd

from .._annotations import check_order
from .._annotations.labels import locate
from .._extras import needs_extra
from .._messages import printable
from .._noise.base import traits_of
from .._pickling import PickledByPublicName
from ._tables import expected_accuracy, noise_of

# More names than this overlap along an axis, and more classes leave no room for a cell's number.
_MOST_NAMES = 40
_MOST_NUMBERS = 12
# A cell above this is too dark for black text.
_DARK_CELL = 0.36
_COLOUR = "#2563a8"


def _axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    with needs_extra("cli", "Plotting"):
        import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def _name_ticks(axis: Any, names: Any, **style: Any) -> None:
    """Label an axis with users' text, which is never read as mathematics."""
    shown = range(0, len(names), math.ceil(len(names) / _MOST_NAMES))
    size = "medium" if len(names) <= 15 else "x-small"
    axis.set_ticks(
        shown,
        [printable(names[i], 20) for i in shown],
        parse_math=False,
        usetex=False,
        fontsize=size,
        **style,
    )


class NoiseMatrixDisplay(metaclass=PickledByPublicName):
    """A heat map of P(vote | truth).

    Parameters
    ----------
    T : ndarray of shape (n_classes, n_classes)
        The matrix.
    classes : array-like
        The label of each row.

    Attributes
    ----------
    ax_, figure_, im_
        The axes, the figure and the image, after ``plot``.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise
    >>> from sklearn_iaa.inspection import NoiseMatrixDisplay
    >>> NoiseMatrixDisplay.from_estimator(KnownNoise(kappa=0.5).fit([0, 1])).ax_.get_xlabel()
    'Vote'
    """

    def __init__(self, T: Any, classes: Any) -> None:
        self.T = T
        self.classes = classes

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, annotator: Any = None, order: Any = None, ax: Any = None
    ) -> Self:
        """Plot a fitted model's shared matrix or, with ``annotator``, that one's own.

        The classes run as in ``order``: by default that of the votes which the model was
        fitted on, if they are an ordered scale.
        """
        noise = noise_of(estimator)
        if annotator is not None and annotator not in traits_of(noise).annotator_matrices:
            raise ValueError(
                f"The model has no matrix for {annotator!r}. "
                "Name one of an AnnotatorNoiseEstimator's annotators_."
            )
        T = noise.T_ if annotator is None else noise.annotator_T_[annotator]
        classes = check_order(traits_of(noise).order if order is None else order, noise.classes_)
        shown = np.arange(len(T)) if classes is None else locate(classes.tolist(), noise.classes_)
        return cls(T[np.ix_(shown, shown)], noise.classes_[shown]).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on ``ax``, or on a new figure."""
        ax, T, classes = _axes(ax), np.asarray(self.T), list(self.classes)
        from matplotlib.colors import PowerNorm

        # On a linear scale, confusions of a few percent would all look white.
        self.im_ = ax.imshow(T, cmap="Blues", norm=PowerNorm(0.5, 0, 1), interpolation="nearest")
        slanted = sum(len(str(name)) for name in classes) > 35 or len(T) > 15
        turn = {
            "rotation": 45 if len(T) <= 15 else 90,
            "ha": "right",
            "va": "center",
            "rotation_mode": "anchor",
        }
        _name_ticks(ax.xaxis, classes, **(turn if slanted else {}))
        _name_ticks(ax.yaxis, classes)
        ax.set(xlabel="Vote", ylabel="True class")
        if len(T) > _MOST_NUMBERS:
            ax.figure.colorbar(self.im_, ax=ax, format=lambda value, _: f"{value:.0%}", shrink=0.8)
        for (row, column), value in np.ndenumerate(T) if len(T) <= _MOST_NUMBERS else ():
            style = {
                "color": "white" if value > _DARK_CELL else "black",
                "fontsize": "medium" if len(T) < 8 else "x-small",
            }
            ax.text(column, row, f"{value:.0%}", ha="center", va="center", **style)
        self.ax_, self.figure_ = ax, ax.figure
        return self


class AnnotatorSkillDisplay(metaclass=PickledByPublicName):
    """The annotators' skills: a bar for each or, past 40, a histogram.

    Parameters
    ----------
    skills : pandas.Series
        Skills by annotator.
    chance : float, default=None
        Where to mark the skill of one who ignores the item.

    Attributes
    ----------
    ax_, figure_
        The axes and the figure, after ``plot``.

    Examples
    --------
    >>> from sklearn_iaa import AnnotatorNoiseEstimator
    >>> from sklearn_iaa.inspection import AnnotatorSkillDisplay
    >>> noise = AnnotatorNoiseEstimator().fit([[0, 0, 0], [1, 1, 0]] * 20)
    >>> len(AnnotatorSkillDisplay.from_estimator(noise).ax_.patches)
    3
    """

    def __init__(self, skills: pd.Series, *, chance: float | None = None) -> None:
        self.skills = skills
        self.chance = chance

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Plot the skills of a fitted :class:`AnnotatorNoiseEstimator`."""
        noise = noise_of(estimator)
        if not len(traits_of(noise).skills):
            raise ValueError(
                "The model has no skills. "
                "Fit AnnotatorNoiseEstimator on votes that name their annotators."
            )
        return cls(noise.skills_, chance=1 / len(noise.classes_)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on ``ax``, or on a new figure."""
        ax, skills = _axes(ax), self.skills.sort_values(kind="stable")
        if len(skills) <= _MOST_NAMES:
            ax.barh(range(len(skills)), skills, color=_COLOUR)
            _name_ticks(ax.yaxis, skills.index)
        else:
            ax.hist(skills, bins=np.linspace(0, 1, 41), color=_COLOUR)
            ax.set_ylabel("Annotators")
        if self.chance is not None:
            ax.axvline(self.chance, color="#c2410c", linestyle="--", label="guessing")
            ax.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderpad=0)
        ax.set(xlim=(0, 1), xlabel="Skill")
        ax.xaxis.set_major_formatter("{x:.0%}")
        self.ax_, self.figure_ = ax, ax.figure
        return self


class ExpectedAccuracyDisplay(metaclass=PickledByPublicName):
    """The curve of :func:`expected_accuracy`.

    Parameters
    ----------
    accuracy : pandas.Series
        Accuracy by number of votes.

    Attributes
    ----------
    ax_, figure_, line_
        The axes, the figure and the curve, after ``plot``.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise
    >>> from sklearn_iaa.inspection import ExpectedAccuracyDisplay
    >>> noise = KnownNoise(kappa=0.5).fit([0, 1])
    >>> len(ExpectedAccuracyDisplay.from_estimator(noise, max_votes=5).line_.get_xdata())
    5
    """

    def __init__(self, accuracy: pd.Series) -> None:
        self.accuracy = accuracy

    @classmethod
    def from_estimator(cls, estimator: Any, *, max_votes: int = 10, ax: Any = None) -> Self:
        """Plot a fitted model's curve, from 1 to ``max_votes``."""
        return cls(expected_accuracy(estimator, max_votes=max_votes)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw on ``ax``, or on a new figure."""
        ax = _axes(ax)
        (self.line_,) = ax.plot(self.accuracy, marker="o", color=_COLOUR)
        ax.set(xlabel="Votes per item", ylabel="Accuracy, if votes are independent")
        ax.xaxis.get_major_locator().set_params(integer=True)
        ax.yaxis.set_major_formatter("{x:.1%}")
        ax.grid(alpha=0.3)
        self.ax_, self.figure_ = ax, ax.figure
        return self
