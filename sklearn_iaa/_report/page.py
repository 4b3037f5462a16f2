"""The report's pictures, and its page."""

import base64
import io
import warnings
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

from .. import inspection
from .._annotations import Annotations
from .._label_table import label_table
from .._messages import count, printable
from .._noise.base import traits_of
from . import findings

_MOST_ITEMS = 100
_MOST_ANNOTATORS = 1000
_LONGEST_TEXT = 120


def _picture(
    draw: Callable[..., Any], noise: Any, width: float, height: float, **options: Any
) -> str:
    """Return a display as a data address. Its text is left to the browser's fonts."""
    figure, buffer = Figure((width, height), layout="constrained"), io.BytesIO()
    with (
        rc_context({"svg.fonttype": "none", "svg.hashsalt": "report"}),
        warnings.catch_warnings(action="ignore"),
    ):
        draw(noise, ax=figure.subplots(), **options)
        figure.savefig(buffer, format="svg", dpi=150, metadata=dict.fromkeys(["Date", "Creator"]))
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def _percent(value: float, digits: int = 0) -> str:
    return "\u2013" if pd.isna(value) else f"{value:.{digits}%}"


def _roughly(value: float) -> str:
    return f"{float(f'{round(value):.2g}'):,.0f}"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "text": lambda value, limit=_LONGEST_TEXT: printable(value, limit),
        "percent": _percent,
        "decimal": lambda value: "undefined" if pd.isna(value) else f"{round(value, 2) + 0:.2f}",
        "number": "{:,.0f}".format,
        "roughly": _roughly,
        "counted": count,
    }
    return environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))


def render(
    name: str, votes: Annotations, noise: Any, account: list[str], cautions: list[str]
) -> str:
    """Return the page for a fitted model."""
    table, measures = label_table(votes, noise.transform(votes)), findings.agreement_table(votes)
    differing, n_tied = findings.overruled(votes, table)
    priorities = inspection.relabel_priorities(noise, votes)
    doubtful = priorities[priorities["confidence"] < 0.999]
    annotators = inspection.annotator_table(noise, votes).reset_index()
    half, C = _MOST_ANNOTATORS // 2, len(votes.classes)
    differ = traits_of(noise).annotators_differ
    side = float(np.clip(2.6 + 0.35 * C, 3.6, 6.4))
    bars = 1.3 + 0.2 * len(annotators) if len(annotators) <= 40 else 3
    usual = int(np.median(table["n_votes"]))
    return _template().render(
        name=name,
        summary=votes.summary,
        account=account,
        cautions=cautions + findings.failed_assumptions(votes, noise, measures),
        measures=measures.to_dict("index"),
        right=noise.prior_ @ noise.T_.diagonal(),
        confusions=findings.confusions(noise),
        wrong=(1 - table["confidence"]).sum(),
        bands=np.histogram(table["confidence"], [0, 0.6, 0.8, 0.95, 2])[0][::-1],
        per_annotator=traits_of(noise).per_annotator,
        differ=differ,
        annotators=annotators.drop(annotators.index[half:-half])
        .reset_index(names="rank")
        .to_dict("records"),
        n_differing=len(differing),
        n_tied=n_tied,
        differing=zip(
            differing[:_MOST_ITEMS].to_dict("records"),
            findings.tallies(votes, differing["item"][:_MOST_ITEMS]),
            strict=True,
        ),
        n_useful=int((priorities["gain"] > 0).sum()),
        gain=priorities["gain"].sum(),
        priorities=list(
            zip(
                doubtful[:_MOST_ITEMS].reset_index().to_dict("records"),
                findings.tallies(votes, doubtful.index[:_MOST_ITEMS]),
                strict=True,
            )
        ),
        most_items=_MOST_ITEMS,
        usual=usual,
        matrix=_picture(inspection.NoiseMatrixDisplay.from_estimator, noise, side + 0.4, side),
        skills=differ
        and _picture(inspection.AnnotatorSkillDisplay.from_estimator, noise, 6.4, bars),
        curve=_picture(
            inspection.ExpectedAccuracyDisplay.from_estimator,
            noise,
            6.4,
            3.2,
            max_votes=int(np.clip(usual + 3, 10, 30)),
        ),
    )
