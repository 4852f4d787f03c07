"""A table too large to hold, as pieces that are each a table.

Whoever has the pieces runs a step on each, and joins the answers in a fixed order.
"""

import pickle
import tempfile
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import TYPE_CHECKING, Any, Protocol, Self

import polars as pl

from leafwise.errors import InputError
from leafwise.threads import parallel_stream

if TYPE_CHECKING:
    from leafwise.tables.table import Table


_ROWS_TO_A_PART = 2**21

type Join[R] = Callable[[R, R], R]
type Step[R] = Callable[[Table, int], R]
"""Given a piece, and a number that no other piece has."""


class Shelf[T](Protocol):
    """Blocks that were made once, to pass over many times."""

    def fold[R](self, step: Callable[[T], R], join: Join[R]) -> R: ...


@dataclass(frozen=True, kw_only=True)
class Pieces(ABC):
    changes: tuple[Callable[[Table], Table], ...] = ()
    """What is done to each piece as it is read."""

    def through(self, change: Callable[[Table], Table]) -> Self:
        return replace(self, changes=(*self.changes, change))

    @abstractmethod
    def fold[R](self, step: Step[R], join: Join[R]) -> R: ...

    @abstractmethod
    def keep[T, R](self, make: Step[tuple[T, R]], join: Join[R]) -> tuple[Shelf[T], R]:
        """`make` gives a block to keep, and an answer."""

    @abstractmethod
    def frames(self, make: Callable[[Table], pl.DataFrame], like: pl.DataFrame) -> Any:
        """A frame for each piece, with the columns of `like`, as one lazy frame."""


def changed(table: Table, changes: Iterable[Callable[[Table], Table]]) -> Table:
    return reduce(lambda piece, change: change(piece), changes, table)


class DiskShelf[T]:
    """In a temporary file that has no name, so that it goes however the process ends."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        self._starts: list[int] = []
        weakref.finalize(self, _close, self._file)

    def add(self, block: T) -> None:
        try:
            self._starts.append(self._file.seek(0, 2))
            pickle.dump(block, self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep the table's blocks in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from error

    def __iter__(self) -> Iterator[T]:
        return map(self._load, self._starts)

    def fold[R](self, step: Callable[[T], R], join: Join[R]) -> R:
        return reduce(join, parallel_stream(lambda start: step(self._load(start)), self._starts))

    def _load(self, start: int) -> T:
        with self._lock:
            self._file.seek(start)
            return pickle.load(self._file)  # type: ignore[no-any-return]


def _close(file: Any) -> None:
    with suppress(OSError):  # A full disk has been reported already.
        file.close()


@dataclass(frozen=True)
class Stream(Pieces):
    """Pieces that are read one after another, afresh for each pass."""

    read: Callable[[], Iterable[Table]]

    def __iter__(self) -> Iterator[Table]:
        return (changed(piece, self.changes) for piece in self.read())

    def fold[R](self, step: Step[R], join: Join[R]) -> R:
        return reduce(join, (step(piece, number) for number, piece in enumerate(self)))

    def keep[T, R](self, make: Step[tuple[T, R]], join: Join[R]) -> tuple[Shelf[T], R]:
        shelf = DiskShelf[T]()

        def step(piece: Table, number: int) -> R:
            block, answer = make(piece, number)
            shelf.add(block)
            return answer

        return shelf, self.fold(step, join)

    def frames(self, make: Callable[[Table], pl.DataFrame], like: pl.DataFrame) -> Frames:
        return Frames(like.clear(), lambda: (make(piece).cast(like.schema) for piece in self))


@dataclass(frozen=True)
class Frames:
    """One frame in pieces, each made as it is asked for. `lw.write` takes it."""

    like: pl.DataFrame
    """With its columns and no rows."""
    make: Callable[[], Iterable[pl.DataFrame]]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return iter(self.make())

    def collect(self) -> pl.DataFrame:
        return pl.concat([self.like, *self])


def collected(made: Any) -> pl.DataFrame:
    """A Spark frame stays where it is."""
    return made.collect() if isinstance(made, Frames) else made


class Pile:
    """Frames that are made once and read often. After the first, they wait on disk."""

    def __init__(self, like: pl.DataFrame) -> None:
        self._first = like.clear()
        self._rest: DiskShelf[pl.DataFrame] | None = None

    def add(self, frame: pl.DataFrame) -> None:
        frame = frame.cast(self._first.schema)
        if self._first.is_empty():
            self._first = frame
            return
        self._rest = self._rest or DiskShelf()
        self._rest.add(frame)

    @property
    def frames(self) -> Frames:
        return Frames(self._first.clear(), lambda: chain([self._first], self._rest or ()))


def parted(frames: Iterable[pl.DataFrame], key: str, rows: int) -> list[Frames]:
    """About `rows` rows in parts that fit in memory. For equal `rows`, a key has the same part."""
    first, count = next(frames := iter(frames)), 1 + rows // _ROWS_TO_A_PART
    piles = [Pile(first) for _ in range(count)]
    for frame in chain([first], frames):
        for (part,), own in frame.group_by(pl.col(key).hash() % count):
            piles[part].add(own)
    return [pile.frames for pile in piles]
