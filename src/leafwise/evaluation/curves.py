"""Curves over every threshold. Rows with the same score always move together."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.engine.jit import Floats, kernel
from leafwise.engine.losses import wilson
from leafwise.models.predictions import Predictions
from leafwise.threads import parallel_map

_CALIBRATION_GROUPS = 10


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    """The weight of positives and negatives at or above each threshold, from infinity down."""

    thresholds: Floats
    found: Floats
    false_alarms: Floats

    @classmethod
    def of(cls, predictions: Predictions, positive: int) -> ScoreCounts:
        scores, weight = predictions.estimates[:, positive], predictions.weight
        is_positive, plain = predictions.actual == positive, bool((weight == weight[0]).all())

        def side(wanted: bool) -> tuple[Floats, Floats]:
            rows = np.flatnonzero(is_positive == wanted)
            some = scores[rows]
            if plain:  # Sorting values is several times as fast as sorting their positions.
                some.sort()
                return some, weight[: len(rows)]
            order = np.argsort(some)
            weights = weight.take(rows.take(order))
            some.sort()
            return some, weights

        positives, negatives = parallel_map(side, (True, False), len(scores))
        out = np.empty((3, len(scores) + 1))
        return cls(*out[:, : _merge(*positives, *negatives, out)])

    @property
    def positives(self) -> float:
        return float(self.found[-1])

    @property
    def negatives(self) -> float:
        return float(self.false_alarms[-1])

    @cached_property
    def areas(self) -> tuple[float, float, float]:
        """The AUC, its variance by DeLong's method, and the average precision; NaN if undefined."""
        return _areas(self.found, self.false_alarms)

    @cached_property
    def called(self) -> Floats:
        return self.found + self.false_alarms

    def caught(self, share: float) -> float:
        """The share of the positives among this share of rows with the highest scores."""
        rows = share * self.called[-1]
        near = slice(max(0, (i := int(np.searchsorted(self.called, rows))) - 1), i + 1)
        return float(
            np.interp(rows, self.called[near], self.found[near]) / (self.positives or np.nan)
        )

    def at(self, thresholds: Floats) -> NDArray[np.intp]:
        """The position of the counts for calling every score at or above each threshold."""
        return len(self.thresholds) - 1 - np.searchsorted(self.thresholds[::-1], thresholds)

    @cached_property
    def _recall(self) -> Floats:
        return self.found / (self.positives or np.nan)

    @cached_property
    def roc(self) -> pl.DataFrame:
        false = self.false_alarms / (self.negatives or np.nan)
        return self._frame(0, false_positive_rate=false, true_positive_rate=self._recall)

    @cached_property
    def precision_recall(self) -> pl.DataFrame:
        return self._frame(1, recall=self._recall[1:], precision=self.found[1:] / self.called[1:])

    @cached_property
    def gains(self) -> pl.DataFrame:
        share, found = self.called[1:] / self.called[-1], self._recall[1:]
        return self._frame(1, share=share, found=found, lift=found / share)

    @cached_property
    def calibration(self) -> pl.DataFrame:
        """Up to ten groups of about equal size, from the lowest scores up."""
        wanted = np.linspace(0, 1, _CALIBRATION_GROUPS + 1) * self.called[-1]
        ends = np.unique(np.searchsorted(self.called, wanted).clip(max=len(self.called) - 1))
        rows, found = np.diff(self.called[ends]), np.diff(self.found[ends])
        expected = np.array(
            [
                np.diff(self.called[a : b + 1]) @ self.thresholds[a + 1 : b + 1]
                for a, b in pairwise(ends)
            ]
        )
        low, high = wilson(found / rows, rows)
        groups = {"rows": rows, "predicted": expected / rows, "actual": found / rows}
        return pl.DataFrame(groups | {"low": low, "high": high}).reverse()

    def _frame(self, start: int, **columns: Floats) -> pl.DataFrame:
        return pl.DataFrame({"threshold": self.thresholds[start:], **columns})


@kernel
def _merge(a: Floats, a_weight: Floats, b: Floats, b_weight: Floats, out: Floats) -> int:
    """Running totals of two rising lists of scores, from the top down. Returns their length."""
    i, j, size = len(a) - 1, len(b) - 1, 0
    last, found, false = np.inf, 0.0, 0.0
    out[0, 0], out[1, 0], out[2, 0] = last, found, false
    while i >= 0 or j >= 0:
        x, y = a[i] if i >= 0 else -np.inf, b[j] if j >= 0 else -np.inf
        first, score = x >= y, max(x, y)
        found += first * a_weight[i] if i >= 0 else 0.0
        false += (not first) * b_weight[j] if j >= 0 else 0.0
        i, j, size, last = i - first, j - (not first), size + (score != last), score
        out[0, size], out[1, size], out[2, size] = score, found, false
    return size + 1


@kernel
def _areas(found: Floats, false: Floats) -> tuple[float, float, float]:
    positives, negatives = found[-1], false[-1]
    auc = precision = by_negative = by_positive = 0.0
    for i in range(1, len(found)):
        hits, misses = found[i] - found[i - 1], false[i] - false[i - 1]
        above, below = (found[i] - hits / 2) / positives, 1 - (false[i] - misses / 2) / negatives
        auc += misses * above
        by_negative += misses * above**2
        by_positive += hits * below**2
        precision += hits * found[i] / (found[i] + false[i])
    auc /= negatives
    variance = (by_negative / negatives - auc**2) / negatives
    variance += (by_positive / positives - auc**2) / positives
    return auc, max(variance, 0.0), precision / positives
