"""A SELECT built in named steps, and pieces of SQL that stay within every database's limits."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from leafwise.export.sql.dialects import OWN_NEWLINE, Dialect

_LINE = 100
_MOST_OPERANDS = 32
"""Parsers count each + or OR as a level, and allow about a thousand."""


class Query:
    """Each step adds columns to those of the step before."""

    def __init__(self, dialect: Dialect, source: str) -> None:
        self.dialect = dialect
        self._source = source
        self._steps: list[tuple[str, list[str]]] = []
        self._taken: set[str] = set()

    def step(self, title: str) -> None:
        """Later columns may name all that were added before now."""
        self._steps.append((title, []))

    def add(self, wanted: str, expression: str) -> str:
        """Returns the new column's quoted name, which is the one wanted or close to it."""
        plain = re.sub(self.dialect.unnameable, "_", wanted).encode()[:50].decode(errors="ignore")
        name, copies = plain.strip() or "_", 1
        while name.upper().casefold() in self._taken:
            name = f"{plain}_{(copies := copies + 1)}"
        self._taken.add(name.upper().casefold())
        self._steps[-1][1].append(f"{expression} AS {self.dialect.name(name)}")
        return self.dialect.name(name)

    def select(self, outputs: Mapping[str, str]) -> str:
        steps, source, earlier = [], f"{self._source} AS given", list[str]()
        for title, columns in self._steps:
            if columns:
                body = _select([*earlier, *columns], f"{source} {self.dialect.fence}".rstrip())
                source, earlier = f"leafwise_{title}", ["*"]
                steps.append(f"{source} AS (\n{_indented(body)}\n)")
        names = map(self.dialect.name, outputs)
        columns = [
            name if name == expression else f"{expression} AS {name}"
            for name, expression in zip(names, outputs.values(), strict=True)
        ]
        before = f"WITH {', '.join(steps)}\n" if steps else ""
        return (before + _select(columns, source)).replace(OWN_NEWLINE, "\n")


def _indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def _select(columns: Sequence[str], source: str) -> str:
    return "SELECT\n" + _indented(",\n".join(columns)) + f"\nFROM {source}"


def case(whens: Iterable[tuple[str, str]], otherwise: str | None = None, of: str = "") -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in whens]
    if not lines:
        return otherwise or "NULL"
    head, lines = f"CASE {of}".rstrip(), lines + [f"ELSE {otherwise}"] * (otherwise is not None)
    flat = " ".join([head, *lines, "END"])
    if len(flat) <= _LINE and "\n" not in flat:
        return flat
    return "\n".join([head, _indented("\n".join(lines)), "END"])


def look_up(key: str, results: Mapping[int, str]) -> str:
    """By rising whole numbers. A long list is searched in two stages."""
    pairs = [(str(number), result) for number, result in results.items()]
    if len(pairs) <= _MOST_OPERANDS:
        return case(pairs, of=key)
    runs = _runs(pairs, math.isqrt(len(pairs)))
    return case((f"{key} <= {run[-1][0]}", case(run, of=key)) for run in runs)


def chained(operands: Sequence[str], joiner: str, around: str = "({})") -> str:
    """The operands with an operator or comma between, in groups if they are many."""
    while len(operands) > _MOST_OPERANDS:
        operands = [
            around.format(joiner.join(run)) if len(run) > 1 else run[0]
            for run in _runs(operands, _MOST_OPERANDS)
        ]
    return joiner.join(operands)


def total(terms: Sequence[str]) -> str:
    is_short = sum(map(len, terms)) <= _LINE and not any("\n" in term for term in terms)
    return chained(terms, " + " if is_short else "\n+ ")


def extreme(function: str, operands: Sequence[str]) -> str:
    around = function + "({})"
    return around.format(chained(operands, ", ", around)) if len(operands) > 1 else operands[0]


def first_of(function: str, values: Sequence[str], results: Sequence[str]) -> str:
    """The result that goes with the first of the greatest or least values."""
    return case(zip(values, results, strict=True), of=extreme(function, values))


def _runs[T](items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
