"""How objects are pickled, so that every later release opens them.

A stored state holds only built-in types, arrays and public objects, under keys that are
written out where the state is made. It names its format, and its class by the public path.
Private code is therefore free to move and to be renamed.
"""

import copyreg
import pkgutil
import sys
from abc import ABCMeta
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

FORMAT_VERSION = 3

State = dict[str, Any]
# From a format to the function that turns its state into that of the next format.
Migrations = Mapping[int, Callable[[State], State]]


class PickledByPublicName(ABCMeta):
    """The metaclass of public classes: pickles name them as users import them."""


def _reduce_class(cls: type) -> Any:
    public = cls.__module__.partition("._")[0]
    is_ours = public.partition(".")[0] == "sklearn_iaa"
    if is_ours and getattr(sys.modules[public], cls.__name__, None) is cls:
        return pkgutil.resolve_name, (f"{public}:{cls.__name__}",)
    # A user's subclass is stored in the usual way.
    return cls.__qualname__


copyreg.pickle(PickledByPublicName, _reduce_class)


def with_version(state: State) -> State:
    """Return a copy of ``state`` that names its format."""
    return {**state, "_format_version": FORMAT_VERSION}


def migrated(state: State, migrations: Migrations) -> State:
    """Return a stored state in the current format, by its own class's migrations."""
    state = dict(state)
    version = state.pop("_format_version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"This object was stored in format {version}, and this sklearn_iaa reads "
            f"formats up to {FORMAT_VERSION}. Upgrade sklearn_iaa to open it."
        )
    for step in range(version, FORMAT_VERSION):
        if step in migrations:
            state = migrations[step](state)
    return state


class Versioned(metaclass=PickledByPublicName):
    """Mixin for estimators, which goes before ``BaseEstimator``.

    The state is the estimator's attributes. A class that gains, loses or changes one says
    in ``_migrations`` what becomes of older states.
    """

    _migrations: ClassVar[Migrations] = {}

    def __getstate__(self) -> State:
        return with_version(self._stored(super().__getstate__()))  # type: ignore[arg-type]

    def __setstate__(self, state: State) -> None:
        super().__setstate__(self._restored(migrated(state, self._migrations)))  # type: ignore[misc]

    def _stored(self, attributes: State) -> State:
        """Return the attributes with any private objects as plain data."""
        return attributes

    def _restored(self, state: State) -> State:
        """Undo ``_stored``."""
        return state
