"""Metrics and curves for predictions that came from anywhere."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from leafwise.engine.jit import Floats
from leafwise.engine.problem import Schema
from leafwise.engine.target import Label, Target, Task, encode_target, known_outcomes, type_target
from leafwise.errors import InputError
from leafwise.evaluation.result import Validation, summarize
from leafwise.models.predictions import Predictions
from leafwise.tables.read import open_table


def evaluate_scores(
    actual: ArrayLike,
    scores: ArrayLike,
    *,
    weight: ArrayLike | None = None,
    positive: Label | None = None,
    task: Task | None = None,
) -> Validation:
    """For two classes, `scores` holds the probability of `positive`, by default the last in order.

    For more, it has a column for each class in order. For amounts, it holds the predictions.
    """
    known = actual if isinstance(actual, pl.Series) else pl.Series(np.asarray(actual))
    made, weights = _numbers(scores, "scores", len(known)), None
    evidence = 1.0
    if weight is not None:
        weights = _numbers(weight, "weight", len(known))
        if weights.ndim > 1 or weights.min() <= 0:
            raise InputError("Give one weight above 0 for each row.")
        evidence = float(weights.sum() / (weights @ weights))
    target, outcome = _target(known, made, positive, task)
    made_for = Predictions.of(
        outcome + target.center if target.center else outcome, _estimates(made, target), weights
    )
    return summarize(
        Schema("the scores", len(made), (), target=target),
        "the scores given",
        [made_for],
        evidence=evidence,
    )


def _numbers(given: ArrayLike, name: str, rows: int) -> Floats:
    array = np.asarray(given)
    if (
        array.dtype.kind not in "biuf"
        or array.shape[:1] != (rows,)
        or not rows
        or not np.isfinite(array.sum())
    ):
        raise InputError(f"{name} must hold a finite number for each row, and there must be rows.")
    return np.ascontiguousarray(array, np.float64)


def _target(
    known: pl.Series, scores: Floats, positive: Label | None, task: Task | None
) -> tuple[Target, Floats]:
    rows, is_boolean = len(known), known.dtype == pl.Boolean
    if (
        (is_boolean or known.dtype.is_integer())
        and known.min() == known.max()
        and known[0] in (0, 1)
    ):
        known = pl.concat(
            [known, pl.Series([1 - known[0]]).cast(known.dtype)]
        )  # The class that is absent.
    typed = type_target(open_table(known.to_frame("actual")), "actual", task)
    if not known_outcomes(typed).all():
        raise InputError("Every outcome must be known.")
    task = task or ("classification" if scores.ndim > 1 else None)
    target, outcome = encode_target(typed, is_boolean, None, task, positive)
    if task is None and len(target.classes) > 2 and typed.column.kind == "number":
        target, outcome = encode_target(typed, is_boolean, None, "regression", None)
    if len(target.classes) == 2 and positive is None:
        target = replace(target, positive=1)
    return target, outcome[:rows]


def _estimates(scores: Floats, target: Target) -> Floats:
    if target.classes and not 0 <= scores.min() <= scores.max() <= 1:
        raise InputError(
            "Scores for classes must be from 0 to 1. For amounts, pass task='regression'."
        )
    if scores.ndim == 1 and len(target.classes) == 2:
        estimates = np.empty((len(scores), 2))
        estimates[:, target.positive], estimates[:, 1 - (target.positive or 0)] = scores, 1 - scores
        return estimates
    if (estimates := scores.reshape(len(scores), -1)).shape[1] != (len(target.classes) or 1):
        raise InputError(
            f"There are {len(target.classes)} classes, so scores needs a column for each."
        )
    return estimates
