"""All that differs between databases. In a template, `{0}` is the operand and `{1}` any other."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from math import ulp

from leafwise.errors import InputError, require_choice
from leafwise.tables.cells import PADDING, TRIMMED
from leafwise.words import quoted

OWN_NEWLINE = "\0"
"""Stands for a line break within a name until the query has been indented."""
_ESCAPES = {"\\": r"\\", "'": r"\'", "\t": r"\t", "\r": r"\r", "\n": r"\n"}
_ENDS = rf"^{PADDING}+|{PADDING}+\z"
_LONGEST_TEXT = 10**6


@dataclass(frozen=True, kw_only=True)
class Dialect:
    title: str
    quotes: str = '""'
    longest_name: int = 255
    """In bytes."""
    unnameable: str = r"\x00"
    """Matches what no name may hold."""
    literal: str = "'{0}'"
    escaped: str = "'{0}'"
    """A literal in which backslashes escape."""
    characters: Callable[[str], list[str]] | None = None
    """Text from its codes, where there is no such literal."""
    joiner: str = " || "
    joined: str = "({0})"
    double: str = "DOUBLE"
    amount: str = "{0}"
    truths: tuple[str, str] = ("FALSE", "TRUE")
    fence: str = ""
    """Stops a step from being worked out again wherever the next one names it."""
    text: str = "CAST({0} AS STRING)"
    exact: str = "{0}"
    """Text that compares letter for letter, whatever its column's collation."""
    trim: str = "TRIM({0}, {1})"
    padding: str = TRIMMED
    substring: str = "SUBSTR({0}, {1}, {2})"
    is_typed: str
    """Whether a cell is stored as something other than text."""
    number: str = "NULLIF(CAST({0} AS {1}), CAST('NaN' AS {1}))"
    """From such a cell."""
    casts_truths: bool = True
    """Whether that works on a boolean."""
    matches: str | None = None
    """Whether the regular expression `{1}` is found in some text."""
    has_digit: str = ""
    """In place of that, where there are no regular expressions."""
    parse: str = "CAST({0} AS {1})"
    """From text, and an error unless it is a plain number."""
    spell: str = "CAST({0} AS STRING)"
    """A number for people to read."""
    fail: str = "CAST({0} AS DOUBLE)"
    """An error that quotes this text."""
    moment: str = "CAST({0} AS TIMESTAMP)"
    zoned: str
    """A moment from text that ends in an offset, on the clock of the zone `{1}`."""
    knows_zones: bool = True
    day: str = "CAST({0} AS DATE)"
    microseconds: str
    floor: str = "FLOOR({0})"
    today: str = "CURRENT_DATE"
    greatest: str = "GREATEST"
    least: str = "LEAST"
    log: str = "LN"
    parses_exactly: bool = True

    def name(self, name: str) -> str:
        if found := re.search(self.unnameable, name):
            raise InputError(
                f"{self.title} allows no {found[0]!r} in a name, as in {quoted(name)}."
            )
        if not 0 < len(name.encode()) <= self.longest_name:
            raise InputError(
                f"A name in {self.title} takes 1 to {self.longest_name} bytes, and "
                f"{quoted(name, 80)} does not fit. Rename that column or class, and train again."
            )
        opening, closing = self.quotes[0], self.quotes[1]
        return opening + name.replace(closing, 2 * closing).replace("\n", OWN_NEWLINE) + closing

    def string(self, text: str) -> str:
        if self.characters is None:
            spelt = "".join(map(_escaped, text))
            return (self.literal if spelt == text else self.escaped).format(spelt)
        pieces = []
        for is_plain, run in groupby(text, _is_plain):
            part = "".join(run)
            pieces += (
                [self.literal.format(part.replace("'", "''"))]
                if is_plain
                else self.characters(part)
            )
        return self.concat(*pieces or [self.literal.format("")])

    def strings(self, texts: Iterable[str]) -> str:
        return f"({', '.join(map(self.string, texts))})"

    def concat(self, *texts: str) -> str:
        """Null if any is null."""
        return texts[0] if len(texts) == 1 else self.joined.format(self.joiner.join(texts))

    def after(self, opening: str, text: str) -> str:
        """What follows the opening that a text starts with."""
        return self.substring.format(text, len(opening) + 1, _LONGEST_TEXT)

    def number_like(self, text: str) -> str:
        """Whether text is meant as a number. A spreadsheet's errors, such as #DIV/0!, are not."""
        pattern = "'^[^#]*[0-9]|^.?[Ii][Nn][Ff](inity|INITY)?$'"
        return self.matches.format(text, pattern) if self.matches else self.has_digit.format(text)

    def cut(self, number: float) -> str:
        """A constant to compare with. An exponent makes it a float, and not a decimal."""
        if number.is_integer() and abs(number) < 2**53:
            return str(int(number))
        text = repr(number)
        if not self.parses_exactly and abs(Fraction(text) - Fraction(number)) > 0.49 * ulp(number):
            text = f"{number:.17e}"
        return text if "e" in text else f"{text}e0"

    def value(self, value: str | float | None) -> str:
        """A constant to return, or to reckon with."""
        if value is None:
            return "NULL"
        if isinstance(value, bool):
            return self.truths[value]
        if isinstance(value, float):
            text = repr(float(value))
            return self.amount.format(text if "e" in text else f"{text}e0")
        return self.string(value) if isinstance(value, str) else str(value)


