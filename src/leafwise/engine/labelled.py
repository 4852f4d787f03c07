"""New rows with known outcomes, read the way a model's training rows were."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Flags, Floats, Ints, tally
from leafwise.engine.memory import Binned, MemoryRows
from leafwise.engine.problem import Problem, Schema, checksum_of
from leafwise.engine.structure.row_keys import convert_gap, convert_times, hash_entities, type_times
from leafwise.engine.target import Target
from leafwise.engine.values import BLANK, FIRST_CATEGORY, as_array
from leafwise.engine.weights import (
    WeightScaling,
    WeightSummary,
    usable_rows,
    weights_as_given,
    whole_weight,
)
from leafwise.errors import InputError
from leafwise.tables.column import Column, list_source_columns
from leafwise.tables.conform import conform
from leafwise.tables.large import fold
from leafwise.tables.names import match_name
from leafwise.tables.read import Data, open_table
from leafwise.tables.table import Table
from leafwise.words import quoted


class Labelled(NamedTuple):
    schema: Schema
    """The model's, with these rows' source, size and notes."""
    used: Flags
    actual: Floats
    repeats: Ints | None
    survey: Floats | None

    @property
    def checksum(self) -> int:
        return checksum_of(self.actual - self.schema.target.center)


def labelled(
    table: Table, schema: Schema, count: str | None = None, weight: str | None = None
) -> Labelled:
    """Counts and weights come from training's columns, unless others are named."""
    target, actual = schema.target, outcomes_in(table, schema.target)
    refuse_new_classes(table, target, actual)
    count, weight = (
        table.find(given) if given else trained and match_name(trained, table.names)
        for given, trained in ((count, schema.count), (weight, schema.weight))
    )
    used, repeats, survey, notes = usable_rows(
        table, target.name, np.isfinite(actual), count, weight
    )
    notes += [f"Counted the rows by {count}."] if count else []
    rows = int(used.sum() if repeats is None else repeats.sum())
    schema = replace(
        schema, source=table.name, rows=rows, count=count, weight=weight, notes=tuple(notes)
    )
    return Labelled(schema, used, actual[used], repeats, survey)


def find_weight_scaling(
    table: Table, target: Target | None, count: str | None, weight: str | None
) -> WeightScaling:
    """For all the rows of a large table."""

    def summarize_piece(piece: Table, _: int) -> WeightSummary:
        used = np.isfinite(outcomes_in(piece, target)) if target else np.ones(len(piece), bool)
        repeats, survey = weights_as_given(piece, used, count, weight)
        return WeightSummary.from_weights(survey, repeats)

    if not weight:
        return WeightScaling()
    return fold(table, summarize_piece, WeightSummary.merge).compute_scaling()


def refuse_new_classes(table: Table, target: Target, actual: Floats) -> None:
    if target.classes and len(odd := np.flatnonzero(actual == -1)):
        cell = table.raw[table.find(target.name)][int(odd[0])]
        raise InputError(
            f"{table.row_name(odd[0]).capitalize()} has {target.name} = {quoted(cell)}, "
            "a class that the model was not trained on. Correct it, or add --missing for it."
        )


class _Read(NamedTuple):
    """A table as one schema reads it."""

    like: tuple[Any, ...]
    known: Labelled
    notes: tuple[str, ...]
    arrays: tuple[NDArray[Any], ...]
    binned: Binned
    shares: tuple[float, ...]
    outcome: Floats
    entities: Ints | None
    times: Floats | None


_READ: WeakKeyDictionary[Table, _Read] = WeakKeyDictionary()
"""Kept while a table lives, so that edit after edit of a tree does not read it again."""


def pose_like(
    schema: Schema, data: Data, needs: Collection[int] | None, cuts: Mapping[int, Floats]
) -> Problem:
    """With the schema's own columns and classes. Those not in `needs` may be left blank."""
    table = open_table(data, like=schema.layout)
    like = (
        schema.columns,
        replace(schema.target, shares=(0.0,) * len(schema.target.shares)),
        schema.count,
        schema.weight,
    )
    if (read := _READ.get(table)) is None or read.like != like:
        read = _read(schema, table, needs, like)
        _READ.update({table: read} if needs is None else {})
    known, target = read.known, replace(schema.target, shares=read.shares)
    binned = read.binned.cut_at(cuts)
    rows = MemoryRows(binned, len(target.classes), read.outcome, known.repeats, known.survey)
    rows = replace(rows, groups=read.entities, times=read.times)
    if read.times is not None and schema.structure.time:
        time = type_times(table, table.find(schema.structure.time)).column
        rows = replace(rows, gap=convert_gap(schema.structure.gap, time))
    if known.checksum not in schema.checksums:
        own = {name: getattr(known.schema, name) for name in ("source", "rows", "count", "weight")}
        checksums = (*schema.checksums, known.checksum)
        schema = replace(schema, **own, target=target, notes=read.notes, checksums=checksums)
    return Problem(schema, rows, read.arrays, table, known.used)


def _read(
    schema: Schema, table: Table, needs: Collection[int] | None, like: tuple[Any, ...]
) -> _Read:
    known, classes = labelled(table, schema), len(schema.target.classes)
    needs = range(len(schema.columns)) if needs is None else needs
    typed = dict(zip(needs, conform(table, [schema.columns[at] for at in needs]), strict=True))
    arrays = tuple(
        as_array(typed[at])[slice(None) if known.used.all() else known.used]
        if at in typed
        else np.full(len(known.actual), BLANK if column.kind == "category" else np.nan)
        for at, column in enumerate(schema.columns)
    )
    shares: tuple[float, ...] = ()
    if classes:
        weight = whole_weight(known.repeats, known.survey)
        seen = tally(known.actual.astype(np.int64), weight, classes)
        shares = tuple((seen / seen.sum()).tolist())
    notes = (*table.notes_on(typed.values()), *known.schema.notes)
    outcome = known.actual - schema.target.center
    binned = Binned(schema.columns, arrays)
    entities, times = read_row_keys(table, schema, known.used)
    return _Read(like, known, notes, arrays, binned, shares, outcome, entities, times)


def read_row_keys(table: Table, schema: Schema, used: Flags) -> tuple[Ints | None, Floats | None]:
    """Each row's entity and time by the schema's structure, where the table has those columns."""
    structure = schema.structure
    if name := structure.key_column:
        key = [schema.by_name.get(name) or Column(name, "id")]
    else:  # The leak guard can have removed some of them.
        key = [schema.by_name[name] for name in structure.key if name in schema.by_name]
    entities = times = None
    if key and all(match_name(column.name, table.names) for column in list_source_columns(key)):
        entities = hash_entities(table, key)[used]
    if structure.time and (name := match_name(structure.time, table.names)):
        with suppress(InputError):  # The model may not need this column.
            times = convert_times(type_times(table, name))[used]
    return entities, times


def outcomes_in(table: Table, target: Target) -> Floats:
    """Each row's amount or class position: NaN for a blank, and -1 for a class that is new."""
    [typed] = conform(table, [target.column])
    values = as_array(typed).astype(np.float64)
    if not target.classes:
        return values
    if target.column.kind == "category":
        values = np.where(values == BLANK, np.nan, values)
    outcome = np.where(np.isnan(values), np.nan, 0.0 if target.against_rest else -1.0)
    for position, label in list(enumerate(target.labels))[target.against_rest :]:
        is_named = target.column.kind == "category"
        code = FIRST_CATEGORY + target.column.category_of[label] if is_named else float(label)
        outcome[values == code] = position
    return outcome
