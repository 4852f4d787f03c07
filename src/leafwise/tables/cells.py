"""Text cells before typing: which of them are blank, and a sample to guess from."""

from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np
import polars as pl

from leafwise.words import listing, quoted

BLANKS = frozenset({"", "?", "n/a", "#n/a", "#na", "<na>", "null", "(null)", "\\n", "nan", "nat"})
# Blank among numbers and dates, but among categories NA is a country and None an answer.
BLANKS_AMONG_NUMBERS = BLANKS | {
    *("na", "n.a.", "none", "nil", "missing", "-", "--", "–", "—", "."),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}
SAMPLE_SIZE = 200
TRIMMED = " \t\r\n\v\f\0\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
"""Spaces, and what exports pad with."""
PADDING = "[" + "".join(rf"\x{{{ord(space):x}}}" for space in TRIMMED) + "]"
"""Any one of them, as a regular expression."""


def is_plain(raw: pl.Series) -> bool:
    """Whether each cell is one number, date or text, and not a list or some other object."""
    other = raw.dtype.is_nested() or isinstance(raw.dtype, pl.BaseExtension)
    return not other and raw.dtype not in (pl.Object, pl.Binary)


def as_text(raw: pl.Series) -> pl.Series:
    """Any scalar column as text. Numbers lose the trailing zeros that their type gave them."""
    if raw.dtype.is_float():
        return raw.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(raw.dtype, pl.Decimal) and raw.dtype.scale:
        return raw.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")
    return raw.cast(pl.String)


def without_blanks(text: pl.Series, declared: Collection[str]) -> pl.Series:
    """Trimmed text of would-be numbers or dates, with null for every way of writing a blank."""
    cell = pl.first().str.strip_chars(TRIMMED)
    blank = cell.str.to_lowercase().is_in(BLANKS_AMONG_NUMBERS) | cell.is_in(list(declared))
    return text.to_frame().select(pl.when(~blank).then(cell)).to_series()


def blank_note(words: Iterable[str]) -> list[str]:
    said = sorted(quoted(word) for word in words if word)
    return [f"read {listing(said, most=4)} as blank."] if said else []


def spread_sample(values: pl.Series, size: int = SAMPLE_SIZE) -> pl.Series:
    """The same rows each time, from all over the column."""
    values = values.drop_nulls()
    if len(values) <= size:
        return values
    return values.gather(_sample_rows(len(values), size))


@lru_cache
def _sample_rows(rows: int, size: int) -> pl.Series:
    return pl.Series(
        np.sort(np.random.default_rng(0).choice(rows, size, replace=False)), dtype=pl.UInt32
    )


def filled_sample(text: pl.Series, declared: Collection[str]) -> list[str]:
    """A sample of the trimmed cells that are not blank."""
    cells = [cell.strip(TRIMMED) for cell in spread_sample(text).to_list()]
    filled = [c for c in cells if c.lower() not in BLANKS_AMONG_NUMBERS and c not in declared]
    if len(filled) < min(len(cells), SAMPLE_SIZE // 10) and len(text) > SAMPLE_SIZE:
        return spread_sample(without_blanks(text, declared)).to_list()
    return filled


def glance_at(sample: list[str]) -> list[str]:
    """Few enough cells to try slow patterns on."""
    return sample[:: len(sample) // 40 + 1]
