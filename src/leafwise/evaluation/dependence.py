"""Intervals for test rows that are not independent: repeated entities, weights and periods."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leafwise.engine.folds import plan_time_splits
from leafwise.engine.jit import Floats, Ints, tally
from leafwise.engine.losses import SMALLEST_PROBABILITY, Z, student
from leafwise.evaluation.curves import ScoreCounts
from leafwise.evaluation.metrics import Figures, Interval
from leafwise.models.predictions import Predictions

_STRONG_SIGNAL_Z_SCORE = 6.0
_MIN_PERIODS = 3
_MAX_PERIODS = 60
_MIN_PERIOD_ROWS = 100
_PERIODS_OF_A_HOLD_OUT = 5
_MIN_FOLD_ROWS = 30
_MIN_TIME_CLUSTERS = 20
_UPPER_BOUNDS = dict.fromkeys(("auc", "accuracy", "precision", "recall", "r2"), 1.0)


@dataclass(frozen=True)
class RowDependence:
    """Each array is indexed by `Predictions.rows`."""

    entities: Ints | None = None
    times: Floats | None = None
    counts: Ints | None = None
    is_weighted: bool = False

    def widen_intervals(
        self,
        result: Figures,
        folds: Sequence[Predictions],
        positive: int | None,
        evidence: float,
        measure_period: Callable[[Predictions], Figures],
    ) -> Figures:
        """`result` has intervals for independent rows, each unit of weight worth `evidence`."""
        if self.entities is None and self.times is None and not self.is_weighted:
            return result
        factors = self._compute_width_factors(result, folds, positive, evidence)
        periods = list(map(measure_period, self._split_periods(folds)))
        next_intervals: dict[str, Interval] = {}
        mean_intervals: dict[str, Interval] = {}
        for name, (low, high) in result.intervals.items():
            value, factor = result.metrics[name], factors[name]
            if self.times is None and len(folds) > 1:
                factor *= _estimate_overlap_factor(
                    value - result.baselines[name], factor * (high - low)
                )
            sampling_half_widths = factor * np.array([value - low, high - value])
            drift = _estimate_drift(periods, name, factor)
            for intervals, half_width in zip((next_intervals, mean_intervals), drift, strict=True):
                below, above = np.hypot(sampling_half_widths, half_width)
                intervals[name] = _clip_interval(name, value - below, value + above)
        return replace(result, intervals=next_intervals, mean_intervals=mean_intervals)

    def find_new_entities(self, folds: Sequence[Predictions]) -> list[Predictions]:
        """With folds by time: each fold's rows of entities that no earlier period has."""
        if self.entities is None or self.times is None:
            return []
        entities = np.unique(self.entities, return_inverse=True)[1]
        first_times = np.full(entities.max() + 1, np.inf)
        np.minimum.at(first_times, entities, self.times)
        masks = (first_times[entities[fold.rows]] >= self.times[fold.rows].min() for fold in folds)
        parts = zip(folds, masks, strict=True)
        return [
            fold.take(np.flatnonzero(is_new))
            for fold, is_new in parts
            if is_new.sum() >= _MIN_FOLD_ROWS
        ]

    def _compute_width_factors(
        self, result: Figures, folds: Sequence[Predictions], positive: int | None, evidence: float
    ) -> dict[str, float]:
        """The ratio of each metric's cluster-robust standard error to that of independent rows."""
        pooled = Predictions.pooled(folds)
        keys = self._get_cluster_keys()
        _, first_rows, clusters = np.unique(
            pooled.rows if keys is None else keys[pooled.rows],
            return_index=True,
            return_inverse=True,
        )
        # The repeats of a counted row are independent, unless they are one entity's.
        repeats = (
            1 if keys is not None or self.counts is None else self.counts[pooled.rows[first_rows]]
        )
        cluster_count = max(2, int(np.sum(repeats * np.ones(len(first_rows)))))
        correction = float(student(np.array(cluster_count - 1.0))) / Z

        def compute_factor(influence: Floats, default: float) -> float:
            independent_variance = pooled.weight @ influence**2 / evidence
            if not independent_variance > 1e-18:
                return default
            robust_variance = (tally(clusters, pooled.weight * influence) ** 2 / repeats).sum()
            factor = correction * float(robust_variance / independent_variance) ** 0.5
            return factor if self.is_weighted else max(1.0, factor)

        # Where a metric does not vary between rows, their outcomes show how they depend.
        outcome = pooled.actual == (positive or 0) if pooled.classes else pooled.actual
        default = compute_factor(outcome - np.average(outcome, weights=pooled.weight), 1.0)
        influences = dict(_compute_influences(result, folds, pooled, positive))
        return {
            name: compute_factor(influences[name], default) if name in influences else default
            for name in result.intervals
        }

    def _get_cluster_keys(self) -> Ints | Floats | None:
        if self.entities is not None:
            return self.entities
        if self.times is not None and len(np.unique(self.times)) >= _MIN_TIME_CLUSTERS:
            return self.times
        return None

    def _split_periods(self, folds: Sequence[Predictions]) -> Sequence[Predictions]:
        if self.times is None:
            return []
        pooled = Predictions.pooled(folds)
        times = self.times[pooled.rows]
        starts = np.unique(times)[1:]
        # A fold of several snapshots would average away the changes between them.
        if len(starts) >= min(_MAX_PERIODS, len(times) / _MIN_PERIOD_ROWS):
            if len(folds) > 1:
                return folds
            ends = np.arange(1, _PERIODS_OF_A_HOLD_OUT) / _PERIODS_OF_A_HOLD_OUT
            splits = plan_time_splits(times, pooled.weight, ends, gap=0)
            starts = np.sort([split.test_start for split in splits])
        periods = np.searchsorted(starts, times, "right")
        return [pooled.take(np.flatnonzero(periods == period)) for period in range(len(starts) + 1)]


