"""Every kind of column as float64, which is how models see it.

A number is itself, a date or time is microseconds since 1970 or midnight, and their blank is NaN.
A category is a code.
"""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.tables.column import Column, Typed

BLANK = 0
OTHER = 1
"""The code of any category that training did not see."""
FIRST_CATEGORY = 2


def as_array(typed: Typed) -> NDArray[Any]:
    """A typed column as numbers that float64 holds exactly, with no copy where none is needed."""
    values = typed.values
    if typed.column.kind == "category":
        codes = (values.to_physical().cast(pl.UInt32) + FIRST_CATEGORY).fill_null(BLANK).to_numpy()
        return codes if typed.unread is None else np.where(typed.unread.to_numpy(), OTHER, codes)
    if values.dtype == pl.Time:
        values = values.to_physical() // 1000
    elif values.dtype.is_temporal():
        values = values.cast(pl.Datetime("us")).to_physical()
    if values.has_nulls() or values.dtype in (pl.Int128, pl.UInt128):
        values = values.cast(pl.Float64)
    return values.to_numpy()


def code_count(column: Column) -> int:
    return FIRST_CATEGORY + len(column.categories)


def as_series(values: NDArray[Any], column: Column) -> pl.Series:
    """The way back from `as_array`. A moment is taken to the nearest that its column can hold."""
    if column.kind == "category":
        names = pl.Series(column.name, [None] * FIRST_CATEGORY + list(column.categories), pl.String)
        return names[values.astype(np.int64)]
    series = pl.Series(column.name, values, nan_to_null=True)
    if column.kind == "number":
        return series
    step = 86_400 * 10**6 if column.kind == "date" else 1
    moments = (series / step).round().cast(pl.Int64)
    if column.kind == "time":
        return (moments * 1000).cast(pl.Time)
    return moments.cast(pl.Date if column.kind == "date" else pl.Datetime("us"))
