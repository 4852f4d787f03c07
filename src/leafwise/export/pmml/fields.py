"""The raw columns, the fields that read them as the product does, and tests on those."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from xml.etree.ElementTree import Element

from leafwise import progress
from leafwise.errors import InputError
from leafwise.export.labels import Labels
from leafwise.export.logic import list_input_columns
from leafwise.export.moments import day_format, has_known_format, moment_at
from leafwise.export.pmml.derived import build_derived_value
from leafwise.export.pmml.elements import (
    apply,
    compare,
    either,
    element,
    every,
    field,
    mapped,
    typed,
)
from leafwise.models.conditions import Among, Condition, Every, Logic, Range
from leafwise.tables.cells import BLANKS_AMONG_NUMBERS, PADDING
from leafwise.tables.column import Column, ReferenceDay, get_reference_day
from leafwise.tables.dates import blank_days
from leafwise.tables.numbers import OTHER_MARK, blank_codes

_CLOCK = r"([01]?\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d{1,6})?)\d*"
_DAY = r"(\d{4})-(?!02-3|(?:0[469]|11)-31)(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"


class Fields:
    def __init__(
        self,
        columns: Sequence[Column],
        labels: Mapping[str, Labels],
        taken: Iterable[str],
        as_of: date | None,
    ) -> None:
        self.columns = {column.name: column for column in list_input_columns(columns, as_of)}
        self._tested_columns = {column.name: column for column in columns}
        self._labels = labels
        self._taken = {*self.columns, *taken}
        self.derived: list[Element] = []
        self._checks: list[str] = []
        self._keys = {name: self._read(column) for name, column in self.columns.items()}
        if reference := get_reference_day(columns):
            as_of = as_of or self._assume_reference_day(reference)
        for column in columns:
            if column.expression:
                data_type = "string" if column.categories else "double"
                value = build_derived_value(
                    column, self._keys, labels.get(column.name), as_of, self._derive
                )
                self._keys[column.name] = [self._derive(column.name, data_type, value)]

    def _assume_reference_day(self, reference: ReferenceDay) -> date:
        """PMML sees one row at a time, so the day is fixed. A later row gets no prediction."""
        day = reference.day if reference.anchor else date.today()
        progress.tell(
            f"The PMML counts the time from each date to {day}. For another day, give --as-of."
        )
        if reference.anchor and reference.anchor_latest:
            anchor = field(self._keys[reference.anchor.name][0])
            is_later = apply(
                "greaterThan", anchor, float(f"{max(day, reference.anchor_latest):%Y%m%d}")
            )
            verdict = apply(
                "if", apply("isMissing", anchor), "yes", apply("if", is_later, "no", "yes")
            )
            self._checks.append(self._derive("is not later", "string", verdict))
        return day

    def fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    @property
    def declared(self) -> list[Element]:
        return [_declared(column) for column in self.columns.values()]

    def guarded_node(self, node: Element) -> Element:
        """A row with a cell that PMML cannot read as the product would gets no prediction."""
        if not self._checks:
            return node
        node[0] = every(compare(name, "equal", "yes") for name in self._checks)
        return element("Node", element("True"), node, id="any row")

    def guarded(self, expression: Element) -> Element:
        for name in self._checks:
            expression = apply("if", apply("equal", field(name), "yes"), expression)
        return expression

    def test(self, logic: Logic) -> Element:
        if not isinstance(logic, Condition):
            if isinstance(logic, Every):
                return every(map(self.test, logic.all_of))
            return either(map(self.test, logic.any_of))
        column, keys, test = (
            self._tested_columns[logic.column],
            self._keys[logic.column],
            logic.test,
        )
        if column.kind == "category":
            return self._among(keys[0], test if isinstance(test, Among) else Among(()), logic)
        ways = [compare(keys[0], "isMissing")] * logic.blank
        if isinstance(test, Range):
            ends = ((test.above, True), (test.up_to, False))
            limits = [_limit(keys, column, cut, above) for cut, above in ends if cut is not None]
            ways.append(every(limits or [compare(keys[0], "isNotMissing")]))
        return either(ways)

    def _among(self, key: str, test: Among, condition: Condition) -> Element:
        labels = self._labels[condition.column]
        names = labels.named(test.categories) + [labels.blank] * (condition.blank != test.negated)
        if test.negated:
            return every(compare(key, "notEqual", name) for name in names)
        return either(compare(key, "equal", name) for name in names)

    def _derive(self, name: str, data_type: str, expression: Element) -> str:
        name = self.fresh(name)
        self.derived.append(element("DerivedField", expression, name=name, **typed(data_type)))
        return name

    def _read(self, column: Column) -> list[str]:
        """The fields to compare, the most significant first."""
        name = column.name
        if _is_plain_number(column):
            return [name]
        filled = apply(
            "if", apply("isMissing", field(name)), "-", field(name)
        )  # Or it is an error.
        trimmed = apply("replace", filled, rf"(?s)^{PADDING}*(.*?){PADDING}*\z", "$1")
        if column.kind == "category":
            spaced = apply("replace", trimmed, r"\x{a0}([^\x{a0}]*)", " $1")
            return [self._category(self._derive(f"{name} text", "string", spaced), column)]
        text = self._derive(f"{name} text", "string", trimmed)
        return self._number(text, column) if column.kind == "number" else self._moment(text, column)

    def _category(self, text: str, column: Column) -> str:
        labels = self._labels[column.name]
        blank = _any_of(labels.blanks)
        if labels.blank_words:
            blank += rf"|(?!(?:{_any_of(labels.not_blank)})\z)(?i:{_any_of(labels.blank_words)})"
        label = apply(
            "if", apply("matches", field(text), rf"^(?:{blank})\z"), labels.blank, labels.other
        )
        if known := {one: to for to, texts in labels.spellings.items() for one in texts}:
            found = field(self._derive(f"{column.name} known", "string", mapped(text, known)))
            label = apply("if", apply("isMissing", found), label, found)
        label = apply("if", apply("isMissing", field(column.name)), labels.blank, label)
        return self._derive(f"{column.name} category", "string", label)

    def _number(self, text: str, column: Column) -> list[str]:
        point = column.decimal
        group, unit = f"[{OTHER_MARK[point]} ]", f"(?: ?{re.escape(column.unit or '')} ?)?"
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
        digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?"
        shape = rf"^([-+]?){unit}({digits}){unit}\z"
        plain = apply(
            "replace", apply("replace", field(text), shape, "$1$2"), rf"{group}(\d)", "$1"
        )
        number = self._parsed(
            column, text, text, shape, "number", apply("replace", plain, ",", ".")
        )
        return [self._unless(number, blank_codes(column.missing, point).to_list())]

    def _moment(self, text: str, column: Column) -> list[str]:
        """A day as the number YYYYMMDD, and a time as HHMMSS.ffffff."""
        own = day_format(column)
        if column.zone or not has_known_format(column):
            why = (
                f"are in the zone {column.zone}" if column.zone else f"are written {column.format}"
            )
            raise InputError(
                f"PMML cannot read the dates in {column.name!r}, which {why}. "
                "Train on dates like 2024-06-25."
            )
        iso = field(text)
        if own is not None:
            order, separator = own
            parts = (r"(\d{4})" if part == "Y" else r"(\d\d?)" for part in order)
            back = "-".join(f"${order.index(part) + 1}" for part in "Ymd")
            iso = apply("replace", iso, "^" + f"[{separator}]".join(parts), back)
        for old, new in (
            (r"^(?=\d\d?:)(.)", "1970-01-01 $1")
            if column.kind == "time"
            else (r"^(.*)-(\d)-", "$1-0$2-"),
            (r"^(.{7})-(\d)(?!\d)", "$1-0$2"),
            (r"^(.{10})\z", "$1 00:00"),
            (r"^(.{11}\d\d?:\d\d)\z", "$1:00"),
        ):
            iso = apply("replace", iso, old, new)
        whole, shape = self._derive(f"{column.name} iso", "string", iso), rf"^{_DAY}[ T]{_CLOCK}\z"
        day = self._parsed(
            column, text, whole, shape, "day", apply("replace", field(whole), shape, "$1$2$3")
        )
        day = self._unless(day, [float(f"{one:%Y%m%d}") for one in blank_days(column.missing)])
        if column.kind == "date":
            return [day]
        clock = apply(
            "if", apply("isNotMissing", field(day)), apply("replace", field(whole), shape, "$4$5$6")
        )
        clock_key = self._derive(f"{column.name} time", "double", clock)
        return [clock_key] if column.kind == "time" else [day, clock_key]

    def _parsed(
        self, column: Column, text: str, tidied: str, shape: str, noun: str, digits: Element
    ) -> str:
        """The number in `digits` if `tidied` has this shape. Other text with a digit is refused."""
        fits = apply("matches", field(tidied), shape)
        unit = re.escape(column.unit or "0")  # With a dash, it is an accountant's zero.
        is_odd = apply(
            "matches", field(text), rf"^(?!(?:{_any_of(column.missing)})\z)[^#]*(?:\d|{unit}.*-)"
        )
        verdict = apply("if", fits, "yes", apply("if", is_odd, "no", "yes"))
        self._checks.append(self._derive(f"{column.name} is readable", "string", verdict))
        if column.missing:
            is_declared = apply("matches", field(text), rf"^(?:{_any_of(column.missing)})\z")
            fits = apply("and", fits, apply("not", is_declared))
        return self._derive(f"{column.name} {noun}", "double", apply("if", fits, digits))

    def _unless(self, name: str, blanks: list[float]) -> str:
        if not blanks:
            return name
        kept = apply("if", apply("isNotIn", field(name), *blanks), field(name))
        kept = apply("if", apply("isNotMissing", field(name)), kept)
        return self._derive(f"{name} known", "double", kept)


def _is_plain_number(column: Column) -> bool:
    return column.kind == "number" and not column.is_ornate and column.decimal == "."


def _declared(column: Column) -> Element:
    if not _is_plain_number(column):
        return element("DataField", name=column.name, **typed("string"))
    words = {form(word) for word in BLANKS_AMONG_NUMBERS for form in (str, str.upper, str.title)}
    blanks = [*sorted({*words, " ", "NaN", *column.missing}), *blank_codes(column.missing, ".")]
    values = (element("Value", value=blank, property="missing") for blank in blanks)
    return element("DataField", *values, name=column.name, **typed("double"))


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, texts))


def _limit(keys: list[str], column: Column, cut: float, above: bool) -> Element:
    operator = "greaterThan" if above else "lessOrEqual"
    if column.kind == "number":
        return compare(keys[0], operator, cut)
    moment = moment_at(cut)
    day = 10_000 * moment.year + 100 * moment.month + moment.day
    clock = compare(keys[-1], operator, float(f"{moment:%H%M%S.%f}"))
    if column.kind != "datetime":
        return compare(keys[0], operator, day) if column.kind == "date" else clock
    beyond = compare(keys[0], "greaterThan" if above else "lessThan", day)
    return either([beyond, every([compare(keys[0], "equal", day), clock])])
