"""Finding repeated entities in a table that has no id for them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Flags, Floats, Ints, tally
from leafwise.engine.structure.pairs import (
    compute_distances,
    compute_pair_correlation,
    find_equal_pairs,
)

_MIN_ENTITIES = 30
_MIN_PAIRS = 20
_MAX_ROWS_PER_ENTITY = 60
_MAX_ANCHORS = 5
_IMPROBABLE_COPIES = 0.01
"""A row is expected to have fewer copies than this by chance, if the columns were independent."""
_MIN_DUPLICATED_SHARE = 0.05
_MIN_PAIRED_SHARE = 0.35
_MIN_EXCESS_AGREEMENT = 0.2
_MIN_OUTCOME_CORRELATION = 0.7
_MIN_Z_SCORE = 3.0


class Sample(NamedTuple):
    values: Floats
    """Indexed [column, row]. Blanks are negative infinity, so that they compare equal."""
    outcome: Floats
    has_classes: bool
    share: float
    """Of the table's rows."""


class RepeatedRows(NamedTuple):
    column_indices: list[int]
    rows_per_entity: float


def hash_rows(columns: Sequence[NDArray[Any]] | Floats) -> Ints:
    """Equal for rows with equal values, on any machine."""
    state = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        bits = np.nan_to_num(values + 0.0, nan=-np.inf).astype(np.float64).view(np.uint64)
        state = (state ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return state.view(np.int64)


def find_duplicates(sample: Sample) -> RepeatedRows | None:
    """Identical rows that chance cannot explain. Those of a true frequency table are expected."""
    keys = np.unique(hash_rows(sample.values), return_inverse=True)[1]
    copies = np.bincount(keys)[keys]
    is_repeated = copies > 1
    if is_repeated.sum() < _MIN_PAIRS or keys.max() + 1 < _MIN_ENTITIES:
        return None
    log_chance_copies = np.full(len(keys), np.log(len(keys) / sample.share))
    for values in sample.values:
        codes = np.unique(values, return_inverse=True)[1]
        log_chance_copies += np.log(np.bincount(codes)[codes] / len(keys))
    is_improbable = is_repeated & (log_chance_copies < np.log(_IMPROBABLE_COPIES))
    # Oversampling repeats only a rare class.
    strata = (
        sample.outcome.astype(np.int64) if sample.has_classes else np.zeros(len(keys), np.int64)
    )
    required_counts = np.maximum(
        _MIN_PAIRS, _MIN_DUPLICATED_SHARE * sample.share * np.bincount(strata)
    )
    is_common = (tally(strata, is_improbable) >= required_counts).any()
    if not is_common or 2 * is_improbable.sum() < is_repeated.sum():
        return None
    shuffled = np.random.default_rng(0).permutation(len(keys))
    first, second = (shuffled[rows] for rows in find_equal_pairs(keys[shuffled]))
    correlation = compute_pair_correlation(sample.outcome, (first, second), sample.has_classes)
    if correlation < _MIN_OUTCOME_CORRELATION:  # Copies of one case would have its outcome.
        return None
    return RepeatedRows(list(range(len(sample.values))), 1 + (copies.mean() - 1) / sample.share)


def find_fixed_attributes(sample: Sample, is_category: Flags) -> RepeatedRows | None:
    """Columns that together identify an entity, such as its income, fee and age.

    Rows with equal values of an anchor column are compared with rows that have adjacent values.
    A smooth relation makes both alike, and a shared entity makes only the first alike.
    """
    ordered = np.sort(sample.values, axis=1)
    distinct_counts = 1 + (ordered[:, 1:] != ordered[:, :-1]).sum(axis=1)
    repeat_counts = len(sample.outcome) - distinct_counts
    is_anchor = ~is_category & (distinct_counts >= _MIN_ENTITIES) & (repeat_counts >= _MIN_PAIRS)
    anchors = np.flatnonzero(is_anchor)
    for anchor in anchors[np.argsort(-distinct_counts[anchors], kind="stable")][:_MAX_ANCHORS]:
        if repeated := _test_anchor(sample, int(anchor)):
            return repeated
    return None


def _test_anchor(sample: Sample, anchor: int) -> RepeatedRows | None:
    values = sample.values
    shuffled = np.random.default_rng(0).permutation(len(sample.outcome))
    order = shuffled[np.argsort(values[anchor, shuffled], kind="stable")]
    is_equal = values[anchor, order[1:]] == values[anchor, order[:-1]]
    # A very common value, such as 0, names no entity.
    runs = np.cumsum(~is_equal)
    is_rare = np.bincount(runs)[runs] <= max(3, _MAX_ROWS_PER_ENTITY * sample.share)
    if (is_paired := is_equal & is_rare).sum() < _MIN_PAIRS:
        return None
    neighbors = order[:-1][~is_equal], order[1:][~is_equal]
    first, second = order[:-1][is_paired], order[1:][is_paired]
    indices = _find_shared_columns(values, anchor, (first, second), neighbors)
    if len(indices) > 1:
        rows = np.union1d(first, second)
        keys = hash_rows(values[indices][:, rows])
        first, second = (rows[side] for side in find_equal_pairs(keys))
    if len(first) < max(_MIN_PAIRS, _MIN_PAIRED_SHARE * sample.share * len(order)):
        return None
    within = compute_distances(sample.outcome, first, second, sample.has_classes)
    between = compute_distances(sample.outcome, *neighbors, sample.has_classes)
    error = np.sqrt(within.var() / len(within) + between.var() / len(between))
    if between.mean() - within.mean() <= _MIN_Z_SCORE * error:
        return None  # The outcome is not shared, so there is nothing to memorize.
    if len(indices) == 1:  # The outcome is then the only evidence.
        unrelated = compute_distances(sample.outcome, order, shuffled, sample.has_classes)
        if within.mean() > 0.3 * between.mean() or between.mean() < 0.3 * unrelated.mean():
            return None
    keys = np.unique(hash_rows(values[indices]), return_inverse=True)[1]
    rows_per_entity = 1 + (np.bincount(keys)[keys].mean() - 1) / sample.share
    return RepeatedRows(indices, float(rows_per_entity))


def _find_shared_columns(
    values: Floats, anchor: int, pairs: tuple[Ints, Ints], neighbors: tuple[Ints, Ints]
) -> list[int]:
    """The anchor, and the columns that its entities hold fixed, if those add to the evidence."""
    is_shared = values.take(pairs[0], axis=1) == values.take(pairs[1], axis=1)
    lower, upper = (values.take(rows, axis=1) for rows in neighbors)
    is_shared_by_neighbors = lower == upper
    # A column that rises or falls with the anchor is the same quantity in another unit.
    rises = np.count_nonzero(upper > lower, axis=1)
    falls = np.count_nonzero(upper < lower, axis=1)
    is_unrelated = np.minimum(rises, falls) > 0.25 * (rises + falls)
    excess = (is_shared.mean(axis=1) - is_shared_by_neighbors.mean(axis=1)) * is_unrelated
    if excess.max() < _MIN_EXCESS_AGREEMENT:
        return [anchor]
    # Pairs that also agree on the most discriminating column are seldom coincidences.
    is_fixed = is_shared[:, is_shared[excess.argmax()]].mean(axis=1) >= 0.95
    is_fixed &= is_shared_by_neighbors.mean(axis=1) < 0.9  # A nearly constant column adds nothing.
    evidence = is_fixed & is_unrelated
    chance = is_shared_by_neighbors[evidence].all(axis=0).mean()
    if chance > 0.1 * is_shared[evidence].all(axis=0).mean():
        return [anchor]
    return list(np.flatnonzero(is_fixed).tolist())
