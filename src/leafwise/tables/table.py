"""A table: its cells as they came, and typed."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.display import Displayable
from leafwise.errors import InputError, suggest
from leafwise.tables.cells import filled_sample
from leafwise.tables.column import Column, ColumnNote, Typed, list_source_values
from leafwise.tables.kinds import habits_of, type_column
from leafwise.tables.names import match_name
from leafwise.tables.options import AskedKind, Layout, ReadOptions, parse_day
from leafwise.tables.origin import Origin
from leafwise.tables.pieces import Pieces
from leafwise.tables.quantities import Habits
from leafwise.threads import parallel_map


@dataclass(frozen=True, repr=False, eq=False)
class Table(Displayable):
    """Typing waits until it is asked for, since scoring uses the model's types instead."""

    name: str
    cells: pl.DataFrame
    options: ReadOptions = field(default_factory=ReadOptions)
    layout: Layout = field(default_factory=Layout)
    source_notes: tuple[str, ...] = ()
    weights: str | None = None
    """A column that the source itself declares to hold weights."""
    reread: Callable[[], pl.DataFrame] | None = None
    """Gives the cells as written, where reading them has already parsed some decimals."""
    whole: Pieces | None = None
    """For a large table, all its rows. The cells are then only a random sample."""
    whole_rows: int = 0
    part: Literal["sample", "piece"] | None = None
    """What these rows are of a large table."""
    wider: Habits = field(default_factory=Habits)
    """Those of the table that these rows were taken from."""
    origin: Origin = field(default_factory=Origin)
    unfiltered: Table | None = None
    """The table before `where`, whose dates show the day of the data."""

    @cached_property
    def raw(self) -> pl.DataFrame:
        """The cells as they came."""
        return self.reread() if self.reread else self.cells

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The typed values. Categories are Enums, and blanks are null."""
        return pl.DataFrame([typed.values for typed in self.typed.values()])

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(typed.column for typed in self.typed.values())

    @property
    def notes(self) -> tuple[str, ...]:
        """How the table was read, wherever there was something to decide."""
        return self.notes_on(self.typed.values())

    def notes_on(self, columns: Iterable[Typed]) -> tuple[str, ...]:
        """Columns with the same note share it."""
        named: dict[str, list[str]] = {}
        for typed in list_source_values(columns):
            for note in typed.notes:
                note = (
                    re.sub(r" \(first in row \S+\)", " in the sample", note) if self.part else note
                )
                named.setdefault(note, []).append(typed.column.name)
        notes = (ColumnNote.from_columns(names, note) for note, names in named.items())
        return (*self.source_notes, *notes)

    def __len__(self) -> int:
        return self.cells.height

    @property
    def height(self) -> int:
        """With the rows beyond any sample."""
        return len(self) if self.whole is None else self.whole_rows

    @property
    def sample(self) -> Table:
        """The rows that are in memory, as a table of their own."""
        return self if self.whole is None else replace(self, whole=None)

    def only(self, rows: pl.Series, *notes: str) -> Table:
        return replace(
            self,
            cells=self.raw.filter(rows),
            reread=None,
            whole=None,
            source_notes=self.source_notes + notes,
        )

    def with_as_of(self, as_of: date | str | None) -> Table:
        """The same rows, as of this day. None leaves the table as it is."""
        day = parse_day("as_of", as_of)
        if day is None or day == self.options.as_of:
            return self
        whole = self.whole and self.whole.through(lambda piece: piece.with_as_of(day))
        table = replace(self, options=replace(self.options, as_of=day), whole=whole)
        for name in vars(self).keys() - vars(table).keys():  # Typing does not depend on the day.
            vars(table)[name] = vars(self)[name]
        return table

    def row_hashes(self) -> NDArray[np.uint64]:
        """Whatever the order of the columns. An upgrade of Polars may change them."""
        cells = self.raw[[name for name in sorted(self.names) if self.raw[name].dtype != pl.Object]]
        return cells.cast({pl.Categorical: pl.String, pl.Enum: pl.String}).hash_rows().to_numpy()

    def row_name(self, at: int) -> str:
        return "one row" if self.part else f"row {at + 1:,}"

    def find(self, name: str) -> str:
        """The column that the user means by this name."""
        if (found := match_name(name, self.names)) is None:
            hint = suggest(str(name), self.names)
            if not self.layout.header and self.options.names is None:
                hint = f"It has no header: name its columns with --names, or add --header. {hint}"
            raise InputError(f"There is no column {name!r} in {self.name}. {hint}")
        return found

    @cached_property
    def names(self) -> Collection[str]:
        return dict.fromkeys(self.cells.columns)

    def options_for(self, name: str) -> ReadOptions:
        """With only the blank words that are for every column, or for this one as COL=TEXT."""
        if not any("=" in word for word in self.options.blank_words):
            return self.options
        words = []
        for word in self.options.blank_words:
            column, equals, text = word.partition("=")
            meant = match_name(column, self.names) if equals else None
            words += [word] if meant is None else [text.strip()] if meant == name else []
        return replace(self.options, missing=words)

    @cached_property
    def typed(self) -> dict[str, Typed]:
        asked = {self.find(name): kind for name, kind in self.options.types.items()}
        _ = self.habits  # Worked out here once, and not by each thread.
        typed = parallel_map(
            lambda name: self.typed_as(name, asked.get(name)), self.names, len(self)
        )
        return dict(zip(self.names, typed, strict=True))

    def typed_as(self, name: str, kind: AskedKind | None) -> Typed:
        sample, options = self._samples[name], self.options_for(name)
        return type_column(self.cells[name], sample, kind, options, self.habits)

    @cached_property
    def habits(self) -> Habits:
        parsed_points = self.reread is not None
        own = habits_of(self._samples.values(), self.layout.delimiter, has_points=parsed_points)
        day_first = self.wider.day_first if own.day_first is None else own.day_first
        return replace(own, decimal=own.decimal or self.wider.decimal, day_first=day_first)

    @cached_property
    def _samples(self) -> dict[str, list[str]]:
        return {
            cells.name: filled_sample(cells, self.options_for(cells.name).blank_words)
            if cells.dtype == pl.String
            else []
            for cells in self.cells
        }
