"""Each row's entity and time as numbers, the same in memory and in every piece of a large table."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from leafwise.engine.jit import Floats, Ints
from leafwise.engine.structure.repeated_rows import hash_rows
from leafwise.engine.values import as_array
from leafwise.tables.cells import as_text, spread_sample
from leafwise.tables.column import TEMPORAL, Column, Typed
from leafwise.tables.conform import conform
from leafwise.tables.expressions import MICROSECONDS_PER_DAY
from leafwise.tables.table import Table


def hash_entities(table: Table, key: Sequence[Column], seed: int = 0) -> Ints:
    """A row with a blank id is an entity of its own. Merging two ids by mistake is harmless."""
    if len(key) > 1 or key[0].expression:
        return hash_rows([as_array(typed) for typed in conform(table, key)])
    if key[0].kind in ("number", *TEMPORAL):
        values = conform(table, key)[0].values
        hashes, is_blank = hash_rows([values.to_physical().to_numpy()]), values.is_null()
    else:
        texts = _normalize_ids(table.raw[table.find(key[0].name)])
        hashes, is_blank = texts.hash().to_numpy().view(np.int64), texts == ""
    if not is_blank.any():
        return hashes
    unique = np.random.default_rng(seed).integers(2**63, size=len(table))
    return np.where(is_blank.to_numpy(), unique, hashes)


def _normalize_ids(cells: pl.Series) -> pl.Series:
    """7, 007 and 7.0 are one id, and long ids keep every digit."""
    texts = as_text(cells).fill_null("")
    if cells.dtype.is_integer():
        return texts
    texts = texts.str.to_lowercase()
    if not texts.str.contains(r"\s|^0|\.0*$").any():  # Replacing takes ten times as long.
        return texts
    return texts.str.replace_all(r"\s", "").str.replace(r"^0*([0-9]+)(\.0*)?$", "$1")


def type_times(table: Table, name: str) -> Typed:
    typed = table.typed[name]
    if typed.column.kind not in ("number", *TEMPORAL):
        is_number = as_text(spread_sample(typed.values, 20)).str.contains(r"^[0-9.]{1,13}$").all()
        is_number = typed.values.dtype.is_numeric() or (typed.column.kind == "id" and is_number)
        typed = table.typed_as(name, "number" if is_number else "datetime")
    return typed


def convert_times(typed: Typed) -> Floats:
    """A row with no time comes first, so it is never tested."""
    times = as_array(typed).astype(np.float64)
    return np.where(np.isnan(times), -np.inf, times)


def convert_gap(gap: float, time: Column) -> float:
    return gap if time.kind == "number" else gap * MICROSECONDS_PER_DAY
