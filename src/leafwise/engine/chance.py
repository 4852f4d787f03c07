"""How much a grouping of the rows gains, and how much it would gain if the target were noise."""

from statistics import NormalDist

import numpy as np

from leafwise.engine.jit import Floats
from leafwise.engine.rows import Block, weight_of
from leafwise.engine.scorer import impurity

_FALSE_ALARMS = 0.02


def gain_of(groups: Floats, criterion: int) -> Floats:
    """Total gain, from sums indexed [..., group, sum]."""
    parts = impurity(groups, criterion).sum(axis=-1)
    return np.asarray(impurity(groups.sum(axis=-2), criterion) - parts).clip(0)


def chance_gain(
    groups: Floats,
    classes: int,
    criterion: int,
    kurtosis: float,
    tries: int,
    row_weights: Floats | float = 1.0,
) -> float:
    """A total gain that random groups of these sizes seldom pass, even in this many tries.

    `row_weights` is the weight that one independent row has in each group.
    """
    sizes, whole = weight_of(groups, classes), groups.sum(axis=0)
    if len(groups) < 2:
        return 0.0
    if classes:  # Simulated, because the chi-squared formula fails for small groups.
        draws, rng = int(np.clip(30_000 // groups.size, 5, 400)), np.random.default_rng(0)
        rows = np.maximum(1, (sizes / row_weights).round()).astype(np.int64)
        noise = rng.multinomial(rows, whole / whole.sum(), (draws, len(rows)))
        gains = gain_of(noise * (sizes / rows)[:, None], criterion)
        mean, deviation = float(gains.mean()), float(gains.std(ddof=1))
    else:
        variance = float(impurity(whole, criterion)) / max(1.0, float(sizes.sum()) - 1)
        freedom = 1 - sizes / sizes.sum()
        mean = variance * float(np.sum(freedom * row_weights))
        tails = max(0.0, kurtosis) / (sizes / row_weights).clip(1)
        deviation = variance * np.sqrt(np.sum((2 * freedom + tails) * row_weights**2))
    if mean <= 0:
        return 0.0
    # Wilson and Hilferty's quantile of the gamma distribution that has this mean and deviation.
    z, skew = NormalDist().inv_cdf(1 - _FALSE_ALARMS / tries), min(0.6, deviation / (3 * mean))
    return float(mean * (1 - skew**2 + z * skew) ** 3)


def excess_kurtosis(sample: Block) -> float:
    deviations = sample.outcome[sample.members] - sample.outcome[sample.members].mean()
    squares = (deviations / (np.abs(deviations).max() or 1.0)) ** 2
    return float((squares**2).mean() / squares.mean() ** 2 - 3) if squares.any() else 0.0
