"""What every model can do, with or without a target."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.display import Displayable
from leafwise.engine.inputs import Inputs
from leafwise.engine.jit import Arrays, Flags
from leafwise.engine.redaction import is_redacted, redact_schema, restore_categories
from leafwise.engine.values import as_array
from leafwise.files import StrPath
from leafwise.models.batch_checks import check_units
from leafwise.models.row_warnings import Fallbacks, row_warnings
from leafwise.tables.column import Column, Typed, get_reference_day
from leafwise.tables.conform import conform, pin_reference_day
from leafwise.tables.large import by_piece
from leafwise.tables.options import one_or_many, parse_day
from leafwise.tables.pieces import collected
from leafwise.tables.read import Data, open_any, open_lazily, open_table
from leafwise.tables.table import Table


@dataclass(frozen=True, repr=False, eq=False)
class Fitted(Displayable, ABC):
    kind: ClassVar[str]
    fallbacks: ClassVar[Fallbacks]
    schema: Inputs

    @property
    @abstractmethod
    def needs(self) -> tuple[int, ...]:
        """The positions of the schema's columns that predictions depend on, rising."""

    @abstractmethod
    def _outputs(self, arrays: Arrays, rows: int, *, reasons: bool) -> pl.DataFrame: ...

    @abstractmethod
    def to_plain(self) -> Any:
        """What the model file holds besides the schema."""

    @classmethod
    @abstractmethod
    def from_plain(cls, schema: Any, plain: Any) -> Self:
        """Raises ValueError if the parts do not fit together."""

    @property
    def notes(self) -> tuple[str, ...]:
        return self.schema.notes

    @property
    def output_names(self) -> list[str]:
        """The columns that `predict` gives."""
        return self._outputs([np.zeros(0, np.uint32) for _ in self.needs], 0, reasons=False).columns

    @property
    def used_columns(self) -> list[Column]:
        return [self.schema.columns[index] for index in self.needs]

    def predict(self, data: Data, *, as_of: date | str | None = None) -> pl.DataFrame:
        """One row of predictions for each row given, in order. Spark rows give a Spark frame.

        Args:
            data: The rows.
            as_of: The day that they describe, for a model that counts the time since a date.
        """
        return collected(by_piece(self._predict, self.read_new_rows(data, as_of, lazily=True)))

    def score(
        self, data: Data, *, as_of: date | str | None = None, force: bool = False
    ) -> pl.DataFrame:
        """The rows as they were given, each with its predictions, reason and any warning.

        Args:
            data: The rows.
            as_of: The day that they describe, for a model that counts the time since a date.
            force: Score even if a column seems to have changed its unit.
        """
        return collected(self.scores(data, as_of=as_of, force=force))

    def scores(self, data: Data, *, as_of: date | str | None = None, force: bool = False) -> Any:
        """The same for `lw.write`: a large table's are made piece by piece as they are written."""
        table = self.read_new_rows(data, as_of, lazily=True)
        if not force:
            check_units(table, self.used_columns)
        return by_piece(self._score, table)

    def read_new_rows(
        self, data: Data, as_of: date | str | None = None, *, lazily: bool = False
    ) -> Table:
        """Open new rows with training's layout, and settle the day that their ages count to."""
        columns = self.used_columns
        needs_sample = get_reference_day(columns) is not None and as_of is None
        open_source = open_lazily if lazily and not needs_sample else open_any
        table = open_source(data, like=self.schema.layout).with_as_of(as_of)
        return pin_reference_day(table, columns)

    def _predict(self, data: Table) -> pl.DataFrame:
        table, typed = self._read(data)
        return self._outputs(list(map(as_array, typed)), len(table), reasons=False)

    def _score(self, data: Table) -> pl.DataFrame:
        table, typed = self._read(data)
        added = self._outputs(list(map(as_array, typed)), len(table), reasons=True)
        return self._scored(table, typed, added)

    def arrays_for(self, data: Data, rows: Flags | slice = slice(None)) -> Arrays:
        """The columns that it needs, as it sees them."""
        return [as_array(typed)[rows] for typed in self._read(data)[1]]

    def redact(self) -> Self:
        """The model as it is stored: the same predictions, and no values of unused columns."""
        return replace(self, schema=redact_schema(self.schema, self.needs))

    def restore_categories(self, table: Table) -> Self:
        """The model with the categories that `redact` removed, as `table` has them."""
        if not any(map(is_redacted, self.schema.columns)):
            return self
        return replace(self, schema=restore_categories(self.schema, table))

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        from leafwise.models.storage import save

        save(self, path, overwrite=overwrite)

    def to_sql(
        self,
        table: str = "data",
        dialect: str = "duckdb",
        *,
        carry: str | Sequence[str] = (),
        names: Sequence[str] = (),
        reasons: bool = False,
        expected_value: bool = False,
        warnings: bool = False,
        as_of: date | str | None = None,
    ) -> str:
        """One SELECT that gives what `predict` gives, after the columns named in `carry`.

        `names` are the table's own spellings of any columns that training spelt otherwise.
        """
        from leafwise.export.sql.select import Wanted, to_sql

        wanted = Wanted(
            one_or_many(carry), reasons, expected_value, warnings, parse_day("as_of", as_of)
        )
        return to_sql(self, table, dialect, one_or_many(names), wanted)

    def to_pmml(self, *, as_of: date | str | None = None) -> str:
        """A tree, rule set or scorecard as PMML 4.4."""
        from leafwise.export.pmml.document import to_pmml

        return to_pmml(self, parse_day("as_of", as_of))

    def to_svg(self) -> str:
        """A picture of a tree or scorecard."""
        from leafwise.views.slides import svg_of

        return svg_of(self)

    def to_png(self) -> bytes:
        from leafwise.views.slides import png_of

        return png_of(self)

    def _scored(self, table: Table, typed: list[Typed], added: pl.DataFrame) -> pl.DataFrame:
        added = added.with_columns(warning=row_warnings(table, typed, self.fallbacks))
        return table.raw.hstack(beside(added, table))

    def _read(self, data: Data) -> tuple[Table, list[Typed]]:
        table = open_table(data, like=self.schema.layout)
        typed = conform(table, self.used_columns)
        for note in table.notes_on(typed):
            progress.tell(note)
        return table, typed


def beside(added: pl.DataFrame, table: Table) -> pl.DataFrame:
    return added.rename(free_names(added.columns, table.names, table.name))


def free_names(ours: Iterable[str], theirs: Iterable[str], table: str) -> dict[str, str]:
    """Our columns' names, changed where the table has one of the same name."""
    taken, free = {name.casefold() for name in theirs}, {name: name for name in ours}
    for name in free:
        while free[name].casefold() in taken:
            free[name] = f"leafwise_{free[name]}"
        if free[name] != name:
            progress.tell(f"{table} has its own column {name!r}, so ours is {free[name]!r}.")
    return free
