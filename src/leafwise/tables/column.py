"""A column's type, with all that is needed to read the same column again in another file."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal, Self

import polars as pl

from leafwise.tables.numbers import EXACT_DIGITS
from leafwise.tables.options import Decimal, Kind
from leafwise.words import listing

DATED: tuple[Kind, ...] = ("date", "datetime")
TEMPORAL: tuple[Kind, ...] = (*DATED, "time")

CALENDAR_NAMES: dict[str, tuple[str, ...]] = {
    "weekday": ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "month": (
        *("January", "February", "March", "April", "May", "June", "July"),
        *("August", "September", "October", "November", "December"),
    ),
}

_YES_AND_NO = (("no", "yes"), ("false", "true"), ("n", "y"), ("0", "1"))
_FORMS: tuple[Callable[[str], str], ...] = (
    *(str.lower, str.upper, str.title, str.capitalize),
    lambda text: unicodedata.normalize("NFKC", text),
    lambda text: unicodedata.normalize("NFD", text),
)


type Operator = Literal["weekday", "month", "day_of_year", "hour", "days", "years"]


@dataclass(frozen=True)
class ReferenceDay:
    """The day that ages were counted to in training, and how to find the same day for new rows."""

    day: date
    anchor: Column | None = None
    """A date column whose latest value moves with the day. None for birth dates alone."""
    anchor_latest: date | None = None
    anchor_mean_age: float = 0.0
    """The mean number of days from the anchor's values to the latest of them."""
    is_stated: bool = False


@dataclass(frozen=True)
class Expression:
    """How a derived column is computed from the table's own columns.

    `days` and `years` run from the first operand to the second, or else to `reference`.
    """

    operator: Operator
    operands: tuple[Column, ...]
    reference: ReferenceDay | None = None

    def __post_init__(self) -> None:
        argument_count = len(self.operands) + (self.reference is not None)
        has_dates = all(operand.kind in DATED for operand in self.operands)
        if argument_count != 1 + self.is_difference or not (self.operands and has_dates):
            raise ValueError(f"the operands of {self.operator} are invalid")

    @property
    def is_difference(self) -> bool:
        return self.operator in ("days", "years")

    @property
    def counts_whole_days(self) -> bool:
        return self.reference is not None or any(
            operand.kind == "date" for operand in self.operands
        )


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    format: str | None = None
    """The decimal mark of numbers, or the strptime pattern of a date."""
    categories: tuple[str, ...] = ()
    spellings: dict[str, str] = field(default_factory=dict)
    """Other spellings that were seen, each with its category."""
    missing: tuple[str, ...] = ()
    """What the user declared to mean blank."""
    has_blanks: bool = False
    is_flag: bool = False
    """A number that was only ever 0 or 1."""
    is_fraction: bool = False
    """A number that was only ever between -1 and 1."""
    unit: str | None = None
    """The currency, measure or % that numbers were written with."""
    is_ornate: bool = False
    """Whether numbers were written with a unit, thousands separators or brackets."""
    zone: str | None = None
    """The time zone whose clock the values follow, if they came with one."""
    exact: bool = False
    """Whether categories are taken as written."""
    expression: Expression | None = None
    limits: tuple[float, float] | None = None
    """For a number: the bounds beyond which a new value is implausible."""
    magnitudes: tuple[float, ...] = ()
    """For a number: the deciles of its absolute values, zeros apart, to detect a change of unit."""

    def __post_init__(self) -> None:
        known = set(self.categories)
        if len(known) < len(self.categories) or not known.issuperset(self.spellings.values()):
            raise ValueError(f"the categories of {self.name!r} are inconsistent")
        if self.is_flag and self.kind != "number":
            raise ValueError(f"{self.name!r} is not a number, so it cannot be a flag")
        if self.expression and self.categories != CALENDAR_NAMES.get(self.expression.operator, ()):
            raise ValueError(f"the categories of {self.name!r} do not match its expression")

    @property
    def decimal(self) -> Decimal:
        return "," if self.format == "," else "."

    @cached_property
    def category_of(self) -> dict[str, int]:
        """Every spelling that matches, with its category's position."""
        position = {category: i for i, category in enumerate(self.categories)}
        seen = position | {spelling: position[to] for spelling, to in self.spellings.items()}
        forms = () if self.exact else _FORMS
        for no, yes in _YES_AND_NO:
            if not self.exact and {text.lower() for text in position} == {no, yes}:
                plain = {text.lower(): i for text, i in position.items()}
                seen = {
                    w: plain[a]
                    for pair in _YES_AND_NO
                    for w, a in zip(pair, (no, yes), strict=True)
                } | seen
        spelt = {form(text): i for text, i in seen.items() for form in forms} | seen
        return spelt if self.exact else _as_numbers(seen) | spelt


def _as_numbers(known: dict[str, int]) -> dict[str, int]:
    """A spreadsheet saves 004 as 4, and pandas as 4.0. Neither counts if it could be two."""
    meanings: dict[int, set[int]] = {}
    for text, position in known.items():
        if text.isascii() and text.isdigit() and len(text) <= EXACT_DIGITS:
            meanings.setdefault(int(text), set()).add(position)
    clear = ((number, min(own)) for number, own in meanings.items() if len(own) == 1)
    return {text: position for number, position in clear for text in (f"{number}", f"{number}.0")}


@dataclass(frozen=True)
class Typed:
    """A column's values after typing."""

    column: Column
    values: pl.Series
    notes: tuple[str, ...] = ()
    """Each is shown after the column's name."""
    unread: pl.Series | None = None
    """True where a cell held something that the column's type cannot hold."""
    operands: tuple[Typed, ...] = ()
    """Those of a derived column."""


def list_source_columns(columns: Iterable[Column]) -> list[Column]:
    """The columns that a table must have: each derived one is replaced by its operands."""
    groups = (column.expression.operands if column.expression else [column] for column in columns)
    return list({source.name: source for group in groups for source in group}.values())


def list_source_values(columns: Iterable[Typed]) -> list[Typed]:
    groups = (typed.operands or [typed] for typed in columns)
    return list({source.column.name: source for group in groups for source in group}.values())


def get_reference_day(columns: Iterable[Column]) -> ReferenceDay | None:
    """All the derived columns of one model share it."""
    references = (column.expression.reference for column in columns if column.expression)
    return next(filter(None, references), None)


class ColumnNote(str):
    """A note on how columns were read. It can quote their cells."""

    columns: Sequence[str] = ()

    @classmethod
    def from_columns(cls, columns: Sequence[str], text: str) -> Self:
        note = cls(f"{listing(columns, most=8)}: {text}")
        note.columns = columns
        return note


def get_anchor_column(columns: Iterable[Column]) -> Column | None:
    reference = get_reference_day(columns)
    return reference.anchor if reference else None


def get_training_day(columns: Iterable[Column]) -> date | None:
    reference = get_reference_day(columns)
    return reference.day if reference else None
