"""Encoding a large table, a piece at a time, the way that its sample was."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.engine.bins import Bins
from leafwise.engine.inputs import Inputs, Population
from leafwise.engine.jit import Floats, tally
from leafwise.engine.labelled import find_weight_scaling, outcomes_in
from leafwise.engine.memory import Binned
from leafwise.engine.problem import Problem, checksum_of
from leafwise.engine.rare_classes import add_rare_rows, find_rare_classes, weight_classes
from leafwise.engine.rows import weight_of
from leafwise.engine.stored import Stored, StoredRows
from leafwise.engine.structure.row_keys import convert_times, hash_entities, type_times
from leafwise.engine.values import as_array
from leafwise.engine.weights import (
    RowCountNote,
    WeightScaling,
    describe_cap,
    weighting_note,
    weights_as_given,
)
from leafwise.engine.witnesses import Oddity, Witnesses, oddities_in, usual_values
from leafwise.tables.column import Column, get_anchor_column, get_training_day
from leafwise.tables.conform import add_latest_rows, conform
from leafwise.tables.large import joined
from leafwise.tables.pieces import Shelf
from leafwise.tables.table import Table
from leafwise.words import counted, listing


class _Found(NamedTuple):
    rows: int
    unused: int
    sums: Floats
    """Of the outcome, as for a tree's root."""
    unread: dict[str, int]
    witnesses: Witnesses

    def plus(self, other: _Found) -> _Found:
        unread = {name: count + other.unread[name] for name, count in self.unread.items()}
        totals = self.rows + other.rows, self.unused + other.unused, self.sums + other.sums
        return _Found(*totals, unread, self.witnesses.plus(other.witnesses))


@dataclass(frozen=True)
class _Encoder:
    """It goes to where the pieces are, so it holds no rows."""

    schema: Inputs
    usual: dict[str, object]
    scaling: WeightScaling
    bins: Bins | None
    key: tuple[Column, ...]
    time: Column | None

    def __call__(self, piece: Table, number: int) -> tuple[Stored, _Found]:
        schema, target = self.schema, getattr(self.schema, "target", None)
        piece = piece.with_as_of(get_training_day(schema.columns))
        typed = conform(piece, schema.columns)
        oddities: list[Oddity] = list(oddities_in(piece, typed, self.usual))
        outcome = outcomes_in(piece, target) - target.center if target else np.zeros(len(piece))
        repeats, survey = weights_as_given(piece, np.isfinite(outcome), schema.count, schema.weight)
        used, weights = repeats > 0, repeats * self.scaling.apply(survey)
        classes = len(target.classes) if target else 0
        if target and classes:
            oddities.append(("", pl.Series(outcome < 0), piece.raw[target.name]))
        times = convert_times(conform(piece, [self.time])[0]) if self.time else None
        if times is not None:  # A stated time is then refused, as it is in memory.
            oddities.append(("the time is blank", pl.Series(np.isneginf(times)), None))
        witnesses = Witnesses.among(piece, iter(oddities), pl.Series(used))
        used &= (outcome >= 0) | (not classes)
        rows: Any = slice(None) if used.all() else used
        arrays, count = [as_array(one)[rows] for one in typed], int(used.sum())
        outcome = outcome[rows].astype(np.float64 if target and not classes else np.uint16)
        weight = weights[rows] if schema.count or schema.weight else None
        stored = Stored(
            self.bins.encode(arrays, slice(0, count)) if self.bins else arrays,
            outcome,
            weight,
            hash_entities(piece, self.key, number).view(np.uint64)[rows] if self.key else number,
            None if times is None else times[rows],
        )
        amounts = (one for one in typed if one.column.kind != "category")
        unread = {
            one.column.name: 0 if one.unread is None else int(one.unread.sum()) for one in amounts
        }
        sums = tally(outcome, weight, classes) if classes else _moments(outcome, weight)
        return stored, _Found(int(repeats[rows].sum()), len(piece) - count, sums, unread, witnesses)


