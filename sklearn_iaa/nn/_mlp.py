"""The default network."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from .._pickling import PickledByPublicName


class MLP(nn.Module, metaclass=PickledByPublicName):
    """A multi-layer perceptron that flattens and standardises its input.

    ``NoisyNetClassifier`` fills in the two sizes, and sets the buffers ``mean`` and
    ``scale`` from the training data. Otherwise they are 0 and 1.

    Parameters
    ----------
    n_features, n_classes : int
        The widths of the input and the output.
    hidden_layer_sizes : int or sequence of int, default=(256,)
        The width of each hidden layer. With none, this is logistic regression.
    activation : callable, default=torch.nn.ReLU
        Makes the module that follows each hidden layer.
    dropout : float, default=0
        The share of hidden units that is dropped in training.

    Examples
    --------
    >>> import torch
    >>> from sklearn_iaa.nn import MLP
    >>> MLP(4, 3)(torch.ones(5, 4)).shape
    torch.Size([5, 3])
    """

    mean: Tensor
    scale: Tensor

    def __init__(
        self,
        n_features: int,
        n_classes: int,
        *,
        hidden_layer_sizes: int | Sequence[int] = (256,),
        activation: Callable[[], nn.Module] = nn.ReLU,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(n_features))
        self.register_buffer("scale", torch.ones(n_features))
        if not isinstance(hidden_layer_sizes, Sequence):
            hidden_layer_sizes = [hidden_layer_sizes]
        self.layers = nn.Sequential()
        for width in hidden_layer_sizes:
            self.layers.extend([nn.Linear(n_features, width), activation()])
            if dropout:
                self.layers.append(nn.Dropout(dropout))
            n_features = width
        self.layers.append(nn.Linear(n_features, n_classes))

    def forward(self, X: Tensor) -> Tensor:
        """Return logits."""
        # The buffers may be float64 beside float32 layers, which could not tell timestamps apart.
        standard = (X.flatten(1).to(self.mean.dtype) - self.mean) / self.scale
        return self.layers(standard.to(next(self.layers.parameters()).dtype))
