"""Modules that take a dict and return an object, as Hugging Face models do."""

import re
from collections import UserDict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.model_selection import cross_val_score
from skorch.helper import SliceDict

from sklearn_iaa.model_selection import cross_val_predict_proba

from .test_classifier import quick


class BagOfTokens(torch.nn.Module):
    def __init__(self, wrap=SimpleNamespace):
        super().__init__()
        self.scores, self.wrap = torch.nn.Embedding(8, 3), wrap

    def forward(self, input_ids, attention_mask):
        return self.wrap(logits=(self.scores(input_ids) * attention_mask[..., None]).sum(1))


@pytest.fixture(scope="module")
def tokens(animals):
    """The first token gives the class away, and the last is padding."""
    codes = np.unique(animals[1], return_inverse=True)[1]
    ids = np.column_stack([codes + 1, np.arange(300) % 4 + 4, np.zeros(300, int)])
    return {"input_ids": ids, "attention_mask": (ids > 0).astype(int)}


def as_items(tokens):
    return [{name: values[row].tolist() for name, values in tokens.items()} for row in range(300)]


def test_every_container_of_named_inputs_gives_one_model(animals, tokens):
    _, y, votes = animals
    model = quick(BagOfTokens, lr=0.3, max_epochs=4).fit(tokens, votes)
    assert model.score(tokens, y) == 1
    expected = model.predict_proba(tokens)
    for X in (
        UserDict({name: torch.tensor(values) for name, values in tokens.items()}),
        {name: values.tolist() for name, values in tokens.items()},
        as_items(tokens),
    ):
        assert_allclose(
            model.set_params(module__wrap=dict).fit(X, votes).predict_proba(X), expected
        )


def test_a_collate_function_pads_items_of_any_length(animals, tokens):
    _, y, votes = animals
    items = [{"ids": ids[: 1 + row % 2]} for row, ids in enumerate(tokens["input_ids"].tolist())]

    def pad(batch):
        ids = torch.tensor([[*item["ids"], 0][:2] for item in batch])
        return UserDict(input_ids=ids, attention_mask=ids > 0)

    model = quick(BagOfTokens, lr=0.3, iterator_train__collate_fn=pad)
    assert model.fit(items, votes).score(items, y) == 1
    with pytest.raises(ValueError, match="with padding"):
        quick(BagOfTokens).fit(items, votes)
    with pytest.raises(ValueError, match="a row per item"):
        model.fit(tokens | {"attention_mask": [1]}, votes)


def test_named_inputs_can_be_cross_validated(animals, tokens):
    _, y, votes = animals
    model = quick(BagOfTokens, lr=0.3)
    proba = cross_val_predict_proba(model, tokens, votes, cv=2)
    assert (votes.classes[proba.argmax(axis=1)] == y).mean() > 0.95
    assert cross_val_score(model, SliceDict(**tokens), votes, cv=2).min() > 0.8


@pytest.fixture
def encoder():
    transformers = pytest.importorskip("transformers", reason="transformers is not installed")
    config = transformers.DistilBertConfig(
        vocab_size=8, dim=16, n_layers=1, n_heads=2, hidden_dim=16, num_labels=3
    )
    torch.manual_seed(0)
    return transformers.DistilBertForSequenceClassification(config)


def test_a_hugging_face_model_needs_no_wrapper(animals, tokens, encoder):
    from transformers import BatchEncoding

    X, (_, y, votes) = BatchEncoding(tokens), animals
    model = quick(encoder, refine=True, batch_size=64).fit(X, votes, validation=(X, y))
    assert model.score(X, y) == 1
    assert model.module_.config.id2label == {0: "cat", 1: "dog", 2: "emu"}
    assert model.module_.config.label2id["emu"] == 2
    assert encoder.config.id2label[0] == "LABEL_0"


def test_the_trainer_in_the_docs_learns(animals, tokens, encoder, tmp_path):
    pytest.importorskip("accelerate", reason="Trainer needs accelerate, which is not installed")
    from transformers import TrainingArguments

    _, y, votes = animals
    page = (Path(__file__).parents[2] / "docs" / "networks.md").read_text()
    args = TrainingArguments(
        str(tmp_path),
        per_device_train_batch_size=64,
        num_train_epochs=8,
        learning_rate=0.01,
        save_strategy="no",
        report_to="none",
        use_cpu=True,
    )
    given = {"model": encoder, "args": args, "items": as_items(tokens), "votes": votes}
    exec(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1], given)
    logits = encoder.eval()(**{name: torch.tensor(ids) for name, ids in tokens.items()}).logits
    assert (votes.classes[logits.argmax(1)] == y).all()
