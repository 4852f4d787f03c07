"""A whole model as one SELECT."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from leafwise import progress
from leafwise.errors import InputError
from leafwise.export.logic import labels_for
from leafwise.export.moments import has_known_format
from leafwise.export.sql import cells
from leafwise.export.sql.clusters import cluster_outputs
from leafwise.export.sql.dialects import Dialect, dialect_named
from leafwise.export.sql.inputs import Inputs
from leafwise.export.sql.query import Query
from leafwise.export.sql.scores import booster_outputs, card_outputs, expected_value
from leafwise.export.sql.segments import rule_outputs, tree_outputs
from leafwise.export.sql.warnings import warning
from leafwise.models.boosted.model import BoostedModel
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.fitted import Fitted, free_names
from leafwise.models.model import Model
from leafwise.models.rules.model import RulesModel
from leafwise.models.scorecard.model import ScorecardModel
from leafwise.models.tree.model import TreeModel
from leafwise.tables.column import TEMPORAL, Column, list_source_columns
from leafwise.tables.names import match_name

WITH_REASONS = (TreeModel, RulesModel, ScorecardModel)


class Wanted(NamedTuple):
    """What to return beside the predictions."""

    carry: Sequence[str] = ()
    reasons: bool = False
    expected_value: bool = False
    warnings: bool = False
    as_of: date | None = None


class Select(NamedTuple):
    text: str
    columns: list[str]


def to_sql(model: Fitted, table: str, dialect: str, names: Collection[str], wanted: Wanted) -> str:
    """Dots part a table's name from its schema's."""
    sql = dialect_named(dialect)
    for note in _notes(model):
        progress.tell(note)
    source = ".".join(map(sql.name, table.split(".")))
    return select_for(model, sql, source, names, wanted).text + "\n"


def select_for(
    model: Fitted, sql: Dialect, source: str, names: Collection[str], wanted: Wanted
) -> Select:
    """`source` is SQL: a quoted table, or a query in brackets."""
    _check(model, wanted)
    query, columns = Query(sql, source), model.used_columns

    def stored(name: str) -> str:
        # Without "given", SQLite would take the name of an absent column for a constant.
        return f"given.{sql.name(match_name(name, names) or name)}"

    query.step("cells")
    carried = {name: query.add(f"{name}_carried", stored(name)) for name in wanted.carry}
    worth = None
    if wanted.expected_value and isinstance(model, Model) and isinstance(model.policy.value, str):
        column = _value_column(model, model.policy.value)
        worth = query.add("worth", cells.number(sql, stored(column.name), column))
    quotes_values = wanted.warnings or (wanted.reasons and isinstance(model, ScorecardModel))
    inputs = Inputs(query, columns, labels_for(model, every=quotes_values), stored, wanted.as_of)
    outputs = _outputs(query, inputs, model, reasons=wanted.reasons)
    if wanted.expected_value and isinstance(model, Model):
        outputs["expected_value"] = expected_value(query, model, outputs, worth)
    if wanted.warnings:
        outputs["warning"] = warning(inputs, list_source_columns(columns), model.fallbacks)
    free = free_names(outputs, carried, "The table")
    returned = carried | {free[name]: expression for name, expression in outputs.items()}
    return Select(query.select(returned), list(returned))


def _outputs(query: Query, inputs: Inputs, model: Fitted, *, reasons: bool) -> dict[str, str]:
    if isinstance(model, TreeModel):
        return tree_outputs(query, inputs, model, reasons=reasons)
    if isinstance(model, RulesModel):
        return rule_outputs(query, inputs, model, reasons=reasons)
    if isinstance(model, ScorecardModel):
        return card_outputs(query, inputs, model, reasons=reasons)
    if isinstance(model, BoostedModel):
        return booster_outputs(query, inputs, model)
    assert isinstance(model, ClusterModel)
    return cluster_outputs(query, inputs, model)


def _value_column(model: Model, name: str) -> Column:
    known = model.schema.by_name.get(match_name(name, model.schema.by_name) or name)
    return known if known and known.kind == "number" else Column(name, "number")


def _notes(model: Fitted) -> Iterator[str]:
    for column in list_source_columns(model.used_columns):
        if column.unit == "%":
            yield f"{column.name} must hold 5 for 5%, as in training, and not 0.05."
        if column.kind in TEMPORAL and not has_known_format(column):
            yield f"{column.name} must be stored as a date: SQL cannot read {column.format}."


def _check(model: Fitted, wanted: Wanted) -> None:
    if not isinstance(model, (*WITH_REASONS, BoostedModel, ClusterModel)):
        raise InputError(
            "Neighbours cannot be written as SQL, since the model is its training rows. "
            "Train a tree, scorecard or booster, or score with Leafwise itself."
        )
    if wanted.reasons and not isinstance(model, WITH_REASONS):
        raise InputError("SQL gives reasons for trees, rule sets and scorecards only.")
    if wanted.expected_value and not (isinstance(model, Model) and model.policy.has_stakes):
        raise InputError(
            "The expected value needs costs, and this model has none. Give --cost, or "
            "--contact-cost, --value and --success-rate; in Python, use with_policy."
        )