def _is_plain(character: str) -> bool:
    """What a backslash means can depend on a session's settings."""
    return (character.isprintable() or ord(character) > 0xFFFF) and character != "\\"


def _escaped(character: str) -> str:
    # Spark fills in ${name} even between quotes.
    if _is_plain(character) and character not in "'{":
        return character
    return _ESCAPES.get(character, rf"\u{ord(character):04x}")


DIALECTS = {
    "duckdb": Dialect(
        title="DuckDB",
        longest_name=2**16,
        characters=lambda text: [f"CHR({ord(c)})" for c in text],
        exact='{0} COLLATE "C"',
        trim="REGEXP_REPLACE({0}, '" + _ENDS.replace("{", "{{").replace("}", "}}") + "', '', 'g')",
        is_typed="TYPEOF({0}) <> 'VARCHAR'",
        matches="REGEXP_MATCHES({0}, {1})",
        zoned="CAST({0} AS TIMESTAMPTZ) AT TIME ZONE {1}",
        microseconds="EPOCH_US({0})",
    ),
    "sqlite": Dialect(
        title="SQLite",
        longest_name=2**16,
        characters=lambda text: [f"CHAR({', '.join(str(ord(c)) for c in text)})"],
        double="REAL",
        fence="LIMIT -1 OFFSET 0",
        text="CAST({0} AS TEXT)",
        trim="TRIM(SUBSTR({0}, 1), {1})",  # SUBSTR stops at a NUL, which TRIM cannot be given.
        padding=TRIMMED.replace("\0", ""),
        is_typed="TYPEOF({0}) <> 'text'",
        number="CAST({0} AS {1})",
        has_digit="({0} GLOB '*[0-9]*' AND {0} NOT LIKE '#%' OR LTRIM(LOWER({0}), '+-') IN "
        "('inf', 'infinity'))",
        parse="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) "
        "ELSE JSON_EXTRACT(0, 'Not a plain number: ' || {0}) END",
        spell="CAST({0} AS TEXT)",
        fail="JSON_EXTRACT(0, {0})",
        # Its own functions round to milliseconds, so the fraction is carried round them.
        moment="COALESCE(CASE WHEN LENGTH({0}) = 10 THEN DATE({0}) || ' 00:00:00.000000' ELSE "
        "DATETIME(SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) || "
        "SUBSTR(PRINTF('%.6f', CAST(SUBSTR({0}, 20) AS REAL) * (SUBSTR({0}, 20, 1) = '.')), 2) "
        "END, JSON_EXTRACT(0, 'Not a date: ' || {0}))",
        zoned="{2}",
        knows_zones=False,
        day="SUBSTR({0}, 1, 10)",
        microseconds="(STRFTIME('%s', SUBSTR({0}, 1, 19)) * 1000000 + SUBSTR({0}, 21))",
        floor="(0 - CEIL(0 - ({0})))",  # SQLAlchemy replaces FLOOR with one that fails on NULL.
        greatest="MAX",
        least="MIN",
        parses_exactly=False,
    ),
    "postgres": Dialect(
        title="PostgreSQL",
        longest_name=63,
        escaped="E'{0}'",
        double="FLOAT8",
        casts_truths=False,
        amount="{0}::FLOAT8",
        fence="OFFSET 0",
        text="CAST({0} AS TEXT)",
        exact='{0} COLLATE "C"',
        trim="BTRIM({0}, {1})",
        padding=TRIMMED.replace("\0", ""),
        # A real goes by way of its text, as it does to any client.
        is_typed="PG_TYPEOF({0}) IN ('int2', 'int4', 'int8', 'numeric', 'float8')",
        matches="{0} ~ {1}",
        spell="CAST({0} AS TEXT)",
        fail="CAST({0} AS FLOAT8)",
        zoned="CAST({0} AS TIMESTAMPTZ) AT TIME ZONE {1}",
        microseconds="CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS FLOAT8)",
    ),
    "mysql": Dialect(
        title="MySQL",
        quotes="``",
        longest_name=64,
        unnameable=r"[\x00\U00010000-\U0010ffff]| $",
        characters=lambda text: [f"_utf8mb4 X'{text.encode().hex()}'"],
        joiner=", ",
        joined="CONCAT({0})",
        fence="LIMIT 18446744073709551615",
        text="CAST({0} AS CHAR CHARACTER SET utf8mb4)",
        exact="{0} COLLATE utf8mb4_bin",
        trim="REGEXP_REPLACE({0}, {1}, '')",
        padding=f"^[{TRIMMED}]+|[{TRIMMED}]+$",
        is_typed="CHARSET({0}) = 'binary'",
        number="CAST(CAST({0} AS CHAR) AS {1})",  # As it reaches any client.
        matches="REGEXP_LIKE({0}, {1})",
        parse="CASE WHEN REGEXP_LIKE({0}, "
        "'^ *[-+]?([0-9]+[.]?|[.][0-9])[0-9]*([eE][-+]?[0-9]+)? *$') "
        "THEN CAST({0} AS DOUBLE) ELSE UUID_TO_BIN(CONCAT('Not a plain number: ', {0})) + 0 END",
        spell="CAST({0} AS CHAR)",
        fail="UUID_TO_BIN({0})",
        moment="CAST({0} AS DATETIME(6))",
        zoned="CONVERT_TZ(CAST(REGEXP_REPLACE({0}, '[-+]..:..$', '') AS DATETIME(6)), "
        "RIGHT({0}, 6), '+00:00')",
        knows_zones=False,
        microseconds="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0})",
    ),
    "sqlserver": Dialect(
        title="SQL Server",
        quotes="[]",
        longest_name=128,
        literal="N'{0}'",
        characters=lambda text: [f"NCHAR({ord(c)})" for c in text],
        joiner=" + ",
        double="FLOAT",
        truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        text="CONVERT(NVARCHAR(4000), {0}, 121)",
        exact="{0} COLLATE Latin1_General_100_BIN2",
        trim="TRIM({1} FROM {0})",
        substring="SUBSTRING({0}, {1}, {2})",
        is_typed="TRY_CAST({0} AS FLOAT) <> 0",  # It casts empty text to zero.
        number="CAST({0} AS {1})",
        has_digit="{0} LIKE '%[0-9]%' AND {0} NOT LIKE '#%'",
        spell="FORMAT({0}, 'G15', 'en-US')",
        fail="CAST({0} AS INT)",
        moment="CAST({0} AS DATETIME2)",
        zoned="CAST(SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), 0) AS DATETIME2)",
        knows_zones=False,
        microseconds="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIME2), {0})",
        today="CAST(GETDATE() AS DATE)",
        log="LOG",
    ),
    "snowflake": Dialect(
        title="Snowflake",
        exact="COLLATE({0}, '')",
        casts_truths=False,
        is_typed="NOT IS_VARCHAR(TO_VARIANT({0}))",
        matches="REGEXP_INSTR({0}, {1}) > 0",
        moment="CAST({0} AS TIMESTAMP_NTZ)",
        zoned="CAST(CONVERT_TIMEZONE({1}, CAST({0} AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ)",
        microseconds="DATE_PART(EPOCH_MICROSECOND, CAST({0} AS TIMESTAMP_NTZ))",
    ),
    "bigquery": Dialect(
        title="BigQuery",
        quotes="``",
        longest_name=300,
        unnameable=r'[\x00-\x1f!"$()*,./;?@\[\\\]^`{}~]',
        double="FLOAT64",
        casts_truths=False,
        exact="COLLATE({0}, '')",
        is_typed="TYPEOF({0}) <> 'STRING'",
        number="IF(IS_NAN(CAST({0} AS {1})), NULL, CAST({0} AS {1}))",
        matches="REGEXP_CONTAINS({0}, {1})",
        fail="ERROR({0})",
        moment="CAST(REGEXP_REPLACE({0}, r'^(.{{11}}[0-9]+:[0-9]+)$', r'\\1:00') AS DATETIME)",
        zoned="DATETIME(CAST({0} AS TIMESTAMP), {1})",
        microseconds="UNIX_MICROS(TIMESTAMP({0}, 'UTC'))",
    ),
    "spark": Dialect(
        title="Spark",
        quotes="``",
        longest_name=2**16,
        unnameable=r"\x00|\$\{",
        trim="BTRIM({0}, {1})",
        is_typed="TYPEOF({0}) <> 'string'",
        matches="{0} RLIKE {1}",
        parse="COALESCE(TRY_CAST({0} AS DOUBLE), "
        "CAST(RAISE_ERROR('Not a plain number: ' || {0}) AS DOUBLE))",
        fail="RAISE_ERROR({0})",
        moment="CAST({0} AS TIMESTAMP_NTZ)",
        zoned="CONVERT_TIMEZONE({1}, CAST(CAST({0} AS TIMESTAMP) AS TIMESTAMP_NTZ))",
        microseconds="TIMESTAMPDIFF(MICROSECOND, TIMESTAMP_NTZ '1970-01-01', "
        "CAST({0} AS TIMESTAMP_NTZ))",
    ),
}
_OTHER_NAMES = {
    **dict.fromkeys(("postgresql", "pg"), "postgres"),
    **dict.fromkeys(("tsql", "mssql"), "sqlserver"),
    **dict.fromkeys(("sparksql", "databricks"), "spark"),
}


def dialect_named(name: str) -> Dialect:
    plain = re.sub(r"[\s_-]", "", str(name).lower())
    require_choice("dialect", plain := _OTHER_NAMES.get(plain, plain), DIALECTS)
    return DIALECTS[plain]
