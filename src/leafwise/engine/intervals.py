"""Cutting a numeric column into intervals by Fayyad and Irani's minimum description length rule."""

import heapq
import math

import numpy as np

from leafwise.engine.counts import CountTable
from leafwise.engine.jit import Floats
from leafwise.engine.rows import weight_of
from leafwise.engine.scorer import ENTROPY, VARIANCE, Scoring, best_divisions, impurity, is_mixed

_MOST_CUTS = 2000
_NUMERIC = np.zeros(1, bool)


def mdl_boundaries(sums: Floats, classes: int, *, at_least_one: bool = False) -> list[int]:
    """The entries at which a new interval starts, the most telling first.

    `sums` has an entry for each occupied bin, in order, and none for blanks.
    """
    # A few outlying amounts would otherwise earn an interval of their own.
    least = 0.0 if classes else min(10.0, float(weight_of(sums, classes).sum()) // 20)
    scoring = Scoring(ENTROPY if classes else VARIANCE, least)
    boundaries: list[int] = []
    on_offer: list[tuple[float, int, int, int]] = []

    def offer(start: int, end: int) -> None:
        part, size = sums[start:end], end - start
        table = CountTable(
            np.zeros(1, np.int64), np.array([0, size]), np.ones(size, np.int64), part
        )
        gain, _, branch = best_divisions(table, _NUMERIC, scoring)
        if gain[0] > 0 and is_mixed(part.sum(axis=0), classes):
            left = size - int(branch.sum())
            sides = np.stack([part[:left].sum(axis=0), part[left:].sum(axis=0)])
            needed = at_least_one and not boundaries
            if needed or _pays_for_itself(np.vstack([sides.sum(axis=0), sides]), size - 1, classes):
                heapq.heappush(on_offer, (-gain[0], start, start + left, end))

    offer(0, len(sums))
    while on_offer and len(boundaries) < _MOST_CUTS:
        _, start, boundary, end = heapq.heappop(on_offer)
        boundaries.append(boundary)
        offer(start, boundary)
        offer(boundary, end)
    return boundaries


def _pays_for_itself(whole_and_sides: Floats, candidates: int, classes: int) -> bool:
    """Whether a cut saves more bits than it takes to describe."""
    rows = weight_of(whole_and_sides, classes)
    whole, left, right = totals = impurity(whole_and_sides, ENTROPY if classes else VARIANCE)
    if classes:
        present = np.count_nonzero(whole_and_sides, axis=1)
        saved = whole - left - right
        cost = math.log2(3 ** int(present[0]) - 2) - (present * totals / rows) @ [1, -1, -1]
    else:  # The same idea for normal errors, with the Bayesian information criterion's price.
        saved = rows[0] / 2 * math.log2(whole / (left + right)) if left + right else math.inf
        cost = math.log2(max(rows[0], 2))
    return bool(saved > math.log2(candidates) + cost)
