"""Derived columns in SQL, from the values of their operands."""

from collections.abc import Mapping
from datetime import date

from leafwise.export.labels import Labels
from leafwise.export.sql.dialects import Dialect
from leafwise.export.sql.query import Query, case
from leafwise.tables.column import Column, ReferenceDay
from leafwise.tables.expressions import (
    DAYS_BEFORE_MONTH,
    DAYS_PER_YEAR,
    MICROSECONDS_PER_DAY,
    count_epoch_days,
)
from leafwise.tables.reference_day import (
    MEAN_AGE_TOLERANCE,
    MIN_ANCHOR_DATES,
    SAME_EXTRACT_TOLERANCE,
    SAMPLING_TOLERANCE,
)

_THURSDAY = 3
"""The weekday of 1 January 1970, where Monday is 0."""


def build_derived_value(
    sql: Dialect,
    column: Column,
    values: Mapping[str, str],
    labels: Labels | None,
    reference_day: str | None,
) -> str:
    """`values` has each operand's value by name. `reference_day` counts days from 1970."""
    expression = column.expression
    assert expression is not None
    operands = [values[operand.name] for operand in expression.operands]
    days = [_build_day_number(sql, operand) for operand in operands]
    if expression.is_difference:
        if expression.counts_whole_days:
            difference = f"({reference_day if expression.reference else days[1]} - {days[0]})"
        else:
            start, end = (sql.microseconds.format(operand) for operand in operands)
            difference = f"({end} - {start}) / {sql.value(float(MICROSECONDS_PER_DAY))}"
        if expression.operator == "years":
            difference = _floor_divide(sql, difference, DAYS_PER_YEAR)
        return f"CAST({difference} AS {sql.double})"
    if expression.operator == "hour":
        microseconds = sql.microseconds.format(operands[0])
        hours = _floor_divide(sql, microseconds, MICROSECONDS_PER_DAY / 24)
        return f"CAST({hours} - 24 * {days[0]} AS {sql.double})"
    text = sql.text.format(operands[0])
    key = sql.substring.format(text, 6, 2)
    keys = [f"'{month:02}'" for month in range(1, 13)]
    if expression.operator == "day_of_year":
        days_before = case(zip(keys, map(str, DAYS_BEFORE_MONTH), strict=True), of=key)
        return f"{days_before} + CAST({sql.substring.format(text, 9, 2)} AS {sql.double})"
    if expression.operator == "weekday":
        shifted = f"({days[0]} + {_THURSDAY})"
        key = f"{shifted} - 7 * {_floor_divide(sql, shifted, 7)}"
        keys = [str(number) for number in range(7)]
    assert labels is not None
    names = (sql.string(labels.of.get(name, labels.other)) for name in column.categories)
    return sql.exact.format(case(zip(keys, names, strict=True), of=key))


def build_reference_day(
    query: Query, reference: ReferenceDay, anchor: str | None, as_of: date | None
) -> str:
    """As `infer_reference_day` decides it. `anchor` is the value of the reference's anchor."""
    sql = query.dialect
    if as_of is not None:
        return str(count_epoch_days(as_of))
    if anchor is None or reference.anchor_latest is None:
        return _build_day_number(sql, sql.today)
    query.step("extent")
    days = _build_day_number(sql, anchor)
    latest = query.add("latest_day", f"MAX({days}) OVER ()")
    mean_day = query.add("mean_day", f"AVG({days}) OVER ()")
    date_count = query.add("date_count", f"COUNT({days}) OVER ()")
    training_day = count_epoch_days(reference.day)
    training_latest = count_epoch_days(reference.anchor_latest)
    last_day = max(training_day, training_latest)
    mean_age = reference.anchor_mean_age
    earliest_same_extract = (
        f"{sql.cut(training_latest - SAME_EXTRACT_TOLERANCE * mean_age)}"
        f" - {sql.cut(SAMPLING_TOLERANCE * mean_age)} / NULLIF({date_count}, 0)"
    )
    is_later_extract = (
        f"{date_count} >= {MIN_ANCHOR_DATES}"
        f" AND ABS({latest} - {mean_day} - {sql.cut(mean_age)})"
        f" <= {sql.cut(MEAN_AGE_TOLERANCE * mean_age)}"
        f" AND {latest} > {training_latest}"
    )
    # It names a column, or a database could raise the error while it plans the query.
    message = sql.concat(
        sql.string("The day of these rows is unknown. Export with --as-of. Dates: "),
        sql.text.format(date_count),
    )
    whens = [
        (is_later_extract, f"{latest} + ({training_day - training_latest})"),
        (
            f"{latest} NOT BETWEEN {earliest_same_extract} AND {last_day}",
            f"CAST({sql.fail.format(message)} AS {sql.double})",
        ),
    ]
    query.step("reference")
    return query.add("reference_day", case(whens, str(training_day)))


def _build_day_number(sql: Dialect, timestamp: str) -> str:
    return _floor_divide(sql, sql.microseconds.format(timestamp), MICROSECONDS_PER_DAY)


def _floor_divide(sql: Dialect, value: str, divisor: float) -> str:
    return sql.floor.format(f"{value} / {sql.value(float(divisor))}")
