import pickle

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from sklearn_iaa.nn import BackwardLoss, ForwardLoss, LikelihoodLoss, PosteriorLoss

GAMMA = torch.tensor([[0.8, 0.15, 0.05], [0.3, 0.6, 0.1], [0.05, 0.25, 0.7]], dtype=torch.float64)
PLAIN = {
    "cross_entropy": lambda p, t: -(t * p.log()).sum(1),
    "absolute_error": lambda p, t: (p - t).abs().sum(1),
    "squared_error": lambda p, t: ((p - t) ** 2).sum(1),
}
PLAIN[lambda p, t: ((p - t) ** 4).sum(1)] = lambda p, t: ((p - t) ** 4).sum(1)
LOGITS = torch.from_numpy(np.random.RandomState(0).normal(size=(6, 3)))
LABELS = torch.arange(6) % 3
ONE_HOT = torch.eye(3, dtype=torch.float64)[LABELS]
SOFT = GAMMA[LABELS]
EVERY = [
    BackwardLoss(GAMMA),
    ForwardLoss(GAMMA),
    PosteriorLoss(),
    PosteriorLoss(weighted=True),
    LikelihoodLoss(),
]


def target_for(loss):
    return SOFT.log() if isinstance(loss, LikelihoodLoss) else SOFT


@pytest.mark.parametrize("base", PLAIN)
def test_backward_is_unbiased_under_asymmetric_noise(base):
    loss = BackwardLoss(GAMMA, base_loss=base, reduction="none")
    expected = sum(GAMMA[LABELS, j] * loss(LOGITS, torch.full((6,), j)) for j in range(3))
    assert_close(expected, PLAIN[base](LOGITS.softmax(1), ONE_HOT))


def test_backward_known_answer():
    loss = BackwardLoss([[0.9, 0.1], [0.3, 0.7]], base_loss=lambda p, t: t[:, 0], reduction="none")
    assert_close(loss(torch.zeros(2, 2), torch.tensor([0, 1])), torch.tensor([7 / 6, -0.5]))


@pytest.mark.parametrize("base", PLAIN)
def test_forward_and_posterior_equal_their_formulas(base):
    proba, plain = LOGITS.softmax(1), PLAIN[base]
    assert_close(
        ForwardLoss(GAMMA, base_loss=base)(LOGITS, LABELS), plain(proba @ GAMMA, ONE_HOT).mean()
    )
    assert_close(PosteriorLoss(base_loss=base)(LOGITS, SOFT), plain(proba, SOFT).mean())
    weighted = sum(SOFT[:, c] * plain(proba, ONE_HOT[[c] * 6]) for c in range(3))
    assert_close(PosteriorLoss(base_loss=base, weighted=True)(LOGITS, SOFT), weighted.mean())


@pytest.mark.parametrize("base", PLAIN)
def test_without_noise_every_loss_is_the_plain_one(base):
    plain = PLAIN[base](LOGITS.softmax(1), ONE_HOT).mean()
    for kind in BackwardLoss, ForwardLoss:
        assert_close(kind(np.eye(3), base_loss=base)(LOGITS, LABELS), plain)
    for weighted in False, True:
        assert_close(PosteriorLoss(base_loss=base, weighted=weighted)(LOGITS, ONE_HOT), plain)
    assert_close(
        LikelihoodLoss()(LOGITS, ONE_HOT.log()), torch.nn.functional.cross_entropy(LOGITS, LABELS)
    )


@pytest.mark.parametrize("loss", EVERY, ids=repr)
def test_gradients(loss):
    assert torch.autograd.gradcheck(
        lambda z: loss(z, target_for(loss)), LOGITS.clone().requires_grad_()
    )


@pytest.mark.parametrize("loss", EVERY, ids=repr)
def test_huge_half_precision_logits_under_autocast(loss):
    logits = (LOGITS * 5000).bfloat16().requires_grad_()
    with torch.autocast("cpu", torch.bfloat16):
        value = loss(logits, target_for(loss).float())
    value.backward()
    assert logits.grad.isfinite().all()
    assert_close(value, loss(logits.double(), target_for(loss)).float())


def test_a_floor_bounds_backward_cross_entropy():
    logits, label = torch.tensor([[1e4, 0, 0]]), torch.tensor([0])
    assert BackwardLoss(GAMMA)(logits, label) < -1000
    assert BackwardLoss(GAMMA, min_proba=0.01)(logits, label) > -5


def test_a_matrix_for_each_item():
    loss, which = (
        ForwardLoss(torch.stack([GAMMA, torch.eye(3)]), reduction="none"),
        torch.tensor([0, 1] * 3),
    )
    each = [ForwardLoss(G, reduction="none")(LOGITS, LABELS) for G in (GAMMA, np.eye(3))]
    assert_close(loss(LOGITS, LABELS, which), torch.where(which == 0, *each))


def test_bad_arguments():
    with pytest.raises(ValueError, match="singular"):
        BackwardLoss([[1, 0], [1, 0]])
    with pytest.raises(ValueError, match="one output per class"):
        ForwardLoss(GAMMA)(LOGITS[:, :2], LABELS)
    with pytest.raises(ValueError, match="one loss per item"):
        PosteriorLoss(base_loss=lambda p, t: (p - t).sum())(LOGITS, SOFT)


@pytest.mark.parametrize(("kind", "name"), [(BackwardLoss, "inverse"), (ForwardLoss, "log_Gamma")])
def test_buffers_are_float32_and_lose_no_precision(kind, name):
    loss = kind(GAMMA)
    assert {buffer.dtype for buffer in loss.buffers()} == {torch.float32}
    # As the first release pickled it.
    stored = kind(GAMMA)
    del stored.rounding
    stored.register_buffer(name, GAMMA.inverse()[None] if name == "inverse" else GAMMA.log()[None])
    if name == "inverse":
        exact = -(GAMMA.inverse()[LABELS] * LOGITS.log_softmax(1)).sum(1).mean()
    else:
        exact = -(ONE_HOT * (LOGITS.softmax(1) @ GAMMA).log()).sum(1).mean()
    for criterion in loss, pickle.loads(pickle.dumps(stored)):
        assert_close(criterion(LOGITS, LABELS), exact, rtol=1e-12, atol=0)
