"""Parquet and JSON Lines, which bring their own types."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from leafwise.errors import InputError
from leafwise.tables import limits
from leafwise.tables.names import distinct_names
from leafwise.tables.numbers import pinned_if_numbers
from leafwise.tables.options import ReadOptions
from leafwise.tables.table import Table
from leafwise.threads import spans

_CELLS_TO_A_PIECE = 2**22


def rows_to_a_piece(columns: int) -> int:
    return min(2**17, max(2**10, _CELLS_TO_A_PIECE // max(1, columns)))


@contextmanager
def _parquet(name: str, data: bytes | Path) -> Iterator[pl.LazyFrame]:
    # Polars maps a path into memory, where truncating the file raises SIGBUS. It reads a URI.
    source = data.absolute().as_uri() if isinstance(data, Path) else data
    try:
        yield pl.scan_parquet(source, glob=False, hive_partitioning=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Get a new copy.") from error


def parquet_shape(name: str, data: bytes | Path) -> tuple[int, int]:
    with _parquet(name, data) as scan:
        return scan.select(pl.len()).collect().item(), len(scan.collect_schema())


def read_parquet(name: str, data: bytes | Path, options: ReadOptions) -> Table:
    limits.check_shape(name, *parquet_shape(name, data))
    with _parquet(name, data) as scan:
        return Table(name, _flat(scan.collect()), options)


def parquet_pieces(name: str, path: Path, options: ReadOptions) -> Iterator[Table]:
    return (Table(name, _flat(frame), options) for frame in parquet_frames(name, path))


def parquet_frames(name: str, path: Path) -> Iterator[pl.DataFrame]:
    rows, columns = parquet_shape(name, path)
    size = rows_to_a_piece(columns)
    with _parquet(name, path) as scan:
        # Several pieces at a time, as a row group is decoded whole however little is wanted of it.
        for start in range(0, max(1, rows), 8 * size):
            frame = scan.slice(start, 8 * size).collect()
            yield from (frame[part] for part in spans(max(1, len(frame)), size))


def read_json_lines(name: str, data: bytes, options: ReadOptions) -> Table:
    def parsed(lines: bytes) -> pl.DataFrame:
        scan = pl.scan_ndjson(lines, infer_schema_length=None)
        limits.check_shape(name, lines.count(b"\n"), len(scan.collect_schema()))
        frame = scan.collect()
        if frame.height == 1 and all(dtype == pl.Struct for dtype in frame.dtypes):
            raise InputError(f"{name} holds columns, not rows. In pandas, use orient='records'.")
        return pl.DataFrame([pinned_if_numbers(column) for column in _flat(frame)])

    if not data.strip(b"[] \t\r\n"):
        raise InputError(f"{name} is empty. It needs at least one row.")
    with suppress(pl.exceptions.PolarsError):
        if data.lstrip()[:1] == b"{":
            return Table(name, parsed(data), options)
    try:
        return Table(
            name, parsed("\n".join(map(json.dumps, _objects(name, data))).encode()), options
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The objects in {name} do not form a table: {error}") from error


def _objects(name: str, data: bytes) -> Iterator[dict[str, Any]]:
    """Also reads what Polars will not: NaN as Python writes it, and one array of objects."""
    is_array = data.lstrip()[:1] == b"["
    for number, line in enumerate([data] if is_array else data.splitlines(), 1):
        try:
            value = json.loads(line, parse_constant=str) if line.strip() else []
        except (ValueError, RecursionError) as error:
            value, number = None, number + getattr(error, "lineno", 1) - 1
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict):
                raise InputError(f"Line {number:,} of {name} is not one whole JSON object.")
            yield item


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Nested objects become columns with dotted names."""

    def leaves(column: pl.Series) -> Iterator[pl.Series]:
        if column.dtype != pl.Struct:
            yield column
        else:
            for field in column.struct.unnest():
                yield from leaves(field.alias(f"{column.name}.{field.name}"))

    columns = [leaf for column in frame for leaf in leaves(column)]
    names = distinct_names([column.name for column in columns])
    return pl.DataFrame(dict(zip(names, columns, strict=True)))
