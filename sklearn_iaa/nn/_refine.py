"""Re-estimating the annotators while a network trains."""

from typing import Any, cast

import numpy as np
from scipy.special import softmax
from skorch.callbacks import Callback

from .._learning.refine import Refinement
from .._learning.targets import Supervision
from .._noise.evidence import Evidence
from ._data import Batches
from ._net import Net, predict_logits
from ._objective import likelihood_target

# A short fit scales both down: it waits a fifth of its epochs, and refines after each tenth.
_EPOCHS_BEFORE, _EPOCHS_BETWEEN = 6, 3
# A network that is certain would otherwise overrule any number of votes.
_LEAST_LOG = -20


class Refine(Callback):
    """Every few epochs, rewrites the training targets by the network's view of the annotators.

    Validation targets stay as they were, so that the epochs' losses can be compared.
    """

    def __init__(self, supervision: Supervision, loss: str, loader: dict[str, Any]) -> None:
        self.supervision, self.loss, self.loader = supervision, loss, loader
        self.refinement_: Refinement | None = None

    def on_epoch_begin(self, net: Net, dataset_train: Any = None, **kwargs: Any) -> None:
        train: Batches = dataset_train
        done = len(net.history) - 1
        wait = np.clip(net.max_epochs // 5, 1, _EPOCHS_BEFORE)
        between = np.clip(net.max_epochs // 10, 1, _EPOCHS_BETWEEN)
        # A resumed fit has a trained network already, and does not wait for its turn.
        if done < wait or (self.refinement_ is not None and (done - wait) % between):
            return
        evidence = cast(Evidence, self.supervision.evidence)
        if self.refinement_ is None:
            proba = evidence.posterior()[train.rows]
            self.refinement_ = Refinement(self.supervision, train.rows, proba)
        items = Batches(train.features, train.rows, {}, train.collate)
        logits = predict_logits(net.module_, items, self.loader, net.device, net.mixed_precision)
        log_likelihood = self.refinement_.update(logits.log_softmax(1).numpy().clip(_LEAST_LOG))
        train.loss_inputs["target"][train.rows] = (
            likelihood_target(log_likelihood)
            if self.loss == "likelihood"
            else softmax(log_likelihood + np.log(evidence.prior), axis=1)
        )
