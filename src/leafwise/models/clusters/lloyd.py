"""Lloyd's algorithm: give each row its nearest center, move each center to its rows' mean."""

from dataclasses import dataclass
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from leafwise.engine.distance.assign import FIRST_VALUE, MOVES, ROWS, WEIGHT, assigned
from leafwise.engine.distance.blocks import PointBlock, PointRows
from leafwise.engine.distance.centers import Centers
from leafwise.engine.distance.points import Points
from leafwise.engine.jit import Floats, Ints
from leafwise.errors import InputError


@dataclass(frozen=True)
class Run:
    centers: Centers
    """Heaviest first."""
    weights: Floats
    inertia: float
    steps: int
    settled: bool
    """Whether it stopped before its steps ran out."""


class Stopping(NamedTuple):
    most_steps: int
    least_shift: float
    """A run also stops once the centers' squared shifts add up to this or less."""


class TooFewRows(InputError):
    pass


def lloyd(rows: PointRows, centers: Centers, stopping: Stopping) -> Run:
    rows, steps, settled = rows.fresh(), 0, False
    while steps < stopping.most_steps and not settled:
        centers, sums = _with_none_empty(rows, centers)
        moved = centers.moved_to(sums[:, FIRST_VALUE:] / sums[:, WEIGHT, None])
        settled = not sums[:, MOVES].any() or moved.shift_from(centers) <= stopping.least_shift
        centers, steps = moved, steps + 1
    centers, sums = _with_none_empty(rows, centers)
    order = _heaviest_first(centers, sums)
    inertia, ties = rows.combine(partial(_inertia, centers), add)
    if ties:  # A row midway goes to the first of its centers, so a new order can move it.
        for _ in range(len(order)):
            centers, sums = _with_none_empty(rows, centers.take(order))
            order = _heaviest_first(centers, sums)
            if (np.diff(order) > 0).all():
                break
        inertia, _ = rows.combine(partial(_inertia, centers), add)
    return Run(centers.take(order), sums[order, WEIGHT], float(inertia), steps, settled)


def _heaviest_first(centers: Centers, sums: Floats) -> Ints:
    """Equal ones go by their position, which no seed affects."""
    keys = np.column_stack([centers.values, -centers.shares]).astype(np.float32)
    return np.lexsort((*keys.T[::-1], -sums[:, WEIGHT].round(6)))


def _with_none_empty(rows: PointRows, centers: Centers) -> tuple[Centers, Floats]:
    """Each center's sums. A center with no rows first moves to the row furthest from any."""
    while True:
        sums = rows.combine(partial(_sums, centers), add)
        if sums[:, ROWS].all():
            return centers, sums
        square, point = rows.combine(partial(_furthest, centers), _further)
        if not square > 0:
            raise TooFewRows(
                f"There are not {len(sums):,} different rows to make clusters of. "
                f"Ask for {np.count_nonzero(sums[:, ROWS]):,} at most."
            )
        centers = centers.replaced(int(sums[:, ROWS].argmin()), point)


def _sums(centers: Centers, block: PointBlock) -> Floats:
    return assigned(block, centers).sums


def _inertia(centers: Centers, block: PointBlock) -> Floats:
    assignment = assigned(block, centers)
    squares = assignment.squares()
    return np.array(
        [(squares * block.weight if len(block.weight) else squares).sum(), assignment.ties]
    )


def _furthest(centers: Centers, block: PointBlock) -> tuple[float, Points]:
    squares = assigned(block, centers).squares()
    row = int(squares.argmax())
    return float(squares[row]), block.points.take(np.array([row]))


def _further(one: tuple[float, Points], other: tuple[float, Points]) -> tuple[float, Points]:
    return other if other[0] > one[0] else one
