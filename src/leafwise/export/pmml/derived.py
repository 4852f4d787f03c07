"""Derived columns in PMML, by arithmetic on days as YYYYMMDD and times as HHMMSS."""

from collections.abc import Callable, Mapping
from datetime import date
from xml.etree.ElementTree import Element

from leafwise.export.labels import Labels
from leafwise.export.pmml.elements import apply, field
from leafwise.tables.column import Column
from leafwise.tables.expressions import DAYS_PER_YEAR, count_epoch_days

type AddField = Callable[[str, str, Element], str]
"""Given a name, a data type and a value, it adds a derived field and returns its name."""

_SECONDS_PER_DAY = 86_400.0
_DAYS_BEFORE_1970 = 719_469.0
"""From the last day of February in the year 0."""
_THURSDAY = 3.0


def build_derived_value(
    column: Column,
    keys: Mapping[str, list[str]],
    labels: Labels | None,
    as_of: date | None,
    add_field: AddField,
) -> Element:
    """`keys` has the fields of each operand: its day, and for a timestamp its time."""
    expression = column.expression
    assert expression is not None
    operands = [keys[operand.name] for operand in expression.operands]
    if expression.operator == "hour":
        return _floor_divide(
            field(operands[0][1]) if operands[0][1:] else _multiply(field(operands[0][0]), 0),
            10_000,
        )
    if expression.operator == "month":
        return _name_numbers(
            add_field("month", "double", _get_month(operands[0][0])), 1, column, labels
        )
    if expression.operator == "day_of_year":
        return _count_day_of_year(operands[0][0])
    days = [field(_add_day_number(operand[0], add_field)) for operand in operands]
    if expression.operator == "weekday":
        weekday = _take_remainder(apply("+", days[0], _THURSDAY), 7)
        return _name_numbers(add_field("weekday", "double", weekday), 0, column, labels)
    end = float(count_epoch_days(as_of)) if expression.reference and as_of else days[1]
    difference = apply("-", end, days[0])
    if not expression.counts_whole_days:
        start_seconds, end_seconds = (_count_seconds(operand[1]) for operand in operands)
        seconds = apply(
            "+", _multiply(difference, _SECONDS_PER_DAY), apply("-", end_seconds, start_seconds)
        )
        difference = apply("/", seconds, _SECONDS_PER_DAY)
    return (
        _floor_divide(difference, DAYS_PER_YEAR) if expression.operator == "years" else difference
    )


def _add_day_number(day: str, add_field: AddField) -> str:
    """Days since 1970, in a calendar whose years start in March, so that leap days come last."""
    month = field(
        add_field(f"{day} month", "double", _take_remainder(apply("+", _get_month(day), 9.0), 12))
    )
    calendar_year = _floor_divide(field(day), 10_000)
    year = field(
        add_field(f"{day} year", "double", apply("-", calendar_year, _floor_divide(month, 10)))
    )
    leap_days = apply(
        "+", apply("-", _floor_divide(year, 4), _floor_divide(year, 100)), _floor_divide(year, 400)
    )
    days_before_year = apply("+", _multiply(year, 365), leap_days)
    days_before_month = _floor_divide(apply("+", _multiply(month, 153), 2.0), 5)
    day_of_year = apply("+", days_before_month, _take_remainder(field(day), 100))
    number = apply("-", apply("+", days_before_year, day_of_year), _DAYS_BEFORE_1970)
    return add_field(f"{day} number", "double", number)


def _count_day_of_year(day: str) -> Element:
    """Meeus's formula for a year of 365 days."""
    month = _get_month(day)
    february_correction = _multiply(_floor_divide(apply("+", month, 9.0), 12), 2)
    days_before = apply("-", _floor_divide(_multiply(month, 275), 9), february_correction)
    return apply("+", days_before, apply("-", _take_remainder(field(day), 100), 30.0))


def _get_month(day: str) -> Element:
    return _take_remainder(_floor_divide(field(day), 100), 100)


def _count_seconds(clock: str) -> Element:
    hours = _floor_divide(field(clock), 10_000)
    minutes = apply(
        "+", _multiply(hours, 60), _take_remainder(_floor_divide(field(clock), 100), 100)
    )
    return apply("+", _multiply(minutes, 60), _take_remainder(field(clock), 100))


def _name_numbers(name: str, first_number: int, column: Column, labels: Labels | None) -> Element:
    assert labels is not None
    result: Element | str = labels.other
    for number, category in enumerate(column.categories, first_number):
        if category in labels.of:
            result = apply(
                "if", apply("equal", field(name), float(number)), labels.of[category], result
            )
    return apply("if", apply("isMissing", field(name)), labels.blank, result)


def _multiply(value: Element, factor: float) -> Element:
    return apply("*", value, float(factor))


def _floor_divide(value: Element, divisor: float) -> Element:
    return apply("floor", apply("/", value, float(divisor)))


def _take_remainder(value: Element, divisor: float) -> Element:
    return apply("-", value, _multiply(_floor_divide(value, divisor), divisor))
