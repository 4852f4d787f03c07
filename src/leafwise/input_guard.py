"""Refuses any output that would replace an input of the running command.

Readers record each source that they open and writers check each destination, so a command does
not list its inputs. Outside `protect_inputs`, nothing is recorded.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from leafwise.errors import InputError


class DatabaseInput(NamedTuple):
    url: str
    table: str | None
    query: str | None


@dataclass
class _RecordedInputs:
    files: set[Path] = field(default_factory=set)
    databases: set[DatabaseInput] = field(default_factory=set)


_recorded_inputs = ContextVar[_RecordedInputs | None]("recorded_inputs", default=None)


def _get_recorded_inputs() -> _RecordedInputs:
    return _recorded_inputs.get() or _RecordedInputs()


@contextmanager
def protect_inputs() -> Iterator[None]:
    """Record inputs until the block ends. A nested block shares the outer block's records."""
    with _recorded_inputs.set(_get_recorded_inputs()):
        yield


def record_input_files(*paths: Path) -> None:
    _get_recorded_inputs().files.update(path.absolute() for path in paths)


def record_database_input(source: DatabaseInput) -> None:
    _get_recorded_inputs().databases.add(source)


def get_database_inputs() -> set[DatabaseInput]:
    return _get_recorded_inputs().databases


def check_not_input(destination: Path) -> None:
    """Raise InputError if `destination` is an input file, or a directory that contains one."""
    real_destination = Path(os.path.realpath(destination))
    for path in _get_recorded_inputs().files:
        is_inside = Path(os.path.realpath(path)).is_relative_to(real_destination)
        if is_inside or _is_same_file(destination, path):
            raise InputError(
                f"Writing {destination} would overwrite the input {path}. Choose another name."
            )


def _is_same_file(first: Path, second: Path) -> bool:
    """Inodes identify hard links, and other letter cases on a case-insensitive file system."""
    with suppress(OSError):
        return first.samefile(second)
    return False
