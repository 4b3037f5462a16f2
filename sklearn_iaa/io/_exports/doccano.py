"""doccano: a ZIP with a file for each annotator, named after them."""

from collections.abc import Sequence

from ..._messages import Message
from .. import _names
from .._cells import structure_in, text_of
from .._columns import cells, mapped, passes, uses
from .._forms import Document, Poll
from .._options import Options
from . import shared

_CONTENT = {"text", "data", "filename"}


def recognise(document: Document, options: Options) -> bool:
    """Tell one annotator's file. Its other columns are metadata, whatever they are called."""
    keys = document.keys
    if not ({"id", "label"} <= keys and keys & _CONTENT):
        return False
    is_own = (
        document.has_siblings or "Comments" in keys or (document.stem == "all" and len(keys) == 3)
    )
    return is_own and len(uses(cells(document.frame, "id"))) == len(document.frame)


def _as_list(text: str) -> str:
    is_joined = "#" in text and not text.endswith("#") and isinstance(structure_in(text), str)
    return text_of(text.split("#")) if is_joined else text


def read(document: Document, options: Options) -> Poll:
    """Read one annotator's labels."""
    frame, who = document.frame, document.stem
    if who == "all" and not document.has_siblings:
        raise ValueError(
            f"{document.name} merges everyone's labels, so it has no annotators. Export from a "
            "doccano project that does not share annotations across users."
        )
    item, item_names = shared.items_in(frame, options, ["id"])
    names = _names.require_all(frame, options.label or "label", "label")
    answers = {name: mapped(cells(frame, name), _as_list) for name in names}
    cast = shared.by_column(frame, answers, item=item, annotator=who)
    return Poll(cast, item, frame, item_columns=item_names, is_unnamed=len(names) == 1)


def check_empty_answers(polls: Sequence[Poll]) -> None:
    """Refuse checkboxes where an empty answer may be an example that its annotator never saw."""
    lists_all = len(polls) > 1 and len({frozenset(uses(poll.items)) for poll in polls}) == 1
    labels = (cells(poll.ballots, "label") for poll in polls)
    if lists_all and any(passes(label, ("", "[]").__contains__).any() for label in labels):
        cause = (
            "Every member's file lists every example, seen or not, so an empty label may be no "
            "answer or an answer that ticks nothing. No option can tell which. In doccano, tick "
            '"Export only approved documents". If everybody did see every example, give '
        )
        raise ValueError(Message(cause, {"layout": "wide"}, "."))
