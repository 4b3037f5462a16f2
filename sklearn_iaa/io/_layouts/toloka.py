"""Toloka: a row per answer, with the columns INPUT:*, OUTPUT:* and GOLDEN:*."""

from .._ballots import Ballots, Reading
from .._formats.document import Document
from .._options import Options
from .._table import Table, as_ids, joined
from . import exports
from . import roles as _roles

_WORKER = "ASSIGNMENT:worker_id"


def recognise(document: Document, options: Options) -> bool:
    """Tell an export by its keys."""
    return _WORKER in document.keys


def read(document: Document, options: Options) -> Reading:
    """Read a pool's results. An item's id is its inputs, joined by " | "."""
    table = document.table
    inputs = {
        name.removeprefix("INPUT:"): table[name] for name in table if name.startswith("INPUT:")
    }
    fields = Table(inputs | table.columns, table.rows)
    outputs = [name.removeprefix("OUTPUT:") for name in table if name.startswith("OUTPUT:")]
    if not inputs or not outputs:
        raise ValueError(
            "A Toloka file needs INPUT: and OUTPUT: columns. Export it again, with both."
        )
    item_names = _roles.named_item(fields, options)
    if item_names or len(inputs) == 1:
        item = _roles.item_ids(fields, item_names or list(inputs))
    else:
        item = joined(
            list(inputs.values()), lambda row: " | ".join(c.replace("|", "||") for c in row)
        )
    reason = exports.reasons(rejected=table.get("ASSIGNMENT:status").says("rejected"))
    shared = {"item": item, "annotator": as_ids(table[_WORKER]), "reason": reason}
    ballots = [
        Ballots.of(table.rows, label=table[f"OUTPUT:{q}"], question=q, **shared) for q in outputs
    ]
    gold = [_roles.gold_ballots(table, item, table.get(f"GOLDEN:{q}"), q) for q in outputs]
    return Reading(Ballots.concat(ballots), item, fields, Ballots.concat(gold), item_names)
