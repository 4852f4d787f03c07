"""A node's estimate: its own rows, with a few imagined rows that behave like its parent's."""

import numpy as np

from leafwise.engine.jit import Floats, Ints, kernel
from leafwise.engine.losses import averages
from leafwise.engine.rows import weight_of
from leafwise.engine.scorer import VARIANCE, impurity
from leafwise.engine.splits import Splits

_TRUST_IN_THE_TEACHER = 25
"""Imagined rows, for each row of smoothing."""


def shrunk_estimates(splits: Splits, sums: Floats, classes: int, smoothing: float) -> Floats:
    """Class probabilities, or the centered mean, for each node. An empty one has its parent's."""
    estimates, weight = averages(sums, classes), weight_of(sums, classes)
    if smoothing or not weight.all():
        imagined, some = np.minimum(smoothing, weight / 4), np.where(weight > 0, weight, np.nan)
        # A mean moves by at most its standard error, however far away its parent's is.
        reach = np.ones(len(sums)) if classes else np.sqrt(impurity(sums, VARIANCE)) / some
        _pull_to_parents(estimates, imagined / (some + imagined), reach, splits.parent)
    return estimates


def toward_teacher(
    estimates: Floats, taught: Floats, sums: Floats, classes: int, smoothing: float
) -> Floats:
    """With some imagined rows that behave as a booster expects, for at most one standard error."""
    weight, imagined = weight_of(sums, classes)[:, None], smoothing * _TRUST_IN_THE_TEACHER
    if classes:
        reach = np.sqrt(estimates * (1 - estimates) / weight)
        reach = np.minimum(reach, estimates.min(axis=1, keepdims=True) / 2)
    else:
        reach = np.sqrt(impurity(sums, VARIANCE))[:, None] / weight
    step = imagined / (imagined + weight) * (taught - estimates) * (len(sums) > 1)
    return np.asarray(estimates + step.clip(-reach, reach))


@kernel
def _pull_to_parents(estimates: Floats, pull: Floats, reach: Floats, parent: Ints) -> None:
    for node in range(1, len(parent)):
        for k in range(estimates.shape[1]):
            if np.isnan(pull[node]):
                estimates[node, k] = estimates[parent[node], k]
                continue
            step = pull[node] * (estimates[parent[node], k] - estimates[node, k])
            estimates[node, k] += max(-reach[node], min(reach[node], step))
