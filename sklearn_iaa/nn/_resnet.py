"""torchvision's ResNets, for images as people store them."""

from os import PathLike

import torch
import torchvision
from torch import Tensor, nn

from .._pickling import PickledByPublicName


class ResNet(nn.Module, metaclass=PickledByPublicName):
    """A ResNet that takes uint8 images.

    Images may be (n, height, width), or have 1 or 3 channels first or last. Integers
    run from 0 to 255, and floats from 0 to 1. They are normalised as for ImageNet.

    Parameters
    ----------
    n_classes : int
        The width of the output. ``NoisyNetClassifier`` fills it in.
    depth : {18, 34, 50}, default=18
        The number of layers.
    weights : "pretrained", path or None, default=None
        torchvision's ImageNet weights, which it downloads; a ``.pt``, ``.pth`` or
        ``.safetensors`` file with torchvision's or timm's names; or random weights.
        The last layer is new unless the file's has ``n_classes`` outputs.
    image_size : int, default=None
        Resize images to this side first. Pretrained weights like 64 or more.

    Examples
    --------
    >>> import torch
    >>> from sklearn_iaa.nn import ResNet
    >>> ResNet(10)(torch.zeros(2, 32, 32, 3, dtype=torch.uint8)).shape
    torch.Size([2, 10])
    """

    mean: Tensor
    scale: Tensor

    def __init__(
        self,
        n_classes: int,
        *,
        depth: int = 18,
        weights: str | PathLike[str] | None = None,
        image_size: int | None = None,
    ) -> None:
        super().__init__()
        if depth not in (18, 34, 50):
            raise ValueError(f"Got depth={depth!r}, expected 18, 34 or 50.")
        self.image_size = image_size
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406])[:, None, None])
        self.register_buffer("scale", torch.tensor([0.229, 0.224, 0.225])[:, None, None])
        self.network = torchvision.models.get_model(f"resnet{depth}", num_classes=n_classes)
        if weights is not None:
            self._load(_read_weights(weights, depth), f"{weights} does not hold a ResNet-{depth}")

    def _load(self, state: dict[str, Tensor], mismatch: str) -> None:
        head = self.network.fc.state_dict(prefix="fc.")
        if "fc.weight" not in state or state["fc.weight"].shape != head["fc.weight"].shape:
            state = state | head
        try:
            self.network.load_state_dict(state)
        except RuntimeError as error:
            raise ValueError(f"{mismatch}. Set depth= to that of the weights.") from error

    def forward(self, X: Tensor) -> Tensor:
        """Return logits."""
        images = X[:, None] if X.ndim == 3 else X
        if images.ndim == 4 and images.shape[1] not in (1, 3):
            images = images.permute(0, 3, 1, 2)
        if images.ndim != 4 or images.shape[1] not in (1, 3):
            raise ValueError(
                f"Got a batch of shape {tuple(X.shape)}, expected images: (n, height, "
                "width), or with 1 or 3 channels first or last."
            )
        images = images.to(self.mean.dtype) / (1 if X.is_floating_point() else 255)
        if self.image_size is not None:
            images = nn.functional.interpolate(
                images, self.image_size, mode="bilinear", antialias=True
            )
        return self.network((images - self.mean) / self.scale)


def _read_weights(weights: str | PathLike[str], depth: int) -> dict[str, Tensor]:
    if weights == "pretrained":
        try:
            return torchvision.models.get_model_weights(f"resnet{depth}").DEFAULT.get_state_dict()
        except OSError as error:
            raise OSError(
                f"torchvision could not download its ResNet-{depth} weights ({error}). "
                "Fetch them another way, and pass the file's path as weights=."
            ) from error
    if str(weights).endswith(".safetensors"):
        from safetensors.torch import load_file

        return load_file(weights)
    return torch.load(weights, map_location="cpu", weights_only=True)
