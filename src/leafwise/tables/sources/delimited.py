"""Delimited text, read as text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from leafwise.errors import InputError
from leafwise.files import get_file_version, read_bytes
from leafwise.tables import limits
from leafwise.tables.options import Layout, ReadOptions
from leafwise.tables.sources.grid import Found, find_table
from leafwise.tables.sources.header import HEAD_ROWS
from leafwise.tables.sources.tidy import read_tidy
from leafwise.tables.table import Table
from leafwise.threads import parallel_stream, spans
from leafwise.words import counted

_DELIMITERS = ",;\t|"
_HEAD_BYTES = 2**21
_MIN_FAST_PATH_BYTES = 2**22
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n|\Z)")
_LONE_CR = re.compile(rb"\r(?!\n|\Z)")


def read_delimited(name: str, data: bytes, options: ReadOptions, path: Path | None = None) -> Table:
    """`data` is UTF-8. `path` is given only if that file holds exactly `data`."""
    if data[:4096].count(0) > min(len(data), 4096) // 4:
        raise InputError(f"{name} is not plain text. If it is UTF-16, add --encoding utf-16-le.")
    delimiter = options.delimiter
    if declared := re.match(rb'"?sep=([!#-~\t])"?[\t;|,]*\r?\n', data):
        data, delimiter = data[declared.end() :], delimiter or declared[1].decode()
    head = data[:_HEAD_BYTES]
    delimiter = delimiter or _likely_delimiter(head, options)
    widths = list(islice(_field_counts(head, delimiter), HEAD_ROWS))
    # R leaves its column of row numbers out of the header.
    if len(widths) > 1 and widths[1] == widths[0] + 1 and re.match(rb'"[^\n]*\n"1"', data):
        data = b'"row"' + delimiter.encode() + data
    grid = None
    if not _needs_repair(data, delimiter):
        width = max(widths, default=0)
        if (
            path is not None
            and (table := _read_by_shortcut(name, data, path, delimiter, width, options))
            is not None
        ):
            return table
        grid = _parse(name, data, delimiter, width)
    if grid is None:
        data = _repaired(data, delimiter)
        grid = _parse(name, data, delimiter, max(_field_counts(data, delimiter), default=0))
    if grid is None:
        raise InputError(f"{name} is not delimited text that can be read. Save it again as CSV.")
    found = find_table(name, grid, options)
    raw = found.take(grid)
    notes = (
        *found.notes,
        *_check_lengths(name, data, delimiter, grid, found),
        *_check_quotes(data, delimiter, raw),
    )
    layout = Layout(tuple(raw.columns), found.header, delimiter, options.encoding)
    return Table(name, raw, options, layout, notes)


def _read_by_shortcut(
    name: str, data: bytes, path: Path, delimiter: str, width: int, options: ReadOptions
) -> Table | None:
    # Scoring and retyping need every cell as it was written.
    is_scored = options.like != Layout()
    if len(data) < _MIN_FAST_PATH_BYTES or is_scored or options.types or options.decimal == ",":
        return None
    head = _parse(name, data[: data.rfind(b"\n", 0, 2048 * width) + 1], delimiter, width)
    if head is None or head.height < (options.skip or 0) + HEAD_ROWS:
        return None
    found = find_table(name, head, options)
    version = get_file_version(path)
    if _check_lengths(name, data[:_HEAD_BYTES], delimiter, head, found):
        return None
    if (cells := read_tidy(data, delimiter, head, found)) is None:
        return None
    if cells[:, -1].has_nulls() and _gaps(data, delimiter, cells) != (width - 1) * (
        found.start + found.header + len(cells)
    ):
        return None

    def as_written() -> pl.DataFrame:
        if get_file_version(path) != version:  # The same values are the best that can be had.
            return cells
        return read_delimited(name, read_bytes(path), options).raw

    layout = Layout(tuple(cells.columns), found.header, delimiter, options.encoding)
    return Table(
        name,
        cells,
        options,
        layout,
        (*found.notes, *_check_quotes(data, delimiter, cells)),
        reread=as_written,
    )


def _gaps(data: bytes, delimiter: str, cells: pl.DataFrame) -> int:
    """How many delimiters stand between fields, and not inside quoted ones."""
    if data.find(b'"') < 0:
        return _count(data, delimiter)
    inside = (
        text.str.count_matches(delimiter, literal=True).sum()
        for text in cells
        if text.dtype == pl.String
    )
    return _count(data, delimiter) - sum(map(int, inside))


def _field_counts(data: bytes, delimiter: str) -> Iterator[int]:
    """For each row; 0 for an empty line."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    lines = io.TextIOWrapper(io.BytesIO(data), "latin-1", newline="")
    return map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _likely_delimiter(head: bytes, options: ReadOptions) -> str:
    """The one that gives the most rows the same number of fields."""
    skip = options.skip or 0
    lines = b"\n".join(line[1] for line in islice(_LINE.finditer(head), skip, skip + HEAD_ROWS))
    commas_are_decimal = not re.search(rb"(?<![0-9]),|,(?![0-9])", lines)

    if commas_are_decimal and re.fullmatch(rb"[^,;\t|\n]+(\n[-0-9.]+(,[0-9]+)?)+\s*", lines):
        return ";"  # One named column of numbers.

    def merit(delimiter: str) -> tuple[int, bool, bool, bool, int]:
        # Repairing first keeps a stray quote from swallowing the evidence.
        sample = _repaired(lines, delimiter) if b'"' in lines else lines
        widths = Counter(n for n in _field_counts(sample, delimiter) if n)
        single = widths.pop(1, 0)
        width, rows = widths.most_common(1)[0] if widths.total() > single / 3 else (1, 0)
        plausible = delimiter != "," or not commas_are_decimal or not rows
        return (
            rows,
            delimiter == options.like.delimiter,
            rows > 0 and delimiter == "\t",
            plausible,
            width,
        )

    return max(_DELIMITERS + (options.like.delimiter or ""), key=merit)


