"""Reading files and running the command, beside pandas, json and crowd-kit, in CPU time.

Each measurement runs in a process of its own, on one thread. The votes are simulated.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import xlsxwriter
from pyarrow import csv
from real_data import show

from sklearn_iaa.io._formats.limits import MAX_BYTES, MAX_CELLS

VOTES_PER_ITEM = 5
CLASSES = np.array(["bird", "cat", "cow", "dog", "fox"])
# One thread, and Python's cache of compiled code, which any installed package has.
SETTINGS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
# Prints the CPU seconds and the peak megabytes that one call adds to its imports.
TIMED = """
import json, resource, sys, time, pandas, python_calamine
import sklearn_iaa.io._study, sklearn_iaa._project.sheet.questions
from sklearn_iaa.io import read_annotations
path = sys.argv[1]
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
before, start = peak(), time.process_time()
result = {}
print(time.process_time() - start, peak() - before)
"""
SCRIPT = """
import sys, pandas
from crowdkit.aggregation import DawidSkene
DawidSkene().fit_predict(pandas.read_csv(sys.argv[1])).to_csv(sys.argv[2])
"""
COMMAND = ["-m", "sklearn_iaa"]


def simulate(n_votes: int, first_item: int = 0) -> pd.DataFrame:
    """Return shuffled votes as text, by 1,000 annotators who are right 30% to 95% of the time."""
    rng = np.random.default_rng(first_item)
    task, worker = rng.permutation(n_votes) // VOTES_PER_ITEM, rng.integers(1000, size=n_votes)
    is_wrong = rng.random(n_votes) > np.linspace(0.3, 0.95, 1000)[worker]
    label = rng.integers(5, size=n_votes)[task] + is_wrong * rng.integers(1, 5, n_votes)
    names = {"task": "t" + pd.Series(task + first_item).astype(str), "worker": worker}
    table = pd.DataFrame(names | {"label": CLASSES[label % 5]})
    return table.assign(worker="w" + table["worker"].astype(str))


def write_csv(path: Path, n_votes: int, padding: int = 0) -> None:
    """Write votes, in shuffled blocks of up to ten million; ``padding`` lengthens the ids."""
    with path.open("wb") as file:
        file.write(b"task,worker,label\n")
        for start in range(0, n_votes, 10**7):
            table = simulate(min(n_votes - start, 10**7), start // VOTES_PER_ITEM)
            table["task"] = "x" * padding + table["task"]
            plain = csv.WriteOptions(include_header=False, quoting_style="none")
            csv.write_csv(pa.Table.from_pandas(table), file, plain)


def write_crowd(path: Path, n_cells: int) -> None:
    """Write a wide table, mostly empty, with a column for each of 999 annotators."""
    rng, n_annotators = np.random.default_rng(0), 999
    with path.open("w") as file:
        print("id", *(f"rater{i}" for i in range(n_annotators)), sep=",", file=file)
        for row in range(n_cells // (n_annotators + 1) - 1):
            cells = [""] * n_annotators
            for annotator in rng.choice(n_annotators, VOTES_PER_ITEM, replace=False):
                cells[annotator] = "abc"[row % 3 if rng.random() < 0.7 else rng.integers(3)]
            print(f"t{row}", ",".join(cells), sep=",", file=file)


def write_panel(path: Path, n_cells: int) -> None:
    """Write a wide table with a vote in every cell."""
    labels = simulate(100_000).sort_values("task", kind="stable")["label"].to_numpy()
    rows = list(map(",".join, labels.reshape(-1, VOTES_PER_ITEM)))
    with path.open("w") as file:
        print("id", *(f"rater{i}" for i in range(VOTES_PER_ITEM)), sep=",", file=file)
        for row in range(n_cells // (VOTES_PER_ITEM + 1) - 1):
            file.write(f"t{row},{rows[row % len(rows)]}\n")


def write_workbook(path: Path, n_votes: int) -> None:
    """Write a row per item and a column per annotator."""
    table = simulate(n_votes).sort_values("task", kind="stable")
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", *(f"rater{i}" for i in range(VOTES_PER_ITEM))])
        for row, labels in enumerate(table["label"].to_numpy().reshape(-1, VOTES_PER_ITEM), 1):
            sheet.write_row(row, 0, [f"t{row}", *labels])


def write_label_studio(path: Path, n_votes: int) -> None:
    table = simulate(n_votes).sort_values("task", kind="stable")
    stamps = dict.fromkeys(["created_at", "updated_at"], "2025-01-01T00:00:00Z")
    flags = {"was_cancelled": False, "ground_truth": False, "lead_time": 1.5, **stamps}

    def annotation(number: int, worker: str, label: str) -> dict:
        result = {"from_name": "kind", "to_name": "text", "type": "choices"}
        result["value"] = {"choices": [label]}
        return {"id": number, "completed_by": int(worker[1:]), "result": [result], **flags}

    votes = list(zip(range(n_votes), table["worker"], table["label"], strict=True))
    with path.open("w") as file:
        for start in range(0, n_votes, VOTES_PER_ITEM):
            given = [annotation(*vote) for vote in votes[start : start + VOTES_PER_ITEM]]
            task = {"id": start, "data": {"text": f"item {start}"}, "annotations": given}
            file.write(("," if start else "[") + json.dumps(task))
        file.write("]")


def python(*arguments: object, cap_gb: float | None = None) -> tuple[float, float, str]:
    """Return a whole process's CPU seconds, its peak megabytes and what it printed."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (int(cap_gb * 2**30),) * 2)

    # The small process in between keeps this one's memory out of the child's peak.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    done = subprocess.run(
        [sys.executable, "-c", launcher, sys.executable, *map(str, arguments)],
        env=os.environ | SETTINGS,
        preexec_fn=cap if cap_gb else None,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    *printed, seconds, megabytes = done.stdout.split()
    return float(seconds), float(megabytes), " ".join(printed)


