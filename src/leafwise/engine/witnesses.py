"""Rows that show what a sample missed, such as a rare category or a blank.

With them added, a sample gives the columns and classes that the whole table would.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from leafwise.engine.exclusions import ExclusionReason
from leafwise.engine.inputs import Inputs
from leafwise.tables.cells import as_text, is_plain
from leafwise.tables.column import Typed
from leafwise.tables.large import joined
from leafwise.tables.table import Table

_MOST = 50_000
"""Categories beyond these count as unseen ones."""

Oddity = tuple[str, pl.Series, pl.Series | None]
"""Its name, the rows that have it, and the cells that tell one case of it from another."""


class Witnesses(NamedTuple):
    rows: Table
    about: pl.Series
    """What each shows."""

    @classmethod
    def among(cls, piece: Table, oddities: Iterator[Oddity], used: pl.Series) -> Witnesses:
        found = [pl.DataFrame(schema={"about": pl.String, "row": pl.get_index_type()})]
        for name, is_odd, cells in oddities:
            if len(rows := (is_odd & used).arg_true()):
                about = pl.lit(name) if cells is None else f"{name}\0" + as_text(cells.gather(rows))
                found.append(
                    pl.select(about=about, row=rows).unique(
                        "about", keep="first", maintain_order=True
                    )
                )
        firsts = pl.concat(found).head(_MOST)
        return cls(Table(piece.name, piece.raw[firsts["row"]], piece.options), firsts["about"])

    def plus(self, other: Witnesses) -> Witnesses:
        is_new = ~other.about.is_in(self.about.implode())
        if len(self.about) >= _MOST or not is_new.any():
            return self
        return Witnesses(
            joined([self.rows, other.rows.only(is_new)]),
            pl.concat([self.about, other.about.filter(is_new)]),
        )


def oddities_in(piece: Table, typed: Sequence[Typed], usual: dict[str, object]) -> Iterator[Oddity]:
    """`usual` has the one value, or None, of each column that the sample found no use for."""
    for one in typed:
        column, values = one.column, one.values
        if column.kind == "category" and one.unread is not None:
            yield column.name, one.unread, piece.raw[piece.find(column.name)]
        if not column.has_blanks and values.has_nulls():
            yield (
                f"{column.name} is blank",
                values.is_null()
                & (True if one.unread is None or column.kind != "category" else ~one.unread),
                None,
            )
        if column.is_fraction:
            values = values.cast(pl.Float64)
            yield f"{column.name} is large", values.abs() > 1, None
            yield f"{column.name} is no flag", ~values.is_in([0.0, 1.0]) & column.is_flag, None
    for name, value in usual.items():
        yield f"{name} varies", as_text(piece.raw[name]).ne_missing(value), None


def usual_values(sample: Table, schema: Inputs) -> dict[str, object]:
    reasons = ExclusionReason.CONSTANT, ExclusionReason.ALWAYS_MISSING
    idle = (excluded.column for excluded in schema.set_aside if excluded.reason in reasons)
    return {
        name: as_text(sample.raw[name].head(1))[0] for name in idle if is_plain(sample.raw[name])
    }
