"""The seam for learners on points: a step is a function of each block, and a way to combine."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.distance.lanes import LANES
from leafwise.engine.distance.points import Points, Ruler
from leafwise.engine.distance.space import Space
from leafwise.engine.distance.tiles import Screen, Tiles, aligned, fill
from leafwise.engine.jit import NO_WEIGHTS, Floats
from leafwise.threads import parallel_map, spans

_BLOCKS, _FEWEST_ROWS, _MOST_ROWS = 16, 2**13, 2**17
_ALIGNMENT = 64  # A whole number of tiles on any processor.


@dataclass(frozen=True, eq=False)
class PointBlock:
    points: Points
    weight: Floats
    """Empty where every row weighs 1."""
    ruler: Ruler
    screen: Screen
    tiles: Tiles
    cache: dict[str, Any] = field(default_factory=dict)
    """State that a step keeps for the next, and can rebuild if it is lost."""


class PointRows(Protocol):
    """Whatever holds the blocks."""

    @property
    def space(self) -> Space: ...

    def fresh(self) -> Self:
        """The same rows with caches of their own, so that runs can go side by side."""

    def combine[T](self, step: Callable[[PointBlock], T], join: Callable[[T, T], T]) -> T:
        """The blocks' answers, joined in a fixed order."""


@dataclass(eq=False)
class MemoryPoints:
    space: Space
    points: Points
    weight: Floats | None
    blocks: Sequence[PointBlock]
    _direction: int = 1

    @classmethod
    def of(
        cls, space: Space, arrays: Sequence[NDArray[Any]], rows: int, weight: Floats | None
    ) -> Self:
        """`arrays` holds the needed columns."""
        points = space.room(rows)
        return cls._tiled(space, points, weight, lambda part: space.fill(arrays, part, points))

    @classmethod
    def of_points(cls, space: Space, points: Points) -> Self:
        return cls._tiled(space, points, None, lambda _: None)

    @classmethod
    def _tiled(
        cls, space: Space, everyone: Points, weight: Floats | None, prepare: Callable[[slice], None]
    ) -> Self:
        """Each block is prepared just before it is tiled, while it is in the cache."""
        rows = everyone.size
        # One large array is quicker to get from the system. Packed tiles leave some untouched.
        height = len(space.means) + 1
        room = aligned(-(-rows // LANES), height).ravel()

        def block(part: slice) -> PointBlock:
            prepare(part)
            points = everyone.part(part)
            screen = Screen.of(points, space.ruler)
            shape = -(-points.size // LANES), screen.offset_row + 1, LANES
            own = room[part.start * height :][: math.prod(shape)].reshape(shape)
            fill(points, np.arange(points.size), screen, own)
            heft = NO_WEIGHTS if weight is None else weight[part]
            return PointBlock(points, heft, space.ruler, screen, own)

        size = min(_MOST_ROWS, max(_FEWEST_ROWS, rows // _BLOCKS + _ALIGNMENT))
        return cls(
            space, everyone, weight, parallel_map(block, spans(rows, size - size % _ALIGNMENT))
        )

    def fresh(self) -> Self:
        return replace(self, blocks=[replace(block, cache={}) for block in self.blocks])

    def each[T](self, step: Callable[[PointBlock], T]) -> list[T]:
        """Steps go to and fro over the blocks, as the last ones are still in the cache."""
        self._direction = way = -self._direction
        return parallel_map(step, self.blocks[::way])[::way]

    def combine[T](self, step: Callable[[PointBlock], T], join: Callable[[T, T], T]) -> T:
        return reduce(join, self.each(step))
