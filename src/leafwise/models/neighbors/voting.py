"""From each query's nearest points to its estimate. All that tie with the k-th vote."""

from typing import NamedTuple

import numpy as np

from leafwise.engine.distance.points import Points
from leafwise.engine.distance.shortlist import Ballots, Found, cast
from leafwise.engine.jit import Floats, Ints, lean_kernel, tally

_ODD = np.uint64(0x9E3779B97F4A7C15)


class Tally(NamedTuple):
    voters: Floats
    """How many rows voted."""
    estimates: Floats


def ballots_of(outcome: Floats, classes: int, count: Floats, weight: Floats) -> Ballots:
    if classes:
        return Ballots(count, weight, outcome.astype(np.int64), weight, classes)
    return Ballots(count, weight, np.zeros(len(count), np.int64), weight * outcome, 1)


def vote(
    found: Found, ballots: Ballots, k: int, power: float, absent: Ballots | None = None
) -> Tally:
    """A vote weighs its sum of differences to the minus `power`.

    `absent` has a ballot for each query that is taken back, since it is the query's own.
    """
    totals = np.zeros((len(found.sums), 2 + ballots.width))
    if absent is not None:
        totals[:, 0], totals[:, 1] = -absent.rows, -absent.weight
        totals[np.arange(len(totals)), 2 + absent.place] = -absent.amount
    _count(found, ballots, k, power, totals)
    amounts = totals[:, 2:].clip(0) if ballots.width > 1 else totals[:, 2:]
    return Tally(totals[:, 0], amounts / totals[:, 1:2].clip(1e-300))


@lean_kernel
def _count(found: Found, ballots: Ballots, k: int, power: float, totals: Floats) -> None:
    """By distance, exact matches alone vote if there are any."""
    for query in range(len(totals)):
        sums, total = found.sums[query], totals[query]
        nearest = reached = 0.0
        for i in range(len(sums) + 1):
            here = sums[min(i, len(sums) - 1)]
            if here > reached:
                if total[0] >= k or (power and not reached and total[0] > 0):
                    break
                if not reached and not total[0]:  # Clear what rounding left of a ballot taken back.
                    total[:] = 0.0
                nearest, reached = nearest or here, here
            share = (nearest / here) ** power if power and here else 1.0
            if i < len(sums):
                cast(ballots, found.points[query, i], share, total)
            else:
                total[0] += found.tied[query, 0]
                for at in range(1, len(total)):
                    total[at] += share * found.tied[query, at]


def fingerprints(points: Points, ballots: Ballots) -> np.ndarray:
    """Equal for rows with the same point and class, and in no order that a file could have."""
    prints = np.empty(points.size, np.uint64)
    _mix(points.values.view(np.uint64), points.codes, ballots.place, prints)
    return prints


@lean_kernel
def _mix(bits: np.ndarray, codes: np.ndarray, place: Ints, prints: np.ndarray) -> None:
    for row in range(len(prints)):
        mixed = np.uint64(place[row] + 1) * _ODD
        for value in bits[row]:
            mixed = (mixed ^ (mixed >> np.uint64(32)) ^ value ^ (value >> np.uint64(32))) * _ODD
        for code in codes[row]:
            mixed = (mixed ^ (mixed >> np.uint64(32)) ^ np.uint64(code)) * _ODD
        prints[row] = mixed


def without_surplus(points: Points, ballots: Ballots, most: int) -> tuple[Ints, Ballots] | None:
    """The first `most` copies of each row, with the last of them voting for all the others.

    A search then never wades through thousands of equal rows. None if there is nothing to gain.
    """
    prints = fingerprints(points, ballots)
    ordered = np.sort(prints)
    if not (ordered[most:] == ordered[:-most]).any():
        return None
    order = np.argsort(prints, kind="stable")
    starts = np.zeros(len(order), bool)
    for column in (ballots.place, *points.values.T, *points.codes.T):
        starts[1:] |= np.diff(column[order]) != 0
    places = np.arange(len(order))
    firsts = np.maximum.accumulate(places * starts)
    carrier = np.empty_like(order)
    carrier[order] = order[np.minimum(places, firsts + most - 1)]
    kept = np.flatnonzero(carrier == places)
    count, weight, amount = (
        tally(carrier, part)[kept] for part in (ballots.rows, ballots.weight, ballots.amount)
    )
    return kept, Ballots(count, weight, ballots.place[kept], amount, ballots.width)
