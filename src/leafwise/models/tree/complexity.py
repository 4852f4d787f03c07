"""CART's cost-complexity pruning: a price for each leaf, chosen by cross-validation."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from itertools import islice

import numpy as np

from leafwise.engine.counts import node_sums
from leafwise.engine.jit import Floats
from leafwise.engine.losses import loss
from leafwise.engine.rows import Rows, weight_of
from leafwise.models.tree.grow import Grown
from leafwise.models.tree.shrink import shrunk_estimates
from leafwise.threads import parallel_map

_FOLDS = 10
_THREE_FOLDS_ABOVE = 100_000
_MOST_STEPS = 30


@dataclass(frozen=True)
class PruningStep:
    """Errors are the share of rows in the wrong class, or the mean squared error."""

    leaves: int
    alpha: float
    """A price for a leaf that gives this tree: the least, rounded up."""
    training_error: float
    error: float
    standard_error: float
    chosen: bool


def breaking_prices(tree: Grown, classes: int) -> Floats:
    """For each split, the price of a leaf, in mean impurity, at which it is pruned.

    A split stands or falls with the splits beneath it that gain more per leaf than it does.
    """
    splits, weight = tree.splits, float(weight_of(tree.sums[0], classes))
    above = splits.split_of[splits.parent[splits.node]].tolist()
    gains, added = (tree.gains / weight).tolist(), (splits.width - 1).tolist()
    beneath: list[list[tuple[float, int]]] = [[] for _ in gains]
    for split in reversed(range(len(gains))):
        own = beneath[split]
        while own and -own[0][0] > gains[split] / added[split]:
            _, other = heapq.heappop(own)
            gains[split], added[split] = gains[split] + gains[other], added[split] + added[other]
        heapq.heappush(own, (-gains[split] / added[split], split))
        if split:
            fewer, beneath[above[split]] = sorted((own, beneath[above[split]]), key=len)
            for entry in fewer:
                heapq.heappush(beneath[above[split]], entry)
    prices = np.divide(gains, added).clip(0)
    for split in range(1, len(prices)):
        prices[split] = min(prices[split], prices[above[split]])
    return np.asarray(prices.astype(np.float32), np.float64)  # So that equal prices tie.


def pruning_table(
    rows: Rows, tree: Grown, grow: Callable[[Rows], Grown], fixed: int, seed: int
) -> tuple[PruningStep, ...]:
    """Smallest tree first. The smallest within one standard error of the best is chosen."""
    prices = breaking_prices(tree, rows.classes)
    alphas = np.asarray(np.unique(np.append(prices[fixed:], 0))[::-1], np.float64)
    typical = np.sqrt(alphas * np.append(2 * alphas[0], alphas[:-1]))
    typical[0] = np.inf

    def errors(grown: Grown, tested: Rows, at: Floats) -> Floats:
        sums, splits = node_sums(tested, grown.splits), grown.splits
        estimates = shrunk_estimates(splits, grown.sums, rows.classes, 0.0)
        if rows.classes:
            wrong = sums.sum(axis=1) - sums[np.arange(len(sums)), estimates.argmax(axis=1)]
        else:
            wrong = loss(sums, estimates, 0)
        saved = (
            wrong[splits.node] - np.bincount(splits.parent[1:], wrong[1:], len(sums))[splits.node]
        )
        return np.asarray(
            (wrong[0] - kept_total(grown, saved, at)) / weight_of(sums[0], rows.classes)
        )

    def kept_total(grown: Grown, values: Floats, at: Floats) -> Floats:
        own = breaking_prices(grown, rows.classes)[fixed:]
        order = np.argsort(-own)
        totals = np.append(0, np.cumsum(values[fixed:][order])) + values[:fixed].sum()
        return np.asarray(totals[np.searchsorted(-own[order], -at)])

    folds = islice(
        rows.folds(min(_FOLDS, rows.size), seed), 3 if rows.size > _THREE_FOLDS_ABOVE else None
    )
    by_fold = np.array(parallel_map(lambda fold: errors(grow(fold[0]), fold[1], typical), folds))
    if len(by_fold) < 2:
        return ()
    means, doubts = by_fold.mean(axis=0), by_fold.std(axis=0, ddof=1) / np.sqrt(len(by_fold))
    best = int(means.argmin())
    chosen = int(np.argmax(means <= means[best] + doubts[best] + 1e-12))
    leaves = 1 + kept_total(tree, (tree.splits.width - 1).astype(np.float64), alphas)
    shown = np.geomspace(1, len(alphas), _MOST_STEPS).round().astype(int) - 1
    shown = (
        np.arange(len(alphas)) if len(alphas) <= _MOST_STEPS else np.union1d(shown, [best, chosen])
    )
    figures = np.column_stack([alphas, errors(tree, rows, alphas), means, doubts])[shown].tolist()
    return tuple(
        PruningStep(
            int(leaves[at]),
            _round_up(alpha, alphas[at - 1] if at else np.inf),
            training,
            error,
            doubt,
            at == chosen,
        )
        for at, (alpha, training, error, doubt) in zip(shown.tolist(), figures, strict=True)
    )


def _round_up(price: float, limit: float) -> float:
    """To 4 digits, or as many more as keep it under the limit."""
    rounded = (
        float(Context(digits, ROUND_CEILING).create_decimal(price)) for digits in range(4, 10)
    )
    return next((one for one in rounded if np.float32(one) < limit), price)
