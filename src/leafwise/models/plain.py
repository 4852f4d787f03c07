"""Dataclasses to and from the plain data of JSON, with their types checked.

The keys are fixed by docs/schemas. A renamed field keeps its key with `Field(alias=...)`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any


def _new_adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter  # Slow to import, and only files need it.

    return TypeAdapter(kind)


_adapter: Callable[[Any], Any] = cache(_new_adapter)


def to_plain[T](kind: type[T], value: T) -> Any:
    return _adapter(kind).dump_python(value, mode="json", by_alias=True)


def from_plain[T](kind: type[T], plain: Any) -> T:
    """Raises pydantic's ValidationError, which is a ValueError."""
    return _adapter(kind).validate_python(plain)  # type: ignore[no-any-return]
