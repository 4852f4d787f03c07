"""Faults of a whole batch of new rows, which no single row shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.engine.number_ranges import CERTAIN_FACTOR, compare_scales
from leafwise.engine.values import as_array
from leafwise.errors import InputError
from leafwise.tables.cells import TRIMMED, as_text, spread_sample
from leafwise.tables.column import Column
from leafwise.tables.conform import conform
from leafwise.tables.large import pieces_of
from leafwise.tables.pieces import parted
from leafwise.tables.table import Table

DEFAULT_SCALE_LIMIT = 1.5
_SAMPLE_ROWS = 2000


def check_units(table: Table, columns: Sequence[Column]) -> None:
    """Refuse a number that is many times its size in training, and note a smaller even change."""
    numbers = [column for column in columns if column.magnitudes]
    if not numbers or len(table) < 30:
        return
    rows = spread_sample(pl.int_range(len(table), eager=True), _SAMPLE_ROWS)
    sample = replace(table, cells=table.cells[rows], reread=None, whole=None, part="piece")
    try:
        typed = conform(sample, numbers)
    except InputError:  # Scoring reports it, with the row's number in the whole table.
        return
    for column, values in zip(numbers, map(as_array, typed), strict=True):
        change = compare_scales(column.magnitudes, values)
        if change is None or not change.is_unit_change:
            continue
        size = max(change.factor, 1 / change.factor)
        message = describe_unit_change(column.name, change.factor)
        if size >= CERTAIN_FACTOR:
            raise InputError(f"{message} Convert it, or add --force to score it as it is.")
        if size >= DEFAULT_SCALE_LIMIT:
            progress.tell(message)


def describe_unit_change(name: str | None, factor: float) -> str:
    direction = "larger" if factor > 1 else "smaller"
    return (
        f"{name} is at least {max(factor, 1 / factor):.3g} times {direction} than in training, "
        "in every decile. Has its unit changed?"
    )


def read_ids(table: Table, name: str) -> pl.Series:
    ids = as_text(table.raw[table.find(name)]).str.strip_chars(TRIMMED).alias(name)
    return ids.set(ids == "", None)


def count_ids(table: Table, name: str) -> tuple[int, int]:
    """The number of rows that have an id, and the number of distinct ids."""
    hashes = (
        read_ids(piece, name).drop_nulls().hash().to_frame("id") for piece in pieces_of(table)
    )
    parts = (part.collect()["id"] for part in parted(hashes, "id", table.height))
    id_count, distinct_count = np.sum(
        [(len(part), part.n_unique()) for part in parts], axis=0
    ).tolist()
    return id_count, distinct_count
