"""What a summary needs from a table besides predictions, read before any long work."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from leafwise.engine.exclusions import ExclusionReason
from leafwise.engine.jit import Flags, Floats, Ints, tally
from leafwise.engine.problem import Problem, Schema
from leafwise.engine.rows import weight_of
from leafwise.engine.structure.row_keys import type_times
from leafwise.engine.structure.row_time import round_snapshot_times
from leafwise.errors import InputError
from leafwise.evaluation.breakdown import groups_of
from leafwise.evaluation.decisions import Periods, Stakes, row_values
from leafwise.evaluation.dependence import RowDependence, scale_intervals
from leafwise.evaluation.metrics import Figures, apply_confusion_matrix, figures
from leafwise.evaluation.result import Validation, summarize
from leafwise.models.policy import Policy, class_factors
from leafwise.models.predictions import Predictions
from leafwise.tables.names import match_name
from leafwise.tables.table import Table

_MIN_NEW_ENTITY_ROWS = 100


class Context:
    def __init__(
        self,
        table: Table,
        used: Flags,
        schema: Schema,
        outcome: Floats,
        weight: float,
        policy: Policy,
        by: str | None,
        dependence: RowDependence | None,
    ) -> None:
        """`outcome` is for the used rows, and `weight` is their total.

        `dependence` is None where predictions are condensed, and so no longer name their rows.
        """
        self.schema, self.stakes, self.by = schema, None, None
        self.dependence = dependence
        self.evidence = weight / schema.rows if schema.weight else 1.0
        if policy.decides and schema.target.classes:
            if (values := row_values(table, policy, schema)) is not None:
                values = np.nan_to_num(values[used])
                _refuse_hindsight(table.find(str(policy.value)), values, outcome, schema)
            periods = _read_periods(table, used, schema, dependence.counts) if dependence else None
            self.stakes = Stakes(policy, schema.target, values, schema.rows, periods)
        if by is not None:
            groups, names = groups_of(table.typed[by := table.find(by)])
            self.by = by, (groups[used], names)

    @classmethod
    def of(
        cls, problem: Problem, policy: Policy, by: str | None, *, is_condensed: bool = False
    ) -> Self:
        rows, schema = problem.rows, problem.schema
        sums = problem.all_rows.known_sums
        weight = rows.total_weight if sums is None else float(weight_of(sums, rows.classes))
        counts = rows.repeats if schema.count else None
        dependence = RowDependence(rows.groups, rows.times, counts, rows.survey_weight is not None)
        return cls(
            problem.table,
            problem.used,
            schema,
            rows.outcome,
            weight,
            policy,
            by,
            None if is_condensed else dependence,
        )

    def summarize(
        self,
        method: str,
        folds: Sequence[Predictions],
        repeats: int = 1,
        base_rate: float | None = None,
    ) -> Validation:
        """Totals are in real rows, each counted once. `base_rate` weights the classes to it."""
        target, evidence = self.schema.target, self.evidence
        folds = [fold.reweighted(1 / (repeats * evidence)) for fold in folds]
        if base_rate is None or not (shares := Predictions.pooled(folds).overall).all():
            return self._summarize_folds(method, folds, evidence)
        factors = class_factors(shares, target, base_rate)
        weighted = [fold.reweighted(factors[fold.actual.astype(np.int64)]) for fold in folds]
        method += f", with rows weighted to a base rate of {base_rate:g}"
        result = self._summarize_folds(method, weighted, evidence / float(shares @ factors**2))
        # These two look within each class, so they rest on the rows as they were sampled.
        sampled = figures(folds, target.positive, evidence)
        if result.decisions is not None and result.matrix is not None:
            matrix = result.matrix / factors[:, None]
            sampled = apply_confusion_matrix(sampled, matrix, target.positive, evidence)
        sampled = self._widen_intervals(sampled, folds, evidence, self.dependence)
        intervals = result.intervals | {name: sampled.intervals[name] for name in ("auc", "recall")}
        return replace(result, figures=replace(result.figures, intervals=intervals))

    def _summarize_folds(
        self, method: str, folds: Sequence[Predictions], evidence: float
    ) -> Validation:
        result = summarize(
            self.schema, method, folds, evidence=evidence, stakes=self.stakes, by=self.by
        )
        widened = self._widen_intervals(result.figures, folds, evidence, self.dependence)
        return replace(result, figures=widened)

    def summarize_new_entities(self, validation: Validation) -> Validation | None:
        """None unless the folds are by time, and enough of the tested entities are new."""
        if self.dependence is None:
            return None
        folds = self.dependence.find_new_entities(validation.predictions)
        if sum(len(fold.actual) for fold in folds) < _MIN_NEW_ENTITY_ROWS:
            return None
        result = summarize(self.schema, validation.method, folds, evidence=self.evidence)
        # Each period has too few of them to show a drift.
        by_entity = replace(self.dependence, times=None)
        widened = self._widen_intervals(result.figures, folds, self.evidence, by_entity)
        return replace(result, figures=widened)

    def _widen_intervals(
        self,
        result: Figures,
        folds: Sequence[Predictions],
        evidence: float,
        dependence: RowDependence | None,
    ) -> Figures:
        if dependence is None:  # At worst, an entity's rows count as one.
            return scale_intervals(result, self.schema.structure.rows_per_entity**0.5)

        def measure_period(period: Predictions) -> Figures:
            return summarize(
                self.schema, "", [period], evidence=evidence, stakes=self.stakes
            ).figures

        positive = self.schema.target.positive
        return dependence.widen_intervals(result, folds, positive, evidence, measure_period)


def depends_on_each_row(policy: Policy, schema: Schema) -> bool:
    """Whether the profit needs each row's value or period, which condensed predictions lack."""
    return isinstance(policy.value, str) or (policy.decides and schema.structure.period is not None)


def _read_periods(table: Table, used: Flags, schema: Schema, counts: Ints | None) -> Periods | None:
    if (
        name := schema.structure.period and match_name(schema.structure.period, table.names)
    ) is None:
        return None
    times = round_snapshot_times(type_times(table, name).values).to_physical().to_numpy()
    numbers = np.unique(times[used], return_inverse=True)[1]
    row_counts = tally(numbers, counts)
    return Periods(numbers, row_counts / row_counts.sum())


def _refuse_hindsight(name: str, values: Floats, outcome: Floats, schema: Schema) -> None:
    """A value that is known only for successes would pick them out, and flatter the profit."""
    is_leak = any(
        aside.column == name and aside.reason == ExclusionReason.LEAK for aside in schema.set_aside
    )
    hit = outcome == schema.target.positive
    tells = (
        min(hit.sum(), (~hit).sum()) >= 20
        and (values[hit] > 0).mean() - (values[~hit] > 0).mean() > 0.95
    )
    if is_leak or tells or name == schema.target.name:
        raise InputError(
            f"{name} gives {schema.target.name} away, so it cannot be a row's value beforehand. "
            "Give --value a typical amount, or a column that is known before the contact."
        )
