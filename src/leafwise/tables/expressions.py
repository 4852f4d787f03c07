"""Computing derived columns with Polars. The exports translate the same expressions."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from leafwise.tables.column import CALENDAR_NAMES, Column, Typed

MICROSECONDS_PER_DAY = 86_400 * 10**6
DAYS_PER_YEAR = 365.25
DAYS_BEFORE_MONTH = (0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334)
"""Leap days are not counted, so that a date has the same number in every year."""


def compute_derived_column(column: Column, operands: Sequence[Typed], as_of: date | None) -> Typed:
    """`as_of` is the reference day, for an expression that has one."""
    expression = column.expression
    assert expression is not None
    timestamps = [operand.values for operand in operands]
    if expression.is_difference:
        if expression.reference is not None:
            timestamps.append(pl.Series([as_of], dtype=pl.Date))
        values = _count_days(timestamps[0], timestamps[1], whole=expression.counts_whole_days)
        if expression.operator == "years":
            values = pl.Series(values.to_numpy() / DAYS_PER_YEAR, nan_to_null=True).floor()
    elif expression.operator == "day_of_year":
        months, days = timestamps[0].dt.month(), timestamps[0].dt.day()
        values = pl.Series(DAYS_BEFORE_MONTH).gather(months - 1) + days
    elif expression.operator == "hour":
        values = timestamps[0].cast(pl.Datetime("us")).dt.hour()
    else:
        parts = timestamps[0].dt
        numbers = parts.weekday() if expression.operator == "weekday" else parts.month()
        names = CALENDAR_NAMES[expression.operator]
        values = pl.Series(names, dtype=pl.Enum(names)).gather(numbers - 1)
    return Typed(column, values.alias(column.name), operands=tuple(operands))


def count_epoch_days(day: date) -> int:
    return (day - date(1970, 1, 1)).days


def _count_days(start: pl.Series, end: pl.Series, *, whole: bool) -> pl.Series:
    if whole:
        return end.cast(pl.Date).to_physical() - start.cast(pl.Date).to_physical()
    microseconds = (end.dt.epoch("us") - start.dt.epoch("us")).cast(pl.Float64)
    # NumPy divides exactly as SQL does. Polars would multiply by the reciprocal.
    return pl.Series(microseconds.to_numpy() / MICROSECONDS_PER_DAY, nan_to_null=True)
