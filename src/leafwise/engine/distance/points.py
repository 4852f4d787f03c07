"""Encoded rows, and the exact distance between them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Floats, Ints, kernel, lean_kernel, summing_helper
from leafwise.threads import parallel_map, spans

Codes = NDArray[np.int32]


class Ruler(NamedTuple):
    scales: Floats
    """What a difference in each of a point's values is multiplied by."""
    costs: Floats
    """What a mismatch in each of its codes adds."""
    squared: bool
    """Whether differences are squared. The sum is then the square of the distance."""


class Points(NamedTuple):
    """Categories stay codes, so that a column of thousands takes no more room than any other."""

    values: Floats
    """Indexed [row, value]. Not scaled, so that equal gaps give exactly equal distances."""
    codes: Codes
    gains: Floats
    """A mismatch's cost is multiplied by both rows' gains, which are 1 except for cosines."""

    @property
    def size(self) -> int:
        return len(self.gains)

    def take(self, rows: Ints) -> Points:
        return Points(self.values.take(rows, 0), self.codes.take(rows, 0), self.gains[rows])

    def part(self, rows: slice) -> Points:
        return Points(self.values[rows], self.codes[rows], self.gains[rows])


@summing_helper
def between_values(one: Floats, other: Floats, scales: Floats, squared: bool) -> float:
    total = 0.0
    for j in range(len(scales)):
        gap = (one[j] - other[j]) * scales[j]
        total += gap * gap if squared else abs(gap)
    return total


@summing_helper
def between(points: Points, row: int, others: Points, other: int, ruler: Ruler) -> float:
    mismatches = 0.0
    for j in range(len(ruler.costs)):
        mismatches += ruler.costs[j] * (points.codes[row, j] != others.codes[other, j])
    if mismatches:
        mismatches *= points.gains[row] * others.gains[other]
    values = points.values[row], others.values[other]
    return mismatches + between_values(values[0], values[1], ruler.scales, ruler.squared)


class Columns(NamedTuple):
    """Points stored column by column, for measuring from one of them to all."""

    values: Floats
    codes: Codes

    @classmethod
    def of(cls, points: Points) -> Columns:
        return cls(np.ascontiguousarray(points.values.T), np.ascontiguousarray(points.codes.T))


@kernel
def squares_from(columns: Columns, row: int, ruler: Ruler, out: Floats) -> None:
    """The squared Euclidean distance from one row to each."""
    out[:] = 0.0
    for j in range(len(ruler.scales)):
        values, own, scale = columns.values[j], columns.values[j, row], ruler.scales[j]
        for i in range(len(out)):
            out[i] += ((values[i] - own) * scale) ** 2
    for j in range(len(ruler.costs)):
        codes, code, cost = columns.codes[j], columns.codes[j, row], ruler.costs[j]
        for i in range(len(out)):
            out[i] += cost if codes[i] != code else 0.0


@kernel
def squares_between(columns: Columns, ruler: Ruler) -> Floats:
    """For every pair of rows."""
    out = np.empty((columns.values.shape[1], columns.values.shape[1]))
    for row in range(len(out)):
        squares_from(columns, row, ruler, out[row])
    return out


def paired_sums(points: Points, rows: Ints, queries: Points, ruler: Ruler) -> Floats:
    """From each query to each of the points in its line of `rows`."""
    out = np.empty(rows.shape)

    def measure(part: slice) -> None:
        _paired_sums(points, rows[part], queries.part(part), ruler, out[part])

    parallel_map(measure, spans(len(rows), 4096))
    return out


@lean_kernel
def _paired_sums(points: Points, rows: Ints, queries: Points, ruler: Ruler, out: Floats) -> None:
    for query in range(len(rows)):
        for i, row in enumerate(rows[query]):
            out[query, i] = between(points, row, queries, query, ruler)