def _needs_repair(data: bytes, delimiter: str) -> bool:
    """Whether the text has faults that Polars would take without complaint, but wrongly."""
    if _LONE_CR.search(data, 0, 2**16):
        return True
    if data.find(b'"') < 0:
        return False
    ordinary = np.ones(256, bool)
    ordinary[list(b'"\r\n' + delimiter.encode())] = False

    def has_bare_quote(span: slice) -> bool:
        piece = np.frombuffer(data, np.uint8)[span.start : span.stop + 2]
        before = np.flatnonzero(piece[1:-1] == ord('"'))
        return bool((ordinary[piece[before]] & ordinary[piece[before + 2]]).any())

    return (
        any(parallel_stream(has_bare_quote, spans(len(data), 2**20)))
        or data.find(f'{delimiter} "'.encode()) >= 0
    )


def _parse(name: str, data: bytes, delimiter: str, width: int) -> pl.DataFrame | None:
    """None if the text is not strict CSV, or a row has more fields than this."""
    limits.check_shape(name, 0, width)
    if width > 100:  # One very wide row must not multiply a great many short ones.
        limits.check_shape(name, _count(data, "\n"), width, max(10**8, 4 * len(data)))
    schema = {f"field {i}": pl.String for i in range(max(1, width))}
    try:
        return pl.read_csv(
            data,
            has_header=False,
            separator=delimiter,
            schema=schema,
            missing_columns="insert",
        )
    except pl.exceptions.PolarsError:
        return None


def _count(data: bytes, character: str) -> int:
    array = np.frombuffer(data, np.uint8)
    pieces = (array[span] for span in spans(len(array), 2**20))
    return int(sum(np.count_nonzero(piece == ord(character)) for piece in pieces))


def _repaired(data: bytes, delimiter: str) -> bytes:
    """Strict CSV from text with stray quotes, spaces around quoted fields or old Mac line ends."""
    gap = re.escape(delimiter.encode())
    fields = re.compile(
        rb"(?<![^%(gap)s\r\n])(?:"
        rb' *+"((?:[^"]++|"")*+)" *+(?![^%(gap)s\r\n])'  # Properly quoted.
        rb'| *+"((?:[^"\r\n]++|"(?! *+(?:[%(gap)s\r\n]|\Z))){0,200}+)"'  # With bare quotes inside.
        rb" *+(?![^%(gap)s\r\n])"
        rb'|([^"%(gap)s\r\n]*+"[^%(gap)s\r\n]*+)'  # Not quoted, though it holds a quote.
        rb")|\r(?!\n)" % {b"gap": gap}
    )

    def strict(field: re.Match[bytes]) -> bytes:
        if field.lastindex is None:
            return b"\n"
        text = field[field.lastindex]
        return b'"%s"' % (text if field.lastindex == 1 else text.replace(b'"', b'""'))

    return fields.sub(strict, data)


def _check_quotes(data: bytes, delimiter: str, cells: pl.DataFrame) -> list[str]:
    """Two stray quotes can enclose whole rows and still make valid CSV."""
    for text in cells if cells.width > 1 and data.find(b'"') >= 0 else ():
        if text.dtype == pl.String and len(
            rows := text.str.contains("\n", literal=True).arg_true()
        ):
            gaps, breaks = (
                text.gather(rows).str.count_matches(c, literal=True) for c in (delimiter, "\n")
            )
            if len(rows := rows.filter(gaps == breaks * (cells.width - 1))):
                return [
                    f"The quoted {text.name} in row {rows[0] + 1:,} of the table runs over "
                    "what look like other rows. Check the file for a stray quote."
                ]
    return []


def _check_lengths(
    name: str, data: bytes, delimiter: str, grid: pl.DataFrame, found: Found
) -> list[str]:
    """A row with too many fields has shifted its values. One with too few may be cut short."""
    last = grid[list(found.columns)[-1]][found.rows]
    if not last.has_nulls() and found.header and grid[found.start, last.name] is not None:
        return []
    counts = _field_counts(data if found.start > HEAD_ROWS else data[:_HEAD_BYTES], delimiter)
    head = list(islice(counts, found.start, found.start + HEAD_ROWS))
    expected = head[0] if found.header else Counter(filter(None, head)).most_common(1)[0][0]
    rows = pl.int_range(grid.height, eager=True)[found.rows]
    if grid.columns.index(last.name) >= expected:
        row = rows.filter(last.str.strip_chars() != "")[0]
        raise InputError(
            f"Row {row + 1:,} of {name} has more than the {counted(expected, 'field')} of "
            f"{'the header' if found.header else 'the other rows'}. Put quotes around any value "
            f"that holds {delimiter!r}, or give the header a name for each column."
        )
    if _gaps(data, delimiter, grid) == (grid.width - 1) * grid.height:
        return []
    lengths = pl.Series(_field_counts(data, delimiter), dtype=pl.Int64)[found.rows]
    if (short := rows.filter(lengths <= grid.columns.index(last.name))).is_empty():
        return []
    return [
        f"Found {counted(len(short), 'row')} with too few fields, first row {short[0] + 1:,}, "
        "and took the last columns there as blank."
    ]
