"""Every output file is written whole or not at all, and related files change together."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from leafwise.errors import InputError
from leafwise.files import StrPath, from_home
from leafwise.input_guard import check_not_input
from leafwise.overwrite_guard import check_destination, check_not_data_file


class FileTransaction:
    """Complete draft files that wait beside their destinations until the commit."""

    def __init__(self, cleanup: ExitStack) -> None:
        self.drafts: dict[Path, Path] = {}
        """By resolved destination."""
        self._deletions: list[Path] = []
        self._cleanup = cleanup

    def reserve_temporary_path(self, destination: Path) -> Path:
        """A path on the destination's file system. It is removed when the transaction ends."""
        for directory in reversed(destination.parents):
            if not directory.exists():
                directory.mkdir(exist_ok=True)
                self._cleanup.callback(_remove_if_empty, directory)
        path = destination.with_name(f".{secrets.token_hex(8)}.part")
        self._cleanup.callback(_remove_if_present, path)
        return path

    def delete_on_commit(self, path: Path) -> None:
        check_not_input(path)
        self._deletions.append(path)

    def commit(self) -> None:
        # One rename is atomic by itself, and readers then never find the destination missing.
        needs_backups = len(self.drafts) > 1 or self._deletions
        with ExitStack() as rollback:
            for destination in (*self._deletions, *self.drafts):
                with _translate_os_errors(destination):
                    if needs_backups:
                        self._back_up_file(destination, rollback)
                    if destination in self.drafts:
                        self.drafts[destination].replace(destination)
            rollback.pop_all()

    def _back_up_file(self, destination: Path, rollback: ExitStack) -> None:
        if not destination.exists():
            rollback.callback(_remove_if_present, destination)
            return
        backup = self.reserve_temporary_path(destination)
        rollback.callback(_restore_backup, backup, destination)
        destination.replace(backup)


_transaction = ContextVar[FileTransaction | None]("transaction", default=None)


@contextmanager
def write_together() -> Iterator[FileTransaction]:
    """Files written in the block are committed when the outermost such block succeeds."""
    if (transaction := _transaction.get()) is not None:
        yield transaction
        return
    with ExitStack() as cleanup:
        transaction = FileTransaction(cleanup)
        with _transaction.set(transaction):
            yield transaction
        transaction.commit()


@contextmanager
def write_atomically(destination: StrPath, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a draft path, which replaces `destination` only if the block succeeds."""
    check_destination(destination, overwrite=overwrite)
    with write_together() as transaction, _translate_os_errors(destination):
        path = from_home(destination).resolve()
        if path.exists() and not path.is_file():
            raise InputError(f"{destination} is a folder or a device. Give the name of a file.")
        draft = transaction.reserve_temporary_path(path)
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        transaction.drafts[path] = draft


def write_bytes(destination: StrPath, content: bytes, *, overwrite: bool = False) -> None:
    """Write a model, report, picture or other output that is not a table."""
    if not overwrite:
        check_not_data_file(destination)
    with write_atomically(destination, overwrite=overwrite) as draft:
        draft.write_bytes(content)


def write_text(destination: StrPath, text: str, *, overwrite: bool = False) -> None:
    write_bytes(destination, text.encode(), overwrite=overwrite)


@contextmanager
def _translate_os_errors(destination: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {destination}: {error.strerror or error}.") from error


def _restore_backup(backup: Path, destination: Path) -> None:
    if backup.exists():
        backup.replace(destination)


def _remove_if_present(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _remove_if_empty(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
