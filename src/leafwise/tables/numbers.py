"""Numbers as people write them: decimal commas, thousands, currency, percent, brackets."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from leafwise.errors import InputError
from leafwise.tables.cells import without_blanks
from leafwise.tables.options import Decimal
from leafwise.words import quoted

EXACT_DIGITS = 15
"""A float holds a whole number of this many digits exactly, and so does a spreadsheet."""
TOO_MANY_DIGITS = f"[0-9]{{{EXACT_DIGITS + 1},}}"

OTHER_MARK: dict[Decimal, Decimal] = {".": ",", ",": "."}
PROVES_POINT = r"\.(?:[0-9]{1,2}|[0-9]{4,})\b|\b0\.|[0-9]{4}\.|,[0-9]{3}[.,]"

_CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|[ACRS])?[$€£¥₹₽₩₺₪฿]|kr\.?|zł|Kč"
    r"|USD|EUR|GBP|JPY|CHF|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL|MXN|ZAR)"
)


_MEASURE = r"(?: ?(?:kg|lbs?|km|cm|mm|ml|°[CF]|kWh|[MG]B|ms|min|pcs)| [gmlsh])"
UNIT = f"{_CURRENCY}|{_MEASURE}"


def _pattern(decimal: Decimal) -> str:
    point, group = re.escape(decimal), f"[{OTHER_MARK[decimal]} '’]"
    # Groups of two before the last are India's lakhs and crores.
    middle = (
        rf"(?:(?:{group}[0-9]{{3}})*|(?:,[0-9]{{2}})+)"
        if decimal == "."
        else rf"(?:{group}[0-9]{{3}})*"
    )
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}{middle}{group}[0-9]{{3}})"
    digits = rf"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    after = rf"(?: ?%| ?{_CURRENCY}|{_MEASURE})?"
    before = rf"(?:{_CURRENCY} ?)?"
    return (
        rf"^(?:(?:[-−–+] ?{before}|{before}[-−–+]?){digits}{after}"
        rf"|{before}{digits}-{after}|{before}\({before}{digits}{after}\){after})$"
    )


_PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}
_COMPILED = {mark: re.compile(pattern) for mark, pattern in _PATTERNS.items()}


def marks_that_read(cell: str) -> frozenset[Decimal]:
    """The decimal marks under which a cell is a number: none, one, or both as in 1,234."""
    cell = unicodedata.normalize("NFKC", cell)
    return frozenset(mark for mark, pattern in _COMPILED.items() if pattern.match(cell))


def reads_two_ways(cell: str) -> bool:
    return len(marks_that_read(cell)) == 2 and re.search("[0-9][.,][0-9]", cell) is not None


def proven_marks(cells: Iterable[str]) -> set[Decimal]:
    return {mark for marks in map(marks_that_read, cells) if len(marks) == 1 for mark in marks}


def _tidy_cast(text: pl.Series, decimal: Decimal) -> pl.Series:
    # Accountants write zero as a dash.
    cell = pl.first().str.normalize("NFKC").str.replace(rf"^({_CURRENCY}) *-$", "${1}0")
    digits = (
        cell.str.replace_all(rf"{UNIT}|[{OTHER_MARK[decimal]} '’%()]", "")
        .str.strip_chars("-−–+")
        .str.replace(",", ".", literal=True)
        .cast(pl.Float64, strict=False)
    )
    negative = cell.str.contains(r"(?:^|[^eE])[-−–(]")
    number = pl.when(negative).then(0 - digits).otherwise(digits)
    return text.to_frame().select(pl.when(cell.str.contains(_PATTERNS[decimal])).then(number))[:, 0]


def _plain_cast(text: pl.Series, decimal: Decimal) -> pl.Series:
    if decimal == ",":  # A point would be for thousands, so the cast must fail on it.
        text = text.str.replace_many([",", "."], [".", "x"])
    return text.cast(pl.Float64, strict=False)


@dataclass(frozen=True)
class Numbers:
    values: pl.Series
    decimal: Decimal
    unread: pl.Series | None = None
    units: frozenset[str] = frozenset()
    blank_words: frozenset[str] = frozenset()
    is_ornate: bool = False


def _read_with(text: pl.Series, decimal: Decimal, blanks: Collection[str]) -> Numbers:
    """Try the plain cast first, and clean only the cells where it fails."""
    values = _plain_cast(text, decimal)
    if values.null_count() == text.null_count():
        return Numbers(values, decimal)
    failed = (values.is_null() & text.is_not_null()).arg_true()
    cells = without_blanks(text.gather(failed), blanks)
    tidied = _plain_cast(cells, decimal)
    units: frozenset[str] = frozenset()
    if (unplain := tidied.null_count()) > cells.null_count():
        tidied = tidied.fill_null(_tidy_cast(cells, decimal))
        signs = cells.filter(tidied.is_not_null()).str.extract(f"%|{UNIT}", 0).drop_nulls().unique()
        units = frozenset(sign.strip() for sign in signs)
    words = failed.filter(tidied.is_null() & cells.is_not_null())
    unread = pl.repeat(False, len(text), eager=True).scatter(words, True) if len(words) else None
    blank_words = text.gather(failed).filter(cells.is_null()).unique().str.strip_chars()
    values = values.scatter(failed, tidied)
    is_ornate = tidied.null_count() < unplain
    return Numbers(values, decimal, unread, units, frozenset(blank_words) - set(blanks), is_ornate)


def read_numbers(
    text: pl.Series,
    decimal: Decimal,
    blanks: Collection[str],
    doubt: Literal["switch", "refuse", "keep"] = "switch",
) -> Numbers:
    """Numbers with this decimal mark, or with the other where a cell can be read no other way.

    Such a cell casts doubt on any like 1,234: they may switch too, be refused, or keep this mark.
    """
    first = _read_with(text, decimal, blanks)
    if first.unread is None:
        return first
    proof = _read_with(text.filter(first.unread), OTHER_MARK[decimal], blanks).values
    if not proof.count():
        return first
    second = _read_with(text, OTHER_MARK[decimal], blanks)
    if doubt == "switch" and not (first.values.is_not_null() & second.values.is_null()).any():
        return second
    if doubt != "keep" and len(unclear := text.filter(first.values != second.values)):
        clear = text.filter(first.unread)[proof.is_not_null().arg_true()[0]]
        raise ambiguous(text.name, unclear[0], f"{quoted(clear)} has the other decimal mark")
    unread = None if second.unread is None else first.unread & second.unread
    values, units = first.values.fill_null(second.values), first.units | second.units
    return replace(
        first,
        values=values,
        unread=unread if unread is not None and unread.any() else None,
        units=units,
    )


def pinned(text: pl.Series) -> pl.Series:
    """Numbers that were stored as numbers, spelt so that 1.125 cannot pass for a thousand."""
    return text.str.replace(r"^(-?[1-9][0-9]{0,2}\.[0-9]{2}[1-9])$", "${1}0")


def pinned_if_numbers(text: pl.Series) -> pl.Series:
    """For a column in which a few words have turned stored numbers into text."""
    mostly = (
        text.dtype == pl.String and 2 * text.cast(pl.Float64, strict=False).count() > text.count()
    )
    return pinned(text) if mostly else text


def ambiguous(column: str, cell: str, why: str) -> InputError:
    return InputError(
        f"In column {column!r}, {quoted(cell)} may have a decimal mark or a thousands separator: "
        f"{why}. Add --decimal '.' or --decimal ','."
    )


def native_numbers(raw: pl.Series) -> pl.Series | None:
    """A column whose own type is numeric, as plain integers or floats. Durations become days."""
    if raw.dtype.is_integer() or raw.dtype in (pl.Float64, pl.Float32):
        return raw
    if isinstance(raw.dtype, pl.Duration):
        return raw.dt.total_days(fractional=True)
    return raw.cast(pl.Float64) if raw.dtype.is_numeric() or raw.dtype == pl.Boolean else None


def blank_out(values: pl.Series, declared: Collection[str], decimal: Decimal) -> pl.Series:
    """Null for NaN, and for declared codes by value, so that -200 also covers -200.0."""
    if values.dtype.is_float() and math.isnan(values.sum()):
        values = values.fill_nan(None)
    if not declared:
        return values
    codes = blank_codes(declared, decimal)
    if values.dtype.is_float():
        codes = codes.cast(values.dtype).cast(pl.Float64)
    return values.set(values.cast(pl.Float64).is_in(codes.to_list()).fill_null(False), None)


def blank_codes(declared: Collection[str], decimal: Decimal) -> pl.Series:
    words = pl.Series(list(declared), dtype=pl.String)
    return _plain_cast(words, ".").fill_null(_tidy_cast(words, decimal)).drop_nulls()


def count_significant_digits(texts: pl.Series) -> pl.Series:
    """For numbers written without an exponent. Leading and trailing zeros do not count."""
    return texts.str.replace_all(r"[-.]", "").str.strip_chars("0").str.len_bytes()
