"""Reading files that another process may rewrite at any moment."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from leafwise.errors import InputError
from leafwise.input_guard import record_input_files
from leafwise.words import without_password

type StrPath = str | os.PathLike[str]

DATA_SUFFIXES = (
    *(".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".arff"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)


class FileVersion(NamedTuple):
    inode: int
    size: int
    modified_ns: int


def from_home(path: StrPath) -> Path:
    """With ~ expanded. Unlike Path.expanduser, it leaves ~nobody as a plain name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def get_file_version(path: Path) -> FileVersion | None:
    """None unless `path` is a regular file: a pipe's timestamps change as it is read."""
    with suppress(OSError):
        status = path.stat()
        if path.is_file():
            return FileVersion(status.st_ino, status.st_size, status.st_mtime_ns)
    return None


@contextmanager
def require_unchanged(path: Path, version: FileVersion | None) -> Iterator[None]:
    """Raise InputError after the block if `path` differs from `version`.

    This error replaces any from the block, which the change has probably caused.
    """
    try:
        yield
    finally:
        if get_file_version(path) != version:
            raise InputError(
                f"{path} changed while it was being read. Try again once it is completely written."
            ) from None


def read_bytes(source: StrPath) -> bytes:
    """Copy the file into memory. A memory map would raise SIGBUS if the file were truncated."""
    path = from_home(source)
    record_input_files(path)
    try:
        with require_unchanged(path, get_file_version(path)):
            return path.read_bytes()
    except OSError as error:
        raise InputError(without_password(f"Cannot read {source}: {error.strerror}.")) from None


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
