"""The grammar of row filters and rules. Text is only ever parsed, and never run as code."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from leafwise.errors import InputError

_TOKEN = re.compile(
    r"""E"(?:[^"\\]|\\.)*"|"(?:[^"]|"")*"|'(?:[^']|'')*'|`[^`]*`|“[^”]*”|‘[^’]*’"""  # noqa: RUF001
    r"""|<=|>=|<>|!=|==|[<>=≤≥≠(),]|#.*|[^\w\s<>=≤≥≠!(),"'`“‘]*\d{1,3}(?:,\d{3})+\b[\d.%]*"""  # noqa: RUF001
    r"""|[^\s<>=≤≥≠!(),"'`“‘][^\s<>=≤≥≠!(),"`“]*|\S"""  # noqa: RUF001
)
_QUOTES = "\"'`“‘"  # noqa: RUF001
_SIGNS = {"==": "=", "<>": "!=", "≤": "<=", "≥": ">=", "≠": "!="} | {
    sign: sign for sign in ("=", "!=", "<", "<=", ">", ">=")
}
KEYWORDS = frozenset(("and", "or", "in", "not", "is", "between", "then"))
_STOPS = {*_SIGNS, *KEYWORDS, "(", ")", ",", "!", ""}
_MOST_NESTING = 50


class Word(NamedTuple):
    text: str
    place: int
    """From 1."""
    is_quoted: bool = False


@dataclass(frozen=True)
class Comparison:
    column: Word
    sign: str
    """=, !=, <, <=, >, >=, or "is" and "is not" for blanks. The first two take several values."""
    values: tuple[Word, ...] = ()


@dataclass(frozen=True)
class Joined:
    word: str
    """and, or."""
    parts: tuple[Comparison | Joined, ...]


Expression = Comparison | Joined
Fault = Callable[[str, int], InputError]
"""Makes the error for a message and a place."""


class Parser:
    def __init__(self, text: str, fault: Fault) -> None:
        self.text, self.fault, self.at, self.depth = text, fault, 0, 0
        self.tokens = [token for token in _TOKEN.finditer(text) if token[0][0] != "#"]

    def peek(self) -> str:
        return self.tokens[self.at][0].lower() if self.at < len(self.tokens) else ""

    def accept(self, *words: str) -> bool:
        found = self.peek() in words
        self.at += found
        return found

    def expect(self, wanted: str, *words: str) -> None:
        if not self.accept(*words):
            raise self.needs(wanted)

    def needs(self, wanted: str) -> InputError:
        wanted = "a closing quote" if self.peek() in tuple(_QUOTES) else wanted
        at_end = self.at >= len(self.tokens)
        place = (
            self.tokens[-1].end()
            if at_end and self.tokens
            else 0
            if at_end
            else self.tokens[self.at].start()
        )
        return self.fault(f"needs {wanted}", place + 1)

    def expression(self) -> Expression:
        return self._joined("or", lambda: self._joined("and", self._part))

    def word(self, wanted: str) -> Word:
        """A quoted text, or bare words up to the next keyword or sign."""
        start = self.at
        if self._at_a_quote() and len(self.peek()) > 1:
            token, self.at = self.tokens[start], start + 1
            return Word(self._unquoted(token), token.start() + 1, is_quoted=True)
        while self.peek() not in _STOPS and not self._at_a_quote():
            self.at += 1
        if self.at == start:
            raise self.needs(wanted)
        first, end = self.tokens[start].start(), self.tokens[self.at - 1].end()
        return Word(self.text[first:end], first + 1)

    def _at_a_quote(self) -> bool:
        return self.peek().startswith((*_QUOTES, 'e"'))

    def _unquoted(self, token: re.Match[str]) -> str:
        text = token[0]
        if not text.startswith("E"):
            return text[1:-1].replace(text[0] * 2, text[0])
        try:
            return str(json.loads(text[1:]))
        except ValueError:
            raise self.fault("needs escapes as in JSON", token.start() + 1) from None

    def _joined(self, word: str, part: Callable[[], Expression]) -> Expression:
        parts = [part()]
        while self.accept(word):
            parts.append(part())
        return parts[0] if len(parts) == 1 else Joined(word, tuple(parts))

    def _listed(self) -> list[Word]:
        """100,200 is two values, but 1,000 may be one."""
        word = self.word("a value")
        if word.is_quoted or "," not in word.text:
            return [word]
        if not re.fullmatch(r"[1-9]\d\d(,[1-9]\d\d)+", word.text):
            raise self.fault(
                f"needs quotes around {word.text}, or a space after each comma", word.place
            )
        return [word._replace(text=text) for text in word.text.split(",")]

    def _part(self) -> Expression:
        if self.peek() == "(":
            if self.depth >= _MOST_NESTING:
                raise self.fault(
                    "has too many brackets inside one another", self.tokens[self.at].start() + 1
                )
            self.at, self.depth = self.at + 1, self.depth + 1
            inner = self.expression()
            self.expect("AND, OR or )", ")")
            self.depth -= 1
            return inner
        column = self.word("a column")
        if self.accept("is"):
            sign = "is not" if self.accept("not") else "is"
            self.expect("BLANK (to compare, use =)", "blank", "null", "missing")
            return Comparison(column, sign)
        if self.accept("between"):
            low = Comparison(column, ">=", (self.word("a value"),))
            self.expect("AND", "and")
            return Joined("and", (low, Comparison(column, "<=", (self.word("a value"),))))
        if (sign := self.peek()) in _SIGNS:
            self.at += 1
            return Comparison(column, _SIGNS[sign], (self.word("a value"),))
        sign = "!=" if self.accept("not") else "="
        self.expect(
            "IN"
            if sign == "!="
            else "=, !=, <, <=, >, >=, IN, BETWEEN or IS BLANK (or quotes around the name)",
            "in",
        )
        self.expect("(", "(")
        values = self._listed()
        while self.accept(","):
            values += self._listed()
        self.expect("a comma or )", ")")
        return Comparison(column, sign, tuple(values))


def comparisons_in(expression: Expression) -> list[Comparison]:
    if isinstance(expression, Comparison):
        return [expression]
    return [one for part in expression.parts for one in comparisons_in(part)]


def quote(text: str) -> str:
    """The text as the grammar reads it back. Line breaks and the like need the escaped form."""
    if text.isprintable():
        return '"' + text.replace('"', '""') + '"'
    return "E" + json.dumps(text)


def name_text(name: str) -> str:
    plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in KEYWORDS | {"if", "else"}
    return name if plain else quote(name)
