"""Conditions and rules in plain words. A printed cut is always the exact cut."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np

from leafwise.models.conditions import Among, Condition, Range, Rule
from leafwise.tables.column import Column
from leafwise.words import listing

_CONFUSABLE = re.compile(r"^blank$|^not |^neither |^none of | or |, ")
_ALTERNATIVES = re.compile(" n?or (?!before )")
# How to say: at most, over.
_LIMIT_WORDS = {
    "number": ("at most", "over"),
    "date": ("on or before", "after"),
    "datetime": ("at or before", "after"),
    "time": ("at or before", "after"),
}


def value_text(value: float, column: Column) -> str:
    if column.kind == "number":
        plain = value == 0 or 1e-7 <= abs(value) < 1e16
        return np.format_float_positional(value, trim="-") if plain else repr(value)
    moment = datetime(1970, 1, 1) + timedelta(microseconds=value)
    if column.kind == "date":
        return moment.date().isoformat()
    precision = "auto" if moment.second or moment.microsecond else "minutes"
    if column.kind == "time":
        return moment.time().isoformat(precision)
    return moment.isoformat(" ", precision)


def rule_text(rule: Rule, columns: Mapping[str, Column], most: int | None = None) -> str:
    parts = [condition_text(condition, columns[condition.column], most) for condition in rule]
    if len(parts) > 1:
        parts = [f"({part})" if _ALTERNATIVES.search(part) else part for part in parts]
    return " and ".join(parts) or "all rows"


def condition_text(condition: Condition, column: Column, most: int | None = None) -> str:
    return f"{column.name} is {passing_text(condition, column, most)}"


def passing_text(condition: Condition, column: Column, most: int | None = None) -> str:
    """What follows 'is'. Blanks are named only if training had some; `most` cuts lists short."""
    blank = condition.blank and column.has_blanks
    if isinstance(condition.test, Among):
        return _among_text(condition.test, column, blank, most)
    if condition.test is None:
        return "blank"
    if condition.test == Range():
        return "anything" if condition.blank else "not blank"
    return _range_text(condition.test, column) + (", or blank" if blank else "")


def _range_text(test: Range, column: Column) -> str:
    if column.is_flag:
        return "0" if test.above is None else "1"
    at_most, over = _LIMIT_WORDS[column.kind]
    limits = ((over, test.above), (at_most, test.up_to))
    return " and ".join(
        f"{say} {value_text(cut, column)}" for say, cut in limits if cut is not None
    )


def as_printed(condition: Condition, column: Column) -> Condition:
    """The same for every value that training saw. Any other value passes if the words say so."""
    test, blank = condition.test, condition.blank and column.has_blanks
    if not isinstance(test, Among):
        return Condition(condition.column, test, blank)
    negate, named = _reads_negated(test, column, blank), set(test.categories)
    names = tuple(one for one in column.categories if (one in named) == (test.negated == negate))
    return Condition(condition.column, Among(names, negate), blank if column.has_blanks else negate)


def _reads_negated(test: Among, column: Column, blank: bool) -> bool:
    """Whichever is shorter: the known categories that pass, or those that do not."""
    listed = len(set(test.categories))
    passing = len(column.categories) - listed if test.negated else listed
    failing = len(column.categories) - passing
    negate = failing + (column.has_blanks and not blank) > 0 and passing > max(2, failing + 1)
    return negate or passing > 0 == failing


def _among_text(test: Among, column: Column, blank: bool, most: int | None) -> str:
    named, negate = set(test.categories), _reads_negated(test, column, blank)
    if test.negated == negate:
        names = list(test.categories)
    else:
        names = [category for category in column.categories if category not in named]
    names = [f'"{name}"' if _CONFUSABLE.search(name) else name for name in names]
    if column.has_blanks and blank != negate:
        names.append("blank")
    if not names:
        return "any known value" if negate else "a value not seen in training"
    if not negate:
        return listing(names, "or", most)
    if len(names) == 2:
        return f"neither {names[0]} nor {names[1]}"
    return ("not " if len(names) == 1 else "none of ") + listing(names, "or", most)
