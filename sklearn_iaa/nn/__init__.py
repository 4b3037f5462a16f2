"""Networks that learn through label noise. They need the ``torch`` extra."""

from .._extras import needs_extra as _needs_extra

with _needs_extra("torch", "sklearn_iaa.nn"):
    from ._classifier import NoisyNetClassifier
    from ._losses import BackwardLoss, ForwardLoss, LikelihoodLoss, PosteriorLoss
    from ._mlp import MLP
    from ._resnet import ResNet

__all__ = [
    "MLP",
    "BackwardLoss",
    "ForwardLoss",
    "LikelihoodLoss",
    "NoisyNetClassifier",
    "PosteriorLoss",
    "ResNet",
]
