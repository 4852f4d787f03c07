"""Columns derived from dates. Unlike a raw date, they keep their meaning after training."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl

from leafwise.engine.structure import names
from leafwise.engine.structure.row_time import is_birth_date
from leafwise.tables.cells import spread_sample
from leafwise.tables.column import CALENDAR_NAMES, Column, Expression, Operator, ReferenceDay, Typed
from leafwise.tables.conform import read_anchor_statistics
from leafwise.tables.expressions import compute_derived_column
from leafwise.tables.reference_day import AnchorStatistics
from leafwise.tables.table import Table

_MIN_DAYS_FOR_WEEKDAY = 14
_MAX_STEP_FOR_WEEKDAY = 3
_MIN_SPAN_FOR_MONTH = 365
_MAX_DATES_TO_PAIR = 4


class DerivedColumn(NamedTuple):
    typed: Typed
    subjects: frozenset[str]
    """The columns that a user would say it is about."""
    is_default: bool
    """False for one that is used only when it is named."""


def derive_date_columns(
    row_time: Typed | None, facts: Sequence[Typed], others: Sequence[Typed], table: Table
) -> list[DerivedColumn]:
    """Calendar parts of `row_time`, and the age of each of `facts`.

    A part that one of the table's `others` already holds is not a default.
    """
    derived = list(_derive_calendar_parts(row_time, others)) if row_time else []
    reference = None if row_time or not facts else _choose_reference_day(facts, table)
    derived += (_derive_age(fact, row_time, reference) for fact in facts)
    events = [fact for fact in facts if not is_birth_date(fact)]
    for pair in combinations(events, 2) if len(events) <= _MAX_DATES_TO_PAIR else ():
        start, end = sorted(pair, key=_compute_median_day)
        name = f"days from {start.column.name} to {end.column.name}"
        subjects = frozenset({start.column.name, end.column.name})
        derived.append(DerivedColumn(_build_column(name, "days", [start, end]), subjects, True))
    return derived


def describe_reference_day(reference: ReferenceDay) -> str:
    if reference.is_stated:
        return f"Counted the time from each date to {reference.day}."
    basis = f"the latest {reference.anchor.name}" if reference.anchor else "today"
    return f"Counted the time from each date to {reference.day}, {basis} (see --as-of)."


def _derive_calendar_parts(row_time: Typed, others: Sequence[Typed]) -> Iterator[DerivedColumn]:
    days = row_time.values.drop_nulls().cast(pl.Date).to_physical().unique().sort().to_numpy()
    is_daily = (
        len(days) >= _MIN_DAYS_FOR_WEEKDAY and np.median(np.diff(days)) <= _MAX_STEP_FOR_WEEKDAY
    )
    spans_year = len(days) >= 12 and days[-1] - days[0] >= _MIN_SPAN_FOR_MONTH
    is_supported: dict[Operator, bool] = {
        "weekday": bool(is_daily),
        "month": bool(spans_year),
        "day_of_year": bool(is_daily and spans_year),
        "hour": row_time.column.kind == "datetime",
    }
    for operator, is_default in is_supported.items():
        typed = _build_column(
            f"{operator.replace('_', ' ')} of {row_time.column.name}", operator, [row_time]
        )
        is_default = is_default and not _is_already_present(typed, others)
        yield DerivedColumn(typed, frozenset({row_time.column.name}), is_default)


def _is_already_present(part: Typed, others: Sequence[Typed]) -> bool:
    """A constant part counts too."""
    rows = spread_sample(pl.int_range(len(part.values), eager=True), 1000)
    values = part.values.gather(rows).alias("part")
    count = values.n_unique()
    for other in others:
        other_values = other.values.gather(rows).alias("other")
        if other_values.n_unique() == count == pl.DataFrame([values, other_values]).n_unique():
            return True
    return count == 1


def _derive_age(
    fact: Typed, row_time: Typed | None, reference: ReferenceDay | None
) -> DerivedColumn:
    name = fact.column.name
    unit: Operator = "years" if is_birth_date(fact) else "days"
    if row_time is None:
        typed = _build_column(f"{unit} since {name}", unit, [fact], reference)
    elif _compute_median_day(fact) > _compute_median_day(row_time):
        typed = _build_column(
            f"days from {row_time.column.name} to {name}", "days", [row_time, fact]
        )
    elif unit == "years" or names.SNAPSHOT_DATE.matches(row_time.column.name):
        typed = _build_column(f"{unit} since {name}", unit, [fact, row_time])
    else:
        typed = _build_column(f"days from {name} to {row_time.column.name}", unit, [fact, row_time])
    return DerivedColumn(typed, frozenset({name}), True)


def _choose_reference_day(facts: Sequence[Typed], table: Table) -> ReferenceDay:
    """Without `as_of`: the latest past date in the table, or today if it has only birth dates."""
    today, as_of = date.today(), table.options.as_of
    anchors = [
        (fact, statistics)
        for fact in facts
        if not is_birth_date(fact) and (statistics := AnchorStatistics.from_values(fact.values))
    ]
    if not anchors:
        return ReferenceDay(as_of or today, is_stated=as_of is not None)

    def rank_anchor(anchor: tuple[Typed, AnchorStatistics]) -> tuple[bool, bool, date]:
        fact, statistics = anchor
        is_past = statistics.latest <= today and not names.FUTURE_DATE.matches(fact.column.name)
        return is_past, 2 * statistics.date_count > len(fact.values), statistics.latest

    fact, statistics = max(anchors, key=rank_anchor)
    # Scoring reads every row, whatever its outcome and whether or not `where` keeps it.
    _, latest, mean_age = read_anchor_statistics(table, fact.column) or statistics
    return ReferenceDay(as_of or latest, fact.column, latest, mean_age, as_of is not None)


def _compute_median_day(typed: Typed) -> float:
    microseconds = typed.values.drop_nulls().cast(pl.Datetime("us")).to_physical().to_numpy()
    return float(np.median(microseconds)) if len(microseconds) else 0.0


def _build_column(
    name: str, operator: Operator, operands: Sequence[Typed], reference: ReferenceDay | None = None
) -> Typed:
    sources = tuple(
        replace(operand.column, has_blanks=operand.values.has_nulls()) for operand in operands
    )
    categories = CALENDAR_NAMES.get(operator, ())
    expression = Expression(operator, sources, reference)
    column = Column(
        name, "category" if categories else "number", categories=categories, expression=expression
    )
    return compute_derived_column(column, operands, reference.day if reference else None)
