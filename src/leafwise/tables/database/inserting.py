"""Inserting rows by each driver's fastest method."""

from typing import Any

import polars as pl
import sqlalchemy as sa

from leafwise.errors import InputError
from leafwise.tables.database.column_types import normalize_columns
from leafwise.tables.database.connections import TableName, as_written, quote_table_name
from leafwise.tables.numbers import EXACT_DIGITS, count_significant_digits
from leafwise.threads import spans

_BATCH_ROWS = 50_000
_MAX_SQLITE_PARAMETERS = 990


def insert_rows(connection: sa.Connection, table: sa.Table, frame: pl.DataFrame) -> None:
    frame = normalize_columns(frame)
    if filled_names := [column.name for column in frame if column.count()]:
        frame = frame[filled_names]
    names = (quote_table_name(connection, TableName(None, name)) for name in frame.columns)
    table_name = quote_table_name(connection, TableName(table.schema, table.name))
    target = f"{table_name} ({', '.join(names)})"
    if connection.dialect.name == "mysql":
        _check_finite(frame)
    for rows in spans(len(frame), _BATCH_ROWS):
        if connection.dialect.name == "duckdb":
            _insert_duckdb(connection, target, frame[rows])
        elif connection.dialect.driver == "psycopg":
            _copy_postgres(connection, target, frame[rows])
        elif connection.dialect.driver == "pysqlite":
            _insert_sqlite(connection, target, frame[rows])
        else:
            connection.execute(table.insert(), frame[rows].to_dicts())


def _check_finite(frame: pl.DataFrame) -> None:
    for column in frame.select(pl.selectors.float()):
        for value in column.filter(~column.is_finite()):
            raise InputError(
                f"Column {column.name!r} holds {value}, which MySQL cannot store. "
                "Replace it with a number or a blank."
            )


def _insert_duckdb(connection: sa.Connection, target: str, frame: pl.DataFrame) -> None:
    driver: Any = connection.connection.driver_connection
    driver.register("leafwise_batch", frame.__arrow_c_stream__())
    as_written(connection, f"INSERT INTO {target} SELECT * FROM leafwise_batch")
    driver.unregister("leafwise_batch")


def _copy_postgres(connection: sa.Connection, target: str, frame: pl.DataFrame) -> None:
    frame = frame.with_columns(("\\x" + pl.col(pl.Binary).bin.encode("hex")).name.keep())
    with connection.connection.cursor().copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
        copy.write(frame.write_csv(include_header=False, quote_style="non_numeric"))


def _insert_sqlite(connection: sa.Connection, target: str, frame: pl.DataFrame) -> None:
    # Binding a value is most of the cost, so a constant integer goes into the statement.
    constants = {
        column.name: str(column[0])
        for column in frame[:, 1:]
        if column.dtype.is_integer() and column.n_unique() == 1 and column.count()
    }
    row = f"({', '.join(constants.get(name, '?') for name in frame.columns)})"
    columns = [column for column in frame if column.name not in constants]
    width = len(columns)
    values: list[Any] = [None] * (frame.height * width)
    for column_index, column in enumerate(columns):
        values[column_index::width] = _convert_for_sqlite(column)
    cursor = connection.connection.cursor()
    for span in spans(len(values), max(1, _MAX_SQLITE_PARAMETERS // width) * width):
        rows = ", ".join([row] * ((span.stop - span.start) // width))
        cursor.execute(f"INSERT INTO {target} VALUES {rows}", values[span])


def _convert_for_sqlite(column: pl.Series) -> list[Any]:
    """Dates and times in SQLAlchemy's formats, and a decimal as text if a float would round it."""
    match column.dtype:
        case pl.Date():
            column = column.dt.to_string()
        case pl.Datetime(time_zone=zone):
            column = column.dt.to_string("%F %T%.6f%:z" if zone else "%F %T%.6f")
        case pl.Time():
            column = column.dt.to_string("%T%.6f")
        case pl.Boolean():
            column = column.cast(pl.Int8)
        case pl.Decimal():
            texts = column.cast(pl.String)
            fits = count_significant_digits(texts) <= EXACT_DIGITS
            return [float(text) if fit else text for text, fit in zip(texts, fits, strict=True)]
    return column.to_list()
