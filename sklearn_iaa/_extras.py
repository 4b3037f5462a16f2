"""The error for an optional dependency that is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs the {extra!r} extra ({error}). Install "
            f"sklearn-iaa[{extra}]: in a checkout, pip install '.[{extra}]'."
        ) from error
