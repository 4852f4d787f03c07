"""Converting columns to Excel's few types without rounding a value or merging two."""

from typing import NamedTuple

import polars as pl

from leafwise.tables.dates import as_datetimes
from leafwise.tables.numbers import EXACT_DIGITS, count_significant_digits

_PLAIN_NUMBER = rf"^-?(0|[1-9][0-9]{{0,{EXACT_DIGITS - 1}}})(\.[0-9]{{1,30}})?$"
_PADDED_FRACTION = r"\.[0-9]+0$"
_TEMPORAL_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


class ExcelColumn(NamedTuple):
    values: pl.Series
    number_format: str | None = None


def convert_column(column: pl.Series) -> ExcelColumn:
    """Text that is plainly a number becomes one, and what Excel would alter becomes text."""
    if column.dtype in (pl.String, pl.Decimal):
        return _convert_text(column.cast(pl.String))
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64).fill_nan(None)
        is_float = column.dtype.is_float()
        too_large = numbers.is_infinite() if is_float else numbers.abs() >= 10**EXACT_DIGITS
        return ExcelColumn(column.cast(pl.String) if too_large.any() else numbers)
    if column.dtype in (pl.Date, pl.Datetime):
        return _convert_dates(column)
    return ExcelColumn(column, _TEMPORAL_FORMATS.get(column.dtype.base_type()))


def _convert_text(column: pl.Series) -> ExcelColumn:
    texts = column.set(column.str.strip_chars() == "", None)
    if not texts.str.contains(_PLAIN_NUMBER).all():
        return ExcelColumn(column)
    numbers = texts.cast(pl.Float64)
    is_rounded = (count_significant_digits(texts) > EXACT_DIGITS).any()
    if is_rounded or numbers.n_unique() < texts.n_unique():
        return ExcelColumn(column)
    if not texts.str.contains(_PADDED_FRACTION).any():
        return ExcelColumn(numbers)
    # A trailing zero is kept by a format if every value has as many decimals, as money does.
    fractions = texts.drop_nulls().str.extract(r"\.([0-9]+)").str.len_bytes().unique()
    if len(fractions) > 1:
        return ExcelColumn(column)
    return ExcelColumn(numbers, "0." + "0" * fractions[0])


def _convert_dates(column: pl.Series) -> ExcelColumn:
    values = column
    if column.dtype == pl.Datetime:
        values = as_datetimes(column)
        # Excel keeps only milliseconds.
        if values.dt.round("1ms").n_unique() < column.n_unique():
            return ExcelColumn(column.cast(pl.String))
    if (values.dt.year() <= 1900).any():
        return ExcelColumn(values.cast(pl.String))
    return ExcelColumn(values, _TEMPORAL_FORMATS[values.dtype.base_type()])
