"""The first steps of a query, which read the model's columns; and tests and words on them."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from leafwise.export.labels import Labels
from leafwise.export.logic import list_input_columns
from leafwise.export.moments import moment_at
from leafwise.export.sql import cells
from leafwise.export.sql.derived import build_derived_value, build_reference_day
from leafwise.export.sql.query import Query, case, chained
from leafwise.models.conditions import Among, Condition, Every, Logic, Range
from leafwise.models.reasons import UNSEEN
from leafwise.tables.column import TEMPORAL, Column, get_reference_day


class Inputs:
    """By the model's name for a column: its `cell` as stored, and its `value` as read."""

    def __init__(
        self,
        query: Query,
        columns: Sequence[Column],
        labels: Mapping[str, Labels],
        stored: Callable[[str], str],
        as_of: date | None,
    ) -> None:
        sql, self.labels = query.dialect, labels
        self.columns = {column.name: column for column in list_input_columns(columns, as_of)}
        self.sql = sql
        self.cell = {name: query.add(f"{name}_given", stored(name)) for name in self.columns}
        self.text = {
            name: query.add(
                f"{name}_text",
                (cells.category_text if name in labels else cells.trimmed)(sql, stored(name)),
            )
            for name, column in self.columns.items()
            if column.kind != "number"
        }
        query.step("dates")
        iso = {
            name: query.add(f"{name}_iso", cells.iso_text(sql, self.text[name], column))
            for name, column in self.columns.items()
            if column.kind in TEMPORAL
        }
        query.step("inputs")

        def read(name: str, column: Column) -> str:
            if name in labels:
                return cells.category(sql, self.cell[name], self.text[name], labels[name])
            if name in iso:
                return cells.moment(sql, iso[name], column)
            return cells.number(sql, self.cell[name], column)

        self.value = {name: query.add(name, read(name, c)) for name, c in self.columns.items()}
        self._add_derived(query, [column for column in columns if column.expression], as_of)

    def _add_derived(self, query: Query, columns: Sequence[Column], as_of: date | None) -> None:
        reference_day = None
        if reference := get_reference_day(columns):
            anchor = self.value.get(reference.anchor.name) if reference.anchor else None
            reference_day = build_reference_day(query, reference, anchor, as_of)
        query.step("derived")
        for column in columns:
            labels = self.labels.get(column.name)
            value = build_derived_value(self.sql, column, self.value, labels, reference_day)
            self.columns[column.name] = column
            self.value[column.name] = query.add(column.name, value)

    def test(self, logic: Logic) -> str:
        """True where a row passes; false or null elsewhere. It is safe to join with AND."""
        if isinstance(logic, Condition):
            value = self.value[logic.column]
            ways = [*self._filled(value, logic), *[f"{value} IS NULL"] * logic.blank]
        elif isinstance(logic, Every):
            return chained(list(map(self.test, logic.all_of)), " AND ") or "1 = 1"
        else:
            ways = list(map(self.test, logic.any_of))
        return f"({chained(ways, ' OR ')})" if len(ways) > 1 else ways[0] if ways else "1 = 0"

    def _filled(self, value: str, condition: Condition) -> list[str]:
        test, column = condition.test, self.columns[condition.column]
        if test in (Range(), Among((), negated=True)):
            return [f"{value} IS NOT NULL"]
        if isinstance(test, Range):
            ends = ((True, test.above), (False, test.up_to))
            limits = (self._limit(cut, column, above) for above, cut in ends if cut is not None)
            return [" AND ".join(f"{value} {limit}" for limit in limits)]
        if test is None or not test.categories:
            return []
        names = self.labels[column.name].named(test.categories)
        if len(names) == 1:
            return [f"{value} {'<>' if test.negated else '='} {self.sql.string(names[0])}"]
        return [f"{value} {'NOT ' * test.negated}IN {self.sql.strings(names)}"]

    def _limit(self, cut: float, column: Column, above: bool) -> str:
        sign = ">" if above else "<="
        if column.kind != "number":
            text = moment_at(cut).isoformat(" ", "microseconds")
            return f"{sign} '{text[:10] if column.kind == 'date' else text}'"
        # A written "under 5" is stored as at most the float before 5.
        if len(repr(after := math.nextafter(cut, math.inf))) + 3 < len(repr(cut)) or not after:
            sign, cut = ">=" if above else "<", after
        return f"{sign} {self.sql.cut(cut)}"

    def words(self, name: str) -> str:
        """A row's value as reasons quote it."""
        sql, value, kind = self.sql, self.value[name], self.columns[name].kind
        if kind == "category":
            spelt = case([(sql.string(self.labels[name].other), sql.string(UNSEEN))], value, value)
        elif kind == "number":
            spelt = without_ending(sql.concat(sql.spell.format(value), "'|'"), ".0")
        else:
            spelt = sql.text.format(value)
            spelt = sql.substring.format(spelt, 12 if kind == "time" else 1, 26)
            spelt = without_ending(sql.concat(spelt, "'|'"), ".0000000", ".000000", ":00")
        return f"COALESCE({spelt}, 'blank')"


def without_ending(marked: str, *endings: str) -> str:
    """Each in turn, from text that ends in a bar."""
    for ending in endings:
        marked = f"REPLACE({marked}, '{ending}|', '|')"
    return f"REPLACE({marked}, '|', '')"
