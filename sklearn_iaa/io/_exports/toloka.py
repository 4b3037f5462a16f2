"""Toloka: a row per answer, with the columns INPUT:*, OUTPUT:* and GOLDEN:*."""

from .._columns import as_ids, cells, frame_of, joined, says
from .._forms import Document, Poll
from .._options import Options
from . import shared

_WORKER = "ASSIGNMENT:worker_id"


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return _WORKER in document.keys


def read(document: Document, options: Options) -> Poll:
    """Read a pool's results. An item's id is its inputs, joined by " | "."""
    frame = document.frame
    columns = {name: cells(frame, name) for name in frame}
    inputs, outputs, gold = (
        {name.removeprefix(kind): c for name, c in columns.items() if name.startswith(kind)}
        for kind in ("INPUT:", "OUTPUT:", "GOLDEN:")
    )
    if not inputs or not outputs:
        raise ValueError(
            "A Toloka file needs INPUT: and OUTPUT: columns. Export it again, with both."
        )
    fields = frame_of(inputs | columns, frame.index)
    item, names = shared.items_in(fields, options, list(inputs)[:1])
    if len(inputs) > 1 and not options.item:
        item = joined([*inputs.values()], lambda row: " | ".join(c.replace("|", "||") for c in row))
    reason = shared.reasons(rejected=says(cells(frame, "ASSIGNMENT:status"), "rejected"))
    who, trusted = as_ids(columns[_WORKER]), shared.gold_by_column(frame, gold, item)
    cast = shared.by_column(frame, outputs, item=item, annotator=who, reason=reason)
    return Poll(cast, item, fields, trusted, names if options.item else [])
