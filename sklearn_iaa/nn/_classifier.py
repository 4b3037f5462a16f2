"""A scikit-learn classifier around a torch module, trained on votes."""

import math
from copy import deepcopy
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Floats, Ints
from .._learning.features import is_named_inputs
from .._learning.score import VoteClassifierMixin
from .._learning.targets import Supervision, require_classes, supervise, supervise_held_out
from .._pickling import Migrations, State, Versioned
from .._validation import check_weights
from . import _building, _device, _settings
from ._data import Batches, NamedArrays, is_dataset, on_host
from ._net import check_output, predict_logits
from ._objective import Objective, objective
from ._training import OWN_CALLBACKS, build_net

_HOLD_TENSORS = (
    "module",
    "module_",
    "callbacks",
    "callbacks_",
    "base_loss",
    "_routed",
    "_earlier_fit",
)


def _from_format_1(state: State) -> State:
    if "_packed" in state:
        state |= _device.load_onto_cpu(state.pop("_packed"))
    fitted: State = {"_earlier_fit": {}} if "module_" in state else {}
    return state | fitted | {"refine": False, "mixup": "auto", "warm_start": False}


class NoisyNetClassifier(Versioned, VoteClassifierMixin, BaseEstimator):
    """Train a torch network on votes, with a loss that knows their noise.

    Items with neither a vote nor gold are left out of training.

    Parameters
    ----------
    module : torch module, its class, or None, default=None
        Maps a batch to logits, or to an output with ``.logits`` as Hugging Face models do.
        None means :class:`MLP`. An instance is copied. A class is given ``n_features`` and
        ``n_classes`` if it takes them.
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
        None means ``AnnotatorNoiseEstimator()``.
    refine : "auto" or bool, default="auto"
        Re-estimate each annotator's matrix from the network's predictions, every few epochs.
        It works with one vote an item. For "likelihood", "posterior" and "weighted".
        "auto" does so for "likelihood", if several named annotators' votes leave doubt.
    mixup : float or "auto", default="auto"
        Train on blends of two items, in shares drawn from Beta(mixup, mixup); 0 is off.
        "auto" is 1 where ``refine`` trains the default module on floats, with fewer than ten
        items for each feature, and otherwise 0.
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
    warm_start : bool, default=False
        Let ``fit`` train the fitted module for ``max_epochs`` more. The history and the
        optimizer's state go on, and the same data gives the same validation items.
    callbacks : list of skorch callbacks, default=None
        They are copied. An ``EarlyStopping`` among them replaces the built-in one.
    device : str or torch.device, default="auto"
        "auto" takes CUDA where there is one.
    mixed_precision : bool, default=False
        Train and predict under bfloat16 autocast. A module of your own must not be float64.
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
        As fitted on the votes alone. None if ``y`` was Evidence, or one label per item
        with no known noise.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    See Also
    --------
    sklearn_iaa.SoftLabelClassifier : Trains any scikit-learn classifier on votes.

    References
    ----------
    Khetan, Lipton and Anandkumar, "Learning from noisy singly-labeled data", 2017.

    Zhang, Cisse, Dauphin and Lopez-Paz, "mixup: Beyond empirical risk minimization", 2018.

    Examples
    --------
    >>> from sklearn_iaa.datasets import make_bands, simulate_votes
    >>> from sklearn_iaa.nn import NoisyNetClassifier
    >>> X, y = make_bands(500, prior=[0.5, 0.5], random_state=0)
    >>> votes = simulate_votes(y, [[0.7, 0.3], [0.3, 0.7]], random_state=0)
    >>> NoisyNetClassifier(max_epochs=20, random_state=0).fit(X, votes).score(X, y) > 0.9
    True
    """

    _migrations: ClassVar[Migrations] = {1: _from_format_1}
    module_: torch.nn.Module
    history_: Any
    classes_: NDArray[Any]
    # For a warm start: the random state before the fit, and the optimizer's state by its layout.
    _earlier_fit: dict[str, Any]

    def __init__(
        self,
        module: Any = None,
        *,
        loss: str = "likelihood",
        base_loss: Any = "cross_entropy",
        aggregation: str | None = None,
        noise: Any = None,
        refine: bool | str = "auto",
        mixup: float | str = "auto",
        optimizer: Any = torch.optim.Adam,
        lr: float = 0.001,
        max_epochs: int | str = "auto",
        batch_size: int = 128,
        validation_fraction: float | None = None,
        patience: int = 10,
        warm_start: bool = False,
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
        self.refine = refine
        self.mixup = mixup
        self.optimizer = optimizer
        self.lr = lr
        self.max_epochs = max_epochs
        self.batch_size = batch_size
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.warm_start = warm_start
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
        routed = {name: params.pop(name) for name in list(params) if _settings.is_routed(name)}
        super().set_params(**params)
        self._routed = self._routed | routed
        return self

    def _features(self, X: Any, *, reset: bool) -> Any:
        X = NamedArrays(X) if is_named_inputs(X) else X
        if is_dataset(X):
            if reset:
                self.__dict__.pop("n_features_in_", None)
                self.__dict__.pop("feature_names_in_", None)
            return X
        X = validate_data(self, on_host(X), reset=reset, accept_sparse="csr", allow_nd=True)
        return sparse.csr_array(X) if sparse.issparse(X) else X

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """Fit the noise model on the votes, and train the network.

        Parameters
        ----------
        X : array-like, sparse matrix, dict of arrays or Dataset
            A row or an image per item. A dict's arrays are passed to the module by name, and
            so are a Dataset's dicts. Of a Dataset's pairs, only the first is used.
        y : Annotations, Evidence, table of votes or array-like of shape (n_items,)
            The votes, or one label per item.
        sample_weight : array-like of shape (n_items,), default=None
            The weight of each item's loss.
        validation : (X, y), default=None
            Your own held-out items, in place of ``validation_fraction``. Their votes are read
            by the training votes' noise model. A flat array is taken as clean labels, unless
            the training ``y`` is flat too.

        Returns
        -------
        self
        """
        settings = self.get_params(deep=False)
        _settings.check(settings, list(self._routed), validation)
        goes_on = self.warm_start and hasattr(self, "module_")
        earlier = self._earlier_fit if goes_on else {}
        device, rng = _device.choose(self.device), check_random_state(self.random_state)
        if "random_state" in earlier:
            # Another split would validate on items that the module has been trained on.
            rng = np.random.RandomState()
            rng.set_state(earlier["random_state"])
        random_state = rng.get_state()
        seed = rng.randint(2**31 - 1) + (len(self.history_) if goes_on else 0)

        classes = self.classes_ if goes_on else None
        refine = _settings.wanted_refine(settings)
        supervision = supervise(X, on_host(y), self.noise, refine=refine, classes=classes)
        if goes_on:
            require_classes(supervision.classes, self.classes_, "the earlier fit")
        X = self._features(X, reset=not goes_on)
        weight = check_weights(on_host(sample_weight), len(supervision.informative))
        weight *= supervision.informative
        train_rows, valid_rows = self._split(np.flatnonzero(weight), rng)
        goal = objective(supervision, self.loss, self.base_loss, self.aggregation, rng)
        if sample_weight is not None:
            goal.inputs["weight"] = weight / weight[train_rows].mean()
        valid = Batches(X, valid_rows, goal.inputs, _settings.collate(settings, "valid"))
        if validation is not None:
            goal, valid = self._own_validation(validation, supervision, goal, rng)
        train = Batches(X, train_rows, goal.inputs, _settings.collate(settings, "train"))

        with _device.seeded(seed, device):
            if goes_on:
                module = deepcopy(self.module_)
            else:
                options, n_classes = _settings.routed(settings, "module"), len(supervision.classes)
                module = _building.build_module(
                    self.module, options, train, weight[train_rows], n_classes
                )
            _building.settle_precision(module, device, self.mixed_precision)
            _building.name_outputs(module, supervision.classes)
            total_weight = weight[train_rows].sum()
            net = build_net(
                settings, module, supervision, goal, (train, valid), total_weight, device, seed
            ).initialize()
            layout = net.optimizer_layout()
            if goes_on:
                net.continue_from(self.history_, earlier.get(layout))
            net.partial_fit(train, None)

        self.module_, self.history_, self.device_ = net.module_.eval(), net.history_, str(device)
        self.module_.zero_grad()
        self.callbacks_ = [pair for pair in net.callbacks_ if pair[0] not in OWN_CALLBACKS]
        self.noise_, self.classes_ = supervision.fitted_noise, supervision.classes
        self._earlier_fit = {"random_state": random_state}
        if self.warm_start:  # only then, since it is twice the size of the weights
            self._earlier_fit[layout] = net.optimizer_.state_dict()
        return self

    def _split(self, rows: Ints, rng: np.random.RandomState) -> tuple[Ints, Ints]:
        n_valid = 0
        if self.validation_fraction is not None:
            n_valid, rows = math.ceil(self.validation_fraction * len(rows)), rng.permutation(rows)
        if n_valid == len(rows):
            raise ValueError(
                f"No item is left to train on, of n_samples={len(rows)} with a vote and a "
                "weight. Add items, or lower validation_fraction."
            )
        return rows[n_valid:], rows[:n_valid]

    def _own_validation(
        self, validation: Any, training: Supervision, goal: Objective, rng: np.random.RandomState
    ) -> tuple[Objective, Batches]:
        """Return an objective that serves both sets, and the validation set's batches."""
        X, y = validation
        held_out = supervise_held_out(X, on_host(y), training)
        rows = np.flatnonzero(held_out.informative)
        if not len(rows):
            raise ValueError("No validation item has a vote or a gold label.")
        goal, held_goal = goal.shared_with(
            objective(held_out, self.loss, self.base_loss, self.aggregation, rng)
        )
        collate = _settings.collate(self._routed, "valid")
        return goal, Batches(self._features(X, reset=False), rows, held_goal.inputs, collate)

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithm of ``predict_proba``."""
        check_is_fitted(self, "module_")
        X = self._features(X, reset=False)
        rows = np.arange(len(X) if is_dataset(X) else X.shape[0])
        device = self.device_ if _device.is_present(self.device_) else "cpu"
        settings = self.get_params(deep=False)
        items = Batches(X, rows, {}, _settings.collate(settings, "valid"))
        loader = _settings.prediction_loader(settings)
        logits = predict_logits(
            self.module_.to(device), items, loader, device, self.mixed_precision
        )
        check_output(logits, len(self.classes_))
        return logits.log_softmax(1).numpy()

    def predict_proba(self, X: Any) -> Floats:
        """Predict the probability of each true class, for each item of X."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the true class of each item of X."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Estimate the accuracy against the truth, as ``SoftLabelClassifier.score`` does."""
        return super().score(X, on_host(y), on_host(sample_weight))

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        # A pickled GPU tensor cannot be loaded where there is no GPU.
        if state.get("device_", "cpu") != "cpu":
            state["_packed"] = _device.pack({name: state.pop(name) for name in _HOLD_TENSORS})
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_packed" in self.__dict__:
            self.__dict__.update(_device.unpack(self.__dict__.pop("_packed")))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
