"""The features of an item and a class that the correction by gold may weigh."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Floats, Ints
from ..._votes.coded import CodedVotes
from ..posterior import vote_shares
from .confidence import Confidence, sum_by_item

# Only this many classes and annotators, those that the gold shows most of, get weights.
_MOST_CLASSES = 10
_MOST_ANNOTATORS = 100
# Divided by the number of classes. Gold can lift a class from here, and not from 0.
_LEAST_PROBABILITY = 2e-4


class Weights(NamedTuple):
    """A value for each feature of class c, with P the model's probabilities."""

    sharpen: Any  # (1,): log P[c]
    bias: Any  # (n_chosen_classes,): a constant
    confusion: Any  # (n_chosen_classes, n_chosen_classes): P[l], for the pair (l, c)
    trust: Any  # (n_chosen_annotators,): that one voted c, less the share of others who did
    # The next two are empty unless the classes are ordered, with c at the position r.
    scale: Any  # (3,): r times the mean vote, r, and -r^2 / 2
    slope: Any  # (n_chosen_annotators,): r times how far that one voted above the others
    # The last two are empty unless votes state probabilities.
    sureness: Any  # (1,): how much surer of c than usual the voters are
    own_sureness: Any  # (n_chosen_annotators,): the same for that one alone


def log_floored(proba: Floats) -> Floats:
    """Return the logarithm of probabilities, after lifting the least of them."""
    return np.log(np.maximum(proba, _LEAST_PROBABILITY / proba.shape[1]))


@dataclass(frozen=True, eq=False)
class FeatureSpace:
    """The classes and annotators that have weights of their own."""

    classes: Ints
    annotators: Ints
    position: Floats | None  # (n_classes,): each class's standardised rank on an ordered scale
    confidence: Confidence | None

    def _sizes(self) -> list[int]:
        F, A, ordered = len(self.classes), len(self.annotators), self.position is not None
        stated = self.confidence is not None
        return [1, F, F * F, A, 3 * ordered, A * ordered, 1 * stated, A * stated]

    def spelled_out(self, values: Weights) -> Floats:
        """Repeat one number for each kind of feature into shape (n_weights,)."""
        return np.repeat(values, self._sizes())

    def split(self, theta: Floats) -> Weights:
        """Name the parts of a vector of shape (n_weights,)."""
        weights = Weights(*np.split(theta, np.cumsum(self._sizes())[:-1]))
        return weights._replace(confusion=weights.confusion.reshape(len(self.classes), -1))

    def design(self, votes: CodedVotes, proba: Floats, contenders: Ints) -> Floats:
        """Return the features of some classes of each item, in shape (n_items, K, n_weights).

        ``contenders`` has shape (n_items, K). ``weighted_sum`` gives this times the weights.
        """
        (n, K), shares = contenders.shape, vote_shares(votes)
        share = np.take_along_axis(shares, contenders, 1)[..., np.newaxis]
        is_class = contenders[..., np.newaxis] == self.classes
        confusion = proba[:, np.newaxis, self.classes, np.newaxis] * is_class[:, :, np.newaxis]
        column, own, together = self._by_annotator(votes)

        def by_annotator(values: Floats) -> Floats:
            width = len(self.annotators) + 1
            return votes.matrix(column, width, values).toarray()[:, np.newaxis, :-1]

        voted = [by_annotator(own * (votes.label == c[votes.item])) for c in contenders.T]
        blocks = [
            np.take_along_axis(log_floored(proba), contenders, 1)[..., np.newaxis],
            is_class,
            confusion.reshape(n, K, -1),
            np.hstack(voted) - share * by_annotator(together),
        ]
        if self.position is not None:
            r, mean = self.position[contenders][..., np.newaxis], shares @ self.position
            above = own * self.position[votes.label] - together * mean[votes.item]
            blocks += [r * mean[:, np.newaxis, np.newaxis], r, -(r**2) / 2, r * by_annotator(above)]
        if self.confidence is not None:
            vote, value, _ = self.confidence.departures(votes)
            item, sure = votes.item[vote], np.zeros((n, len(self.annotators) + 1, K))
            value = own[vote, np.newaxis] * np.take_along_axis(value, contenders[item], 1)
            np.add.at(sure, (item, column[vote]), value)
            blocks += [sure.sum(axis=1)[..., np.newaxis], sure[:, :-1].transpose(0, 2, 1)]
        return np.concatenate(blocks, axis=2)

    def weighted_sum(self, votes: CodedVotes, proba: Floats, weights: Weights) -> Floats:
        """Return the features times the weights, in shape (n_items, n_classes)."""
        shares, (column, own, together) = vote_shares(votes), self._by_annotator(votes)
        item, trust = votes.item, np.append(weights.trust, 0)[column]
        total = votes.matrix(votes.label, votes.n_classes, own * trust).toarray()
        on_shares = -np.bincount(item, together * trust, votes.n_items)
        total += on_shares[:, np.newaxis] * shares + weights.sharpen * log_floored(proba)
        total[:, self.classes] += weights.bias + proba[:, self.classes] @ weights.confusion
        if (r := self.position) is not None:
            mean = shares @ r
            above = (own * r[votes.label] - together * mean[item]) * np.append(weights.slope, 0)[
                column
            ]
            lean = weights.scale[0] * mean + weights.scale[1] + np.bincount(item, above, len(mean))
            total += np.outer(lean, r) - weights.scale[2] * r**2 / 2
        if self.confidence is not None:
            vote, value, _ = self.confidence.departures(votes)
            sure = weights.sureness + np.append(weights.own_sureness, 0)[column[vote]]
            total += sum_by_item(votes, vote, (own[vote] * sure)[:, np.newaxis] * value)
        return total

    def _by_annotator(self, votes: CodedVotes) -> tuple[Ints, Floats, Floats]:
        """Return, for each vote, its annotator's column and two factors.

        An annotator's feature is the first factor times their vote, less the second times the
        item's mean vote. A lone vote has no others to be compared with, and stands by itself.
        Annotators without weights share one last column.
        """
        column = np.full(len(votes.label), len(self.annotators))
        if votes.annotator is not None:
            place = np.full(votes.n_annotators, len(self.annotators))
            place[self.annotators] = np.arange(len(self.annotators))
            column = place[votes.annotator]
        n_votes = votes.n_votes[votes.item]
        # The root keeps the features' size about the same for few votes and many. A lone vote
        # is halved, as is the distance from one of two votes to their mean.
        own = votes.weight / np.sqrt(n_votes) * np.where(n_votes > 1, 1, 0.5)
        return column, own, own * (n_votes > 1)


def choose_features(
    gold: CodedVotes, ranks: Ints | None, confidence: Confidence | None
) -> FeatureSpace:
    """Give weights to the classes and annotators that occur most on the gold items.

    ``ranks`` gives each class's place on an ordered scale.
    """
    occurs = vote_shares(gold).sum(axis=0) + np.bincount(gold.gold, minlength=gold.n_classes)
    load = np.zeros(0) if gold.annotator is None else np.bincount(gold.annotator, gold.weight)
    position = None if ranks is None else (ranks - ranks.mean()) / ranks.std()
    chosen = _largest(occurs, _MOST_CLASSES), _largest(load, _MOST_ANNOTATORS)
    return FeatureSpace(*chosen, position, confidence)


def _largest(values: Any, most: int) -> Ints:
    """Return the positions of the largest positive values, less any that tie for the last."""
    cut = np.sort(values)[-most - 1] if len(values) > most else 0
    return np.flatnonzero(values > cut + 1e-9)
