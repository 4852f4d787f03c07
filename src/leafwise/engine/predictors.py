"""A target's predictors: the table's columns, less its keys and dates, plus derived ones."""

from collections.abc import Sequence
from typing import NamedTuple

from leafwise.engine.derived_dates import DerivedColumn, derive_date_columns
from leafwise.engine.exclusions import ExcludedColumn, ExclusionReason
from leafwise.engine.features import choose_features
from leafwise.engine.jit import Ints
from leafwise.engine.question import Question
from leafwise.engine.structure.description import Structure
from leafwise.engine.structure.detection import (
    LabelledRows,
    Roles,
    detect_repeated_rows,
    detect_roles,
    resolve_column_option,
)
from leafwise.engine.structure.row_keys import hash_entities
from leafwise.tables.column import DATED, Typed
from leafwise.tables.names import match_name
from leafwise.tables.options import one_or_many

_MIN_ROWS_TO_DERIVE = 30
"""A smaller table is an example to work by hand, and cannot show its own day."""


class Predictors(NamedTuple):
    features: list[Typed]
    set_aside: tuple[ExcludedColumn, ...]
    structure: Structure
    entities: Ints | None


def choose_predictors(
    rows: LabelledRows, reserved: Sequence[str], question: Question, row_count: int
) -> Predictors:
    """`reserved` names the target and any columns of counts or weights."""
    table = rows.table
    candidates = [name for name in table.typed if name not in reserved]
    group = resolve_column_option(table, question.get("group"))
    entity_id = question.get("id")
    roles = detect_roles(
        rows,
        candidates,
        group=group,
        time=resolve_column_option(table, question.get("time")),
        entity_id=entity_id and table.find(entity_id),
        gap=question.get("gap"),
    )
    ignored = {match_name(name, table.names) for name in one_or_many(question.get("ignore") or ())}
    available = [name for name in candidates if name not in ignored]
    derived = _derive_columns(rows, available, roles)
    raw_dates = {name: ExclusionReason.RAW_DATE for column in derived for name in column.subjects}
    selection = question.get("ignore"), question.get("keep"), question.get("columns")
    features, set_aside = choose_features(
        table,
        reserved,
        raw_dates | roles.excluded,
        *selection,
        rows.select_used,
        row_count,
        derived,
        fallbacks={*raw_dates, roles.structure.time or ""} - {question.get("time")},
    )
    structure, entities = roles.structure, roles.entities
    if group is None and structure.is_independent:
        structure = detect_repeated_rows(rows, features, structure)
        if key := [typed.column for typed in features if typed.column.name in structure.key]:
            entities = hash_entities(table, key)[rows.used]
    return Predictors(features, set_aside, structure, entities)


def _derive_columns(
    rows: LabelledRows, available: Sequence[str], roles: Roles
) -> list[DerivedColumn]:
    table, row_time = rows.table, roles.row_time
    if len(rows.outcome) < _MIN_ROWS_TO_DERIVE:
        return []
    if row_time and (row_time.column.kind not in DATED or row_time.column.name not in available):
        row_time = None
    others = [table.typed[name] for name in available if name not in roles.excluded]
    time_name = row_time and row_time.column.name
    dates = [
        typed for typed in others if typed.column.kind in DATED and typed.column.name != time_name
    ]
    facts = [typed for typed in map(rows.select_used, dates) if typed.values.count()]
    parts = (typed for typed in others if typed.column.kind in ("number", "category"))
    existing = list(map(rows.select_used, parts)) if row_time else []
    derived = derive_date_columns(row_time, facts, existing, table)
    return [
        column for column in derived if match_name(column.typed.column.name, table.names) is None
    ]
