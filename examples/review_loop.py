"""
The loop at the command line
============================

Six simulated judges have graded 600 answers, and most of them share a bias. This draws a random
review sheet, fills it in from the simulation's truth as a person would from the texts, and then
writes labels and a report into ``demo-output``.
"""

import shlex
import subprocess
import sys
from os.path import relpath
from pathlib import Path

import pandas as pd

HERE, OUT = Path(__file__).parent, Path("demo-output")
votes, sheet = relpath(HERE / "simulated_panel.csv"), OUT / "check.csv"
truth = pd.read_csv(HERE / "simulated_truth.csv", index_col="item")["label"]


def sklearn_iaa(command: str, *flags: object) -> None:
    words = [command, votes, "--keep", "text,system", "--order", "wrong,close,exact"]
    words += map(str, flags)
    print(f"\n$ sklearn-iaa {shlex.join(words)}", flush=True)
    subprocess.run([sys.executable, "-m", "sklearn_iaa", *words], check=True)


OUT.mkdir(exist_ok=True)
sheet.unlink(missing_ok=True)  # review would refuse to replace the last run's answers
sklearn_iaa("review", "-n", 100, "--random", "-o", sheet)

checked = pd.read_csv(sheet)
checked.assign(gold=checked["item"].map(truth)).to_csv(sheet, index=False)
print(f"\nFilled in {sheet} from the simulation's truth.")

sklearn_iaa("aggregate", "--gold", sheet, "-o", OUT / "labels.csv")
sklearn_iaa("report", "--gold", sheet, "--by", "system", "-o", OUT / "report.html")

found = {
    "the majority vote": pd.read_csv(votes, index_col="item").filter(like="judge").mode(axis=1)[0],
    "these labels": pd.read_csv(OUT / "labels.csv", index_col="item")["label"],
}
print("\nRight on the 500 items that were not checked:")
for name, labels in found.items():
    print(f"  {name:<20}{(labels == truth).drop(checked['item']).mean():.0%}")
print(f"\nOpen {OUT / 'report.html'}")
