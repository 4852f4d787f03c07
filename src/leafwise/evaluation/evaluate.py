"""A saved model on rows whose outcome is known."""

from dataclasses import replace
from datetime import date

import numpy as np

from leafwise.engine.exclusions import ExclusionReason
from leafwise.engine.labelled import (
    find_weight_scaling,
    labelled,
    outcomes_in,
    read_row_keys,
    refuse_new_classes,
)
from leafwise.engine.problem import Schema
from leafwise.engine.samples import with_outcomes
from leafwise.engine.weights import RowCountNote, weights_as_given, whole_weight
from leafwise.evaluation.condensed import Condensed
from leafwise.evaluation.context import Context, depends_on_each_row
from leafwise.evaluation.dependence import RowDependence
from leafwise.evaluation.result import Validation
from leafwise.models.fitted import Fitted
from leafwise.models.model import Model, with_a_target
from leafwise.models.policy import Policy, true_probabilities
from leafwise.models.predictions import Predictions
from leafwise.tables.large import fold
from leafwise.tables.read import Data
from leafwise.tables.table import Table


def evaluate(
    model: Fitted,
    data: Data,
    *,
    policy: Policy | None = None,
    by: str | None = None,
    count: str | None = None,
    weight: str | None = None,
    as_of: date | str | None = None,
) -> Validation:
    """How well a model predicts labelled rows. `policy` updates the one saved with the model."""
    model = with_a_target(model, "an evaluation").with_policy(policy)
    table = with_outcomes(model.read_new_rows(data, as_of), model.schema.target.name)
    known, stated = labelled(table, model.schema, count, weight), policy and policy.base_rate
    notes = known.schema.notes
    if model.policy.base_rate and not stated:
        notes += (
            "Took these rows as they came. If they too were sampled by class, give --base-rate.",
        )
    leaks = tuple(aside for aside in model.schema.set_aside if aside.reason == ExclusionReason.LEAK)
    schema = replace(known.schema, set_aside=leaks, notes=notes)
    weights = whole_weight(known.repeats, known.survey)
    made = model.predictions(model.arrays_for(table.sample, known.used), known.actual, weights)
    method, evidence = f"testing on {table.name}", float(made.weight.sum()) / schema.rows
    entities, times = read_row_keys(table, schema, known.used)
    dependence: RowDependence | None = RowDependence(
        entities, times, known.repeats, known.survey is not None
    )
    if table.whole is not None and _can_be_summed(model, by):
        dependence = None
        made, rows = _on_all_rows(model, table, known.schema)
        evidence = float(made.weight.sum()) / rows
        schema = replace(
            schema,
            rows=rows,
            notes=tuple(note for note in notes if not isinstance(note, RowCountNote)),
        )
    elif table.whole is not None:
        method = (
            f"testing on a sample of {len(table):,} of the {table.height:,} rows of {table.name}"
        )
        schema = replace(schema, rows=round(schema.rows * table.height / len(table)))
    made = replace(
        made, estimates=true_probabilities(made.estimates, schema.target, model.policy.base_rate)
    )
    context = Context(
        table,
        known.used,
        schema,
        known.actual,
        evidence * schema.rows,
        model.policy,
        by,
        dependence,
    )
    if known.checksum in schema.checksums:
        method += f", the very rows that {model.saw_rows}, so expect less on new ones"
    return context.summarize(method, [made], base_rate=stated or None)


def _can_be_summed(model: Model, by: str | None) -> bool:
    """Not if rows differ in more ways than there could be groups for."""
    has_few_estimates = len(model.schema.target.classes) <= 2 or model.kind in ("tree", "rules")
    return has_few_estimates and by is None and not depends_on_each_row(model.policy, model.schema)


def _on_all_rows(model: Model, table: Table, read_as: Schema) -> tuple[Predictions, int]:
    target, count, weight = model.schema.target, read_as.count, read_as.weight
    scaling = find_weight_scaling(table, target, count, weight)

    def of_piece(piece: Table, _: int) -> tuple[Condensed, int]:
        refuse_new_classes(piece, target, actual := outcomes_in(piece, target))
        repeats, survey = weights_as_given(piece, np.isfinite(actual), count, weight)
        used, weights = repeats > 0, repeats * scaling.apply(survey)
        made = model.predictions(model.arrays_for(piece, used), actual[used], weights[used])
        return Condensed.of(made, target.center), int(repeats[used].sum())

    sums, rows = fold(table, of_piece, lambda a, b: (a[0].plus(b[0]), a[1] + b[1]))
    return sums.predictions(), rows
