"""A large table is held as a random sample of its rows, with a way to reach them all."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.allowance import allowance
from leafwise.tables.pieces import Join, Pieces, Step, Stream
from leafwise.tables.sources.files import stacked
from leafwise.tables.table import Table

_MOST_SAMPLED, _FEWEST_SAMPLED = 200_000, 60_000
_BYTES_TO_A_SAMPLED_CELL = 200
"""What the costliest work on a sample takes, with room to spare."""
_MOST_NOTES = 10


def sample_size(columns: int) -> int:
    fitting = allowance() // (_BYTES_TO_A_SAMPLED_CELL * max(1, columns))
    return min(_MOST_SAMPLED, max(_FEWEST_SAMPLED, fitting))


def _sampled(pieces: Stream, name: str | None) -> Table:
    """The rows that draw the lowest lots, in their order. If those are all, it is a plain table."""
    kept: list[tuple[Table, Any]] = []
    rows, bar, notes = 0, 1.0, dict[str, None]()
    for number, piece in enumerate(pieces):
        lots, size = np.random.default_rng(number).random(len(piece)), sample_size(len(piece.names))
        kept.append((piece.only(pl.Series(lots <= bar)), lots[lots <= bar]))
        rows, notes = rows + len(piece), notes | dict.fromkeys(piece.source_notes)
        if sum(len(own) for _, own in kept) > 2 * size:
            kept, bar = _lowest(kept, size)
        progress.step(f"Reading {piece.name}: {rows:,} rows so far")
    [(sample, _)], _ = _lowest(kept, size)
    sample = replace(sample, name=name or sample.name, source_notes=tuple(notes)[:_MOST_NOTES])
    return with_whole(sample, pieces, rows)


def with_whole(sample: Table, pieces: Pieces, rows: int) -> Table:
    if len(sample) >= rows:
        return replace(sample, part=None)
    names, habits = list(sample.names), sample.habits

    def like_the_sample(piece: Table) -> Table:
        return replace(_padded(piece, names), part="piece", wider=habits)

    return replace(sample, whole=pieces.through(like_the_sample), whole_rows=rows, part="sample")


def _padded(table: Table, names: list[str]) -> Table:
    """A key of JSON Lines may be absent from a whole piece."""
    if list(table.names) == names:
        return table
    cells = table.raw.with_columns(pl.lit(None).alias(n) for n in names if n not in table.names)
    return replace(table, cells=cells[names], reread=None)


def _lowest(kept: Sequence[tuple[Table, Any]], size: int) -> tuple[list[tuple[Table, Any]], float]:
    table, lots = joined([table for table, _ in kept]), np.concatenate([own for _, own in kept])
    bar = float(np.partition(lots, size - 1)[size - 1]) if len(lots) > size else 1.0
    return [(table.only(pl.Series(lots <= bar)), lots[lots <= bar])], bar


def joined(tables: Sequence[Table]) -> Table:
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    cells = stacked([_padded(table, names) for table in tables]).rechunk()
    return replace(tables[0], cells=cells, reread=None, whole=None)


def fold[R](table: Table, step: Step[R], join: Join[R]) -> R:
    """Over all the rows of a table, large or not."""
    return step(table, 0) if table.whole is None else table.whole.fold(progress.hushed(step), join)


def pieces_of(table: Table) -> Iterable[Table]:
    """One after another, in this process. A table in memory is one piece."""
    if table.whole is None:
        return [table]
    assert isinstance(table.whole, Stream)
    return table.whole


def by_piece(make: Callable[[Table], pl.DataFrame], table: Table) -> Any:
    """What `make` gives for all the rows: a frame; for a large table, Frames or a Spark frame."""
    if table.whole is None:
        return make(table)
    # The sample's notes do for all.
    return table.whole.frames(progress.hushed(make), make(table.sample).clear())


def narrowed(table: Table, rows: Callable[[Table], pl.Series]) -> Table:
    """Only the rows that a test picks from each piece."""

    def only(piece: Table) -> Table:
        return piece.only(rows(piece))

    if table.whole is None:
        return replace(only(table), wider=table.habits)
    return sample_of(table.whole.through(progress.hushed(only)), table.name)


def sample_of(pieces: Pieces, name: str | None = None) -> Table:
    if isinstance(pieces, Stream):
        return _sampled(pieces, name)
    return pieces.sampled()  # type: ignore[attr-defined, no-any-return]
