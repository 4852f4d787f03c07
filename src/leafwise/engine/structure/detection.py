"""Deciding a table's key and time from its cells, unless the user has stated them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from leafwise.engine.exclusions import ExclusionReason
from leafwise.engine.jit import Flags, Floats, Ints
from leafwise.engine.structure import names
from leafwise.engine.structure.description import KeyKind, Structure
from leafwise.engine.structure.keys import find_key_columns
from leafwise.engine.structure.pairs import compute_pair_correlation, find_equal_pairs, sample_rows
from leafwise.engine.structure.repeated_rows import Sample, find_duplicates, find_fixed_attributes
from leafwise.engine.structure.row_keys import hash_entities, type_times
from leafwise.engine.structure.row_time import (
    find_numeric_time,
    find_row_time,
    has_enough_history,
    is_snapshot_date,
)
from leafwise.engine.values import as_array
from leafwise.errors import InputError, require_between
from leafwise.tables.column import DATED, Typed
from leafwise.tables.names import match_name
from leafwise.tables.table import Table

type ColumnOption = str | Literal[False] | None
"""A column's name; False or "none" for no such column; or None to detect one."""

_MAX_COMPARED_COLUMNS = 200
_MAX_PAIRED_ROWS = 100_000
_FIXED_OUTCOME_CORRELATION = 0.999
_OVERLAP_CORRELATION = 0.5


@dataclass(frozen=True)
class Roles:
    """The columns that describe the rows, and so are not predictors."""

    structure: Structure
    excluded: dict[str, ExclusionReason]
    """Each with the reason."""
    row_time: Typed | None
    """The date of each row, even where it is constant or does not order the folds."""
    entities: Ints | None


@dataclass(frozen=True)
class LabelledRows:
    table: Table
    used: Flags
    select_used: Callable[[Typed], Typed]
    outcome: Floats
    has_classes: bool
    counts: Ints | None
    sampled_share: float


def resolve_column_option(table: Table, option: ColumnOption) -> ColumnOption:
    if not option:
        return False if option is False else None
    if option.lower() == "none" and match_name(option, table.names) is None:
        return False
    return table.find(option)


def detect_roles(
    rows: LabelledRows,
    candidates: Sequence[str],
    *,
    group: ColumnOption,
    time: ColumnOption,
    entity_id: str | None,
    gap: float | None,
) -> Roles:
    """`entity_id` is a column that is known to name the entity, if it repeats."""
    table = rows.table
    columns = [table.typed[name] for name in candidates]
    if not rows.used.all():
        mask = pl.Series(rows.used)
        columns = [replace(typed, values=typed.values.filter(mask)) for typed in columns]
    excluded: dict[str, ExclusionReason] = {}
    key = entity_id
    if group is not False:
        keys = find_key_columns(columns, rows.outcome, rows.has_classes, rows.sampled_share)
        excluded |= {candidate.name: ExclusionReason.ENTITY_KEY for candidate in keys}
        key = key or next((candidate.name for candidate in keys), None)
    if entity_id:
        excluded[entity_id] = ExclusionReason.ENTITY_KEY
    if group is not None:
        key = group or None
    entities = hash_entities(table, [table.typed[key].column])[rows.used] if key else None
    structure = Structure()
    if key and entities is not None:
        rows_per_entity = _estimate_rows_per_entity(entities, rows.sampled_share)
        excluded[key] = ExclusionReason.FOLD_COLUMN if group else ExclusionReason.ENTITY_KEY
        structure = Structure((key,), rows_per_entity=rows_per_entity)
        if rows_per_entity == 1 and not group:
            excluded[key], structure, entities = ExclusionReason.ID, Structure(), None

    row_time = _choose_row_time(rows, columns, time, key, entities)
    if row_time and (time or row_time.values.drop_nulls().n_unique() > 1):
        name = row_time.column.name
        if is_snapshot_date(name, row_time.values, entities):
            structure = replace(structure, period=name)
        persistence = _measure_persistence(rows, entities, row_time)
        # A stated group asks for new entities, and so does an outcome that an entity never changes.
        may_order_folds = time is None and not group and persistence < _FIXED_OUTCOME_CORRELATION
        if time or (may_order_folds and has_enough_history(row_time.values)):
            excluded[name] = ExclusionReason.FOLD_COLUMN
            may_need_gap = gap is None and persistence > _OVERLAP_CORRELATION
            structure = replace(structure, time=name, gap=gap or 0.0, may_need_gap=may_need_gap)
    _check_time_options(table, rows.used, time, gap, structure)
    return Roles(structure, excluded, row_time, entities)


