"""Figures for predictions of known outcomes, each with its baseline. An undefined one is NaN."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from leafwise.engine.jit import Floats, kernel, tally
from leafwise.engine.losses import SMALLEST_PROBABILITY, Z, wilson
from leafwise.evaluation.curves import ScoreCounts
from leafwise.models.predictions import Predictions
from leafwise.threads import parallel_map, spans

Interval = tuple[float, float]


@dataclass(frozen=True)
class Figures:
    metrics: dict[str, float]
    baselines: dict[str, float]
    intervals: dict[str, Interval]
    matrix: Floats | None = None
    per_class: dict[str, Floats] = field(default_factory=dict)
    counts: ScoreCounts | None = None
    mean_intervals: dict[str, Interval] = field(default_factory=dict)
    """Where `intervals` are for the next period: those for the mean over the tested periods."""


def figures(folds: Sequence[Predictions], positive: int | None, evidence: float = 1.0) -> Figures:
    """`evidence` is how many independent rows one unit of weight is worth, for the intervals."""
    pooled = Predictions.pooled(folds)
    if pooled.classes:
        return _for_classes(folds, pooled, positive, evidence)
    return _for_amounts(pooled.reweighted(evidence) if evidence != 1 else pooled)


def mean_where_defined(values: Iterable[float]) -> float:
    defined = [value for value in values if not np.isnan(value)]
    return float(np.mean(defined)) if defined else np.nan


def compute_median(values: Floats, weights: Floats | None) -> float:
    if weights is None or (weights == weights[0]).all():
        return float(np.median(values))
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def ratio(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def rates_by_class(matrix: Floats) -> dict[str, Floats]:
    """From a confusion matrix indexed [actual, predicted]."""
    right, actual, called = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    others = matrix.sum() - actual
    return {
        "precision": ratio(right, called),
        "recall": ratio(right, actual),
        "specificity": ratio(others - (called - right), others),
        "f1": ratio(2 * right, actual + called),
    }


def _from_matrix(matrix: Floats, positive: int | None) -> dict[str, float]:
    shares = matrix / matrix.sum()
    accuracy, by_luck = float(np.trace(shares)), float(shares.sum(axis=0) @ shares.sum(axis=1))
    rates = {
        name: mean_where_defined(values) if positive is None else float(values[positive])
        for name, values in rates_by_class(matrix).items()
    }
    kappa = (accuracy - by_luck) / (1 - by_luck) if by_luck < 1 - 1e-12 else np.nan
    return {"accuracy": accuracy, **rates, "kappa": kappa}


def apply_confusion_matrix(
    result: Figures, matrix: Floats, positive: int | None, evidence: float
) -> Figures:
    """The same figures, with those that depend on a threshold taken from `matrix`."""
    metrics = result.metrics | _from_matrix(matrix, positive)
    intervals = result.intervals | _compute_rate_intervals(metrics, matrix, positive, evidence)
    per_class = result.per_class | rates_by_class(matrix)
    return replace(result, metrics=metrics, intervals=intervals, matrix=matrix, per_class=per_class)


def _compute_rate_intervals(
    metrics: dict[str, float], matrix: Floats, positive: int | None, evidence: float
) -> dict[str, Interval]:
    totals = {"accuracy": matrix.sum()}
    if positive is not None:
        totals |= {"precision": matrix[:, positive].sum(), "recall": matrix[positive].sum()}
    return {
        name: _share_interval(metrics[name], total * evidence) for name, total in totals.items()
    }


def _for_classes(
    folds: Sequence[Predictions], pooled: Predictions, positive: int | None, evidence: float
) -> Figures:
    matrix, (log_loss, brier) = _sum_rows(pooled)
    total, classes = float(matrix.sum()), pooled.classes
    shares, halved = matrix.sum(axis=1) / total, 2 if classes == 2 else 1
    wanted = range(classes) if positive is None else [positive]

    # Pooling the scores of different models would bias these low, so they are means over folds.
    def ranking(counts: ScoreCounts) -> tuple[float, ...]:
        if not (counts.positives and counts.negatives):
            return (np.nan,) * 5
        # A few cases show next to no spread, so each side gains that of one placed at random.
        auc, variance, precision = counts.areas
        variance += (counts.positives**-2 + counts.negatives**-2) / (12 * evidence)
        return auc, variance, precision, counts.caught(0.1) * 10, counts.caught(0.2)

    counts = None if positive is None else ScoreCounts.of(pooled, positive)
    by_fold = np.array(
        [
            [
                ranking(counts if counts and fold is pooled else ScoreCounts.of(fold, k))
                for k in wanted
            ]
            for fold in folds
        ]
    )
    if np.isnan(by_fold[..., 0]).all():  # No fold has both kinds, so pooling is all there is.
        by_fold = np.array([[ranking(counts or ScoreCounts.of(pooled, k)) for k in wanted]])
    by_class = np.array([[mean_where_defined(f) for f in one.T] for one in by_fold.swapaxes(0, 1)])
    auc, variance, precision, lift, fifth = map(mean_where_defined, by_class.T)
    variance /= evidence * max(1, int(np.isfinite(by_fold[..., 0]).any(axis=1).sum()))

    always_commonest = np.outer(matrix.sum(axis=1), np.arange(classes) == shares.argmax())
    seen = shares[shares > 0]
    metrics = {"auc": auc, **_from_matrix(matrix, positive), "average_precision": precision}
    metrics |= {"log_loss": log_loss[0] / total, "brier": brier[0] / total / halved}
    baselines = {"auc": 0.5, **_from_matrix(always_commonest, positive)}
    baselines["average_precision"] = float(seen.mean() if positive is None else shares[positive])
    baselines |= {"log_loss": float(-seen @ np.log(seen)), "brier": float(1 - seen @ seen) / halved}
    intervals = {
        "auc": (max(0.0, auc - Z * variance**0.5), min(1.0, auc + Z * variance**0.5))
        if auc == auc
        else (auc, auc),
        **_compute_rate_intervals(metrics, matrix, positive, evidence),
        "log_loss": _mean_interval(
            log_loss[0] * evidence, log_loss[1] * evidence, total * evidence
        ),
        "brier": _mean_interval(
            brier[0] * evidence / halved, brier[1] * evidence / halved**2, total * evidence
        ),
    }
    if positive is not None:
        metrics |= {"lift": lift, "top_fifth": fifth}
        baselines |= {"lift": 1.0, "top_fifth": 0.2}
    per_class = {
        "rows": matrix.sum(axis=1),
        **rates_by_class(matrix),
        "auc": np.resize(by_class[:, 0], classes),
    }
    return Figures(
        {k: float(v) for k, v in metrics.items()}, baselines, intervals, matrix, per_class, counts
    )


def _for_amounts(made: Predictions) -> Figures:
    total = float(made.weight.sum())
    errors, spreads = (made.actual - guess for guess in (made.estimates[:, 0], made.overall[0]))

    def sums(values: Floats) -> tuple[float, float]:
        return float(made.weight @ values), float(made.weight @ values**2)

    squared, absolute = sums(errors**2), sums(np.abs(errors))
    mse, variance = squared[0] / total, sums(spreads)[1] / total
    unexplained = mse / (variance or np.nan)
    # The delta method for a ratio of two means.
    reach = _mean_interval(
        *sums((errors**2 - unexplained * spreads**2) / (variance or np.nan)), total, -np.inf
    )[1]
    low, high = _mean_interval(*squared, total)
    return Figures(
        {"r2": 1 - unexplained, "rmse": mse**0.5, "mae": absolute[0] / total},
        {
            "r2": 0.0 if variance else np.nan,
            "rmse": variance**0.5,
            "mae": sums(np.abs(made.actual - compute_median(made.actual, made.weight)))[0] / total,
        },
        {
            "r2": (1 - unexplained - reach, min(1 - unexplained + reach, 1.0)),
            "rmse": (low**0.5, high**0.5),
            "mae": _mean_interval(*absolute, total),
        },
    )


def _share_interval(share: float, rows: float) -> Interval:
    low, high = wilson(np.array(share), np.array(rows))
    return float(low), float(high)


def _mean_interval(total: float, squares: float, rows: float, least: float = 0.0) -> Interval:
    mean = total / rows
    reach = (
        Z * np.sqrt(np.maximum(0.0, squares / rows - mean**2) / (rows - 1)) if rows > 1 else np.nan
    )
    return float(np.maximum(least, mean - reach)), float(mean + reach)


def _sum_rows(made: Predictions) -> tuple[Floats, Floats]:
    """The confusion matrix; then the total and sum of squares of log loss and of Brier's score."""

    def of_span(rows: slice) -> tuple[Floats, Floats]:
        matrix, losses = np.zeros((made.classes, made.classes)), np.zeros((2, 2))
        estimates = np.ascontiguousarray(made.estimates[rows])
        _add_rows(
            made.actual[rows], estimates, made.weight[rows], SMALLEST_PROBABILITY, matrix, losses
        )
        return matrix, losses

    matrices, losses = zip(*parallel_map(of_span, spans(len(made.actual), 2**20)), strict=True)
    if made.stated is not None:
        cells = made.actual.astype(np.int64) * made.classes + made.stated
        matrices = (tally(cells, made.weight, made.classes**2).reshape(made.classes, -1),)
    return np.sum(matrices, axis=0), np.sum(losses, axis=0)


@kernel
def _add_rows(
    actual: Floats,
    estimates: Floats,
    weight: Floats,
    smallest: float,
    matrix: Floats,
    losses: Floats,
) -> None:
    log_total = log_squares = brier_total = brier_squares = 0.0
    for row in range(len(actual)):
        truth, likeliest, brier = int(actual[row]), 0, 0.0
        for k in range(estimates.shape[1]):
            likeliest = k if estimates[row, k] > estimates[row, likeliest] else likeliest
            brier += (estimates[row, k] - (k == truth)) ** 2
        surprise, w = -np.log(max(estimates[row, truth], smallest)), weight[row]
        matrix[truth, likeliest] += w
        log_total, log_squares = log_total + w * surprise, log_squares + w * surprise**2
        brier_total, brier_squares = brier_total + w * brier, brier_squares + w * brier**2
    losses[0, 0], losses[0, 1] = log_total, log_squares
    losses[1, 0], losses[1, 1] = brier_total, brier_squares
