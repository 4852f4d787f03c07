"""The day that new rows' ages are counted to, when they have no snapshot date of their own.

It must mean what it meant in training, or every age shifts.
"""

from datetime import date
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from leafwise.errors import InputError
from leafwise.tables.column import ReferenceDay

MIN_ANCHOR_DATES = 30
MEAN_AGE_TOLERANCE = 0.2
"""Rows whose mean age differs by a larger share may be a selection, such as lapsed customers."""
SAME_EXTRACT_TOLERANCE = 0.1
SAMPLING_TOLERANCE = 15.0
"""A random part of n training rows ends at most 0.1 + 15 / n mean ages before training's latest."""
_BULK_QUANTILE = 0.99


class MissingDayError(InputError):
    """The rows do not show which day they describe."""


class AnchorStatistics(NamedTuple):
    date_count: int
    latest: date
    mean_age: float

    @classmethod
    def from_values(cls, values: pl.Series) -> Self | None:
        days = values.drop_nulls().cast(pl.Date)
        if days.is_empty():
            return None
        numbers = days.to_physical().to_numpy()
        if len(days) >= MIN_ANCHOR_DATES:  # A mistyped year must not move every age.
            bulk_end = np.quantile(numbers, _BULK_QUANTILE, method="lower")
            is_plausible = numbers <= 2 * bulk_end - numbers[numbers <= bulk_end].mean()
            days, numbers = days.filter(is_plausible), numbers[is_plausible]
        return cls(len(days), days[int(numbers.argmax())], float(numbers.max() - numbers.mean()))


def infer_reference_day(
    reference: ReferenceDay, statistics: AnchorStatistics | None, table_name: str
) -> date:
    if reference.anchor is None or reference.anchor_latest is None:
        if reference.is_stated:
            raise build_missing_day_error(reference, table_name)
        return date.today()
    if statistics is None:  # Every age is blank, whatever the day.
        return reference.day
    shift = statistics.latest - reference.anchor_latest
    age_difference = abs(statistics.mean_age - reference.anchor_mean_age)
    is_whole_extract = (
        statistics.date_count >= MIN_ANCHOR_DATES
        and age_difference <= MEAN_AGE_TOLERANCE * reference.anchor_mean_age
    )
    if is_whole_extract and shift.days > 0:
        return reference.day + shift
    # Rows that end much earlier could be an older extract, or the lapsed customers of any.
    tolerance = SAME_EXTRACT_TOLERANCE + SAMPLING_TOLERANCE / statistics.date_count
    is_recent = -shift.days <= tolerance * reference.anchor_mean_age
    if is_recent and statistics.latest <= max(reference.day, reference.anchor_latest):
        return reference.day
    raise build_missing_day_error(reference, table_name)


def build_missing_day_error(reference: ReferenceDay, table_name: str) -> MissingDayError:
    return MissingDayError(
        f"The model counts the time from a date to the day of the data, which was {reference.day} "
        f"in training. The day of {table_name} cannot be told from its rows. "
        "Give it with --as-of YYYY-MM-DD. "
        "Extracts of several days need a column of their dates, in training too."
    )
