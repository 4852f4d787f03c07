"""Training rows that a job's own campaign acted on. They do not show what would have happened."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import polars as pl
import sqlalchemy as sa

from leafwise.engine.jit import Floats
from leafwise.engine.structure.row_keys import convert_times, type_times
from leafwise.jobs import tables
from leafwise.jobs.job import Job
from leafwise.jobs.keys import Seen
from leafwise.jobs.store import Store
from leafwise.models.batch_checks import read_ids
from leafwise.tables.column import DATED
from leafwise.tables.expressions import MICROSECONDS_PER_DAY, count_epoch_days
from leafwise.tables.names import match_name
from leafwise.tables.table import Table

_DEFAULT_HORIZON_DAYS = 31


@dataclass(frozen=True)
class CampaignRecord:
    id_column: str | None
    time_column: str | None
    chosen: pl.DataFrame
    """For each `id` that a run chose: whether it was ever `treated`, and the time `since` which."""
    acted_count: int
    withheld_count: int

    @classmethod
    def from_store(cls, job: Job, store: Store, table: Table, time_column: str | None) -> Self:
        """`table` has the training rows, and `time_column` names their time if they have one."""
        runs = store.runs(tables.runs.c.status == "published", tables.runs.c.acted > 0)
        runs = runs.unique("scores_run", keep="first", maintain_order=True)
        id_column = job.settings.id and match_name(job.settings.id, table.names)
        time_column = time_column and match_name(time_column, table.names)
        starts = _find_effect_starts(job, store, runs, table, time_column)
        scores = tables.scores.c
        query = sa.select(scores.run_id, scores.id, scores.treated).where(
            scores.run_id.in_(list(starts)), scores.treated.is_not(None)
        )
        with store.pieces(query) as pieces:
            rows = pl.concat(pieces)
        since = pl.col("run_id").replace_strict(starts, default=None, return_dtype=pl.Float64)
        chosen = rows.group_by("id").agg(pl.max("treated"), since=since.min())
        return cls(
            id_column, time_column, chosen, int(runs["acted"].sum()), int(runs["withheld"].sum())
        )

    @property
    def is_untraceable(self) -> bool:
        """Whether rows were acted on, and the training rows cannot be matched to them."""
        return self.acted_count > 0 and (self.id_column is None or self.chosen["id"].count() == 0)

    def find_treatment(self, table: Table) -> pl.Series:
        """True for a row that was acted on, false in the control group, and otherwise null."""
        if self.id_column is None or self.chosen.is_empty():
            return pl.repeat(None, len(table), dtype=pl.Boolean, eager=True)
        rows = read_ids(table, self.id_column).alias("id").to_frame()
        times = (
            np.inf
            if self.time_column is None
            else convert_times(type_times(table, self.time_column))
        )
        rows = rows.with_columns(time=times).join(self.chosen, "id", "left", maintain_order="left")
        return rows.select(pl.when(pl.col("time") > pl.col("since")).then("treated")).to_series()

    def find_untreated(self, table: Table) -> pl.Series:
        return ~self.find_treatment(table).fill_null(False)

    def compute_test_weights(self, table: Table) -> Floats:
        return compute_untreated_weights(
            self.find_treatment(table), self.acted_count, self.withheld_count
        )


def compute_untreated_weights(
    treated: pl.Series, acted_count: float, withheld_count: float
) -> Floats:
    """Rows that were acted on weigh nothing, and any control group stands in for them.

    `treated` is false for the control group, and null for rows that were not chosen.
    """
    control_weight = 1 + acted_count / withheld_count if withheld_count else 1.0
    return np.where(treated.is_null(), 1.0, ~treated.fill_null(True) * control_weight)


def _find_effect_starts(
    job: Job, store: Store, runs: pl.DataFrame, table: Table, time_column: str | None
) -> dict[int, float]:
    """For each run, the time after which a training row's outcome can show its actions."""
    starts = dict.fromkeys(runs["scores_run"].to_list(), -np.inf)
    if time_column is None or runs.is_empty():
        return starts
    typed, outcomes = type_times(table, time_column), job.settings.outcomes
    horizon = (
        (outcomes.after_days if outcomes else 0)
        or job.settings.training.gap
        or _DEFAULT_HORIZON_DAYS
    )

    def compute_start(as_of: date) -> float:
        return float(count_epoch_days(as_of) - horizon) * MICROSECONDS_PER_DAY

    # Runs that were not dated as their rows are say nothing about which rows came later.
    first_start = compute_start(min(runs["as_of"]))
    run_dates_overlap_rows = (
        typed.column.kind in DATED and first_start <= convert_times(typed).max()
    )
    seen_by_model = {
        number: Seen.from_row(store.model(number)) for number in runs["model"].unique()
    }
    for run, model, as_of in runs.select("scores_run", "model", "as_of").rows():
        seen = seen_by_model[model]
        trained_until = float(seen.keys[0]) if seen.by == "time" else -np.inf
        starts[run] = (
            max(trained_until, compute_start(as_of)) if run_dates_overlap_rows else trained_until
        )
    return starts
