"""Conditions in the grammar of a rules file, so that they read back exactly."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from leafwise.engine.problem import Schema
from leafwise.engine.target import Label, label_text
from leafwise.models.conditions import Among, Condition, Either, Every, Logic, Range
from leafwise.models.outcomes import Outcome
from leafwise.models.wording import value_text
from leafwise.tables.column import Column
from leafwise.tables.names import plain_name
from leafwise.tables.syntax import name_text, quote
from leafwise.words import counted, printable


class Line(NamedTuple):
    when: Logic | None
    stated: Label
    outcome: Outcome
    name: str | None = None


def rules_text(lines: Sequence[Line], schema: Schema) -> str:
    target = schema.target
    written = [printable(f"# Rules for {target.name}, with their rows in {schema.source}")]
    for line in lines:
        remark = counted(line.outcome.rows, "row")
        if target.classes and line.outcome.rows:
            right = line.outcome.counts[target.classes.index(line.stated)] / line.outcome.rows
            remark += f", {right:.0%} right"
        remark = printable(f"{line.name}: {remark}") if line.name else remark
        written.append(
            f"{rule_line(line.when, line.stated, target.name, schema.by_name)}  # {remark}"
        )
    return "\n".join(written) + "\n"


def rule_line(when: Logic | None, stated: Label, target: str, columns: Mapping[str, Column]) -> str:
    outcome = quote(stated) if isinstance(stated, str) else label_text(stated)
    start = "ELSE" if when is None else f"IF {logic_text(when, columns)} THEN"
    return f"{start} {name_text(target)} = {outcome}"


def logic_text(logic: Logic, columns: Mapping[str, Column], *, within_and: bool = False) -> str:
    if isinstance(logic, Every):
        several = len(logic.all_of) > 1 or within_and
        return " AND ".join(logic_text(part, columns, within_and=several) for part in logic.all_of)
    if isinstance(logic, Either):
        parts = [logic_text(part, columns) for part in logic.any_of]
    else:
        parts = _alternatives(logic, columns)
    if len(parts) == 1:
        return parts[0]
    text = " OR ".join(f"({part})" if " AND " in part else part for part in parts)
    return f"({text})" if within_and else text


def _name(name: str, columns: Mapping[str, Column]) -> str:
    return quote(name) if name in _alike(tuple(columns)) else name_text(name)


@lru_cache(maxsize=1)
def _alike(names: tuple[str, ...]) -> set[str]:
    """Names that only quotes keep apart."""
    counts = Counter(map(plain_name, names))
    return {name for name in names if counts[plain_name(name)] > 1}


def _alternatives(condition: Condition, columns: Mapping[str, Column]) -> list[str]:
    column = columns[condition.column]
    name, test = _name(column.name, columns), condition.test
    blank = [f"{name} IS BLANK"] * condition.blank
    if test in (Range(), Among((), negated=True)):
        return [f"{name} IS NOT BLANK", *blank]
    if isinstance(test, Range):
        return [_range_text(name, test, column), *blank]
    if test is None or not test.categories:
        return blank or [f"{name} IS BLANK AND {name} IS NOT BLANK"]
    if len(values := list(map(quote, test.categories))) == 1:
        return [f"{name} {'!=' if test.negated else '='} {values[0]}", *blank]
    return [f"{name} {'NOT IN' if test.negated else 'IN'} ({', '.join(values)})", *blank]


def _range_text(name: str, test: Range, column: Column) -> str:
    def shown(value: float) -> str:
        text = value_text(value, column)
        return text if column.kind == "number" else quote(text)

    def limit(cut: float, sign: str, if_just_before: str) -> str:
        after = math.nextafter(cut, math.inf)
        is_before = (
            len(repr(after)) < len(repr(cut)) - 2
            if column.kind == "number"
            else after % 1e6 == 0 != cut % 1e6 or cut % 1
        )
        return (
            f"{name} {if_just_before} {shown(after)}"
            if is_before
            else f"{name} {sign} {shown(cut)}"
        )

    if test.above is not None and math.nextafter(test.above, math.inf) == test.up_to:
        return f"{name} = {shown(test.up_to)}"
    limits = ((test.above, ">", ">="), (test.up_to, "<=", "<"))
    return " AND ".join(limit(cut, *signs) for cut, *signs in limits if cut is not None)
