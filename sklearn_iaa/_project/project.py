"""The loop of labels, review and report, as one object."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from .._annotations import Annotations
from .._messages import Message, warn
from .._validation import check_count
from ..exceptions import InputWarning
from ..io._options import Options
from ..io._study import read_study
from .account import account
from .batch import Batch, noise_model, noting
from .labels import checkboxes_of, output_table
from .sheet.identity import Identity, refuse_reused_ids
from .sheet.read import GoldSheet, read_gold, with_sheets

if TYPE_CHECKING:
    from .report import Report
    from .sheet.write import ReviewSheet

# Groups x classes. Past this, the column is an id or a text, and the table is of no use.
_MOST_SHARES = 100_000


class _Default(int):
    """A number that the caller did not give."""


USUAL_ROWS = _Default(100)


class Project:
    """A labelling project: its votes, the gold that people have checked, and what follows.

    It does what the commands ``aggregate``, ``review`` and ``report`` do. The votes are read at
    once, and the model is fitted when it is first needed.

    Parameters
    ----------
    source : str, path, list of paths, or DataFrame
        The votes.
    model : {"annotator", "shared"}, default="annotator"
        :class:`AnnotatorNoiseEstimator` or :class:`NoiseTransitionEstimator`.
    **options
        Those of :func:`sklearn_iaa.io.read_annotations`, such as ``keep``, ``gold``, ``history``
        and ``order``. ``question="all"`` reads every question.

    Examples
    --------
    >>> from sklearn_iaa import Project
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> truth = ["cat", "dog"] * 100
    >>> T = [[[p, 1 - p], [1 - p, p]] for p in (0.9, 0.8, 0.7)]
    >>> project = Project(simulate_votes(truth, T, random_state=0).to_long())
    >>> sheet = project.review(50, random=True).to_frame()
    >>> sheet["gold"] = [truth[int(item)] for item in sheet["item"]]  # a person's work
    >>> project.with_gold(sheet).labels().columns.tolist()
    ['item', 'label', 'confidence', 'n_votes', 'tie', 'proba_cat', 'proba_dog']
    """

    def __init__(self, source: Any, *, model: str = "annotator", **options: Any) -> None:
        if isinstance(source, Annotations):
            raise TypeError(
                "Expected paths or a data frame. For Annotations, give votes.to_long(), with "
                "proba='proba_*' if they hold probabilities."
            )
        self._noise, self._notes = noise_model(model), list[str]()
        with noting(self._notes):
            self._identity = Identity(read_study(source, Options(**options)))
            refuse_reused_ids(self._identity.study)
        self._batch = self._with_sheets([], self._identity.study.gold_sources)

    def _with_sheets(self, sheets: Sequence[GoldSheet], sources: Sequence[Any]) -> Batch:
        for source in sources:
            with noting(notes := list[str]()):
                new = [replace(sheet, notes=notes) for sheet in read_gold([source], self._identity)]
            sheets = [*(old for old in sheets if not any(map(old.is_replaced_by, new))), *new]
        with noting(notes := [*self._notes, *(note for sheet in sheets for note in sheet.notes)]):
            study = with_sheets(self._identity.study, sheets)
            _ = study.questions  # so that a fault in the labels shows now
        return Batch(study, self._identity, sheets, self._noise, notes)

    @property
    def questions(self) -> dict[str, Annotations]:
        """The votes on each question, with their gold, as :func:`io.read_questions` gives them."""
        return dict(self._batch.questions)

    def with_gold(self, sheet_or_table: Any) -> "Project":
        """Return a new project with more gold.

        Parameters
        ----------
        sheet_or_table : path, DataFrame, mapping, Series, or a list of them
            A filled review sheet, any table with the columns ``item`` and ``gold``, or labels
            keyed by item. A sheet that the project has already is read again from its file.

        Returns
        -------
        Project
        """
        sources = sheet_or_table if isinstance(sheet_or_table, list | tuple) else [sheet_or_table]
        other = copy(self)
        other._batch = self._with_sheets(self._batch.sheets, sources)
        return other

    def labels(self, *, max_error: float | None = None) -> pd.DataFrame:
        """Return each item's label, its confidence, and a probability per class.

        Parameters
        ----------
        max_error : float, default=None
            The share of wrong labels that you can accept, such as 0.05. It adds the column
            ``status``: once the items marked "check" have gold, at most that share is wrong, with
            95% confidence. The others are marked "accept" or "gold".

        Returns
        -------
        pandas.DataFrame
            The table that ``aggregate`` writes.
        """
        results = self._batch.results(max_error)
        for note in () if max_error is None else self._batch.shortfalls(max_error):
            warn(note, InputWarning)
        return output_table(self._batch.kept, results)

    def review(
        self,
        n: int = USUAL_ROWS,
        *,
        random: bool = False,
        by: str | None = None,
        max_error: float | None = None,
        seed: int | None = None,
    ) -> "ReviewSheet":
        """List items without gold for a person to check.

        Parameters
        ----------
        n : int, default=100
            How many at most. With ``max_error``, by default as many as the bound needs.
        random : bool, default=False
            Draw them at random, so that the answers can measure the labels. Otherwise the
            likeliest errors come first.
        by : str, default=None
            A column of groups, from each of which the same number is taken.
        max_error : float, default=None
            List what must be checked so that at most this share of the labels is wrong. While
            the random sample is too small to tell, that is more random items.
        seed : int, default=None
            Starts another random order. By default the earlier sheets' order goes on.

        Returns
        -------
        ReviewSheet
            With ``to_frame()`` and ``save(path, force=False)``, for .xlsx, .csv, .tsv or .json.
            The last is for Label Studio, and goes with its ``label_studio_interface``.
        """
        from .sheet.choose import choose

        check_count("n", n, 1)
        check_count("seed", seed or 0, 0)
        chosen: dict[str, Any] = {"by": by, "max_error": max_error, "seed": seed}
        return choose(self._batch, n, is_n_given=n is not USUAL_ROWS, is_random=random, **chosen)

    def report(self, *, by: str | None = None, max_error: float | None = None) -> "Report":
        """Say how good the labels are, what share each class has, and what to do next.

        Parameters
        ----------
        by : str, default=None
            A column of groups, such as the system that wrote each item, to compare.
        max_error : float, default=None
            Also say whether at most this share of the labels is wrong.

        Returns
        -------
        Report
            With ``to_dict()`` and ``save(path, force=False)``, for .html or .xlsx. As the last
            line of a notebook's cell, it shows its page.
        """
        return report_on(self._batch, by, max_error, _review_call, str)

    def __repr__(self) -> str:
        return "\n".join(["<Project>", *account(self._batch.study)])


def batch_of(project: Project) -> Batch:
    """Return all that a project has worked out."""
    return project._batch


def _review_call(n: int | None = None, **options: Any) -> str:
    given = {name: value for name, value in ({"n": n} | options).items() if value}
    name = "random" if options.get("random") else "doubtful"
    return f"project.review({Message(given)}).save('{name}.xlsx')"


def report_on(
    batch: Batch,
    by: str | None,
    max_error: float | None,
    review: Callable[..., str],
    worded: Callable[[str], str],
) -> "Report":
    """Make the report. ``review`` words the call for a sheet, and ``worded`` any message."""
    from .report import Asked, Entry, build_report

    study, groups = batch.study, None if by is None else batch.groups(by)
    most = _MOST_SHARES // sum(len(votes.classes) for votes in study.questions.values())
    if groups is not None and groups.nunique() > most:
        raise ValueError(
            f"The column {by!r} makes {groups.nunique():,} groups, and the limit is {most:,} for "
            "these classes. Choose one with fewer values."
        )
    results, tables, questions = batch.results(max_error), batch.tables(max_error), []
    for name, keys in study.asked.items():
        fits, audits = [batch.fits[key] for key in keys], batch.audits[name]
        options = checkboxes_of(study).get(name, [None])
        probas = [tables[key].filter(regex="^proba_").to_numpy() for key in keys]
        entries = [
            Entry(option, audit.votes, audit.noise, proba, audit)
            for option, proba, audit in zip(options, probas, audits, strict=True)
        ]
        triage = None if max_error is None else batch.triages(max_error)[name]
        changed = list(dict.fromkeys(who for fit in fits for who in fit.changed))
        questions.append(Asked(name, entries, results[name], batch.samples[name], triage, changed))
    notes = list(map(worded, dict.fromkeys([*batch.notes, *batch.fit_notes, *batch.doubts])))
    report = build_report(
        questions,
        files=[found.name for found in study.accounts if not found.is_history],
        kept=batch.shown(groups),
        least_sure=batch.least_sure(max_error),
        groups=groups,
        max_error=max_error,
        review=review,
        warnings=notes,
        account=account(study),
    )
    for doubt in *batch.doubts, *report.warnings[len(notes) :]:
        warn(doubt, InputWarning)
    return report