def call(expression: str, path: Path, repeats: int = 2) -> tuple[float, ...]:
    """Return the least CPU seconds of one call, and the megabytes that it adds."""
    runs = (python("-c", TIMED.format(expression), path)[2] for _ in range(repeats))
    return min(tuple(map(float, printed.split())) for printed in runs)


FILES = {
    "CSV, 1,000,000 votes": ("a.csv", write_csv, 10**6, "pandas.read_csv(path)"),
    "Workbook, 500,000 votes": (
        "a.xlsx",
        write_workbook,
        500_000,
        "pandas.read_excel(path, engine='calamine')",
    ),
    "Label Studio, 200,000 votes": ("a.json", write_label_studio, 200_000, "json.load(open(path))"),
}


def reading(folder: Path) -> None:
    rows = {}
    for title, (name, write, n_votes, peer) in FILES.items():
        path = folder / name
        write(path, n_votes // 10)
        small = call("read_annotations(path)", path)
        write(path, n_votes)
        ours, theirs = call("read_annotations(path)", path), call(peer, path)
        rows[title] = [ours[0], theirs[0], ours[0] / theirs[0], *np.divide(ours, small)]
    columns = ["ours, s", "peer, s", "ratio", "time over a tenth's", "memory over a tenth's"]
    show("Reading", pd.DataFrame(rows, columns).T, 2)


def command(folder: Path) -> None:
    votes, out = folder / "a.csv", folder / "labels.csv"
    write_csv(votes, 10**6)
    pairs = {
        "aggregate": ([*COMMAND, "aggregate", votes, "-o", out], ["-c", SCRIPT, votes, out]),
        "--help": ([*COMMAND, "--help"], ["-c", "import sklearn, pandas"]),
    }
    rows = {
        title: [min(python(*arguments)[0] for _ in range(2)) for arguments in pair]
        for title, pair in pairs.items()
    }
    table = pd.DataFrame(rows, ["ours, s", "peer, s"]).T
    show("Whole processes", table.assign(ratio=table["peer, s"] / table["ours, s"]), 2)


def aggregate(title: str, path: Path, cap_gb: float) -> None:
    used = python(*COMMAND, "aggregate", path, "-o", path.with_name("labels.csv"), cap_gb=cap_gb)
    size = path.stat().st_size / 2**20
    print(f"{title} ({size:,.0f} MB), under {cap_gb} GB: {used[0]:.1f} s, peak {used[1]:,.0f} MB")


def large(folder: Path) -> None:
    for n_votes in 10**6, 10**7:
        write_csv(folder / "a.csv", n_votes)
        aggregate(f"{n_votes:,} votes", folder / "a.csv", 2)
        seconds, megabytes = call("read_annotations(path)", folder / "a.csv", 1)
        print(f"  reading alone: {seconds:.2f} s, {megabytes:,.0f} MB")


def limits(folder: Path) -> None:
    """Aggregate files just under the limit of cells or of bytes."""
    write_crowd(folder / "a.csv", MAX_CELLS)
    aggregate("Wide CSV", folder / "a.csv", 12)
    write_panel(folder / "a.csv", MAX_CELLS)
    aggregate("Full wide CSV", folder / "a.csv", 20)
    write_csv(folder / "a.csv", MAX_BYTES // 32, padding=14)
    aggregate("Long CSV", folder / "a.csv", 12)
    write_label_studio(folder / "a.json", 10_000)
    bytes_per_vote = (folder / "a.json").stat().st_size / 10_000
    write_label_studio(folder / "a.json", int(0.98 * MAX_BYTES / bytes_per_vote))
    aggregate("Label Studio", folder / "a.json", 12)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (reading, command, large, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    for name in parser.parse_args().parts:
        with TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
