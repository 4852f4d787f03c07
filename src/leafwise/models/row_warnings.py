"""Flagging scored rows that hold something training never saw."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from leafwise.tables.cells import as_text
from leafwise.tables.column import Column, Typed, list_source_values
from leafwise.tables.table import Table


class Fallbacks(NamedTuple):
    """What a model does with an unseen category, and with an unexpected blank number or date."""

    category: str
    amount: str


BY_DEFAULT_BRANCH = Fallbacks("takes the default branch", "takes the default branch")
BY_DISTANCE = Fallbacks("matches none of the usual ones", "counts as the average")


def row_warnings(table: Table, columns: Sequence[Typed], fallbacks: Fallbacks) -> pl.Series:
    """For each row, what was unfamiliar and how it was treated; null for most rows."""
    warnings = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    for typed in list_source_values(columns):
        for odd, template in _oddities(typed, fallbacks):
            if len(rows := odd.arg_true()):
                name = typed.column.name
                cells = as_text(table.raw[table.find(name)].gather(rows)).str.strip_chars()
                before, slot, after = template.partition("{}")
                said = f"{name} {before}" + cells + after if slot else f"{name} {before}"
                earlier = (warnings.gather(rows) + "; ").fill_null("")
                warnings = warnings.scatter(rows, earlier + said)
    return warnings


class Warnings(NamedTuple):
    """What follows a column's name, with {} for the cell; None where there is no such oddity."""

    unread: str
    blank: str | None
    not_a_flag: str | None
    out_of_range: str | None

    @classmethod
    def of(cls, column: Column, fallbacks: Fallbacks) -> Warnings:
        if column.kind == "category":
            fallback = fallbacks.category
            unread = f"'{{}}' was not seen in training and {fallback}"
        else:
            fallback = fallbacks.amount
            unread = f"'{{}}' is not a {column.kind} and counts as blank"
        return cls(
            unread,
            None if column.has_blanks else f"is blank, unlike in training, and {fallback}",
            "is {}, but was only 0 or 1 in training" if column.is_flag else None,
            "is far outside its range in training" if column.limits else None,
        )


def _oddities(typed: Typed, fallbacks: Fallbacks) -> Iterator[tuple[pl.Series, str]]:
    said, blank = Warnings.of(typed.column, fallbacks), typed.values.is_null()
    if typed.unread is not None:
        blank &= ~typed.unread
        yield typed.unread, said.unread
    if said.blank:
        yield blank, said.blank
    if said.not_a_flag:
        yield ~typed.values.cast(pl.Float64).is_in([0.0, 1.0]), said.not_a_flag
    if said.out_of_range and typed.column.limits:
        yield ~typed.values.cast(pl.Float64).is_between(*typed.column.limits), said.out_of_range
