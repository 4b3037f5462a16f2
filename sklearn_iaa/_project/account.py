"""Saying what became of every row of the files."""

from collections.abc import Mapping

from .._annotations import Annotations
from .._messages import count, preview
from ..io._account import Account
from ..io._study import Study


def _how(account: Account) -> list[str]:
    how = [f"{account.layout} {account.format}"]
    how += [f"sheet {account.sheet!r}"] * (account.sheet is not None)
    for role, names in account.columns.items():
        how.append(f"{role} in {repr(names) if isinstance(names, str) else preview(names, 12)}")
    return how + ["Windows-1252"] * (account.encoding == "cp1252")


def _tally(title: str, numbers: Mapping[str, int]) -> list[str]:
    listed = ", ".join(f"{kind} {n:,}" for kind, n in numbers.items() if n)
    return [f"{title}: {listed}."] if listed else []


def _question(votes: Annotations, how: list[str], n_options: int) -> list[str]:
    summary = votes.summary
    who = (
        count(summary["annotators"], "annotator") if summary["annotators"] else "unnamed annotators"
    )
    what = (
        count(n_options, "checkbox").replace("boxs", "boxes")
        if n_options
        else count(summary["classes"], "class")
    )
    how = how + [f"question {summary[key]!r}" for key in ["question"] if key in summary]
    how = how + [f"votes in {preview(votes.annotators, 12)}"] * (summary["layout"] == "wide")
    lines = [
        f"Read {count(summary['votes'], 'vote')} on {count(summary['items'], 'item')}, by {who}, "
        f"in {what} ({'; '.join(how)})."
    ]
    found = {"blanks": "blanks", "repeated votes": "repeats", "gold labels": "gold"}
    lines += _tally("Found", {kind: summary[key] for kind, key in found.items()})
    lines += _tally("Skipped", summary["skipped"])
    if merged := summary["merged"]:
        spellings, into = preview(list(merged), 8), preview(list(merged.values()), 8)
        lines.append(f"Merged the spellings {spellings} into {into}.")
    return lines


def account(study: Study) -> list[str]:
    """Return the lines that say what was read, and what was left out."""
    files, lines = study.accounts, []
    how = _how(files[0])
    if len(files) > 1:
        by_layout: dict[str, list[str]] = {}
        for file in files:
            description = "; ".join(["history"] * file.is_history + _how(file))
            by_layout.setdefault(description, []).append(file.name)
        lines = [f"Opened {preview(names)} ({text})." for text, names in by_layout.items()]
        how = [count(len(files), "sheet" if all(file.sheet for file in files) else "file")]
    for name, entries in study.asked.items():
        n_options = len(study.checkboxes.get(name, ()))
        lines += _question(study.questions[entries[0]], how, n_options)
    unused = dict.fromkeys(name for file in files for name in file.ignored_columns)
    if ignored := [name for name in unused if name not in study.kept]:
        lines.append(f"Ignored the columns {preview(ignored, 12)}.")
    if n_earlier := len(study.items) - study.n_batch:
        lines.append(f"The history adds {count(n_earlier, 'item')}, which inform the model only.")
    return lines
