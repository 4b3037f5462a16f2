"""A file of finished runs, so that a long benchmark resumes where it stopped."""

import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from tqdm import tqdm


def run_all(path: Path, runs: list[dict], measure: Callable[..., dict]) -> pd.DataFrame:
    """Call ``measure(**run)`` for each run that the file lacks, and return all results."""
    done = json.loads(path.read_text()) if path.exists() else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    keys = [json.dumps(run, sort_keys=True) for run in runs]
    for key, run in zip(tqdm(keys, unit="run"), runs, strict=True):
        if key not in done:
            done[key] = measure(**run)
            partial = path.with_suffix(".partial")
            partial.write_text(json.dumps(done, indent=1))
            partial.replace(path)
    return pd.DataFrame([run | done[key] for key, run in zip(keys, runs, strict=True)])
