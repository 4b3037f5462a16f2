"""Saying what files hold, and how they can be read."""

from collections.abc import Iterator
from typing import Any

from .._messages import Message, count, preview, printable
from ._advice import counts_of, listing
from ._columns import cells
from ._detect.documents import load
from ._detect.panels import families
from ._detect.survey import Profile
from ._detect.table import nested
from ._forms import Choice, Document
from ._options import Options
from ._sources import as_sources, check_options
from ._study import read_study

# In a table with more columns than this, one stands for each series of like names.
_MOST_COLUMNS = 40


def _columns(document: Document) -> Iterator[str]:
    frame = document.frame
    names = [name for name in frame if name not in document.inherited]
    where = f", records {document.path!r}" * bool(document.path)
    yield f"{document.title}{where}: {count(len(frame), 'row')}, {count(len(names), 'column')}"
    series = families(names) if len(names) > _MOST_COLUMNS else []
    n_alike = {family[0]: len(family) - 1 for family in series} or dict.fromkeys(names, 0)
    shown = [name for name in names if name in n_alike][:_MOST_COLUMNS]
    width = max((len(printable(name, 30)) for name in shown), default=0)
    for name in shown:
        its = Profile(cells(frame, name))
        values = preview([printable(text, 30) for text in list(its.top)[:5]], 4)[1:-1]
        more = f"  (and {n_alike[name]:,} columns like it)" * bool(n_alike[name])
        sizes = f"{its.n_filled:>7,} filled {its.n_distinct:>7,} different"
        yield f"  {printable(name, 30):<{width}}  {sizes}  {values}{more}"
    if n_left := len(names) - sum(1 + n_alike[name] for name in shown):
        yield f"  and {count(n_left, 'further column')}"


def describe(source: Any, options: Options) -> Iterator[str]:
    """Yield lines on each table's columns, and then the readings that make sense."""
    check_options(options)
    sources = as_sources(source)
    for each in sources:
        try:
            documents = load(each, options, every=True)
        except Choice:
            continue  # it comes again below, with its readings
        for document in documents:
            for inner in nested(document, options):
                yield from _columns(inner)
    yield ""
    try:
        study = read_study(sources, options)
        way, counts = study.accounts[0].options or {}, counts_of(study.entries)
    except ValueError as error:
        yield error.args[0]
    else:
        way = way if all(account.options == way for account in study.accounts) else {}
        yield Message("It needs no further option, and is read as:", listing([(way, counts)]))
