"""The best subtree of each size, and the size that held-out rows prefer."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from leafwise.engine.counts import node_sums
from leafwise.engine.jit import Flags, Floats, Ints, kernel
from leafwise.engine.losses import loss
from leafwise.engine.rows import Rows
from leafwise.models.tree.grow import Grown
from leafwise.models.tree.shrink import shrunk_estimates
from leafwise.threads import parallel_map

_FOLDS = 5
_ONE_FOLD_ABOVE = 50_000
_NEGLIGIBLE = 0.002
"""More leaves must cut the held-out loss by this share of what the best size cuts."""


@dataclass(frozen=True)
class Subtrees:
    """For each node and number of leaves, the pruning beneath it that keeps the most gain."""

    tree: Grown
    shares: Ints
    """Indexed [child, leaves of it and its elder siblings]: how many of those are its own."""
    gain: Floats
    """Of the whole tree, indexed by leaves; -inf for a size that cannot be had."""
    passenger: Floats
    """Another quantity, summed over the same splits."""

    @classmethod
    def of(cls, tree: Grown, max_leaves: int, passenger: Floats | None = None) -> Subtrees:
        splits = tree.splits
        values = np.stack([tree.gains, tree.gains if passenger is None else passenger])
        shape = (len(tree.sums), min(max_leaves, len(tree.sums)) + 1)
        totals, shares = np.full((*shape, 2), -np.inf), np.zeros(shape, np.int64)
        totals[:, 1] = 0
        _merge_upwards(splits.node, splits.first_child, splits.width, values, totals, shares)
        return cls(tree, shares, totals[0, :, 0], totals[0, :, 1])

    def size_within(self, leaves: int) -> int:
        return int(self.gain[: leaves + 1].argmax())

    def kept(self, leaves: int) -> Flags:
        splits, quota = self.tree.splits, {0: self.size_within(leaves)}
        kept = np.zeros(len(splits.node), bool)
        for split, (node, first) in enumerate(zip(splits.node, splits.first_child, strict=True)):
            if (left := quota.get(node, 1)) > 1:
                kept[split] = True
                for child in reversed(range(first, first + splits.width[split])):
                    quota[child] = self.shares[child, left]
                    left -= quota[child]
        return kept


def held_out_size(
    rows: Rows, grow: Callable[[Rows], Grown], sizes: range, smoothing: float, seed: int
) -> int:
    """The number of leaves with the least log loss or squared error on held-out rows."""
    max_leaves = sizes[-1]

    def savings(fold: tuple[Rows, Rows]) -> Floats:
        tree = grow(fold[0])
        splits = tree.splits
        if not len(splits.node):
            return np.zeros(max_leaves)
        estimates = shrunk_estimates(splits, tree.sums, rows.classes, smoothing)
        losses = loss(node_sums(fold[1], splits), estimates, rows.classes)
        saved = losses[splits.node] - np.add.reduceat(losses, splits.first_child)
        subtrees = Subtrees.of(tree, max_leaves, saved)
        return subtrees.passenger[[subtrees.size_within(size + 1) for size in range(max_leaves)]]

    folds = rows.folds(min(_FOLDS, rows.size), seed)
    saved = np.sum(
        parallel_map(savings, islice(folds, 1 if rows.size > _ONE_FOLD_ABOVE else None)), 0
    )
    if np.ndim(saved) == 0:  # One group or one moment: nothing can be held out.
        return max_leaves
    saved = saved[sizes[0] - 1 :] - saved[sizes[0] - 1]
    return sizes[int(np.argmax(saved >= saved.max() * (1 - _NEGLIGIBLE)))]


@kernel
def _merge_upwards(
    nodes: Ints, firsts: Ints, widths: Ints, values: Floats, totals: Floats, shares: Ints
) -> None:
    """A knapsack over each split's children, from the leaves up."""
    limit = totals.shape[1]
    for split in range(len(nodes) - 1, -1, -1):
        elder = np.full((limit, 2), -np.inf)
        elder[0, 0], elder[0, 1] = values[0, split], values[1, split]
        for child in range(firsts[split], firsts[split] + widths[split]):
            merged = np.full((limit, 2), -np.inf)
            for theirs in range(limit):
                for own in range(1, limit - theirs if elder[theirs, 0] > -np.inf else 0):
                    if elder[theirs, 0] + totals[child, own, 0] > merged[theirs + own, 0]:
                        for k in range(2):
                            merged[theirs + own, k] = elder[theirs, k] + totals[child, own, k]
                        shares[child, theirs + own] = own
            elder = merged
        for leaves in range(2, limit):
            for k in range(2):
                totals[nodes[split], leaves, k] = elder[leaves, k]
