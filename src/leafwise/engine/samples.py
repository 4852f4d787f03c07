"""Making a large table's sample fit for a question about one target."""

from dataclasses import replace

import polars as pl

from leafwise.engine.witnesses import Witnesses
from leafwise.tables.categories import learn_categories
from leafwise.tables.cells import as_text, is_plain, without_blanks
from leafwise.tables.large import fold, narrowed
from leafwise.tables.table import Table
from leafwise.words import counted

_ENOUGH_FILLED = 0.8


def with_outcomes(table: Table, target: str) -> Table:
    """Where many rows have no outcome, the sample is drawn again from those that have one."""
    name = table.find(target)
    if table.whole is None or not is_plain(table.raw[name]):
        return table
    column, declared = table.typed[name].column, table.options_for(name).blank_words

    def is_filled(rows: Table) -> pl.Series:
        text = as_text(rows.raw[name])
        if column.kind == "number":
            return without_blanks(text, declared).is_not_null()
        return learn_categories(text, declared, exact=column.exact).values.is_not_null()

    if is_filled(table).sum() >= _ENOUGH_FILLED * len(table):
        return table
    if not len(kept := narrowed(table, is_filled)):
        return table
    note = f"Left out {counted(table.height - kept.height, 'row')} with no {name}."
    return replace(kept, source_notes=(*table.source_notes, note), origin=table.origin)


def each_outcome(table: Table, target: str) -> Table:
    """A row for each value of the target."""
    name = table.find(target)

    def of_piece(piece: Table, _: int) -> Witnesses:
        every = pl.repeat(True, len(piece), eager=True)
        return Witnesses.among(
            piece, iter([("", every, piece.raw[name])]), piece.raw[name].is_not_null()
        )

    return fold(table, of_piece, Witnesses.plus).rows
