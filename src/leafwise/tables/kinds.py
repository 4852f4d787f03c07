"""Deciding the kind of each column of a table."""

import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from leafwise.errors import InputError
from leafwise.tables import dates, identifiers, numbers
from leafwise.tables.categories import learn_categories
from leafwise.tables.cells import as_text, filled_sample, glance_at, is_plain
from leafwise.tables.column import TEMPORAL, Column, Typed
from leafwise.tables.options import AskedKind, Decimal, Kind, ReadOptions
from leafwise.tables.quantities import (
    Habits,
    type_dates,
    type_native,
    type_numbers,
    type_times,
    why_not_numbers,
)
from leafwise.words import quoted

_DTYPES = {
    "number": pl.Float64(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
    "time": pl.Time(),
}


def habits_of(samples: Iterable[list[str]], delimiter: str | None, *, has_points: bool) -> Habits:
    """The decimal mark and the order of day and month, where the file proves just one."""
    marks: set[Decimal] = {"."} if has_points else set()
    orders = set()
    for sample in samples:
        glance = glance_at(sample)
        if all(map(numbers.marks_that_read, glance)):
            marks |= numbers.proven_marks(glance)
        elif all(map(dates.day_part, glance)):
            orders |= dates.proven_orders(sample)
    return Habits(
        marks.pop() if len(marks) == 1 else None,
        orders.pop() if len(orders) == 1 else None,
        delimiter,
    )


def type_column(
    raw: pl.Series, sample: list[str], asked: AskedKind | None, options: ReadOptions, habits: Habits
) -> Typed:
    """Type a column as the kind asked for, or else as the kind that its cells suggest."""
    if not is_plain(raw):
        return Typed(Column(raw.name, "text"), raw)
    if asked in ("id", "text"):
        return Typed(Column(raw.name, asked), raw)
    if asked in ("category", "exact"):
        return learn_categories(raw, options.blank_words, exact=asked == "exact")
    if asked:
        return _type_as_asked(raw, asked, options, habits)
    typed = None if raw.dtype == pl.Boolean else type_native(raw, options.blank_words)
    if typed is None and sample:
        typed = (
            type_numbers(raw, sample, options, habits, asked=False)
            or type_dates(raw, sample, options, habits, asked=False)
            or type_times(raw, sample, options.blank_words)
        )
    if typed is None:
        labels = _type_labels(raw, sample, options)
        return replace(labels, notes=(*labels.notes, *why_not_numbers(sample, labels.column.kind)))
    if typed.column.kind == "number" and identifiers.are_labels(typed.values):
        return _type_labels(typed.values, [], options)
    if typed.column.kind == "number" and _may_be_day_numbers(typed.values):
        note = "may be dates as a spreadsheet counts them; if so, add --type COL=date."
        return replace(typed, notes=(*typed.notes, note))
    return typed


def _may_be_day_numbers(values: pl.Series) -> bool:
    """All within 2000 to 2040, and under a name that suits a date."""
    named = re.search(r"(?i)date|day|time|since|ed$|_(at|on)$", values.name)
    return bool(
        named and values.count() and values.cast(pl.Float64).is_between(36_526, 51_136).all()
    )


def _type_as_asked(raw: pl.Series, asked: Kind, options: ReadOptions, habits: Habits) -> Typed:
    missing = options.blank_words
    typed = type_native(raw, missing)
    if typed is None or (typed.column.kind == "number" and asked in TEMPORAL):
        text = as_text(raw)
        sample = filled_sample(text, missing)
        if not sample:  # Nothing but blanks, which suit any kind.
            blanks = pl.repeat(None, len(raw), dtype=_DTYPES[asked], eager=True).alias(raw.name)
            return Typed(Column(raw.name, asked, missing=missing, has_blanks=True), blanks)
        if asked == "time":
            typed = type_times(text, sample, missing)
        else:
            read = type_numbers if asked == "number" else type_dates
            typed = read(text, sample, options, habits, asked=True)
    if typed is not None and typed.column.kind == "text":
        raise InputError(f"{raw.name}: {typed.notes[0]}")
    if typed is not None and {typed.column.kind, asked} == {"date", "datetime"}:
        values = typed.values.cast(pl.Date if asked == "date" else pl.Datetime("us"))
        return Typed(replace(typed.column, kind=asked), values, typed.notes)
    if typed is None or typed.column.kind != asked:
        example = "".join(f", such as {quoted(cell)}" for cell in raw.drop_nulls().head(1))
        fix = " Give its format with --date-format." if asked.startswith("date") else ""
        raise InputError(f"Column {raw.name!r} holds no {asked}s, but other things{example}.{fix}")
    return typed


def _type_labels(raw: pl.Series, sample: list[str], options: ReadOptions) -> Typed:
    if identifiers.is_prose(sample):
        return Typed(Column(raw.name, "text"), raw)
    if raw.dtype != pl.Enum and identifiers.is_id(raw):
        return Typed(Column(raw.name, "id"), raw)
    return learn_categories(raw, options.blank_words)
