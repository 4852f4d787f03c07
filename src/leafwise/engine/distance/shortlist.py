"""The exact end of a search: each query's nearest points so far, and those that tie with them."""

from typing import NamedTuple

import numpy as np

from leafwise.engine.distance.points import Points, Ruler, between
from leafwise.engine.jit import Floats, Ints, helper, lean_kernel

_SPLITTER = 2.0**16 + 1
"""Drops a sum's last 16 bits, so that gaps such as 0.3 - 0.2 and 0.2 - 0.1 tie."""


class Ballots(NamedTuple):
    """What each point adds to a vote."""

    rows: Floats
    """How many rows it stands for."""
    weight: Floats
    place: Ints
    amount: Floats
    """Added at `place`: its weight at its class, or its weight times its number at 0."""
    width: int


class Found(NamedTuple):
    """For each query, the nearest points by rising distance, and then by rising position."""

    points: Ints
    sums: Floats
    """Distances, or their squares."""
    tied: Floats
    """The count, weight and amounts of the points that tie with the last but did not fit."""

    @classmethod
    def nothing(cls, queries: int, k: int, ballots: Ballots) -> Found:
        tied = np.zeros((queries, 2 + ballots.width))
        return cls(np.zeros((queries, k), np.int64), np.full((queries, k), np.inf), tied)


@lean_kernel
def consider(
    candidates: Ints, points: Points, ballots: Ballots, ruler: Ruler,
    queries: Points, query: int, found: Found,
) -> float:  # fmt: skip
    """Measure the candidates and list those that belong. Returns the last sum on the list."""
    nearest, sums, tied = found.points[query], found.sums[query], found.tied[query]
    for point in candidates:
        total = min(between(points, point, queries, query, ruler), 1e300)
        spilled = total * _SPLITTER
        left_out = _admit(point, spilled - (spilled - total), nearest, sums, tied)
        if left_out >= 0:
            cast(ballots, left_out, 1.0, tied)
    return float(sums[-1])


@helper
def cast(ballots: Ballots, point: int, share: float, totals: Floats) -> None:
    totals[0] += ballots.rows[point]
    totals[1] += share * ballots.weight[point]
    totals[2 + ballots.place[point]] += share * ballots.amount[point]


@helper
def _admit(point: int, total: float, nearest: Ints, sums: Floats, tied: Floats) -> int:
    """Returns the point that now ties with the last and has no room, or -1."""
    last = at = np.uint64(len(sums) - 1)
    one, worst, left_out = np.uint64(1), sums[last], point
    if total > worst:
        return -1
    if total < worst or point < nearest[last]:
        left_out = nearest[last]
        while at and (
            sums[at - one] > total or (sums[at - one] == total and nearest[at - one] > point)
        ):
            sums[at], nearest[at] = sums[at - one], nearest[at - one]
            at -= one
        sums[at], nearest[at] = total, point
    if sums[last] == worst:
        return left_out if worst < np.inf else -1
    if tied[0]:
        tied[:] = 0.0
    return -1
