"""The splits on offer at one node."""

from dataclasses import dataclass, replace

import numpy as np

from leafwise.engine.chance import gain_of
from leafwise.engine.counts import count_nodes, node_sums
from leafwise.engine.jit import Floats
from leafwise.engine.problem import Problem
from leafwise.engine.rows import weight_of
from leafwise.engine.scorer import ENTROPY, NO_SPLIT, impurity
from leafwise.engine.search import Search
from leafwise.engine.splits import Splits
from leafwise.models.conditions import Condition
from leafwise.models.tree.branches import branch_conditions


@dataclass(frozen=True, eq=False)
class Candidate:
    """Impurities and gains are for each row, as textbooks give them."""

    split: Splits
    conditions: tuple[Condition, ...]
    sums: Floats
    """For each branch."""
    impurities: tuple[float, ...]
    gain: float
    credited: float
    """The gain, less whatever the learner takes off for its freedom of choice."""
    split_information: float
    allowed: bool
    """Whether the learner would consider it."""

    @property
    def column(self) -> str:
        return self.conditions[0].column

    @property
    def gain_ratio(self) -> float:
        return self.credited / (self.split_information or 1.0)


def mean_impurity(sums: Floats, classes: int, criterion: int) -> Floats:
    return np.asarray(impurity(sums, criterion) / weight_of(sums, classes).clip(1e-300))


def described(problem: Problem, split: Splits, parts: Floats, criterion: int) -> Candidate:
    """One split, from its children's sums."""
    classes, sizes = problem.rows.classes, weight_of(parts, problem.rows.classes)
    gain = float(gain_of(parts, criterion) / sizes.sum())
    return Candidate(
        split,
        tuple(branch_conditions(split, problem.schema.columns)),
        parts,
        tuple(mean_impurity(parts, classes, criterion).tolist()),
        gain,
        gain,
        float(impurity(sizes, ENTROPY) / sizes.sum()),
        allowed=True,
    )


def candidates_at(problem: Problem, search: Search, splits: Splits, node: int) -> list[Candidate]:
    """The best split on each column that has one, in the order that the search ranks them."""
    rows, nodes, first = problem.rows, np.array([node]), np.zeros(1, np.int64)
    sums, criterion = node_sums(rows, splits)[nodes], search.scoring.criterion
    if not (weight := float(weight_of(sums, rows.classes)[0])):
        return []
    counts = count_nodes(rows, splits, nodes)
    merits = search.all_merits(counts, first)
    ranks, gains = search.ranks(merits, sums)[0], merits[0, :, 0]

    def candidate(column: int) -> Candidate:
        split, parts = search.splits(counts.table(first, first + column), nodes)
        made = described(problem, split, parts, criterion)
        credited = min(made.gain, max(0.0, float(gains[column]) / weight))
        return replace(made, credited=credited, allowed=bool(ranks[column] > NO_SPLIT))

    return [candidate(at) for at in np.lexsort((-gains, -ranks)).tolist() if gains[at] > NO_SPLIT]
