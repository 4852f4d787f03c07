"""A rules file as it was written, before it meets a table."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from leafwise.errors import InputError
from leafwise.files import StrPath, read_bytes
from leafwise.tables.names import plain_name
from leafwise.tables.options import ReadOptions
from leafwise.tables.sources.decoding import as_utf8
from leafwise.tables.syntax import Expression, Parser, Word

MOST_RULES = 20_000
_EXAMPLE = 'IF tenure <= 6 AND Contract IN ("Month-to-month") THEN Churn = "Yes"'


@dataclass(frozen=True)
class WrittenRule:
    line: int
    when: Expression | None
    """None for ELSE."""
    target: Word
    outcome: Word


@dataclass(frozen=True)
class RulesFile:
    name: str
    rules: tuple[WrittenRule, ...]

    @property
    def target(self) -> str:
        return self.rules[0].target.text

    def fault(self, rule: WrittenRule, word: Word, message: str) -> InputError:
        return InputError(f"{self.name}, line {rule.line}, column {word.place}: {message}")


def read_rules(source: StrPath) -> RulesFile:
    """From a file, or from the text itself."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Rules are a file or its text, not a {type(source).__name__}.")
    if isinstance(source, str) and re.search(r"(?i)\n|^\s*(if[\s(]|else\s).*=", source):
        return _parsed("The rules", source)
    name = Path(source).name
    return _parsed(name, as_utf8(name, read_bytes(source), ReadOptions()).decode())


def _parsed(name: str, text: str) -> RulesFile:
    lines = enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1)
    filled = [(number, line) for number, line in lines if line.strip()[:1] not in ("", "#")]
    if not 0 < len(filled) <= MOST_RULES:
        raise InputError(f"{name} needs from 1 to {MOST_RULES:,} rules, such as: {_EXAMPLE}")
    file, has_else = RulesFile(name, tuple(_rule(name, *one) for one in filled)), False
    for rule in file.rules:
        if plain_name(rule.target.text) != plain_name(file.target):
            raise file.fault(
                rule, rule.target, f"every rule must be about {file.target}, as the first is."
            )
        if has_else and rule.when is None:
            raise file.fault(rule, Word("", 1), "there can be only one ELSE.")
        has_else |= rule.when is None
    return file


def _rule(name: str, number: int, line: str) -> WrittenRule:
    def fault(message: str, place: int) -> InputError:
        return InputError(
            f"{name}, line {number}, column {place}: the rule {message} here. "
            f"Write one rule a line, like: {_EXAMPLE}"
        )

    parser, when = Parser(line, fault), None
    if not parser.accept("else"):
        parser.expect("IF or ELSE", "if")
        when = parser.expression()
        parser.expect("AND, OR or THEN", "then")
    target = parser.word("the target")
    parser.expect("=", "=", "==")
    outcome = parser.word("an outcome")
    parser.expect("to end", "")
    return WrittenRule(number, when, target, outcome)
