"""The report's sections in their order, each with its findings and tables."""

import math
import re
import shlex
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import jinja2

from ..._messages import count, printable
from ...io._cells import text_of
from . import wording
from .listings import Listing, item_listing, listings, source
from .question import Figures

TITLES = {
    "quality": "How good are the labels?",
    "groups": "Which groups differ?",
    "shares": "What share is each class?",
    "annotators": "Who needs attention?",
    "confusion": "Where do the votes go wrong?",
    "steps": "What to do next",
    "items": "Who voted what?",
    "agreement": "How well do they agree?",
}


class Finding(NamedTuple):
    """A sentence that can stand alone, what backs it, and any text that is meant to be copied."""

    lead: str
    detail: str = ""
    to_copy: str = ""


class Part(NamedTuple):
    """What one section says about one question, or about them all."""

    findings: list[Finding]
    tables: list[Listing]
    name: str | None = None  # the question's, given only where there are several
    figures: Figures | None = None  # the question's


@cache
def template(name: str) -> jinja2.Template:
    """Load a template, which can write numbers and names as ``wording`` does."""
    is_html, strict = name.endswith("html"), jinja2.StrictUndefined
    environment = jinja2.Environment(autoescape=is_html, trim_blocks=is_html, undefined=strict)
    names = (
        "percent",
        "decimal",
        "coefficient",
        "whole",
        "roughly",
        "with_interval",
        "quoted",
        "listed",
    )
    writers = {name: getattr(wording, name) for name in names}
    environment.globals |= writers | {"inf": math.inf}
    environment.filters |= writers | {
        "count": count,
        "printable": printable,
        "text": text_of,
        "rows": lambda table: table.to_dict("records"),
        "target": lambda share: f"{100 * share:g}%",
        "option": lambda names: printable(shlex.quote(",".join(map(text_of, names))), 200),
    }
    return environment.from_string(source(name))


def _findings(text: str) -> Iterator[Finding]:
    # Users' names cannot pass for these marks, since they are written without line breaks.
    for block in re.split(r"(?m)^==$", text):
        if block.strip():
            yield Finding(*(" ".join(part.split()) for part in re.split(r"(?m)^--$", block)))


def heading(figures: Figures) -> tuple[str, str]:
    """Return the report's title and subtitle."""
    files, (first, *others) = figures["files"], figures["questions"].values()
    title = f"Labels in {printable(files[0], 120)}" if files else "Labels"
    title += f" and {count(len(files) - 1, 'more file')}" * (len(files) > 1)
    kinds = count(len(first["classes"]), "option" if first["kind"] == "checkboxes" else "class")
    n_gold = max(question["n_gold"] for question in (first, *others))
    facts = (
        count(figures["n_items"], "item"),
        count(len(others) + 1, "question") if others else kinds,
    )
    return title, ", ".join([*facts, f"gold on {count(n_gold, 'item')}" if n_gold else "no gold"])


def sections(figures: Figures) -> dict[str, list[Part]]:
    """Return the parts of each section, by the keys of ``TITLES``."""
    words: Any = template("findings.txt").make_module(figures)
    steps = [
        next(_findings(words.step(step)))._replace(to_copy=step.get("command", ""))
        for step in figures["steps"]
    ]
    found: dict[str, list[Part]] = {key: [] for key in TITLES}
    found["steps"] = [Part(steps or [Finding("Nothing is left that is worth checking.")], [])]
    found["items"] = [Part([], [item_listing(figures)])]
    for name, question in figures["questions"].items():
        tables, shown = [*listings(question)], name if len(figures["questions"]) > 1 else None
        for key, parts in found.items():
            if hasattr(words, key) and (key != "groups" or question[key]):
                own = [table for table in tables if table.path.startswith(key)]
                parts.append(
                    Part([*_findings(getattr(words, key)(question))], own, shown, question)
                )
    return {key: parts for key, parts in found.items() if parts}


def leads(figures: Figures) -> list[str]:
    """Return each question's first sentences: on its labels, any target, and any groups."""
    words: Any = template("findings.txt").make_module(figures)
    lines = []
    for name, question in figures["questions"].items():
        found = [*_findings(words.quality(question))][: 1 + bool(question["quality"]["target"])]
        found += [next(_findings(words.groups(question)))] if question["groups"] else []
        start = f"{printable(name)}: " * (len(figures["questions"]) > 1)
        lines += [start + finding.lead for finding in found]
    return lines
