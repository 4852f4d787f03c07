"""Dealing rows into parts: at random, by group or by time.

A `pattern` lists the parts in the order that they are dealt to, over and over.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leafwise.engine.jit import Floats, Ints, tally

_MOST_REPEATS_TO_EXPAND = 5_000_000


def share_pattern(share: float) -> Ints:
    """Part 1 gets this share of any stretch, as nearly as it can, and part 0 the rest."""
    return np.diff(np.floor(np.arange(1001) * share + 0.5)).astype(np.int64)


def deal(strata: Ints | None, rows: int, pattern: Ints, seed: int) -> Ints:
    """Each row's part. Every stratum is spread as evenly as it can be."""
    order = np.random.default_rng(seed).permutation(rows)
    if strata is not None:
        order = order[np.argsort(strata[order].astype(np.uint16), kind="stable")]
    part = np.empty(rows, np.int64)
    part[order] = np.tile(pattern, rows // len(pattern) + 1)[:rows]
    return part


def deal_repeats(strata: Ints | None, repeats: Ints, pattern: Ints, seed: int) -> Ints:
    """How many of each row's repeats fall in each part, as if the rows were written out."""
    shares = np.bincount(pattern, minlength=2) / len(pattern)
    if repeats.sum() > _MOST_REPEATS_TO_EXPAND:  # Numbers this large spread evenly by chance.
        return np.random.default_rng(seed).multinomial(repeats, shares)
    row, parts = np.repeat(np.arange(len(repeats)), repeats), len(shares)
    part = deal(None if strata is None else strata[row], len(row), pattern, seed)
    return np.bincount(row * parts + part, minlength=len(repeats) * parts).reshape(-1, parts)


def deal_groups(strata: Ints | None, groups: Ints, repeats: Ints, pattern: Ints, seed: int) -> Ints:
    """Each row's part, with a group's rows together. A group's stratum is its rarest one."""
    # Numbered in order of appearance, so that folds do not depend on how groups were hashed.
    _, first_rows, group = np.unique(groups, return_index=True, return_inverse=True)
    group = np.argsort(np.argsort(first_rows))[group]
    rarest = None
    if strata is not None:
        rarest = np.zeros(group.max() + 1, np.int64)
        np.maximum.at(rarest, group, np.argsort(np.argsort(-tally(strata, repeats)))[strata])
    return deal(rarest, int(group.max()) + 1, pattern, seed)[group]


class TimeSplit(NamedTuple):
    """Training rows are before `train_end`, and test rows in [`test_start`, `test_end`)."""

    train_end: float
    test_start: float
    test_end: float


def plan_time_splits(times: Floats, weights: Floats, ends: Floats, gap: float) -> list[TimeSplit]:
    """Each period against those before it, the latest first, for rows in memory or in pieces.

    Periods end near the shares of the rows in `ends`, and never between rows of the same time.
    A training row's time is at least `gap` before the test period.
    """
    distinct, inverse = np.unique(times, return_inverse=True)
    counts = tally(inverse, weights)
    period = np.searchsorted(ends, (np.cumsum(counts) - counts / 2) / counts.sum(), "right")
    if len(counts) > 1:  # However uneven the times are, there must be a past and a future.
        period[0], period[-1] = 0, len(ends)
    starts = distinct[1:][np.diff(period) > 0].tolist()
    splits = (
        TimeSplit(min(start, math.nextafter(start - gap, math.inf)), start, end)
        for start, end in pairwise([*starts, math.inf])
    )
    return [split for split in splits if distinct[0] < split.train_end][::-1]
