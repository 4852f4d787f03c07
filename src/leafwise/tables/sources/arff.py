"""Weka's attribute-relation file format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from leafwise.errors import InputError
from leafwise.tables import limits
from leafwise.tables.dates import as_datetimes
from leafwise.tables.names import distinct_names
from leafwise.tables.options import ReadOptions
from leafwise.tables.table import Table
from leafwise.words import quoted

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_TOKEN = re.compile(rf"""{_QUOTED}|[{{}},]|%.*|[^\s{{}},%'"][^\s{{}},%]*+|['"]""")
_NEEDS_TOKENS = re.compile(r"""['"{%\s]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%B",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
}
_JAVA_DATE |= {"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"}
_JAVA_DATE |= {
    "SSS": "%3f",
    "a": "%p",
    "EEE": "%A",
    "EEEE": "%A",
    "Z": "%#z",
    "X": "%#z",
    "XXX": "%#z",
}


class _LineError(Exception):
    pass


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    values: tuple[str, ...] = ()
    pattern: str = ""

    @property
    def omitted(self) -> str | None:
        """What a sparse row means by leaving this attribute out."""
        return {"numeric": "0", "nominal": next(iter(self.values), None)}.get(self.kind)


def is_arff(data: bytes) -> bool:
    return (
        re.match(rb"(?:\s++|%[^\r\n]*+)*+@(relation|attribute)\s", data, re.IGNORECASE) is not None
    )


def read_arff(name: str, data: bytes, options: ReadOptions) -> Table:
    lines = _Lines(data)
    try:
        attributes = _read_attributes(lines)
        limits.check_shape(name, len(lines.all), len(attributes), 10 * limits.MOST_SHEET_CELLS)
        omitted = [attribute.omitted for attribute in attributes]
        rows = [(lines.number, *_read_row(line, omitted)) for line in lines]
    except _LineError as error:
        raise InputError(f"Line {lines.number:,} of {name}: {error}.") from None
    numbers, weights, *cells = zip(*rows, strict=True) if rows else [()] * (len(attributes) + 2)
    notes = []
    if weighted := any(weights):
        attributes.append(_Attribute("weight", "numeric"))
        cells.append(tuple(weight or "1" for weight in weights))
    names, columns = distinct_names([attribute.name for attribute in attributes]), []
    for attribute, column, values in zip(attributes, names, cells, strict=True):
        text = pl.Series(column, values, pl.String)
        columns.append(typed := _typed(text, attribute))
        if len(wrong := (typed.is_null() & text.is_not_null()).arg_true()):
            raise InputError(
                f"Line {numbers[wrong[0]]:,} of {name}: {quoted(text[wrong[0]])} does not fit "
                f"the declaration of {column!r}. Correct one of them, or write ? for a blank."
            )
    if weighted:
        notes.append(f"The rows' own weights are in the column {names[-1]}.")
    frame = pl.DataFrame(columns)
    return Table(
        name, frame, options, source_notes=tuple(notes), weights=names[-1] if weighted else None
    )


class _Lines:
    """The lines that say something, with the number of the latest."""

    def __init__(self, data: bytes) -> None:
        self.all, self.number = data.splitlines(), 0

    def __iter__(self) -> Iterator[str]:
        while self.number < len(self.all):
            self.number += 1
            if (line := self.all[self.number - 1].decode().strip()) and line[0] != "%":
                yield line


def _tokens(line: str) -> list[str]:
    tokens = [token for token in _TOKEN.findall(line) if token[0] != "%"]
    if "'" in tokens or '"' in tokens:
        raise _LineError("a quote is never closed")
    return tokens


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _fields(tokens: list[str]) -> list[list[str]]:
    """The tokens between commas."""
    fields: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            fields.append([])
        elif token in "{}":
            raise _LineError(f"{token} is out of place")
        else:
            fields[-1].append(token)
    return fields


def _value(tokens: list[str]) -> str | None:
    return None if tokens in ([], ["?"]) else " ".join(map(_text, tokens))


def _read_attributes(lines: _Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for line in lines:
        keyword = line.split(None, 1)[0].lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@attribute":
            attributes.append(_attribute(_tokens(line)[1:]))
        elif keyword != "@relation":
            raise _LineError(f"expected @attribute, or @data after them, but found {quoted(line)}")
    raise _LineError("the file ends before @data")


def _attribute(tokens: list[str]) -> _Attribute:
    if len(tokens) < 2:
        raise _LineError("an attribute needs a name and a type")
    name, kind = _text(tokens[0]), tokens[1].lower()
    if kind == "{" and tokens[-1] == "}":
        fields = _fields(tokens[2:-1])
        fields = [[token] for token in fields[0]] if len(fields) == 1 else fields
        values = (" ".join(map(_text, field)) for field in fields if field)
        return _Attribute(name, "nominal", tuple(dict.fromkeys(values)))
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if kind == "string":
        return _Attribute(name, kind)
    if kind == "date":
        java = " ".join(map(_text, tokens[2:])) or "yyyy-MM-dd'T'HH:mm:ss"
        return _Attribute(name, kind, pattern=re.sub(r"'([^']*)'|([A-Za-z])\2*|%", _strptime, java))
    raise _LineError(
        f"{name!r} must be numeric, string, date or a list in braces, not {quoted(kind)}"
    )


def _strptime(part: re.Match[str]) -> str:
    if part[2] is None:
        return (part[1] or part[0]).replace("%", "%%")
    if part[0] not in _JAVA_DATE:
        raise _LineError(f"{quoted(part[0])} in a date format is not supported")
    return _JAVA_DATE[part[0]]


def _read_row(line: str, omitted: list[str | None]) -> list[str | None]:
    """The row's weight, if it has one, then its values."""
    weight, values = None, list[str | None]()
    if not _NEEDS_TOKENS.search(line):
        values = [None if value in ("?", "") else value for value in line.split(",")]
    else:
        tokens = _tokens(line)
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            weight, tokens = tokens[-2], tokens[: -4 if tokens[-4] == "," else -3]
        if tokens[:1] == ["{"] and tokens[-1] == "}":
            values = omitted.copy()
            for index, *value in filter(None, _fields(tokens[1:-1])):
                if not (re.fullmatch("[0-9]{1,9}", index) and int(index) < len(values) and value):
                    raise _LineError(f"{quoted(index)} is not an attribute's index with a value")
                values[int(index)] = _value(value)
        else:
            fields = _fields(tokens)
            if len(fields) < len(omitted):  # Spaces and tabs separate values too.
                fields = [[token] for field in fields for token in field]
            values = list(map(_value, fields))
    if len(values) == len(omitted) + 1 and line.endswith(","):
        values.pop()
    if len(values) != len(omitted):
        raise _LineError(f"there are {len(values)} values for {len(omitted)} attributes")
    return [weight, *values]


def _typed(text: pl.Series, attribute: _Attribute) -> pl.Series:
    """Null where a value does not fit."""
    if attribute.kind == "nominal":
        return text.cast(pl.Enum(attribute.values), strict=False)
    if attribute.kind == "numeric":
        whole = text.cast(pl.Int64, strict=False)
        return (
            whole
            if whole.null_count() == text.null_count()
            else text.cast(pl.Float64, strict=False)
        )
    if attribute.kind == "date":
        return as_datetimes(text.str.to_datetime(attribute.pattern, strict=False))
    return text
