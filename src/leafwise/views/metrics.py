"""Validation figures with their names and meanings."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import polars as pl

from leafwise.evaluation.result import Validation
from leafwise.views.formats import amount, goal, percent, rows


class MetricRow(NamedTuple):
    name: str
    value: str
    interval: str
    baseline: str
    meaning: str


def _fixed(pattern: str, unit: str = "") -> Callable[[float], str]:
    return lambda value: "undefined" if math.isnan(value) else format(value, pattern) + unit


_PLAIN, _SHARE = _fixed("z.3f"), _fixed(".1%")
_METRICS: dict[str, tuple[str, Callable[[float], str], str]] = {
    "auc": ("AUC", _PLAIN, "How often a row {of} scores higher than a row without."),
    "accuracy": ("Accuracy", _SHARE, "How often the predicted class is right."),
    "precision": ("Precision", _SHARE, "Of the rows predicted to be ones {of}, the share that are."),
    "recall": ("Recall", _SHARE, "Of the rows {of}, the share predicted to be."),
    "specificity": ("Specificity", _SHARE, "Of the other rows, the share not predicted to be."),
    "f1": ("F1", _PLAIN, "Precision and recall in one figure."),
    "kappa": ("Kappa", _PLAIN, "Accuracy beyond what luck would give. 1 is perfect."),
    "average_precision": ("Average precision", _PLAIN, "Precision over all thresholds."),
    "lift": ("Lift in the top tenth", _fixed(".2f", "×"), "The rate in the highest-scored tenth, against that overall."),
    "log_loss": ("Log loss", _PLAIN, "How far off the probabilities are. Lower is better."),
    "brier": ("Brier score", _PLAIN, "The squared error of the probabilities. Lower is better."),
    "r2": ("R²", _PLAIN, "The share of the variation that is explained. 1 is perfect."),
    "mae": ("MAE", amount, "The average miss. With no model, always guess the median."),
    "rmse": ("RMSE", amount, "An average miss in which large misses count for more."),
}  # fmt: skip


def metric_name(key: str) -> str:
    return _METRICS[key][0] if key in _METRICS else key.capitalize()


def metric_text(key: str, value: float) -> str:
    return _METRICS[key][1](value) if key in _METRICS else amount(value)


def metric_rows(validation: Validation) -> list[MetricRow]:
    target, found = validation.schema.target, []
    of = "of a given class" if target.positive is None else f"with {goal(target)}"
    for key, (name, show, meaning) in _METRICS.items():
        if key in validation.metrics:
            low, high = validation.intervals.get(key, (math.nan, math.nan))
            interval = "" if math.isnan(low) else f"{show(low)} to {show(high)}"
            value, baseline = show(validation.metrics[key]), show(validation.baselines[key])
            found.append(MetricRow(name, value, interval, baseline, meaning.format(of=of)))
    return found


def headline_metric(validation: Validation) -> tuple[str, str]:
    """The name and value of the one figure that sums up a validation."""
    return metric_rows(validation)[0][:2]


def per_class_rows(validation: Validation) -> list[list[str]]:
    """With a header. Empty unless there are more than two classes."""
    frame, labels = validation.per_class, validation.schema.target.labels
    if frame is None or len(labels) < 3:
        return []
    keys = frame.columns[2:]
    cells = ([rows(row[1]), *map(metric_text, keys, row[2:], strict=True)] for row in frame.rows())
    body = [[label, *row] for label, row in zip(labels, cells, strict=True)]
    return [["Class", "Rows", *map(metric_name, keys)], *body]


def breakdown_rows(validation: Validation) -> list[list[str]]:
    """With a header. Empty if no breakdown was asked for."""
    frame: pl.DataFrame | None = validation.breakdown
    if frame is None:
        return []
    target = validation.schema.target
    what = "rate" if target.classes else "average"
    names = {"actual": f"Actual {what}", "predicted": f"Predicted {what}", "mae": "MAE"}
    if target.classes and target.positive is None:
        names = {
            "actual": "Likeliest class is right",
            "predicted": "Its mean probability",
            "error_rate": "Wrong actions",
        }
    header = [names.get(key, key.replace("_", " ").capitalize()) for key in frame.columns[1:]]
    show = percent if target.classes else amount
    body = [[row[0], rows(row[1]), *map(show, row[2:])] for row in frame.rows()]
    return [[validation.by or "", *header], *body]


def changes(now: Validation, before: Validation | None) -> Iterator[tuple[str, str, str]]:
    """The main figures: each one's name, its value, and how far it has moved."""
    names = ("auc", "accuracy", "log_loss") if now.schema.target.classes else ("r2", "rmse", "mae")
    for name in names:
        title, text, _ = _METRICS[name]
        moved = now.metrics[name] - before.metrics[name] if before else 0.0
        is_shown = moved == moved and text(abs(moved)) != text(0.0)
        yield (
            title,
            text(now.metrics[name]),
            f"{'▲' if moved > 0 else '▼'} {text(abs(moved))}" * is_shown,
        )
