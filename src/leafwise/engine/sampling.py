"""Samples that stand for a weighted table with no weights of their own."""

import numpy as np

from leafwise.engine.jit import Floats, Ints


def fair_sample(rows: int, weight: Floats | None, most: int, seed: int = 0) -> Ints:
    """Rising positions, with repeats for heavy rows. Small counts are written out exactly."""
    rng = np.random.default_rng(seed)
    if weight is None:
        return np.arange(rows) if rows <= most else np.sort(rng.choice(rows, most, replace=False))
    order = rng.permutation(rows)
    ends = np.cumsum(weight[order])
    size = int(min(most, max(rows, round(ends[-1]))))
    positions = np.searchsorted(ends, (np.arange(size) + 0.5) / size * ends[-1])
    return np.asarray(np.sort(order[positions]))
