"""From a table and a question to rows that a learner can use."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.engine.derived_dates import describe_reference_day
from leafwise.engine.inputs import Inputs, reading_notes, weight_columns
from leafwise.engine.jit import Flags, Floats
from leafwise.engine.memory import Binned, MemoryRows
from leafwise.engine.number_ranges import record_range
from leafwise.engine.predictors import choose_predictors
from leafwise.engine.question import Question as Question
from leafwise.engine.rows import Rows
from leafwise.engine.samples import each_outcome, with_outcomes
from leafwise.engine.structure.description import Structure
from leafwise.engine.structure.detection import LabelledRows
from leafwise.engine.structure.row_keys import convert_gap, convert_times, type_times
from leafwise.engine.target import Target, Task, encode_target, known_outcomes, type_target
from leafwise.engine.values import as_array
from leafwise.engine.weights import usable_rows, whole_weight
from leafwise.errors import InputError, require_choice, require_known
from leafwise.tables.categories import only_rows
from leafwise.tables.cells import is_plain
from leafwise.tables.column import Typed, get_reference_day
from leafwise.tables.large import joined
from leafwise.tables.read import Data, open_any
from leafwise.tables.table import Table
from leafwise.threads import parallel_map

if TYPE_CHECKING:
    from leafwise.engine.stored import StoredRows


@dataclass(frozen=True, kw_only=True)
class Schema(Inputs):
    target: Target
    checksums: tuple[int, ...] = ()
    """Of the outcomes in each table that it was made from, to tell when it is tested on one."""
    structure: Structure = field(default_factory=Structure)

    @property
    def id_column(self) -> str | None:
        return (self.structure.period and self.structure.key_column) or super().id_column


def checksum_of(outcome: Floats) -> int:
    return zlib.crc32(np.append(outcome[:: len(outcome) // 4096 + 1], len(outcome)).tobytes())


@dataclass(frozen=True, eq=False)
class Problem:
    schema: Schema
    rows: MemoryRows
    arrays: tuple[NDArray[Any], ...]
    """The values of each of the schema's columns, for every row of any fold."""
    table: Table
    used: Flags
    """Which of the table's rows these are."""
    is_sample: bool = False
    """Whether there are more rows like these, so that none need be used twice."""
    shared: dict[Any, Any] = field(default_factory=dict)
    """Work that several learners on these very rows can use."""
    everyone: StoredRows | None = None
    """All the rows of a large table, of which `rows` is then a sample."""

    @property
    def all_rows(self) -> Rows:
        """For work that is a sum over blocks."""
        return self.everyone or self.rows

    def on(self, rows: MemoryRows) -> Problem:
        """With a cache of its own, so that fits on the same rows can run side by side."""
        if rows is self.rows:
            schema = replace(self.schema, rows=self.all_rows.size)
            return replace(self, schema=schema, rows=replace(rows))
        schema = replace(self.schema, rows=rows.size)
        return replace(self, schema=schema, rows=replace(rows), shared={}, everyone=None)

    def sample(self, note: str) -> Problem:
        """Only the sample of a large table, with a note that says what it was used for."""
        schema = replace(self.schema, rows=self.rows.size, notes=(*self.schema.notes, note))
        return replace(self, schema=schema, everyone=None)

    def array(self, name: str) -> NDArray[Any]:
        return self.arrays[self._positions[name]]

    def without(self, names: Collection[str]) -> Problem:
        """The same rows, and so the same folds, with fewer columns."""
        columns = tuple(column for column in self.schema.columns if column.name not in names)
        arrays = tuple(self.array(column.name) for column in columns)
        rows = replace(self.rows, binned=Binned(columns, arrays, may_be_exact=not self.everyone))
        kept = [self._positions[column.name] for column in columns]
        schema, everyone = (
            replace(self.schema, columns=columns),
            self.everyone and self.everyone.only(kept, rows),
        )
        return replace(self, schema=schema, rows=rows, arrays=arrays, shared={}, everyone=everyone)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.schema.by_name)}


def pose(data: Data, target: str, **question: Unpack[Question]) -> Problem:
    _check(question)
    table = with_outcomes(open_any(data).with_as_of(question.get("as_of")), target)
    if table.whole is not None:
        return _pose_large(table, target, question)
    return _build_problem(table, table.find(target), question, sampled_share=1.0)


def _build_problem(table: Table, target: str, question: Question, sampled_share: float) -> Problem:
    task = question.get("task")
    count, weight = weight_columns(table, question)
    roles = [name for name in (target, count, weight) if name]
    if len(set(roles)) < len(roles):
        raise InputError("The target, --count and --weight must be different columns.")

    outcomes = type_target(table, target, task)
    used, repeats, survey, notes = usable_rows(
        table, target, known_outcomes(outcomes).to_numpy(), count, weight
    )
    mask = None if used.all() else pl.Series(used)

    def narrow(typed: Typed) -> Typed:
        return typed if mask is None else only_rows(typed, mask)

    total = whole_weight(repeats, survey)
    is_boolean = table.cells[target].dtype == pl.Boolean
    goal, outcome = encode_target(
        narrow(outcomes), is_boolean, total, task, question.get("positive")
    )
    if task is None and len(goal.classes) > 2 and goal.column.kind == "number":
        notes.append(f"Took each value of {target} as a class; --task regression takes amounts.")

    size = len(outcome) if repeats is None else int(repeats.sum())
    labelled = LabelledRows(
        table, used, narrow, outcome, bool(goal.classes), repeats, sampled_share
    )
    features, set_aside, structure, entities = choose_predictors(labelled, roles, question, size)
    arrays = tuple(map(as_array, features))
    pairs = [(typed.column, array) for typed, array in zip(features, arrays, strict=True)]
    columns = tuple(parallel_map(lambda pair: record_range(*pair), pairs, len(outcome) // 16))
    if reference := get_reference_day(columns):
        notes.append(describe_reference_day(reference))
    schema = Schema(
        table.name,
        size,
        columns,
        count,
        weight,
        set_aside,
        (*reading_notes(table, [outcomes, *features], set_aside), *notes),
        replace(table.layout, target=target),
        target=goal,
        checksums=(checksum_of(outcome),),
        structure=structure,
    )
    rows = MemoryRows(
        Binned(columns, arrays), len(goal.classes), outcome, repeats, survey, entities
    )
    return Problem(schema, _attach_times(rows, table, used, structure), arrays, table, used)


def _attach_times(rows: MemoryRows, table: Table, used: Flags, structure: Structure) -> MemoryRows:
    if structure.time is None:
        return rows
    times = type_times(table, structure.time)
    gap = convert_gap(structure.gap, times.column)
    return replace(rows, times=convert_times(times)[used], gap=gap)


def _pose_large(table: Table, target: str, question: Question) -> Problem:
    from leafwise.engine.shelving import shelved  # It needs us.

    target = table.find(target)
    share = len(table) / table.height

    def from_sample(sample: Table) -> Problem:
        try:
            return _build_problem(sample, target, question, share)
        except InputError:  # The sample may only lack a class.
            if not is_plain(sample.raw[target]):
                raise
            extended = joined([sample, each_outcome(table, target)])
            return _build_problem(extended, target, question, share)

    return shelved(table, from_sample)


def _check(question: Question) -> None:
    require_known(question, Question.__annotations__)
    if (task := question.get("task")) is not None:
        require_choice("task", task, get_args(Task))
