"""A scikit-learn classifier around a torch module, trained on votes."""

import math
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from skorch.helper import predefined_split

from .._arrays import Floats, Ints
from .._learning.score import VoteClassifierMixin
from .._learning.targets import supervise
from .._pickling import Versioned
from .._theory.policies import POLICIES
from .._validation import check_choice, check_count, check_number, check_weights
from . import _building, _device
from ._data import Batches, as_fetched, call, fetch, is_dataset
from ._net import Net, RefuseNaN, check_output
from ._objective import LOSSES, Objective, objective

_PREFIXES = ("module", "optimizer", "criterion", "callbacks", "iterator_train", "iterator_valid")
_HOLD_TENSORS = ("module", "module_", "callbacks", "callbacks_", "base_loss", "_routed")


class NoisyNetClassifier(Versioned, VoteClassifierMixin, BaseEstimator):
    """Train a torch network on votes, with a loss that knows their noise.

    Items with neither a vote nor gold are left out of training.

    Parameters
    ----------
    module : torch module, its class, or None, default=None
        Maps a batch to logits. None means :class:`MLP`. An instance is copied. A class
        is given ``n_features`` and ``n_classes`` if it takes them.
    loss : str, default="likelihood"
        - "likelihood": the probability of all the votes.
        - "posterior", "weighted": the posterior as a soft label, or as weights.
        - "backward", "forward": the loss or the prediction, corrected by the noise.
        - "average", "majority", "random": the votes, uncorrected.
    base_loss : str or callable, default="cross_entropy"
        "cross_entropy", "absolute_error", "squared_error", or a function of
        ``(proba, target)`` that returns one loss per item. Not for "likelihood".
    aggregation : {"random", "majority", "posterior"}, default=None
        For "backward" and "forward" only: make one label per item by this policy, and
        correct by the policy's own matrix. None corrects each vote by ``T_``.
    noise : noise model, default=None
        None means ``NoiseTransitionEstimator()``.
    optimizer : torch optimizer class, default=torch.optim.Adam
        For :class:`MLP`, weight decay defaults to min(n_features / 10, 20) / n_items,
        and at most 0.02.
    lr : float, default=0.001
        The learning rate.
    max_epochs : int or "auto", default="auto"
        "auto" aims at a thousand steps, within 10 to 200 epochs.
    batch_size : int, default=128
        Items per step; -1 means all.
    validation_fraction : float, default=None
        Hold out this share of the items, stop when their loss no longer falls, and
        restore the best weights.
    patience : int, default=10
        Epochs to wait for a better validation loss.
    callbacks : list of skorch callbacks, default=None
        They are copied. An ``EarlyStopping`` among them replaces the built-in one.
    device : str or torch.device, default="auto"
        "auto" takes CUDA where there is one.
    mixed_precision : bool, default=False
        Train a float32 module under bfloat16 autocast.
    verbose : int, default=0
        1 prints a line per epoch, and 2 adds a progress bar.
    random_state : int, RandomState or None, default=None
        Seeds the weights, the split, the batches and random labels.
    **kwargs
        Options with the prefix ``module__``, ``optimizer__``, ``criterion__``,
        ``callbacks__``, ``iterator_train__`` or ``iterator_valid__``, as in skorch.

    Attributes
    ----------
    module_ : torch module
        The trained module.
    history_ : skorch.history.History
        The losses of each epoch and batch.
    callbacks_ : list of (name, callback)
        The callbacks that ran.
    device_ : str
        Where it was trained. It predicts there too, or on the CPU if that is gone.
    noise_ : noise model or None
        None if ``y`` was Evidence, or one label per item with no ``noise``.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    Examples
    --------
    >>> from sklearn_iaa.datasets import make_bands, simulate_votes
    >>> from sklearn_iaa.nn import NoisyNetClassifier
    >>> X, y = make_bands(500, prior=[0.5, 0.5], random_state=0)
    >>> votes = simulate_votes(y, [[0.7, 0.3], [0.3, 0.7]], random_state=0)
    >>> NoisyNetClassifier(max_epochs=20, random_state=0).fit(X, votes).score(X, y) > 0.9
    True
    """

    def __init__(
        self,
        module: Any = None,
        *,
        loss: str = "likelihood",
        base_loss: Any = "cross_entropy",
        aggregation: str | None = None,
        noise: Any = None,
        optimizer: Any = torch.optim.Adam,
        lr: float = 0.001,
        max_epochs: int | str = "auto",
        batch_size: int = 128,
        validation_fraction: float | None = None,
        patience: int = 10,
        callbacks: Any = None,
        device: Any = "auto",
        mixed_precision: bool = False,
        verbose: int = 0,
        random_state: Any = None,
        **kwargs: Any,
    ) -> None:
        self.module = module
        self.loss = loss
        self.base_loss = base_loss
        self.aggregation = aggregation
        self.noise = noise
        self.optimizer = optimizer
        self.lr = lr
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.callbacks = callbacks
        self.device = device
        self.mixed_precision = mixed_precision
        self.verbose = verbose
        self.random_state = random_state
        self._routed = kwargs

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, with the prefixed options among them."""
        return super().get_params(deep) | self._routed

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and prefixed options such as ``module__dropout``."""
        routed = {name: params.pop(name) for name in list(params) if _is_routed(name)}
        super().set_params(**params)
        self._routed = self._routed | routed
        return self

    def _options(self, prefix: str) -> dict[str, Any]:
        split = ((name.partition("__"), value) for name, value in self._routed.items())
        return {option: value for (head, _, option), value in split if head == prefix}

    def _check_parameters(self) -> None:
        check_choice("loss", self.loss, LOSSES)
        check_choice("aggregation", self.aggregation, (None, *POLICIES))
        check_count("patience", self.patience, 1)
        if self.max_epochs != "auto":
            check_count("max_epochs", self.max_epochs, 1)
        if self.batch_size != -1:
            check_count("batch_size", self.batch_size, 1)
        if unknown := [name for name in self._routed if not _is_routed(name)]:
            raise ValueError(
                f"Got the unknown parameters {unknown}. Further options need one of the "
                f"prefixes {', '.join(prefix + '__' for prefix in _PREFIXES)}."
            )

    def _features(self, X: Any, *, reset: bool) -> Any:
        if is_dataset(X):
            if reset:
                self.__dict__.pop("n_features_in_", None)
                self.__dict__.pop("feature_names_in_", None)
            return X
        X = X.detach().cpu().numpy() if isinstance(X, torch.Tensor) else X
        X = validate_data(self, X, reset=reset, accept_sparse="csr", allow_nd=True)
        return sparse.csr_array(X) if sparse.issparse(X) else X

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the noise model on the votes, and train the network.

        Parameters
        ----------
        X : array-like, sparse matrix or torch Dataset
            A row or an image per item. Of a Dataset's pairs, only the first is used.
        y : Annotations, Evidence, table of votes or array-like of shape (n_items,)
            The votes, or one label per item.
        sample_weight : array-like of shape (n_items,), default=None
            The weight of each item's loss.

        Returns
        -------
        self
        """
        self._check_parameters()
        if isinstance(X, dict) and not sparse.issparse(X):
            raise TypeError("X is a dict. Pass a torch Dataset whose items are dicts instead.")
        device, rng = _device.choose(self.device), check_random_state(self.random_state)
        seed = rng.randint(2**31 - 1)
        supervision = supervise(X, y, self.noise)
        X, n_classes = self._features(X, reset=True), len(supervision.classes)
        informative = supervision.informative
        weight = check_weights(sample_weight, len(informative)) * informative
        train, valid = self._split(np.flatnonzero(weight), rng)
        goal = objective(supervision, self.loss, self.base_loss, self.aggregation, rng)
        if sample_weight is not None:
            goal.inputs["weight"] = weight / weight[train].mean()

        with _device.seeded(seed, device):
            module = _building.build_module(
                self.module, self._options("module"), X, train, weight[train], n_classes
            )
            collate = self._collate()
            labels = goal.inputs["target"].argmax(axis=1)
            sides = [Batches(X, rows, goal.inputs, labels, **collate) for rows in (train, valid)]
            net = self._net(module, goal, sides, weight[train].sum(), device, seed)
            net.fit(sides[0], None)
        self.module_, self.history_, self.device_ = net.module_.eval(), net.history_, str(device)
        self.module_.zero_grad()
        self.callbacks_ = [pair for pair in net.callbacks_ if not isinstance(pair[1], RefuseNaN)]
        self.noise_, self.classes_ = supervision.noise, supervision.classes
        return self

    def _collate(self) -> dict[str, Any]:
        collate = self._routed.get("iterator_train__collate_fn")
        return {} if collate is None else {"collate": collate}

    def _split(self, rows: Ints, rng: np.random.RandomState) -> tuple[Ints, Ints]:
        share = self.validation_fraction
        n_valid = 0
        if share is not None:
            check_number("validation_fraction", share, 0, 1)
            n_valid, rows = math.ceil(share * len(rows)), rng.permutation(rows)
        if n_valid == len(rows):
            raise ValueError(
                f"No item is left to train on, of n_samples={len(rows)} with a vote and a "
                "weight. Add items, or lower validation_fraction."
            )
        return rows[n_valid:], rows[:n_valid]

    def _net(
        self,
        module: torch.nn.Module,
        goal: Objective,
        sides: list[Batches],
        total_weight: float,
        device: torch.device,
        seed: int,
    ) -> Net:
        train, valid = sides
        size = self._routed.get("iterator_train__batch_size", self.batch_size)
        size = len(train) if size == -1 else int(size)
        own_order = {"sampler", "batch_sampler"} & self._options("iterator_train").keys()
        defaults = _building.optimizer_defaults(
            self.optimizer, module, total_weight, self._options("optimizer")
        )
        options = {
            **{f"optimizer__{name}": value for name, value in defaults.items()},
            **{f"criterion__{name}": value for name, value in goal.options.items()},
            "iterator_train__shuffle": not own_order,
            "iterator_train__generator": torch.Generator().manual_seed(seed),
            "iterator_train__drop_last": len(train) % size == 1
            and _building.has_batch_norm(module),
            **{k: v for k, v in self._routed.items() if not k.startswith("module__")},
            "criterion__reduction": "none",
            "iterator_train__collate_fn": as_fetched,
            "iterator_valid__collate_fn": as_fetched,
        }
        patience = self.patience if len(valid) else None
        auto = self.max_epochs == "auto"
        return Net(
            module,
            goal.criterion,
            n_classes=goal.inputs["target"].shape[1],
            mixed_precision=self.mixed_precision,
            optimizer=self.optimizer,
            lr=self.lr,
            max_epochs=_building.auto_epochs(len(train), size) if auto else self.max_epochs,
            batch_size=int(self.batch_size),
            train_split=predefined_split(valid) if len(valid) else None,
            callbacks=_building.build_callbacks(self.callbacks, patience, self.verbose),
            predict_nonlinearity=torch.nn.Softmax(dim=1),
            device=device,
            verbose=self.verbose,
            **options,
        )

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of ``predict_proba``."""
        check_is_fitted(self, "module_")
        X = self._features(X, reset=False)
        n_items = len(X) if is_dataset(X) else X.shape[0]
        device = torch.device(self.device_)
        device = device if _device.is_present(device) else torch.device("cpu")
        module = self.module_.to(device).eval()
        size = self._routed.get("iterator_valid__batch_size", self.batch_size)
        rows, outputs = np.arange(n_items), []
        with torch.no_grad():
            for part in [rows] if size == -1 else np.split(rows, range(size, n_items, size)):
                outputs.append(call(module, fetch(X, part, **self._collate()), device))
                check_output(outputs[-1], len(self.classes_))
        return torch.cat(outputs).cpu().double().log_softmax(1).numpy()

    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each true class, for each item of X."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the true class of each item of X."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        # A pickled GPU tensor cannot be loaded where there is no GPU.
        if state.get("device_", "cpu") != "cpu":
            state["_packed"] = _device.pack({name: state.pop(name) for name in _HOLD_TENSORS})
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_packed" in state:
            self.__dict__.update(_device.unpack(self.__dict__.pop("_packed")))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _is_routed(name: str) -> bool:
    return "__" in name and name.partition("__")[0] in _PREFIXES
