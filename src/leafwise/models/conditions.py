"""A test on one column. Trees and rules are built from these, and all else translates them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Flags
from leafwise.engine.values import BLANK, FIRST_CATEGORY, code_count
from leafwise.tables.column import Column


@dataclass(frozen=True, slots=True)
class Range:
    """above < value <= up_to, where None is no limit."""

    above: float | None = None
    up_to: float | None = None

    def __and__(self, other: Range) -> Range | None:
        above = max((a for a in (self.above, other.above) if a is not None), default=None)
        up_to = min((u for u in (self.up_to, other.up_to) if u is not None), default=None)
        empty = above is not None and up_to is not None and above >= up_to
        return None if empty else Range(above, up_to)

    @classmethod
    def between(cls, above: float, up_to: float) -> Range | None:
        """From limits that may be infinite; None if no value fits."""
        if above >= up_to:
            return None
        return cls(None if above == -math.inf else above, None if up_to == math.inf else up_to)


@dataclass(frozen=True, slots=True)
class Among:
    """The listed categories; or with `negated`, every other one, unseen ones too."""

    categories: tuple[str, ...]
    negated: bool = False

    def __and__(self, other: Among) -> Among:
        if self.negated and other.negated:
            return Among(tuple(dict.fromkeys(self.categories + other.categories)), negated=True)
        listed, sieve = (other, self) if self.negated else (self, other)
        named = set(sieve.categories)
        return Among(tuple(c for c in listed.categories if (c in named) != sieve.negated))


@dataclass(frozen=True, slots=True)
class Condition:
    column: str
    test: Range | Among | None
    """None lets no value pass, which leaves only blanks."""
    blank: bool
    """Whether a blank passes."""

    def __and__(self, other: Condition) -> Condition:
        both = self.test is not None and other.test is not None
        test = self.test & other.test if both else None  # type: ignore[operator]
        return Condition(self.column, test, self.blank and other.blank)


Rule = tuple[Condition, ...]


def simplified(conditions: Iterable[Condition]) -> Rule:
    """The same rule with one condition for each column, in order of first mention."""
    merged: dict[str, Condition] = {}
    for condition in conditions:
        earlier = merged.get(condition.column)
        merged[condition.column] = condition if earlier is None else earlier & condition
    return tuple(merged.values())


@dataclass(frozen=True)
class Every:
    all_of: tuple[Logic, ...]


@dataclass(frozen=True)
class Either:
    any_of: tuple[Logic, ...]


Logic = Condition | Every | Either


def conditions_in(logic: Logic) -> Iterator[Condition]:
    if isinstance(logic, Condition):
        yield logic
        return
    for part in logic.all_of if isinstance(logic, Every) else logic.any_of:
        yield from conditions_in(part)


def passing(logic: Logic, columns: Mapping[str, tuple[Column, NDArray[Any]]]) -> Flags:
    """Which rows pass, given each column that is named with its values."""
    if isinstance(logic, Every):
        return reduce(and_, (passing(part, columns) for part in logic.all_of))
    if isinstance(logic, Either):
        return reduce(or_, (passing(part, columns) for part in logic.any_of))
    (column, values), test = columns[logic.column], logic.test
    if column.kind == "category":
        passes = np.full(code_count(column), isinstance(test, Among) and test.negated)
        if isinstance(test, Among):
            codes = [FIRST_CATEGORY + column.category_of[name] for name in test.categories]
            passes[codes] = not test.negated
        passes[BLANK] = logic.blank
        return np.asarray(passes[values])
    values = values.astype(np.float64, copy=False)
    inside = np.full(len(values), test is not None)
    if isinstance(test, Range) and test.above is not None:
        inside &= values > test.above
    if isinstance(test, Range) and test.up_to is not None:
        inside &= values <= test.up_to
    return np.where(np.isnan(values), logic.blank, inside)


def check_logic(logic: Logic, columns: Mapping[str, Column]) -> None:
    """Raises ValueError unless each test suits its column."""
    for condition in conditions_in(logic):
        column, test = columns.get(condition.column), condition.test
        named = set(test.categories) if isinstance(test, Among) else None
        fits = column and (test is None or (named is not None) == (column.kind == "category"))
        if not (column and fits and (named or set()) <= set(column.categories)):
            raise ValueError(f"a test on {condition.column!r} does not fit that column")
