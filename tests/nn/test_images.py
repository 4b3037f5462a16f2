import numpy as np
import pytest
import torch
import torchvision
from safetensors.torch import save_file
from torch.testing import assert_close

from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.nn import NoisyNetClassifier, ResNet

from ..matrices import uniform


def test_a_resnet_learns_from_uint8_images(rng):
    y = np.arange(96) % 2
    X = (rng.randint(100, size=(96, 16, 16, 3)) + 150 * np.eye(3)[y][:, None, None]).astype(
        np.uint8
    )
    model = NoisyNetClassifier(ResNet, max_epochs=3, batch_size=16, random_state=0)
    assert model.fit(X, simulate_votes(y, uniform(2, 0.8), random_state=0)).score(X, y) > 0.9


@pytest.mark.parametrize("depth", [18, 34, 50])
def test_layouts_and_types_of_images_agree(depth):
    module, images = (
        ResNet(4, depth=depth).eval(),
        torch.randint(256, (2, 8, 8, 3), dtype=torch.uint8),
    )
    assert_close(module(images), module(images.permute(0, 3, 1, 2) / 255), rtol=1e-3, atol=1e-3)
    assert module(images[..., 0]).shape == (2, 4)


def test_weights_from_a_file_or_from_torchvision(tmp_path, monkeypatch):
    state = torchvision.models.resnet18().state_dict()
    torch.save(state, tmp_path / "w.pt")
    save_file(state, tmp_path / "w.safetensors")
    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", lambda self: state)
    for weights in tmp_path / "w.pt", tmp_path / "w.safetensors", "pretrained":
        network = ResNet(3, weights=weights).network
        assert_close(network.conv1.weight, state["conv1.weight"])
        assert network.fc.out_features == 3
    with pytest.raises(ValueError, match="does not hold a ResNet-34"):
        ResNet(3, depth=34, weights=tmp_path / "w.pt")
