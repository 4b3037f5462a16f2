"""How well a model's scores are corrected for the noise of the votes, with no gold at all."""

import warnings

import numpy as np
import pandas as pd
from decisions import models_of, populations
from real_data import family_of, load_task, show
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict

from sklearn_iaa import audit
from sklearn_iaa._annotations import coded_votes, majority_codes
from sklearn_iaa.datasets import simulate_votes


def rare_class(seeds: int = 20) -> None:
    """Simulate a class of 5%, three voters at 85%, and a model whose F1 is about 0.9."""
    rows = []
    for n in 2000, 5000, 20_000:
        for seed in range(seeds):
            rng = np.random.default_rng([seed, n])
            truth = (rng.random(n) < 0.05).astype(int)
            model = (rng.random(n) < np.where(truth, 0.9, 0.005)).astype(int)
            votes = simulate_votes(truth, [[0.85, 0.15], [0.15, 0.85]], random_state=seed)
            true = f1_score(truth, model)
            ours = audit.classification_report(model, votes).loc[(1, "f1"), "estimate"]
            rows.append(
                {
                    "items": n,
                    "true": true,
                    "against the majority": f1_score(votes.majority, model),
                    "corrected": ours,
                    "its mean error": abs(ours - true),
                    "within .05": float(abs(ours - true) <= 0.05),
                }
            )
    show(f"F1 of the rare class, mean of {seeds} seeds", pd.DataFrame(rows).groupby("items").mean())


def trained_models() -> None:
    """Judge logistic regressions, trained out of fold on the majority of real votes."""
    rows = {}
    for name in "amazon_isbook", "labelme", "music", "polarity":
        task = load_task(name)
        majority = np.asarray(task.votes.majority)
        model = cross_val_predict(task.model, task.X, majority)
        rows[name] = {
            "true": np.mean(model == task.gold),
            "against the majority": np.mean(model == majority),
            "corrected": audit.accuracy(model, task.votes).iloc[0, 0],
        }
    show("The accuracy of a trained model", pd.DataFrame(rows).T)


def real_votes() -> None:
    """Judge a simulated model that errs independently, and each set's busiest annotator."""
    rows = []
    for name, items in populations(800):
        unaided, majority = items.audit(items.draw(0, 0)), majority_codes(items.votes)
        busiest = items.votes.annotators[np.bincount(coded_votes(items.votes).annotator).argmax()]
        models = {"simulated": models_of(items)["simulated"], "a voter": unaided.votes_of(busiest)}
        for kind, model in models.items():
            true = np.mean((model == items.truth)[model >= 0])
            rows.append(
                {
                    "model": kind,
                    "family": family_of(name),
                    "against the majority": np.mean((model == majority)[model >= 0]) - true,
                    "corrected": unaided.accuracy(model).iloc[0, 0] - true,
                }
            )
    show("Estimated less true accuracy", pd.DataFrame(rows).groupby(["model", "family"]).mean())


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    rare_class()
    trained_models()
    real_votes()
