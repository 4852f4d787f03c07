"""Fitting and learning curves: is the model too simple, too detailed, or short of data?

Errors are squared errors as a share of that with no model, so 1 is useless and 0 is perfect.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.engine.memory import MemoryRows
from leafwise.engine.problem import Problem
from leafwise.evaluation.plan import Split
from leafwise.models.learner import Learner, predictions_for
from leafwise.models.model import Model
from leafwise.models.predictions import Predictions
from leafwise.threads import parallel_map

Fit = Literal["underfits", "overfits", "balanced"]
Need = Literal["wants more", "overfits", "enough"]

SAMPLE_ROWS = 100_000
_FOLDS = 5
_ROWS_WORTH_TESTING = 4000
"""Folds are used until this many rows have been held out."""
_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_MATERIAL = 0.01
_WIDE_GAP = 0.1


@dataclass(frozen=True, eq=False)
class Diagnosis:
    fitting: pl.DataFrame
    """`size`, `training` and `held_out`, for models of growing size."""
    learning: pl.DataFrame
    """`rows`, `training` and `held_out`, for the learner on growing shares of the rows."""
    size: int
    size_unit: tuple[str, str]
    fit: Fit
    best_size: int
    data: Need
    sampled: bool
    """Whether the fitting curve is from a sample of the rows."""


def diagnose(
    learner: Learner[Model], problem: Problem, model: Model, seed: int
) -> Diagnosis | None:
    """None if there are too few rows to tell."""
    progress.step("Tracing the fitting and learning curves")
    rows = problem.rows
    folds = int(np.ceil(_ROWS_WORTH_TESTING * _FOLDS / rows.size))
    splits = list(islice(rows.folds(_FOLDS, seed), folds)) if rows.size >= 10 * _FOLDS else []
    if not splits:
        return None

    share = min(1.0, SAMPLE_ROWS / len(splits[0][0].members))
    sampled = _thinned(splits, share, seed)
    stages = parallel_map(lambda split: learner.models_by_size(problem.on(split[0])), sampled)
    if not stages or not stages[0]:
        return None

    def by_rows(part: float) -> tuple[float, ...]:
        some = _thinned(splits, part, seed)
        return _point(problem, [learner.learn(problem.on(train)) for train, _ in some], some, seed)

    sizes = parallel_map(
        lambda models: _point(problem, models, sampled, seed), zip(*stages, strict=True)
    )
    parts = parallel_map(by_rows, [part for part in _SHARES[::-1] if part * rows.size >= 20])
    names = dict.fromkeys(("size", "rows", "training", "held_out"), pl.Float64)
    fitting = pl.DataFrame(sizes, names, orient="row").drop("rows").drop_nans()
    fitting = fitting.unique("size", keep="first").sort("size")
    learning = pl.DataFrame(parts[::-1], names, orient="row").drop("size").drop_nans()
    if len(fitting) < 2 or len(learning) < 2:
        return None
    best_size, least = fitting.sort("held_out").select("size", "held_out").row(0)
    here = np.interp(np.log(model.size), np.log(fitting["size"]), fitting["held_out"])
    (_, _, halved), (_, training, held_out) = learning.tail(2).rows()
    fit: Fit = "underfits" if model.size < best_size else "overfits"
    if min(here, held_out) - least < _MATERIAL:
        fit = "balanced"
    data: Need = "overfits" if fit == "overfits" and held_out - training > _WIDE_GAP else "enough"
    if halved - held_out > _MATERIAL and held_out < 1:
        data = "wants more"
    return Diagnosis(
        fitting, learning, model.size, model.size_unit, fit, int(best_size), data, share < 1
    )


def _point(
    problem: Problem, models: Sequence[Model], splits: list[Split], seed: int
) -> tuple[float, ...]:
    """The mean size and training rows of one model for each split, and their two errors."""
    if not models:
        return (np.nan,) * 4
    pairs = list(zip(models, splits, strict=True))
    seen = [predictions_for(model, problem, _at_most(train, seed)) for model, (train, _) in pairs]
    unseen = [predictions_for(model, problem, held) for model, (_, held) in pairs]
    sizes = np.mean([(model.size, train.size) for model, (train, _) in pairs], axis=0).round()
    return *sizes, *(1 - Predictions.pooled(made).skill for made in (seen, unseen))


def _thinned(splits: list[Split], share: float, seed: int) -> list[Split]:
    if share == 1:
        return splits
    return [(part, held) for train, held in splits for _, part in train.hold_out(share, seed)]


def _at_most(rows: MemoryRows, seed: int) -> MemoryRows:
    share = SAMPLE_ROWS / len(rows.members)
    return next((part for _, part in rows.hold_out(share, seed)), rows) if share < 1 else rows
