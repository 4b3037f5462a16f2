"""A review sheet as tasks for Label Studio, with the interface that shows them."""

import json
from collections.abc import Mapping
from xml.etree import ElementTree

import pandas as pd

from .identity import DRAWN, FINGERPRINT
from .table import Choices

# XML cannot hold most control characters, so Unicode's pictures of them stand in.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_CONTROLS = {picture: code for code, picture in _PICTURES.items()}
# Label Studio takes "$name" in any value for a field of the task, but not a wide dollar sign.
_WIDE_DOLLAR = "\uff04"
_MEDIA = {
    "Image": r"data:image/.*|\S*/.*\.(?:png|jpe?g|gif|webp|bmp|svg)(?:[?#].*)?",
    "Audio": r"data:audio/.*|\S*/.*\.(?:wav|mp3|flac|ogg|m4a|aac|opus)(?:[?#].*)?",
    "Video": r"\S*/.*\.(?:mp4|webm)(?:[?#].*)?",
}


def unescaped(answer: str) -> str:
    """Return the class that an exported answer stands for."""
    return answer.translate(_CONTROLS)


def _shown(text: str) -> str:
    return text.translate(_PICTURES).replace("$", _WIDE_DOLLAR)


def _fields(table: pd.DataFrame, choices: Mapping[str, Choices]) -> dict[str, str]:
    """Name each column's field. An interface can refer only to a name that is one plain word."""
    return {
        name: name if name.isascii() and name.isidentifier() else f"column_{place}"
        for place, name in enumerate(table, 1)
        if name not in choices
    }


def _tag(name: str, cells: pd.Series) -> str:
    """Return the tag that shows a column: by the ending of its addresses, or else by its name."""
    cells = cells[cells != ""].astype(str)
    are_addresses = len(cells) and cells.str.match("https?://").all()
    for tag, pattern in _MEDIA.items():
        is_named = are_addresses and tag.casefold() in name.casefold()
        if is_named or (len(cells) and cells.str.fullmatch(pattern, case=False).all()):
            return tag
    return "Text"


def tasks(table: pd.DataFrame, choices: Mapping[str, Choices]) -> str:
    """Return the JSON to import."""
    fields = _fields(table, choices)
    rows = table[list(fields)].astype(str).rename(columns=fields).to_dict("records")
    return json.dumps([{"data": row} for row in rows], ensure_ascii=False, indent=1) + "\n"


def interface(table: pd.DataFrame, choices: Mapping[str, Choices]) -> str:
    """Return the XML of a labelling interface that shows the fields, and asks for the gold."""
    view = ElementTree.Element("View")
    for title, field in _fields(table, choices).items():
        if title not in (DRAWN, FINGERPRINT):
            ElementTree.SubElement(view, "Header", value=_shown(title))
            tag = _tag(title, table[title])
            ElementTree.SubElement(view, tag, name=f"shown_{field}", value=f"${field}")
    for name, found in choices.items():
        ElementTree.SubElement(view, "Header", value=_shown(name))
        kind = "multiple" if found.takes_several else "single"
        question = ElementTree.SubElement(
            view, "Choices", name=name.translate(_PICTURES), toName="shown_item", choice=kind
        )
        for answer in found.answers:
            choice = ElementTree.SubElement(question, "Choice", value=_shown(answer))
            if "$" in answer:  # the alias is what an export holds
                choice.set("alias", answer.translate(_PICTURES))
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"