def scale_intervals(result: Figures, factor: float) -> Figures:
    intervals = {}
    for name, (low, high) in result.intervals.items():
        value = result.metrics[name]
        intervals[name] = _clip_interval(
            name, value - factor * (value - low), value + factor * (high - value)
        )
    return replace(result, intervals=intervals)


def _clip_interval(name: str, low: float, high: float) -> Interval:
    lower_bound = -np.inf if name == "r2" else 0.0
    return float(np.maximum(low, lower_bound)), float(
        np.minimum(high, _UPPER_BOUNDS.get(name, np.inf))
    )


def _estimate_overlap_factor(gain: float, width: float) -> float:
    """In cross-validation each pair of rows predicts each other, so their noise counts twice.

    That doubles the variance of a model of pure noise, and matters less as the signal grows.
    """
    z_score = 2 * Z * gain / width if width > 0 else 0.0
    return float(np.sqrt(1 + 1 / (1 + (z_score / _STRONG_SIGNAL_Z_SCORE) ** 2)))


def _estimate_drift(periods: Sequence[Figures], name: str, factor: float) -> tuple[float, float]:
    """The 95% half-widths that drift between periods adds: for the next one, and for the mean."""
    rows = np.array([(period.metrics[name], *period.intervals[name]) for period in periods])
    rows = rows[np.isfinite(rows).all(axis=1)] if len(rows) else rows
    if (count := len(rows)) < _MIN_PERIODS:
        return 0.0, 0.0
    sampling_variance = np.mean((factor * (rows[:, 2] - rows[:, 1]) / (2 * Z)) ** 2)
    drift_variance = max(0.0, rows[:, 0].var(ddof=1) - sampling_variance)
    half_width = float(student(np.array(count - 1.0)) * np.sqrt(drift_variance / count))
    return half_width * (count + 1) ** 0.5, half_width


def _compute_influences(
    result: Figures, folds: Sequence[Predictions], pooled: Predictions, positive: int | None
) -> Iterator[tuple[str, Floats]]:
    """Each row's first-order effect on each metric, up to a constant factor."""

    def center(values: Floats) -> Floats:
        return np.asarray(values - np.average(values, weights=pooled.weight))

    if not pooled.classes:
        errors = pooled.actual - pooled.estimates[:, 0]
        yield "rmse", center(errors**2)
        yield "mae", center(np.abs(errors))
        yield "r2", center(errors**2 - (1 - result.metrics["r2"]) * center(pooled.actual) ** 2)
        return
    actual = pooled.actual.astype(np.int64)
    given = pooled.estimates[np.arange(len(actual)), actual]
    is_right = (pooled.called == actual).astype(np.float64)
    yield "log_loss", center(np.log(given.clip(SMALLEST_PROBABILITY)))
    yield "brier", center((pooled.estimates**2).sum(axis=1) - 2 * given)
    yield "accuracy", center(is_right)
    if positive is not None:
        yield "auc", np.concatenate([_compute_auc_influence(fold, positive) for fold in folds])
        yield "recall", (actual == positive) * (is_right - result.metrics["recall"])
        yield "precision", (pooled.called == positive) * (is_right - result.metrics["precision"])


def _compute_auc_influence(fold: Predictions, positive: int) -> Floats:
    """DeLong's placement values, less their mean, over the size of the row's class."""
    counts = ScoreCounts.of(fold, positive)
    if not (counts.positives and counts.negatives):
        return np.zeros(len(fold.actual))
    index = counts.at(fold.estimates[:, positive])
    positives_above = (counts.found[index] + counts.found[index - 1]) / 2 / counts.positives
    negatives_above = (
        (counts.false_alarms[index] + counts.false_alarms[index - 1]) / 2 / counts.negatives
    )
    auc = counts.areas[0]
    return np.where(
        fold.actual == positive,
        (1 - negatives_above - auc) / counts.positives,
        (positives_above - auc) / counts.negatives,
    ) * float(fold.weight.sum())
