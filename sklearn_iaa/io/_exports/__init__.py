"""From a tool's export to ballots. Each tool has a file here, and a line in ``TOOLS``.

Such a file has two functions. ``recognise(document, options)`` tells the export by the keys that
the tool writes, and ``read(document, options)`` returns a ``Poll``.
"""

from ..._messages import advise
from .._forms import Document, Poll
from .._options import Options
from . import appen, argilla, doccano, label_studio, mturk, prodigy, toloka

# In the order in which they are tried.
TOOLS = {
    "label-studio": label_studio,
    "prodigy": prodigy,
    "argilla": argilla,
    "mturk": mturk,
    "toloka": toloka,
    "appen": appen,
    "doccano": doccano,
}


def tool_of(document: Document, options: Options) -> str | None:
    """Return the tool that layout= names, or else the one that wrote a document, if any."""
    if options.layout is not None:
        return options.layout if options.layout in TOOLS else None
    # Naming the columns of annotators or of probabilities reads an export as a plain table.
    if (
        any([options.transpose, options.annotators, options.confidence, options.proba])
        or document.inherited
    ):
        return None
    tried = TOOLS if options.annotator is None else ["appen"]
    return next((name for name in tried if TOOLS[name].recognise(document, options)), None)


def read_export(tool: str, document: Document, options: Options) -> Poll:
    """Read a tool's export."""
    try:
        return TOOLS[tool].read(document, options)
    except (AttributeError, KeyError, TypeError) as error:
        cause = f"The file is not laid out as a {tool} export is ({type(error).__name__}: {error})."
        raise ValueError(advise(cause, "Export it again, or check {layout}.")) from None
