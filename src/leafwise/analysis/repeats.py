"""Finding drivers that only repeat a stronger one."""

from collections.abc import Sequence

import numpy as np

from leafwise.analysis.drivers import Grouping
from leafwise.engine.chance import gain_of
from leafwise.engine.jit import Floats, Ints, tally
from leafwise.engine.rows import Block, weight_of
from leafwise.engine.scorer import ENTROPY, VARIANCE, impurity
from leafwise.engine.values import BLANK
from leafwise.tables.column import TEMPORAL

_GROUPS = 24
_OVERLAP = 0.45
"""The stronger column must remove this share of the uncertainty about the weaker one's group,"""
_LEFT_OVER = 0.2
"""and leave it at most this share of its own gain."""
_MUTUAL = 0.7


def find_repeats(
    groupings: Sequence[tuple[int, Grouping]], sample: Block, classes: int
) -> dict[str, str]:
    """The column that each repeater repeats. Groupings come best first, with their positions."""
    members, criterion = sample.members, ENTROPY if classes else VARIANCE
    outcome = sample.outcome[members]
    weight = sample.weight[members] if len(sample.weight) else np.ones(len(members))
    class_of = outcome.astype(np.int64)

    def joint_sums(first: Ints, second: Ints) -> Floats:
        shape = (int(first.max()) + 1, int(second.max()) + 1)
        cell, cells = first * shape[1] + second, shape[0] * shape[1]
        if classes:
            return tally(cell * classes + class_of, weight, cells * classes).reshape(*shape, -1)
        powers = (weight, weight * outcome, weight * outcome**2)
        return np.stack([tally(cell, w, cells) for w in powers], 1).reshape(*shape, -1)

    def left_over(stronger: Ints, weaker: Ints, is_date: bool) -> float:
        # Two sensors that fail together say nothing about each other's values.
        joint = joint_sums(stronger, weaker)[1:, 1:]
        if not joint.any():
            return np.inf
        rows = weight_of(joint, classes)
        # Much goes with the date, so only a column that tells the date in turn repeats it.
        needed = _OVERLAP * impurity(rows.sum(axis=0), ENTROPY)
        if gain_of(rows, ENTROPY) < max(
            needed, is_date * _MUTUAL * impurity(rows.sum(axis=1), ENTROPY)
        ):
            return np.inf
        if classes:
            outcomes = (np.count_nonzero(joint.sum(axis=1), axis=1) - 1).clip(0)
            noise = outcomes / (2 * np.log(2))
        else:
            noise = impurity(joint.sum(axis=1), VARIANCE) / rows.sum(axis=1).clip(1)
        by_chance = ((np.count_nonzero(rows, axis=1) - 1).clip(0) * noise).sum()
        own = gain_of(joint.sum(axis=0), criterion)
        return float((gain_of(joint, criterion).sum() - by_chance) / own) if own else np.inf

    leaders: dict[str, tuple[Ints, bool]] = {}
    repeats = {}
    for position, grouping in groupings:
        entries = np.searchsorted(grouping.codes, sample.codes[members, position])
        groups = grouping.group_of_entry(_GROUPS).take(entries, mode="clip")
        groups = np.where(sample.codes[members, position] == BLANK, 0, groups + 1)
        shares = {name: left_over(led, groups, is_date) for name, (led, is_date) in leaders.items()}
        if shares and min(shares.values()) <= _LEFT_OVER:
            repeats[grouping.column.name] = min(shares, key=shares.__getitem__)
        else:
            leaders[grouping.column.name] = groups, grouping.column.kind in TEMPORAL
    return repeats
