"""Holders whose blocks are on a shelf: on disk, or in a Spark cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import iadd
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.bins import Bins
from leafwise.engine.distance.blocks import MemoryPoints, PointBlock
from leafwise.engine.distance.space import Space
from leafwise.engine.folds import plan_time_splits
from leafwise.engine.jit import NO_WEIGHTS, Flags, Floats
from leafwise.engine.memory import MemoryRows
from leafwise.engine.rows import Block, Pass
from leafwise.tables.pieces import Join, Shelf


class Stored(NamedTuple):
    """One piece's usable rows."""

    columns: Any
    """Bin codes, indexed [row, column]; or for points, each column's values."""
    outcome: NDArray[Any]
    weight: Floats | None
    lots: NDArray[np.uint64] | int
    """What folds are dealt by: a hash of each row's group, or else the piece's number."""
    times: Floats | None

    def points(self, space: Space) -> MemoryPoints:
        weight = None if self.weight is None else _own(self.weight, np.float64)
        arrays = [self.columns[at] for at in space.needs]
        return MemoryPoints.of(space, arrays, len(self.outcome), weight)


class _Part(NamedTuple):
    """The rows whose lot or time is from `low` to under `high`; or all the others."""

    low: float
    high: float
    seed: int | None
    """None to go by time."""
    is_inside: bool = True

    def picks(self, stored: Stored) -> Flags:
        if self.seed is None:
            keys = stored.times
        elif isinstance(stored.lots, int):
            keys = np.random.default_rng([stored.lots, self.seed]).random(len(stored.outcome))
        else:
            keys = (stored.lots * np.uint64(0x9E3779B97F4A7C15 + 2 * self.seed)) / 2.0**64
        assert keys is not None
        return np.asarray(((keys >= self.low) & (keys < self.high)) == self.is_inside)


@dataclass(frozen=True, eq=False)
class StoredRows:
    """No block keeps a cache, so each pass finds its rows' nodes again from the model."""

    shelf: Shelf[Stored]
    some: MemoryRows
    """A sample, with the same bins."""
    size: int
    """For a fold, the size to expect."""
    known_sums: Floats | None
    parts: tuple[_Part, ...] = ()
    columns: tuple[int, ...] | None = None
    """Those of the stored ones that are in use."""

    @property
    def bins(self) -> Bins:
        return self.some.bins

    @property
    def classes(self) -> int:
        return self.some.classes

    def sample(self, rows: int) -> Block:
        return self.some.sample(rows)

    def only(self, columns: Sequence[int], some: MemoryRows) -> Self:
        kept = tuple(columns if self.columns is None else (self.columns[at] for at in columns))
        return replace(self, some=some, columns=kept)

    def fold[R](self, step: Callable[[Block], R], join: Join[R]) -> R:
        parts, columns, code_type = self.parts, self.columns, self.bins.code_type

        def of_stored(stored: Stored) -> R:
            codes = stored.columns if columns is None else stored.columns.take(columns, axis=1)
            members = np.arange(len(codes), dtype=np.uint32)
            if parts:
                members = members[np.logical_and.reduce([part.picks(stored) for part in parts])]
            weight = NO_WEIGHTS if stored.weight is None else stored.weight
            return step(
                Block(
                    _own(codes, code_type),
                    _own(stored.outcome, np.float64),
                    _own(weight, np.float64),
                    members,
                )
            )

        return self.shelf.fold(of_stored, join)

    def sum(self, work: Pass) -> Floats:
        def of_block(block: Block) -> Floats:
            work.prepare(block)
            work.add(block, slice(0, work.shape[0]), total := np.zeros(work.shape))
            return total

        return self.fold(of_block, iadd)

    def folds(self, folds: int, seed: int) -> Iterator[tuple[Self, Self]]:
        """At random and not stratified, which at this size comes to the same."""
        if self.some.times is not None:
            return self._split_by_time(np.arange(1, folds + 1) / (folds + 1))
        return self._split_at_random(np.arange(folds + 1) / folds, seed)

    def hold_out(self, share: float, seed: int) -> Iterator[tuple[Self, Self]]:
        if self.some.times is not None:
            return self._split_by_time(np.array([1 - share]))
        return self._split_at_random(np.array([1 - share, 1]), seed)

    def _split_at_random(self, shares: Floats, seed: int) -> Iterator[tuple[Self, Self]]:
        """Each stretch between these shares is held out in turn, the last first."""
        seed = 1000 * seed + len(self.parts)
        for low, high in reversed(list(pairwise(shares.tolist()))):
            held = _Part(low, high if high < 1 else np.inf, seed)
            train = held._replace(is_inside=False)
            yield self._within([train], 1 - high + low), self._within([held], high - low)

    def _split_by_time(self, ends: Floats) -> Iterator[tuple[Self, Self]]:
        assert self.some.times is not None
        times = self.some.times[self.some.members]
        for part in self.parts:
            times = times[(times >= part.low) & (times < part.high)]
        for split in plan_time_splits(times, np.ones(len(times)), ends, self.some.gap):
            parts = (
                _Part(-np.inf, split.train_end, None),
                _Part(split.test_start, split.test_end, None),
            )
            train, held = (
                self._within([part], float(np.mean((times >= part.low) & (times < part.high))))
                for part in parts
            )
            yield train, held

    def _within(self, parts: list[_Part], share: float) -> Self:
        size = round(self.size * share)
        return replace(self, parts=(*self.parts, *parts), size=size, known_sums=None)


def _own(array: NDArray[Any], kind: Any) -> NDArray[Any]:
    """To Numba, an array that is read-only is another type."""
    return np.require(array, kind, ["C", "W"])


@dataclass(frozen=True)
class StoredPoints:
    shelf: Shelf[Stored]
    space: Space

    def fresh(self) -> Self:
        return self

    def combine[R](self, step: Callable[[PointBlock], R], join: Join[R]) -> R:
        space = self.space

        def of_stored(stored: Stored) -> list[R]:
            return [stored.points(space).combine(step, join)] if len(stored.outcome) else []

        def join_any(one: list[R], other: list[R]) -> list[R]:
            return [join(*one, *other)] if one and other else one or other

        return self.shelf.fold(of_stored, join_any)[0]
