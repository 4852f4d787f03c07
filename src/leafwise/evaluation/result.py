"""How well some predictions did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from leafwise.display import Displayable
from leafwise.engine.jit import Floats, Ints
from leafwise.engine.problem import Schema
from leafwise.engine.target import Label
from leafwise.evaluation.breakdown import break_down
from leafwise.evaluation.curves import ScoreCounts
from leafwise.evaluation.decisions import Decisions, Stakes, decide
from leafwise.evaluation.metrics import Figures, Interval, apply_confusion_matrix, figures
from leafwise.models.predictions import Predictions

_MOST_POINTS = 1500
_MIN_USEFUL_GAINS = {"auc": 0.05, "r2": 0.02}
_MIN_GAIN_IN_HALF_WIDTHS = 1.5
"""Folds share their training rows, so on pure noise a figure varies more than its interval says."""


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Displayable):
    schema: Schema
    method: str
    predictions: tuple[Predictions, ...]
    """For each fold."""
    figures: Figures
    decisions: Decisions | None = None
    by: str | None = None
    breakdown: pl.DataFrame | None = None
    new_entities: Validation | None = None
    """With folds by time and a key: the same, on entities that no earlier period has."""

    @property
    def positive(self) -> Label | None:
        return self.schema.target.positive_class

    @property
    def folds(self) -> int:
        return len(self.predictions)

    @property
    def rows(self) -> float:
        """How many rows were tested."""
        return round(sum(float(fold.weight.sum()) for fold in self.predictions), 6)

    @property
    def headline_metric(self) -> str:
        return "auc" if self.schema.target.classes else "r2"

    @property
    def beats_chance(self) -> bool:
        """Whether the model is better than none, by more than luck and by enough to matter."""
        name = self.headline_metric
        half_width = self.metrics[name] - (self.figures.mean_intervals or self.intervals)[name][0]
        gain = self.metrics[name] - self.baselines[name]
        return not self.is_near_chance and gain > _MIN_GAIN_IN_HALF_WIDTHS * half_width

    @property
    def is_near_chance(self) -> bool:
        """Whether any gain over no model is too small to matter, even if it is real."""
        name = self.headline_metric
        return self.metrics[name] - self.baselines[name] < _MIN_USEFUL_GAINS[name]

    @property
    def metrics(self) -> dict[str, float]:
        return self.figures.metrics

    @property
    def baselines(self) -> dict[str, float]:
        """The same figures with no model: the overall shares, the mean, or for MAE the median."""
        return self.figures.baselines

    @property
    def intervals(self) -> dict[str, Interval]:
        return self.figures.intervals

    @property
    def matrix(self) -> Floats | None:
        """Rows, indexed [actual class, predicted class]. A policy predicts by its actions."""
        return self.figures.matrix

    @property
    def confusion(self) -> pl.DataFrame | None:
        """A row for each actual class, and a column for each predicted one."""
        if self.matrix is None:
            return None
        target = self.schema.target
        predicted = {
            f"predicted_{label}": self.matrix[:, k] for k, label in enumerate(target.labels)
        }
        return pl.DataFrame({"actual": target.classes, **predicted})

    @property
    def per_class(self) -> pl.DataFrame | None:
        classes = self.schema.target.classes
        return pl.DataFrame({"class": classes, **self.figures.per_class}) if classes else None

    @property
    def counts(self) -> ScoreCounts | None:
        return self.figures.counts

    @property
    def roc(self) -> pl.DataFrame | None:
        return self.counts.roc if self.counts else None

    @property
    def precision_recall(self) -> pl.DataFrame | None:
        return self.counts.precision_recall if self.counts else None

    @property
    def gains(self) -> pl.DataFrame | None:
        return self.counts.gains if self.counts else None

    @property
    def calibration(self) -> pl.DataFrame | None:
        return self.counts.calibration if self.counts else None

    @property
    def residuals(self) -> pl.DataFrame | None:
        """For a sample of the rows, if the target is an amount."""
        if self.schema.target.classes:
            return None
        pooled, rng = Predictions.pooled(self.predictions), np.random.default_rng(0)
        size = len(pooled.actual)
        shares = pooled.weight / pooled.weight.sum()
        is_uneven = bool(shares.max() * _MOST_POINTS > 1 and size > _MOST_POINTS)
        some = pooled.take(rng.choice(size, min(size, _MOST_POINTS), replace=is_uneven, p=shares))
        actual, predicted = some.actual, some.estimates[:, 0]
        return pl.DataFrame(
            {"actual": actual, "predicted": predicted, "residual": actual - predicted}
        )


def summarize(
    schema: Schema,
    method: str,
    folds: Sequence[Predictions],
    *,
    evidence: float = 1.0,
    stakes: Stakes | None = None,
    by: tuple[str, tuple[Ints, list[str]]] | None = None,
) -> Validation:
    positive = schema.target.positive
    result = Validation(schema, method, tuple(folds), figures(folds, positive, evidence))
    if stakes is None and by is None:
        return result
    pooled = Predictions.pooled(folds)
    if stakes is not None:
        decisions = decide(stakes, pooled)
        matrix = decisions.matrix * decisions.period_count
        at_threshold = apply_confusion_matrix(result.figures, matrix, positive, evidence)
        result = replace(result, figures=at_threshold, decisions=decisions)
    if by is not None:
        actions = None if stakes is None else stakes.actions(pooled)
        result = replace(result, by=by[0], breakdown=break_down(pooled, by[1], positive, actions))
    return result
