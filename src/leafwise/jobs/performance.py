"""Real performance and a campaign's real effect, from true outcomes."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from leafwise.engine.jit import Flags, Floats
from leafwise.engine.losses import Z
from leafwise.engine.target import Target
from leafwise.evaluation.curves import ScoreCounts
from leafwise.jobs import tables
from leafwise.jobs.checks import Alert
from leafwise.jobs.figures import (
    HEADLINES,
    Figure,
    figure_rows,
    headline_of,
    metric_rows,
    weighted_figures,
)
from leafwise.jobs.store import Store
from leafwise.jobs.training import FEWEST_TO_TEST
from leafwise.jobs.treatment import compute_untreated_weights
from leafwise.models.predictions import Predictions

_SELECTION_LOSS = "selection_loss"
_SELECTION_MARGIN = 1.5
"""Training overestimates the differences among low scores, and so understates that loss."""


def measured(model: int, target: Target, judged: pl.DataFrame) -> pl.DataFrame:
    """Each row of `judged` was sampled with the chance in its `share`."""
    treated, actual = judged["treated"], judged["actual"].to_numpy()
    weight = (
        compute_untreated_weights(treated, float(treated.sum()), float((~treated).sum()))
        / judged["share"].to_numpy()
    )
    score = (
        judged["score"].to_numpy()
        if target.positive is not None or not target.classes
        else np.ones(len(actual))
    )
    estimates = np.column_stack([1 - score, score] if target.classes else [score])
    if not weight.any():  # Every row was acted on.
        return figure_rows(model, "outcomes", [("rows", 0, None, None)])
    made = Predictions.of(actual, estimates, weight).take(np.flatnonzero(weight))
    rows = metric_rows(model, "outcomes", weighted_figures(made, 1 if target.classes else None))
    if target.classes and target.positive is None:  # All that is stored is whether it was right.
        rows = rows.filter(name="accuracy")
    means = (("mean_score", score), ("mean_actual", actual))
    more: list[Figure] = [("rows", len(made.actual), None, None)]
    more += [
        (name, np.average(of, weights=weight), None, None)
        for name, of in means
        if not target.classes or target.positive is not None
    ]
    if treated.any() and treated.all():
        more.append(
            (_SELECTION_LOSS, _estimate_selection_loss(target, score, weight > 0), None, None)
        )
    effect = figure_rows(
        model, "campaign", _effect(judged, bool(target.classes)) if len(target.classes) <= 2 else ()
    )
    return pl.concat([rows, figure_rows(model, "outcomes", more), effect])


def _estimate_selection_loss(target: Target, score: Floats, is_untreated: Flags) -> float:
    """How much lower a sound model's AUC is without the rows that were acted on; else NaN."""
    if target.positive is None:
        return np.nan

    def compute_implied_auc(chances: Floats) -> float:
        actual = np.repeat([1.0, 0.0], len(chances))
        estimates = np.tile(np.column_stack([1 - chances, chances]), (2, 1))
        implied = Predictions.of(actual, estimates, np.concatenate([chances, 1 - chances]) + 1e-12)
        return ScoreCounts.of(implied, 1).areas[0]

    return max(0.0, compute_implied_auc(score) - compute_implied_auc(score[is_untreated]))


def _effect(judged: pl.DataFrame, has_classes: bool) -> Iterator[Figure]:
    """What acting added to the rate or amount, with a 95% interval."""
    groups = [judged.filter(treated=side)["actual"].to_numpy() for side in (True, False)]
    if min(map(len, groups)) < 2:
        return
    for name, group in zip(("treated", "control"), groups, strict=True):
        yield f"{name}_rows", len(group), None, None
        yield f"{name}_mean", group.mean(), None, None
    # Agresti and Caffo's two imagined rows, one at each end, keep small groups honest.
    ends = [0.0, 1.0] if has_classes else [min(map(min, groups)), max(map(max, groups))]
    padded = [np.append(group, ends) for group in groups]
    middle = padded[0].mean() - padded[1].mean()
    reach = Z * sum(group.var() / len(group) for group in padded) ** 0.5
    yield "effect", groups[0].mean() - groups[1].mean(), middle - reach, middle + reach


def decay_alerts(store: Store, model: int, limit: float) -> Iterator[Alert]:
    """If on its latest outcomes this model did clearly worse than in validation."""
    metrics = store.all_of(tables.metrics, tables.metrics.c.model == model)
    promised = dict(metrics.filter(scope="validation").select("name", "value").rows())
    real = metrics.filter(scope="outcomes").drop_nulls("value")
    name = headline_of(promised.keys() & set(metrics.filter(scope="outcomes")["name"]))
    ample = real.filter(pl.col("value") >= FEWEST_TO_TEST, name="rows").select("run_id")
    if (
        usable := real.filter(name=name).join(ample, "run_id").sort("run_id")
    ).is_empty() or promised[name] is None:
        return
    found = usable.row(-1, named=True)
    # With no control group, the highest-scored rows are not measured.
    losses = metrics.filter(scope="outcomes", name=_SELECTION_LOSS, run_id=found["run_id"])["value"]
    if losses.has_nulls():
        return
    expected = promised[name] - _SELECTION_MARGIN * float(losses.sum())
    if found["value"] < expected - limit and (found["high"] or -np.inf) < expected:
        message = (
            f"Model {model} has got worse: on the true outcomes of run {found['run_id']} its "
            f"{HEADLINES[name]} is {found['value']:.3f}, against {promised[name]:.3f} in training."
        )
        yield Alert("decay", None, False, message)
