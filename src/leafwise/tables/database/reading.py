"""Reading a table or a query."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import polars as pl
import sqlalchemy as sa

from leafwise import progress
from leafwise.errors import InputError, suggest
from leafwise.input_guard import DatabaseInput
from leafwise.tables.database.connections import (
    TableName,
    connected,
    get_database_path,
    parse_table_name,
    parse_url,
    public_name,
    table_names,
)
from leafwise.tables.database.lineage import record_files_in_query, record_source
from leafwise.tables.database.read_only import (
    begin_read_only,
    check_query,
    execute_one_statement,
    is_select,
)
from leafwise.tables.limits import check_shape
from leafwise.tables.names import distinct_names
from leafwise.tables.numbers import TOO_MANY_DIGITS, pinned
from leafwise.tables.options import ReadOptions
from leafwise.tables.origin import Origin
from leafwise.tables.sources.records import rows_to_a_piece
from leafwise.tables.table import Table

_MAX_BATCH_ROWS = 50_000
_NATIVE_TYPES = {bool, int, float, str, bytes, date, datetime, time, timedelta}


def read_database_partitions(address: str, options: ReadOptions) -> Iterator[Table]:
    url = parse_existing_url(address)
    source = DatabaseInput(address, options.table, options.query)
    record_source(source)
    progress.step(f"Reading from {public_name(url)}")
    with connected(url) as connection:
        begin_read_only(connection)
        record_files_in_query(connection, source)
        result = _execute_source(connection, options)
        name = f"{options.table or 'a query'} in {public_name(url)}"
        names = distinct_names(list(result.keys()))
        check_shape(name, 0, len(names))
        rows = None
        for rows in result.partitions(min(_MAX_BATCH_ROWS, rows_to_a_piece(4 * len(names)))):
            columns = [_build_series(values, url) for values in zip(*rows, strict=True)]
            yield Table(name, pl.DataFrame(dict(zip(names, columns, strict=True))), options)
        if rows is None:
            yield Table(name, pl.DataFrame(schema=dict.fromkeys(names, pl.Null)), options)


def get_database_origin(address: str, options: ReadOptions) -> Origin:
    url = parse_url(address)
    selection = options.table or options.query or ""
    if (path := get_database_path(url)) is None:
        return Origin(public_name(url), selection)
    return Origin(path.resolve(), selection, (path.absolute(),))


def parse_existing_url(address: str) -> sa.URL:
    """Connecting to a mistyped database file would create it."""
    url = parse_url(address)
    path = get_database_path(url)
    if path is not None and not path.is_file():
        raise InputError(f"There is no database file {path}.")
    return url


def find_source_table(
    connection: sa.Connection, table: str | None, query: str | None
) -> TableName | None:
    """Validate `table` or `query`. Returns None for a query."""
    database = public_name(connection.engine.url)
    if (table is None) == (query is None):
        tables = suggest("", table_names(connection))
        raise InputError(f"Give either --table or --query for {database}. {tables}".strip())
    if table is None:
        check_query(connection, query or "")
        return None
    source = parse_table_name(connection, table)
    if not sa.inspect(connection).has_table(source.name, source.schema):
        hint = suggest(table, table_names(connection))
        raise InputError(f"{database} has no table {table!r}. {hint}")
    return source


def _execute_source(connection: sa.Connection, options: ReadOptions) -> sa.CursorResult[Any]:
    source = find_source_table(connection, options.table, options.query)
    # Without a server-side cursor, the driver would fetch every row at once.
    can_stream = connection.dialect.name != "duckdb" and is_select(options.query or "SELECT")
    connection.execution_options(stream_results=can_stream, max_row_buffer=_MAX_BATCH_ROWS)
    if source is None:
        return execute_one_statement(connection, options.query or "")
    table = sa.table(sa.quoted_name(source.name, None), schema=source.schema)
    return connection.execute(sa.select(sa.text("*")).select_from(table))


def _build_series(values: Sequence[Any], url: sa.URL) -> pl.Series:
    """SQLite lets a column mix types, and PostgreSQL has some that Polars lacks."""
    types = set(map(type, values)) - {type(None)}
    if types == {int, float}:
        return pl.Series(values, dtype=pl.Float64)
    if types == {timedelta} and url.get_backend_name() == "mysql":
        return _convert_mysql_times(pl.Series(values))
    if len(types) <= 1 and types <= _NATIVE_TYPES:
        return pl.Series(values)
    texts = pl.Series(map(_format_value, values), dtype=pl.String)
    if types == {Decimal}:
        return _parse_decimals(texts)
    return pinned(texts) if float in types else texts


def _format_value(value: Any) -> str | None:
    if isinstance(value, dict | list):
        return json.dumps(value, default=str)
    if isinstance(value, Decimal):
        return f"{value:f}"
    return None if value is None else str(value)


def _parse_decimals(texts: pl.Series) -> pl.Series:
    if texts.str.contains(f"^-?{TOO_MANY_DIGITS}$").any():  # Long integers are identifiers.
        return texts
    fraction_lengths = texts.str.extract(r"\.([0-9]+)").str.len_bytes().fill_null(0)
    with suppress(pl.exceptions.PolarsError):  # NaN, infinity, or over 38 digits.
        return texts.cast(pl.Decimal(38, int(fraction_lengths.to_numpy().max())))
    return pinned(texts)


def _convert_mysql_times(durations: pl.Series) -> pl.Series:
    """MySQL's TIME holds both times of day and durations."""
    if not durations.is_between(timedelta(0), timedelta(days=1), closed="left").all():
        return durations
    return durations.dt.total_nanoseconds().cast(pl.Time)
