"""Which rows and columns of a table are learned from, with or without a target."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.engine.exclusions import ExcludedColumn, ExclusionReason
from leafwise.engine.features import choose_features
from leafwise.engine.jit import Flags, Floats
from leafwise.engine.number_ranges import record_range
from leafwise.engine.values import as_array
from leafwise.engine.weights import usable_rows, whole_weight
from leafwise.errors import InputError, require_known
from leafwise.tables.categories import only_rows
from leafwise.tables.column import Column, Typed
from leafwise.tables.options import Layout
from leafwise.tables.read import Data, open_any
from leafwise.tables.table import Table

if TYPE_CHECKING:
    from leafwise.engine.stored import Stored
    from leafwise.tables.pieces import Shelf


class Selection(TypedDict, total=False):
    count: str | None
    weight: str | None
    ignore: str | Sequence[str]
    keep: str | Sequence[str]
    columns: str | Sequence[str]


@dataclass(frozen=True)
class Inputs:
    """What a result was learned from. Models store it, to read new rows the same way."""

    source: str
    rows: int
    columns: tuple[Column, ...]
    count: str | None = None
    weight: str | None = None
    """With survey weights, the numbers of rows in groups and segments are effective ones."""
    set_aside: tuple[ExcludedColumn, ...] = ()
    notes: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)

    def __post_init__(self) -> None:
        if len(self.by_name) < len(self.columns):
            raise ValueError("a column is listed twice")

    @property
    def id_column(self) -> str | None:
        return next(
            (aside.column for aside in self.set_aside if aside.reason == ExclusionReason.ID), None
        )

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}


@dataclass(frozen=True, eq=False)
class Population:
    """Rows with no target."""

    schema: Inputs
    arrays: tuple[NDArray[Any], ...]
    weight: Floats | None
    table: Table
    used: Flags
    shelf: Shelf[Stored] | None = None
    """All the rows of a large table, of which these are then a sample."""

    @property
    def size(self) -> int:
        return len(self.arrays[0])


def gather(data: Data, apart: Sequence[str] = (), **selection: Unpack[Selection]) -> Population:
    """The columns named in `apart` are kept for another use."""
    require_known(selection, Selection.__annotations__)
    table = open_any(data)
    if table.whole is not None:
        from leafwise.engine.shelving import shelved  # It gathers the sample, and so needs us.

        return shelved(table, lambda sample: gather(sample, apart, **selection))
    count, weight = weight_columns(table, selection)
    if count and count == weight:
        raise InputError("--count and --weight must be different columns.")
    used, repeats, survey, notes = usable_rows(
        table, None, np.ones(len(table), bool), count, weight
    )
    size = int(used.sum() if repeats is None else repeats.sum())
    features, set_aside = choose_features(
        table,
        [name for name in (count, weight, *apart) if name],
        {},
        selection.get("ignore"),
        selection.get("keep"),
        selection.get("columns"),
        lambda typed: typed if used.all() else only_rows(typed, pl.Series(used)),
        size,
    )
    told = (*reading_notes(table, features, set_aside), *notes)
    arrays = tuple(map(as_array, features))
    columns = tuple(map(record_range, (typed.column for typed in features), arrays, strict=True))
    inputs = Inputs(table.name, size, columns, count, weight, set_aside, told, table.layout)
    return Population(inputs, arrays, whole_weight(repeats, survey), table, used)


def weight_columns(table: Table, selection: Selection) -> tuple[str | None, str | None]:
    """The columns of counts and of survey weights, as named or as the source declares."""
    if not len(table):
        raise InputError(f"{table.name} has a header but no rows.")
    count, weight = (n and table.find(n) for n in (selection.get("count"), selection.get("weight")))
    if table.weights and not (count or weight):
        amounts = table.cells[table.weights]
        return (amounts.name, None) if (amounts % 1 == 0).all() else (None, amounts.name)
    return count, weight


def reading_notes(
    table: Table, used: Sequence[Typed], set_aside: Sequence[ExcludedColumn]
) -> tuple[str, ...]:
    unexplained = [
        table.typed[aside.column]
        for aside in set_aside
        if aside.reason not in (ExclusionReason.IGNORED, ExclusionReason.ENTITY_KEY)
    ]
    return table.notes_on([*used, *unexplained])
