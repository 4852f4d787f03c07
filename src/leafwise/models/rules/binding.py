"""Giving written rules their meaning: each column's kind, and each comparison as conditions."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import polars as pl

from leafwise.engine.values import as_array
from leafwise.errors import InputError, suggest
from leafwise.models.conditions import Among, Condition, Either, Every, Logic, Range
from leafwise.models.rules.source import RulesFile, WrittenRule
from leafwise.tables.categories import meaning_of
from leafwise.tables.column import TEMPORAL, Column
from leafwise.tables.conform import one_cell
from leafwise.tables.names import match_name, plain_name
from leafwise.tables.syntax import Comparison, Expression, Joined, Word, comparisons_in
from leafwise.tables.table import Table
from leafwise.words import quoted

_MOST_NOTES = 20


@dataclass(frozen=True)
class Bound:
    tests: tuple[Logic | None, ...]
    """For each rule; None for ELSE."""
    columns: dict[str, Column]
    """Those that the rules name, with any category that only the rules have."""
    notes: tuple[str, ...]
    misspelt: tuple[int, ...]
    """Rules that name a category which the table lacks, but has one much like."""


def guess_columns(file: RulesFile) -> dict[str, Column]:
    """With no table, a column's kind is that of the values that it is compared with."""
    every = [test for rule in file.rules if rule.when for test in comparisons_in(rule.when)]
    bare = {plain_name(test.column.text) for test in every if not test.column.is_quoted}
    tests: dict[str, list[Comparison]] = {}
    for test in every:  # Names that differ only in case are one, unless they are always quoted.
        plain = plain_name(test.column.text)
        tests.setdefault(plain if plain in bare else f'"{test.column.text}', []).append(test)

    def guess(own: list[Comparison]) -> Column:
        name, words = own[0].column.text, [word for test in own for word in test.values]
        ordered = any(test.sign[0] in "<>" for test in own)
        if words and (ordered or not any(word.is_quoted for word in words)):
            cells = pl.DataFrame({"x": sorted({word.text for word in words})})
            typed = Table("the rules", cells).typed["x"]
            if (column := typed.column).kind == "text" and column.format:
                raise InputError(
                    f"{file.name}: the dates for {name} could be day first or month first. "
                    "Write them like 2024-12-31, or give the data too."
                )
            if column.kind in TEMPORAL:
                return Column(name, column.kind, column.format)
            if ordered or column.kind == "number":
                return Column(name, "number", unit=column.unit)
        return Column(name, "category")

    return {column.name: column for column in map(guess, tests.values())}


def bind(file: RulesFile, columns: Mapping[str, Column]) -> Bound:
    used: dict[str, Column] = {}
    notes, misspelt = list[str](), dict[int, None]()
    added: dict[str, dict[str, str]] = defaultdict(dict)

    @cache
    def number(text: str, name: str) -> float:
        return finite_value(text, columns[name])

    @cache
    def meanings(name: str) -> dict[str, str]:
        column = columns[name]
        return {} if column.exact else {meaning_of(own): own for own in column.categories}

    def category(rule: WrittenRule, text: str, name: str) -> str:
        column, text = columns[name], text.strip()
        if (known := column.category_of.get(text)) is not None:
            return column.categories[known]
        if (meaning := text if column.exact else meaning_of(text)) in meanings(name):
            return meanings(name)[meaning]
        if column.categories and meaning not in added[name] and len(notes) < _MOST_NOTES:
            hint = suggest(text, column.categories)
            notes.append(f"No row has {name} = {quoted(text)}, as line {rule.line} names. {hint}")
            misspelt.update({file.rules.index(rule): None} if hint.startswith("Did") else {})
        return added[name].setdefault(meaning, text)

    def logic(rule: WrittenRule, test: Expression) -> Logic:
        if isinstance(test, Joined):
            parts = tuple(logic(rule, part) for part in test.parts)
            return Every(parts) if test.word == "and" else Either(parts)
        if (name := match_name(test.column.text, columns)) is None:
            hint = suggest(test.column.text, columns)
            raise file.fault(
                rule, test.column, f"there is no column {test.column.text!r} to test. {hint}"
            )
        by_category = used.setdefault(name, columns[name]).kind == "category"
        if not test.values:
            anything = Among((), negated=True) if by_category else Range()
            return Condition(name, None if test.sign == "is" else anything, test.sign == "is")
        if not by_category:
            return _on_numbers(name, test.sign, [value(rule, word, name) for word in test.values])
        if test.sign[0] in "<>":
            raise file.fault(
                rule, test.column, f"{name} holds categories, which {test.sign} cannot compare."
            )
        for word in test.values:
            if not word.text.strip():
                raise file.fault(rule, word, "to test for a blank, write IS BLANK.")
        names = dict.fromkeys(category(rule, word.text, name) for word in test.values)
        return Condition(name, Among(tuple(names), test.sign == "!="), blank=False)

    def value(rule: WrittenRule, word: Word, name: str) -> float:
        try:
            return number(word.text, name)
        except InputError as error:
            raise file.fault(rule, word, str(error)) from error

    tests = tuple(logic(rule, rule.when) if rule.when else None for rule in file.rules)
    for name, more in added.items():
        used[name] = replace(used[name], categories=(*used[name].categories, *more.values()))
    return Bound(tests, used, tuple(notes), tuple(misspelt))


def finite_value(text: str, column: Column) -> float:
    if not math.isfinite(value := float(as_array(one_cell(text, column))[0])):
        raise InputError(f"{quoted(text)} is not finite.")
    return value


def _on_numbers(name: str, sign: str, values: list[float]) -> Logic:
    """Being under a value is being at most the float before it, so one kind of range serves."""
    values = sorted(set(values))
    before = [math.nextafter(value, -math.inf) for value in values]
    ends: list[tuple[float, float]] = {
        "<": [(-math.inf, before[0])],
        "<=": [(-math.inf, values[0])],
        ">": [(values[0], math.inf)],
        ">=": [(before[0], math.inf)],
        "=": list(zip(before, values, strict=True)),
        "!=": list(zip([-math.inf, *values], [*before, math.inf], strict=True)),
    }[sign]
    parts = tuple(Condition(name, Range.between(*pair), blank=False) for pair in ends)
    return parts[0] if len(parts) == 1 else Either(parts)
