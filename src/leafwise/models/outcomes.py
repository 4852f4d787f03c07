"""What happened to a group of training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from leafwise.engine.jit import Floats
from leafwise.engine.losses import averages, intervals
from leafwise.engine.rows import weight_of
from leafwise.engine.target import Target


@dataclass(frozen=True)
class Outcome:
    rows: float
    share: float
    """Of all rows."""
    counts: tuple[float, ...]
    """For each class."""
    about: int | None
    """The class that `value` is the rate of: the positive one, or else the group's commonest."""
    value: float
    """That rate, or the mean of a numeric target."""
    low: float
    high: float
    """A 95% interval for the value."""


def outcomes_of(sums: Floats, target: Target, all_rows: float | None = None) -> list[Outcome]:
    """One for each row of sums. The first row is taken for the whole unless `all_rows` is given."""
    classes, groups = len(target.classes), np.arange(len(sums))
    rows = weight_of(sums, classes)
    about = sums.argmax(axis=1) if classes and target.positive is None else target.positive or 0
    figures = (averages(sums, classes), *intervals(sums, classes))
    return list(
        map(
            Outcome,
            rows.tolist(),
            (rows / (all_rows or rows[0])).tolist(),
            map(tuple, sums[:, :classes].tolist()),
            np.broadcast_to(about, len(sums)).tolist() if classes else [None] * len(sums),
            *((figure[groups, about] + target.center).tolist() for figure in figures),
            strict=True,
        )
    )


def outcome_columns(outcomes: Sequence[Outcome], target: Target) -> pl.DataFrame:
    def counts(values: list[float]) -> pl.Series:
        whole = all(value.is_integer() for value in values)
        return pl.Series(values, dtype=pl.Float64).cast(pl.Int64 if whole else pl.Float64)

    columns = {"rows": counts([o.rows for o in outcomes]), "share": [o.share for o in outcomes]}
    for k, label in enumerate(target.labels):
        columns[f"rows_{label}"] = counts([outcome.counts[k] for outcome in outcomes])
    columns["rate" if target.classes else "mean"] = [outcome.value for outcome in outcomes]
    columns["low"], columns["high"] = [o.low for o in outcomes], [o.high for o in outcomes]
    return pl.DataFrame(columns).fill_nan(None)
