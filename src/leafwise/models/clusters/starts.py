"""Where k-means starts, and the best of several starts."""

import math
from typing import Literal

import numpy as np

from leafwise.engine.distance.blocks import MemoryPoints
from leafwise.engine.distance.centers import Centers
from leafwise.engine.distance.points import Columns, Ruler, squares_from
from leafwise.engine.jit import Floats, Ints, kernel
from leafwise.models.clusters.lloyd import Run, Stopping, lloyd
from leafwise.threads import parallel_map

Start = Literal["k-means++", "random"]


class Sample:
    """Rows that are few enough to try many starts on."""

    def __init__(self, rows: MemoryPoints) -> None:
        self.rows, self.space, self.points = rows, rows.space, rows.points
        self.columns = Columns.of(rows.points)
        self.weight = np.ones(self.points.size) if rows.weight is None else rows.weight

    def start(self, k: int, how: Start, seed: tuple[int, ...]) -> Centers:
        rng, size = np.random.default_rng(seed), self.points.size
        if how == "random":
            picks = rng.choice(size, k, replace=k > size, p=self.weight / self.weight.sum())
        else:
            chances = rng.random((k, 2 + int(math.log(k))))
            picks = _spread_picks(self.columns, self.weight, self.space.ruler, chances)
        return Centers.at(self.space, self.points.take(picks))

    def best_run(self, k: int, how: Start, restarts: int, stopping: Stopping, seed: int) -> Run:
        def run(number: int) -> Run:
            return lloyd(self.rows, self.start(k, how, (seed, number)), stopping)

        runs = parallel_map(run, range(restarts), 4 * self.points.size)
        least = min(run.inertia for run in runs)
        return next(run for run in runs if run.inertia <= least * (1 + 1e-12))


@kernel
def _spread_picks(columns: Columns, weight: Floats, ruler: Ruler, chances: Floats) -> Ints:
    """Greedy k-means++: of a few rows drawn by their squared distance, keep the most useful."""
    picks, rows = np.zeros(len(chances), np.int64), len(weight)
    nearest, ends, squares = np.full(rows, np.inf), np.empty(rows), np.empty((2, rows))
    for center in range(len(chances)):
        total = 0.0
        for row in range(rows):
            ends[row] = total = total + weight[row] * (nearest[row] if center else 1.0)
        least, trying = np.inf, 0
        for chance in chances[center, : chances.shape[1] if center else 1]:
            pick = 0
            while pick < rows - 1 and ends[pick] <= chance * total:
                pick += 1
            squares_from(columns, pick, ruler, squares[trying])
            left = 0.0
            for row in range(rows):
                left += weight[row] * min(nearest[row], squares[trying, row])
            if not left >= least:
                least, picks[center], trying = left, pick, 1 - trying
        for row in range(rows):
            nearest[row] = min(nearest[row], squares[1 - trying, row])
    return picks
