"""The public readers. They load the rest on first use, so that the command's help is quick."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ._options import Options

if TYPE_CHECKING:
    from .._annotations import Annotations

# A path or a data frame, or several.
Sources = Any


def read_annotations(
    path: Sources,
    *,
    format: str | None = None,
    layout: str | None = None,
    item: Any = None,
    annotator: str | None = None,
    label: Any = None,
    annotators: Any = None,
    confidence: Any = None,
    proba: Any = None,
    question: Any = None,
    gold: Any = None,
    classes: Any = None,
    missing_values: Any = None,
    repeats: str = "share",
    merge_spellings: bool = True,
    sheet: Any = None,
    records: str | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    order: Any = None,
    checkboxes: Any = None,
    transpose: bool = False,
    anonymous: bool = False,
    history: Sources | None = None,
    keep: Any = None,
) -> "Annotations":
    """Read the votes on one question from spreadsheets, or from an annotation tool's exports.

    Each choice that is left at None is read from the file. If several readings make sense,
    the error lists the options for each, with the numbers of votes and items that it gives.
    Wherever columns are listed, a pattern such as ``"judge_*"`` may stand for several. Ids are
    text, as written, and items keep the file's order. The result's ``summary`` accounts for
    every row.

    Parameters
    ----------
    path : str, path, DataFrame, or list of them
        The files of one project, which may be compressed as .gz, .bz2, .xz or .zip. The
        limits for each are 1 GB packed or unpacked, 200 million cells, and 100 levels of JSON.
    format : {"csv", "tsv", "excel", "parquet", "json", "jsonl"}, default=None
        By default, that of the extension.
    layout : str, default=None
        "wide" (a column per annotator), "long" (a row per vote), "counts" (a column per
        class), "lists" (an item's votes in one cell), "label-studio", "mturk", "toloka",
        "prodigy", "argilla", "appen" or "doccano".
    item : str or list of str, default=None
        The column of ids, or several, whose texts are joined by "/". With "#", or without
        any ids, an item's id is the number of its row below the header.
    annotator, label : str, default=None
        The columns of a long table, or of lists.
    annotators : list of str, default=None
        The columns of a wide table that hold votes.
    confidence : str or list of str, default=None
        The column of each vote's confidence in its own label, as a share or a percentage.
        A wide table has one for each annotator who states it, such as "Ann_confidence".
    proba : list of str, default=None
        The columns of each vote's probabilities, one for each class and named after it. A
        wide table has such a set for each voter, such as "gpt_cat" and "gpt_dog".
    question : str, default=None
        The question to read, where the file holds several.
    gold : str, path, list of paths, mapping, Series or False, default=None
        Trusted labels: a column, files of items and labels, or labels keyed by item.
        False leaves the file's own gold unused.
    classes : list, default=None
        All allowed labels. For counts, their columns.
    missing_values : label or list of labels, default=None
        The marks for no vote, besides an empty cell, NaN, null and #N/A. By default a
        warning says how marks such as NA and None were read.
    repeats : {"share", "last", "count"}, default="share"
        As in :meth:`Annotations.from_long`.
    merge_spellings : bool, default=True
        Merge labels that differ only in case, spacing, width or a final full stop, under
        the commonest spelling.
    sheet : str or list of str, default=None
        The sheet of a workbook, or the file in a ZIP. Several are read as several files are.
    records : str, default=None
        In nested JSON, the path to the list of records, such as "sentences.responses". Each
        record keeps its parents' fields.
    header_row : int, default=None
        The number of the header's row, from 1. With 0 the columns are named 1, 2, ...
    delimiter, encoding : str, default=None
        For text. Without ``encoding``, text that is not Unicode is read as Windows-1252.
    order : list, True, or dict of those by question, default=None
        The classes of an ordered scale from lowest to highest, or True for numbers.
        Half points, such as 1.5, are always a scale.
    checkboxes : str or list of str, default=None
        The questions whose answers are sets. For more than one box, use
        :func:`read_questions`.
    transpose : bool, default=False
        Each row is an annotator, and each column an item.
    anonymous : bool, default=False
        Nothing says who voted.
    history : str, path, or list of them, default=None
        Earlier votes. Items that only they have come last, and ``summary["history"]`` is
        their number.
    keep : str or list of str, default=None
        Columns, or a tool's data fields. ``summary["kept"]`` holds each one's text by row.

    Returns
    -------
    Annotations

    See Also
    --------
    read_questions : Read several questions, or checkboxes.

    Examples
    --------
    >>> from pathlib import Path
    >>> from sklearn_iaa.io import read_annotations
    >>> rows = ["id;a;b", "007;cat;Cat ", "008;dog;"]
    >>> _ = Path("votes.csv").write_text(chr(10).join(rows))
    >>> votes = read_annotations("votes.csv")
    >>> votes.items.tolist(), votes.summary["merged"]
    (['007', '008'], {'Cat': 'cat'})
    """
    options = Options(**{name: value for name, value in locals().items() if name != "path"})
    questions = _read(path, options)
    if len(questions) > 1:
        raise ValueError(
            f"These options give {len(questions)} questions, such as {next(iter(questions))!r}, "
            f"and read_annotations returns one. Use read_questions."
        )
    return questions.popitem()[1]


def read_questions(path: Sources, **options: Any) -> dict[str, "Annotations"]:
    """Read the votes on several questions, which all get the same items.

    Parameters
    ----------
    path : str, path, DataFrame, or list of them
        The files of one project.
    **options
        Those of :func:`read_annotations`. ``label`` and ``question`` may list several; by
        default every question is read, except free text.

    Returns
    -------
    dict of Annotations
        By question. A checkbox question gives an entry for each option, named like
        "topics/billing", with the classes False and True.

    See Also
    --------
    read_annotations : Read one question.

    Examples
    --------
    >>> from pathlib import Path
    >>> from sklearn_iaa.io import read_questions
    >>> rows = ["id,rater,tone,topics", "1,a,calm,billing|login", "1,b,angry,billing", "2,a,calm,"]
    >>> _ = Path("tickets.csv").write_text(chr(10).join(rows))
    >>> questions = read_questions("tickets.csv", checkboxes="topics")
    >>> list(questions)
    ['tone', 'topics/billing', 'topics/login']
    >>> questions["topics/login"].counts
    array([[1., 1.],
           [1., 0.]])
    """
    chosen = Options(**options)
    if chosen.label is None and chosen.question is None:
        chosen = replace(chosen, question="all")
    return _read(path, chosen)


def _read(path: Sources, options: Options) -> dict[str, "Annotations"]:
    from .._project.sheet.questions import with_given_gold
    from ._question import with_notes
    from ._study import read_study

    study = read_study(path, options)
    kept = {} if options.keep is None else {"kept": study.kept.to_dict("list")}
    return {name: with_notes(votes, **kept) for name, votes in with_given_gold(study).items()}
