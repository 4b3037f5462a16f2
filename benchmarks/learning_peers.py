"""Other ways to learn from a crowd, on the network and settings that ours defaults to."""

import math

import numpy as np
import torch
from crowdkit.learning import CoNAL, CrowdLayer
from real_data import Task
from skactiveml.classifier.multiannotator import AnnotMixClassifier

from sklearn_iaa import Annotations
from sklearn_iaa.nn import MLP
from sklearn_iaa.nn._building import auto_epochs, optimizer_options

LR, BATCH_SIZE = 0.001, 128
PEERS = ["CrowdLayer, on probabilities", "CrowdLayer, on logits", "CoNAL", "Annot-Mix"]


def peer_accuracy(method: str, task: Task, votes: Annotations, seed: int) -> float:
    """Train on standardised dense features, and return the accuracy on the test set."""
    torch.manual_seed(seed)
    n_items, n_features = task.X.shape
    network = MLP(n_features, len(votes.classes))
    options = optimizer_options(torch.optim.Adam, network, torch.device("cpu"), n_items, {})
    epochs = auto_epochs(math.ceil(n_items / BATCH_SIZE))
    table = votes.to_wide().to_numpy(float, na_value=np.nan)
    if method == "Annot-Mix":
        # The annotators' own parameters are not decayed, here or below.
        settings = {
            "optimizer": torch.optim.Adam,
            "optimizer__param_groups": [
                ("clf_module.*", {"weight_decay": options["weight_decay"]})
            ],
            "optimizer__fused": True,
            "lr": LR,
            "max_epochs": epochs,
            "batch_size": BATCH_SIZE,
            "iterator_train__shuffle": True,
            "verbose": 0,
        }
        model = AnnotMixClassifier(network, neural_net_param_dict=settings, random_state=seed)
        model.fit(task.X, table)
        return float(np.mean(model.predict(task.X_test) == task.y_test))
    _train_with_layer(method, network, torch.tensor(task.X), torch.tensor(table), epochs, options)
    predicted = network(torch.tensor(task.X_test)).argmax(dim=1).numpy()
    return float(np.mean(predicted == task.y_test))


def _train_with_layer(
    method: str, network: MLP, X: torch.Tensor, table: torch.Tensor, epochs: int, options: dict
) -> None:
    layer = (CoNAL if method == "CoNAL" else CrowdLayer)(
        network.layers[-1].out_features, table.shape[1]
    )

    def votes_logits(features: torch.Tensor, item: torch.Tensor, who: torch.Tensor) -> torch.Tensor:
        logits = network(features)[item]
        if method == "CoNAL":
            return layer(features[item], logits, who)
        return layer(logits if method.endswith("logits") else logits.softmax(dim=1), who)

    # CoNAL sizes itself on its first call.
    votes_logits(X, torch.tensor([0]), torch.tensor([0]))
    groups = [{"params": network.parameters()}, {"params": layer.parameters(), "weight_decay": 0}]
    optimizer = torch.optim.Adam(groups, LR, **options)
    for _ in range(epochs):
        for rows in torch.randperm(len(X)).split(BATCH_SIZE):
            item, who = table[rows].isfinite().nonzero(as_tuple=True)
            optimizer.zero_grad()
            labels = table[rows][item, who].long()
            torch.nn.functional.cross_entropy(votes_logits(X[rows], item, who), labels).backward()
            optimizer.step()
