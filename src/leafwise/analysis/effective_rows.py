"""How many rows of a driver's groups it takes to say as much as one independent row."""

from functools import cached_property

import numpy as np

from leafwise.analysis.drivers import Grouping
from leafwise.engine.jit import Floats, Ints, tally
from leafwise.engine.problem import Problem
from leafwise.engine.structure.pairs import compute_pair_correlation, find_equal_pairs

_MAX_ROWS = 200_000
_MIN_PAIRS = 20


class EffectiveRows:
    """Weights, and rows that share an entity or a time, raise the gain that noise reaches."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rows = problem.rows.members[:: len(problem.rows.members) // _MAX_ROWS + 1]

    def compute_design_effect(self, column_index: int) -> float:
        """The factor by which repeats inflate the evidence that a column's values seem to give."""
        values = self._problem.arrays[column_index]
        is_category = self._problem.schema.columns[column_index].kind == "category"
        return 1 + sum(
            inflation
            * compute_pair_correlation(values, (self._rows[first], self._rows[second]), is_category)
            for (first, second), inflation in self._clusterings
        )

    def compute_row_weights(self, grouping: Grouping) -> Floats | float:
        """The weight that one row typically has in each group."""
        rows = self._problem.rows
        if not self._problem.schema.weight or rows.survey_weight is None or rows.weight is None:
            return 1.0
        groups = grouping.assign_rows(self._problem, self._rows)
        group_count = int(grouping.group_of_entry().max()) + 1
        totals = tally(groups, rows.weight[self._rows], group_count)
        squares = tally(groups, (rows.weight * rows.survey_weight)[self._rows], group_count)
        return np.divide(squares, totals, out=np.ones(group_count), where=totals > 0)

    @cached_property
    def _clusterings(self) -> list[tuple[tuple[Ints, Ints], float]]:
        """For entities and for times: pairs of rows that share one, and Kish's (m - 1) × ICC."""
        rows = self._problem.rows
        if rows.groups is None and rows.times is None:
            return []
        counts = np.ones(len(rows.outcome)) if rows.repeats is None else rows.repeats
        counts, outcome = counts[self._rows], rows.outcome[self._rows]
        clusterings = []
        for keys in (keys for keys in (rows.groups, rows.times) if keys is not None):
            first, second = find_equal_pairs(keys[self._rows])
            # The repeats of a counted row are pairs too.
            repeated = np.flatnonzero(counts > 1)
            pairs = np.append(first, repeated), np.append(second, repeated)
            if len(pairs[0]) < _MIN_PAIRS:
                continue
            sizes = tally(np.unique(keys[self._rows], return_inverse=True)[1], counts)
            others = (sizes @ sizes / sizes.sum() - 1) * self._problem.all_rows.size / sizes.sum()
            correlation = compute_pair_correlation(outcome, pairs, rows.classes > 0)
            clusterings.append((pairs, float(others * correlation)))
        return clusterings
