"""From a node's sums to its estimate, and to the loss of an estimate."""

import numpy as np

from leafwise.engine.jit import Floats
from leafwise.engine.rows import weight_of

SMALLEST_PROBABILITY = float(np.finfo(np.float64).eps)
Z = 1.959963984540054


def totals_of(sums: Floats, classes: int) -> Floats:
    """What becomes the class shares or the mean when divided by the weight."""
    return sums if classes else sums[..., 1:2]


def averages(sums: Floats, classes: int) -> Floats:
    """Class shares, or the centered mean; NaN where there are no rows."""
    weight = weight_of(sums, classes)[..., None]
    return totals_of(sums, classes) / np.where(weight > 0, weight, np.nan)


def loss(sums: Floats, estimates: Floats, classes: int) -> Floats:
    """Total log loss or squared error when the rows behind `sums` are given these estimates."""
    if classes:
        return np.asarray(-(sums * np.log(estimates.clip(SMALLEST_PROBABILITY))).sum(axis=-1))
    mean = estimates[..., 0]
    return sums[..., 2] - 2 * mean * sums[..., 1] + mean**2 * sums[..., 0]


def intervals(sums: Floats, classes: int) -> tuple[Floats, Floats]:
    """95% bounds on `averages`: Wilson's for shares, and Student's for a mean."""
    n, mean = weight_of(sums, classes)[..., None], averages(sums, classes)
    if classes:
        return wilson(mean, n)
    freedom = np.where(n >= 2, n - 1, np.nan)
    variance = (sums[..., 2:] - n * mean**2).clip(0) / freedom
    reach = student(freedom) * np.sqrt(variance / n)
    return mean - reach, mean + reach


def wilson(share: Floats, n: Floats) -> tuple[Floats, Floats]:
    """95% bounds on a share that was seen in n rows."""
    middle = (n * share + Z**2 / 2) / (n + Z**2)
    reach = Z * np.sqrt(n * np.maximum(0, share * (1 - share)) + Z**2 / 4) / (n + Z**2)
    return np.clip(middle - reach, 0, 1), np.clip(middle + reach, 0, 1)


def student(freedom: Floats) -> Floats:
    """The 97.5% point of Student's t: tabled up to 4 degrees of freedom, and a series beyond."""
    series = Z + 2.37227 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3 + 1.59 / freedom**4
    tabled = np.interp(freedom, [1, 2, 3, 4], [12.7062, 4.3027, 3.1824, 2.7764])
    return np.where(freedom <= 4, tabled, series)
