"""C4.5's pruning: by a pessimistic estimate of the errors, with subtree raising."""

from statistics import NormalDist

import numpy as np

from leafwise.engine.counts import node_sums
from leafwise.engine.jit import Floats, Ints
from leafwise.engine.rows import Rows
from leafwise.engine.splits import Splits

_MARGIN = 0.1
"""The simpler choice wins unless it is worse by this many errors."""


def estimated_errors(sums: Floats, confidence: float) -> Floats:
    """The upper confidence limit on each node's errors, were it a leaf."""
    rows = sums.sum(axis=1)
    errors, some, z = rows - sums.max(axis=1), rows.clip(1e-9), NormalDist().inv_cdf(1 - confidence)
    share = ((errors.clip(1) + 0.5) / some).clip(max=1)
    spread = z * np.sqrt(share * (1 - share) / some + z**2 / (4 * some**2))
    limit = rows * (share + z**2 / (2 * some) + spread) / (1 + z**2 / some)
    limit = np.where(share < 1, limit, np.maximum(rows, 1))
    with_none = rows * (1 - confidence ** (1 / some))  # Exact, where the normal curve is poor.
    return np.asarray(np.where(errors < 1, with_none + errors * (limit - with_none), limit))


def pruned_by_errors(
    rows: Rows, splits: Splits, sums: Floats, confidence: float, fixed: int
) -> tuple[Splits, Floats]:
    """The first `fixed` splits stay. Each round settles every node whose children are settled."""
    split_of, wrong = splits.split_of, sums.sum(axis=1) - sums.max(axis=1)
    settled = (split_of >= 0) & (split_of < fixed)
    split_of[~settled & (splits.sum_leaves(wrong) >= wrong - 1e-3)] = -1
    raised = np.zeros(len(sums), bool)
    while True:
        splits, nodes = splits.relinked(split_of)
        split_of, sums, settled = splits.split_of, sums[nodes], settled[nodes]
        if raised.any():  # A raised subtree has new rows, and is pruned afresh where they reach.
            before, sums = sums, node_sums(rows, splits)
            settled &= (np.abs(sums - before) < 1e-9).all(axis=1)
        settled |= split_of < 0
        if settled.all():
            return splits, sums
        ready = splits.node[np.logical_and.reduceat(settled, splits.first_child)]
        ready = ready[~settled[ready]]
        as_leaf = estimated_errors(sums, confidence)
        as_tree, lifted = (
            splits.sum_leaves(as_leaf)[ready],
            _heaviest_splits(splits, sums)[split_of[ready]],
        )
        as_raised = as_leaf[ready]
        if (tried := lifted >= 0).any():
            as_raised[tried] = _errors_if_raised(
                rows, splits, ready[tried], lifted[tried], confidence
            )
        to_leaf = as_leaf[ready] <= np.minimum(as_tree, as_raised) + _MARGIN
        raised = ~to_leaf & (as_raised <= as_tree + _MARGIN)
        split_of[ready] = np.where(to_leaf, -1, np.where(raised, lifted, split_of[ready]))
        settled[ready] = ~raised


def _heaviest_splits(splits: Splits, sums: Floats) -> Ints:
    """For each split, that of its heaviest child, or -1."""
    weights, firsts = sums[1:].sum(axis=1), splits.first_child - 1
    heaviest = weights >= np.repeat(np.maximum.reduceat(weights, firsts), splits.width) - 1e-6
    children = np.where(heaviest, np.arange(1, len(sums)), len(sums))
    return np.asarray(splits.split_of[np.minimum.reduceat(children, firsts)])


def _errors_if_raised(
    rows: Rows, splits: Splits, nodes: Ints, lifted: Ints, confidence: float
) -> Floats:
    """With all of each node's rows sent down the subtree of its heaviest child."""
    split_of, errors = splits.split_of, np.zeros(splits.node_count)
    split_of[nodes] = lifted
    trial, old = splits.relinked(split_of)
    errors[old] = trial.sum_leaves(estimated_errors(node_sums(rows, trial), confidence))
    return errors[nodes]
