"""Aggregate 100 million simulated votes from Parquet, on two workers with 2 GB each."""

import argparse
import logging
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import pandas as pd
from distributed import Client, LocalCluster
from real_data import show
from speed import VOTES_PER_ITEM, simulate
from tqdm import trange

from sklearn_iaa import AnnotatorNoiseEstimator, NoiseTransitionEstimator
from sklearn_iaa.dask import aggregate

VOTES_PER_FILE = 1_000_000


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def write_votes(folder: Path, n_files: int) -> None:
    """Write the standard load many times, with each item's votes spread over several files."""
    left_over = None
    for number in trange(n_files, unit="file"):
        table = simulate(VOTES_PER_FILE // VOTES_PER_ITEM, 1000, 10, seed=number)
        kept = len(table) // 2 if number < n_files - 1 else len(table)
        pd.concat([left_over, table[:kept]]).to_parquet(folder / f"{number}.parquet", index=False)
        left_over = table[kept:]


def some_gold() -> pd.Series:
    """Return a first vote on 1,000 items, to stand in for gold: only the time is measured."""
    return (
        simulate(VOTES_PER_FILE // VOTES_PER_ITEM, 1000, 10).groupby("task")["label"].first()[:1000]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=100)
    n_files, results = parser.parse_args().millions, {}
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "memory_limit": "2GB",
        "silence_logs": logging.ERROR,
    }
    with TemporaryDirectory() as scratch:
        (source := Path(scratch, "votes")).mkdir()
        write_votes(source, n_files)
        for title, noise, gold in (
            ("shared", NoiseTransitionEstimator(), None),
            ("per annotator", AnnotatorNoiseEstimator(), None),
            ("per annotator, with gold", AnnotatorNoiseEstimator(), some_gold()),
        ):
            with (
                LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
                Client(cluster) as client,
            ):
                start, workers = time.perf_counter(), set(client.nthreads())
                labels = aggregate(dd.read_parquet(source), noise, gold=gold)[1]
                fitted = time.perf_counter()
                labels.to_parquet(Path(scratch, "labels"), overwrite=True)
                results[title] = {
                    "seconds to fit": fitted - start,
                    "seconds to write the labels": time.perf_counter() - fitted,
                    "votes in the output, millions": dd.read_parquet(Path(scratch, "labels"))[
                        "n_votes"
                    ]
                    .sum()
                    .compute()
                    / 1e6,
                    "a worker's peak MB": max(client.run(peak_megabytes).values()),
                    "the client's peak MB": peak_megabytes(),
                    "workers lost": len(workers - set(client.nthreads())),
                }
                del labels
    show(f"{n_files} million votes", pd.DataFrame(results), 1)


if __name__ == "__main__":
    main()
