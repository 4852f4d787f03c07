"""Pairs of rows that share a value, and how much more alike they are than other rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Floats, Ints

_MIN_SAMPLE_ROWS = 4000
_MAX_SAMPLE_ROWS = 100_000
_SAMPLE_ROWS_PER_ROOT = 12


def sample_rows(row_count: int) -> Ints:
    """Enough rows to hold about 70 pairs even if each entity has only two rows in the table."""
    size = max(_MIN_SAMPLE_ROWS, min(_MAX_SAMPLE_ROWS, int(_SAMPLE_ROWS_PER_ROOT * row_count**0.5)))
    if row_count <= size:
        return np.arange(row_count)
    return np.sort(np.random.default_rng(0).choice(row_count, size, replace=False))


def find_equal_pairs(keys: NDArray[Any]) -> tuple[Ints, Ints]:
    """Each row with the next one that has its key."""
    order = np.argsort(keys, kind="stable")
    is_equal = keys[order[1:]] == keys[order[:-1]]
    return order[:-1][is_equal], order[1:][is_equal]


def compute_distances(values: NDArray[Any], first: Ints, second: Ints, is_category: bool) -> Floats:
    if is_category:
        return np.asarray(values[first] != values[second], np.float64)
    return np.asarray((values[first].astype(np.float64) - values[second]) ** 2)


def compute_pair_correlation(
    values: NDArray[Any], pairs: tuple[Ints, Ints], is_category: bool
) -> float:
    """The intraclass correlation: 1 if paired rows are always equal, 0 if they are unrelated."""
    first, second = pairs
    distances = compute_distances(values, first, second, is_category)
    random_rows = np.random.default_rng(0).integers(len(values), size=len(first))
    unrelated = compute_distances(values, first, random_rows, is_category)
    is_defined = np.isfinite(distances) & np.isfinite(unrelated)
    if not (total := unrelated[is_defined].sum()):
        return 0.0
    return float(np.clip(1 - distances[is_defined].sum() / total, 0, 1))
