"""doccano: a ZIP with a file for each annotator, named after them."""

from .. import _names
from .._ballots import Ballots, Reading
from .._cells import structure_in, text_of
from .._formats.document import Document
from .._options import Options
from . import roles as _roles

_CONTENT = {"text", "data", "filename"}


def recognise(document: Document, options: Options) -> bool:
    """Tell one annotator's file. Its other columns are metadata, whatever they are called."""
    is_merged = document.stem == "all"
    if not (document.has_siblings or is_merged or "Comments" in document.keys):
        return False
    table = document.table
    ids = _roles.named_item(table, options) or _names.matching(table, "id")
    has_labels = options.label is not None or _names.matching(table, "label")
    if not (ids and has_labels and _roles.item_ids(table, ids).is_unique):
        return False
    has_content = not _CONTENT.isdisjoint(table)
    if document.has_siblings:
        return has_content or not _names.find(table, "annotator")
    if _roles.share_labels(table, [name for name in table if name not in ids]):
        return False
    return not _names.find(table, "annotator") and (is_merged or has_content)


def _as_list(text: str) -> str:
    is_joined = "#" in text and not text.endswith("#") and isinstance(structure_in(text), str)
    return text_of(text.split("#")) if is_joined else text


def read(document: Document, options: Options) -> Reading:
    """Read one annotator's labels."""
    table, who = document.table, document.stem
    if who == "all" and not document.has_siblings:
        raise ValueError(
            f"{document.name} merges everyone's labels, so it has no annotators. Export from a "
            "doccano project that does not share annotations across users."
        )
    item_names = _roles.named_item(table, options) or [_names.require(table, "id", "item")]
    item = _roles.item_ids(table, item_names)
    parts = [
        Ballots.of(
            table.rows, item=item, annotator=who, label=table[name].map(_as_list), question=name
        )
        for name in _names.require_all(table, options.label or "label", "label")
    ]
    return Reading(
        Ballots.concat(parts), item, table, item_columns=item_names, is_unnamed=len(parts) == 1
    )
