"""
Check some labels, and improve them all
=======================================

Six simulated judges have graded 600 answers, and most of them share a bias that their votes alone
cannot show. A person checks 100 random answers, and the model learns the bias from those. The
sheet, the labels and the report are written into ``demo-output``. Above each step is the command
that does the same.
"""

from pathlib import Path

import pandas as pd

from sklearn_iaa import Project

HERE, OUT = Path(__file__).parent, Path("demo-output")
OUT.mkdir(exist_ok=True)
project = Project(
    HERE / "simulated_panel.csv", keep=["text", "system"], order=["wrong", "close", "exact"]
)

# sklearn-iaa review simulated_panel.csv --keep text,system --order wrong,close,exact \
#     --random -o check.csv
sheet = project.review(100, random=True).to_frame()

# A person would answer from the texts. We copy the answers from the simulation's truth.
truth = pd.read_csv(HERE / "simulated_truth.csv", index_col="item")["label"]
sheet["gold"] = sheet["item"].map(truth)
sheet.to_csv(OUT / "check.csv", index=False)
print(sheet[["item", "text", "gold"]].head(3).to_string(index=False))
project = project.with_gold(OUT / "check.csv")

# sklearn-iaa aggregate ... --gold check.csv -o labels.csv
labels = project.labels().set_index("item")
labels.to_csv(OUT / "labels.csv")

# sklearn-iaa report ... --gold check.csv --by system -o report.html
project.report(by="system").save(OUT / "report.html", force=True)

(votes,) = project.questions.values()
found = {"the majority vote": votes.majority, "these labels": labels["label"]}
print("\nRight on the 500 items that were not checked:")
for name, given in found.items():
    print(f"  {name:<20}{(truth == given).drop(sheet['item']).mean():.0%}")
print(f"\nOpen {OUT / 'report.html'}")