def _moments(outcome: Floats, weight: Floats | None) -> Floats:
    weight = np.ones(len(outcome)) if weight is None else weight
    return np.array([weight.sum(), (weight * outcome).sum(), (weight * outcome * outcome).sum()])


def shelved[P: Problem | Population](table: Table, from_sample: Callable[[Table], P]) -> P:
    """What the sample gives, with all the rows beside it. If it missed any, it takes two passes."""
    made: Any = _coarse(from_sample(table.sample))
    if anchor := get_anchor_column(made.schema.columns):
        table = add_latest_rows(table, anchor)
        made = _coarse(from_sample(table.sample))
    target = getattr(made.schema, "target", None)
    rare_classes = find_rare_classes(made.rows, len(table) / table.height) if target else []
    if target and rare_classes:
        table = add_rare_rows(table, target, rare_classes)
        made = _coarse(from_sample(table.sample))
    scale = find_weight_scaling(table, target, made.schema.count, made.schema.weight)
    shelf, found = _encoded(table, made, scale)
    if len(found.witnesses.about):
        del shelf
        made = _coarse(from_sample(joined([table.sample, found.witnesses.rows])))
        shelf, found = _encoded(table, made, scale)
    own = (note for note in made.schema.notes if not isinstance(note, RowCountNote))
    schema = replace(
        made.schema,
        rows=found.rows,
        notes=(*_notes(table, made, found), *describe_cap(made.schema.weight, scale), *own),
    )
    if isinstance(made, Population):
        return cast(P, replace(made, schema=schema, shelf=shelf))
    shares = tuple((found.sums / found.sums.sum()).tolist()) if made.rows.classes else ()
    is_fair, repeats = np.flatnonzero(made.used) < len(table), made.rows.repeats
    checksums = (checksum_of(made.rows.outcome[is_fair]),)
    schema = replace(schema, target=replace(schema.target, shares=shares), checksums=checksums)
    some = replace(made.rows, repeats=is_fair if repeats is None else repeats * is_fair)
    if rare_classes:
        some = weight_classes(some, found.sums)
    everyone = StoredRows(shelf, some, found.rows, found.sums)
    return cast(P, replace(made, schema=schema, rows=some, everyone=everyone))


def _encoded(
    table: Table, made: Problem | Population, scale: WeightScaling
) -> tuple[Shelf[Stored], _Found]:
    assert table.whole is not None
    progress.step("Encoding the rows")
    return table.whole.keep(_encoder_for(made, scale), _Found.plus)


def _notes(table: Table, made: Problem | Population, found: _Found) -> Iterator[str]:
    yield (
        f"{table.name} was read in pieces. Its columns' kinds, bins and scales, and any checks for "
        f"leaks or overfitting, come from a sample of {len(table):,} of its {table.height:,} rows."
    )
    target = getattr(made.schema, "target", None)
    if found.unused:
        roles = (target and target.name, made.schema.count, made.schema.weight)
        lacking = listing([*filter(None, roles)], "or")
        yield f"Left out {counted(found.unused, 'row')} with no {lacking}."
    if weight := made.schema.weight:
        yield weighting_note(
            weight, float(weight_of(found.sums, len(target.classes) if target else 0))
        )
    for name, count in found.unread.items():
        if count:
            yield f"{name}: in all, read {counted(count, 'cell')} of another kind as blank."


def _coarse(made: Problem | Population) -> Problem | Population:
    if isinstance(made, Population):
        return made
    binned = Binned(made.schema.columns, made.arrays, may_be_exact=False)
    return replace(made, rows=replace(made.rows, binned=binned))


def _encoder_for(made: Problem | Population, scale: WeightScaling) -> _Encoder:
    schema, table = made.schema, made.table
    usual = usual_values(table, schema)
    if isinstance(made, Population):
        return _Encoder(schema, usual, scale, None, (), None)
    structure = made.schema.structure
    time = type_times(table, structure.time).column if structure.time else None
    key = tuple(schema.by_name.get(name) or table.typed[name].column for name in structure.key)
    return _Encoder(schema, usual, scale, made.rows.bins, () if time else key, time)
