"""The version that every pickle carries."""

from typing import Any

FORMAT_VERSION = 1


def stamp(state: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of ``state`` that names its format."""
    return {**state, "_format_version": FORMAT_VERSION}


def unstamp(state: dict[str, Any]) -> dict[str, Any]:
    """Return a stored state in the current format; migrations belong here."""
    state = dict(state)
    version = state.pop("_format_version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This object was stored in format {version}, and this sklearn_iaa reads "
            f"formats up to {FORMAT_VERSION}. Upgrade sklearn_iaa to open it."
        )
    return state


class Versioned:
    """Mixin for estimators, which goes before ``BaseEstimator``.

    The state may hold built-in types, arrays and public objects only, and the class
    sets ``__module__`` to its public path, so that private code is free to move.
    """

    def __getstate__(self) -> dict[str, Any]:
        return stamp(super().__getstate__())  # type: ignore[arg-type]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(unstamp(state))  # type: ignore[misc]
