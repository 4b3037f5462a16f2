"""Re-estimating the annotators while a network trains."""

from typing import Any

import numpy as np
from skorch.callbacks import Callback

from .._learning.refine import Refinement
from .._learning.targets import Supervision
from ._data import Batches
from ._net import Net, predict_logits
from ._objective import evidence_target

# A short fit scales both down: it waits a fifth of its epochs, and refines after each tenth.
_EPOCHS_BEFORE, _EPOCHS_BETWEEN = 6, 3


class Refine(Callback):
    """Every few epochs, rewrites the training targets by the network's view of the annotators.

    Validation targets stay as they were, so that the epochs' losses can be compared.
    """

    def __init__(self, supervision: Supervision, loss: str, batch_size: int) -> None:
        self.supervision, self.loss, self.batch_size = supervision, loss, batch_size
        self.refinement_: Refinement | None = None

    def on_epoch_begin(self, net: Net, dataset_train: Any = None, **kwargs: Any) -> None:
        train: Batches = dataset_train
        done = len(net.history) - 1
        wait = np.clip(net.max_epochs // 5, 1, _EPOCHS_BEFORE)
        between = np.clip(net.max_epochs // 10, 1, _EPOCHS_BETWEEN)
        # A resumed fit has a trained network already, and does not wait for its turn.
        if done < wait or (self.refinement_ is not None and (done - wait) % between):
            return
        if self.refinement_ is None:
            self.refinement_ = Refinement(self.supervision, train.rows)
        logits = predict_logits(
            net.module_, train.features, train.rows, self.batch_size, train.collate, net.device
        )
        evidence = self.refinement_.update(logits.softmax(1).numpy())
        train.loss_inputs["target"][train.rows] = evidence_target(evidence, self.loss)
