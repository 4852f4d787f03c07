"""Medians for the findings on a skewed amount, whose mean few rows are near."""

from dataclasses import dataclass

import numpy as np

from leafwise.analysis.drivers import OVERVIEW_GROUPS
from leafwise.analysis.ranking import Ranking
from leafwise.engine.jit import Indices, Ints
from leafwise.engine.problem import Problem
from leafwise.engine.splits import find_leaves
from leafwise.evaluation.metrics import compute_median
from leafwise.models.model import Model
from leafwise.models.tree.model import TreeModel

_SKEW_THRESHOLD = 0.08
"""How far the share of rows below the mean is from a half."""


@dataclass(frozen=True)
class Medians:
    overall: float
    by_leaf: dict[int, float]
    """By the number of the tree's node."""
    by_group: dict[str, float]
    """By the label of each group of the strongest driver."""


def compute_medians(problem: Problem, ranking: Ranking, tree: Model) -> Medians | None:
    """None unless the target is a skewed amount."""
    rows = problem.rows
    if rows.classes:
        return None
    members = rows.members
    amounts = rows.outcome[members] + problem.schema.target.center
    weights = np.ones(len(members)) if rows.weight is None else rows.weight[members]
    mean = np.average(amounts, weights=weights)
    if abs(np.average(np.sign(amounts - mean), weights=weights)) / 2 < _SKEW_THRESHOLD:
        return None

    def compute_by_key(keys: Ints | Indices) -> dict[int, float]:
        masks = {int(key): keys == key for key in np.unique(keys)}
        return {key: compute_median(amounts[mask], weights[mask]) for key, mask in masks.items()}

    by_leaf, by_group = {}, {}
    if isinstance(tree, TreeModel):
        arrays = [problem.arrays[index][members] for index in tree.needs]
        by_leaf = compute_by_key(find_leaves(tree.splits, arrays, len(members)))
    for driver in ranking.leading_drivers[:1]:
        groups = driver.grouping.assign_rows(problem, members, OVERVIEW_GROUPS)
        labels = driver.grouping.labels(OVERVIEW_GROUPS)
        by_group = {labels[group]: median for group, median in compute_by_key(groups).items()}
    return Medians(compute_median(amounts, weights), by_leaf, by_group)