def _choose_row_time(
    rows: LabelledRows,
    columns: Sequence[Typed],
    time: ColumnOption,
    key: str | None,
    entities: Ints | None,
) -> Typed | None:
    if time:
        return rows.select_used(type_times(rows.table, time))
    others = [typed for typed in columns if typed.column.name != key]
    if time is False and rows.table.options.as_of:  # Only a snapshot date outranks the stated day.
        others = [typed for typed in others if names.SNAPSHOT_DATE.matches(typed.column.name)]
    has_row_per_entity = entities is None and any(
        typed.column.kind == "id" and names.ENTITY.matches(typed.column.name) for typed in columns
    )
    dates = [typed for typed in others if typed.column.kind in DATED]
    if row_time := find_row_time(dates, entities, has_row_per_entity):
        return row_time
    number = find_numeric_time(others, entities is not None)
    return number and rows.select_used(rows.table.typed_as(number.column.name, "number"))


def _measure_persistence(rows: LabelledRows, entities: Ints | None, row_time: Typed) -> float:
    """The correlation between the outcomes of an entity's consecutive rows."""
    if entities is None:
        return 0.0
    divisor = len(entities) // _MAX_PAIRED_ROWS + 1
    indices = np.flatnonzero((entities >> 8) % divisor == 0)
    indices = indices[row_time.values.gather(indices).arg_sort().to_numpy()]
    first, second = find_equal_pairs(entities[indices])
    if 4 * len(first) < len(indices):  # Too few rows would be affected.
        return 0.0
    pairs = indices[first], indices[second]
    return compute_pair_correlation(rows.outcome, pairs, rows.has_classes)


def detect_repeated_rows(
    rows: LabelledRows, features: Sequence[Typed], structure: Structure
) -> Structure:
    """For a table with no key column: a key made of predictors, if its rows repeat."""
    row_count = len(rows.outcome) if rows.counts is None else int(rows.counts.sum())
    indices = sample_rows(row_count)
    if rows.counts is not None:  # As if the rows were written out.
        indices = np.searchsorted(np.cumsum(rows.counts), indices, "right")
    features = features[:_MAX_COMPARED_COLUMNS]
    values = np.array([as_array(typed)[indices] for typed in features], np.float64)
    sample = Sample(
        np.where(np.isnan(values), -np.inf, values),
        rows.outcome[indices],
        rows.has_classes,
        rows.sampled_share * len(indices) / row_count,
    )
    is_category = np.array([typed.column.kind == "category" for typed in features])
    kind: KeyKind = "attributes"
    repeated = find_fixed_attributes(sample, is_category)
    may_be_duplicates = repeated is None or len(repeated.column_indices) == len(features)
    if may_be_duplicates and (duplicates := find_duplicates(sample)):
        kind, repeated = "duplicates", duplicates
    if repeated is None:
        return structure
    key = tuple(features[index].column.name for index in repeated.column_indices)
    return replace(structure, key=key, key_kind=kind, rows_per_entity=repeated.rows_per_entity)


def _estimate_rows_per_entity(entities: Ints, sampled_share: float) -> float:
    """The mean over rows, which is what the variance of a total depends on."""
    counts = np.unique(entities, return_counts=True)[1]
    return float(1 + (counts @ counts / len(entities) - 1) / sampled_share)


def _check_time_options(
    table: Table, used: Flags, time: ColumnOption, gap: float | None, structure: Structure
) -> None:
    if gap is not None:
        require_between("gap", gap, 0)
        if structure.time is None:
            raise InputError("--gap needs folds by time. Name the rows' date with --time.")
    if time:
        blank_rows = np.flatnonzero(type_times(table, time).values.is_null().to_numpy() & used)
        if len(blank_rows):
            raise InputError(
                f"--time needs a value in every row, but {time!r} is blank in "
                f"{table.row_name(blank_rows[0])}. Leave such rows out with --where."
            )
