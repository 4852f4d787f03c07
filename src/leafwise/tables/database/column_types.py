"""SQL types that hold a frame's values exactly, and checks on the types of an existing table."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy.dialects import mssql, mysql

from leafwise.errors import InputError
from leafwise.tables.database.connections import TableName, as_written, quote_table_name
from leafwise.tables.numbers import EXACT_DIGITS, count_significant_digits

type SqlType = sa.types.TypeEngine[Any]

_TEXT = sa.Text().with_variant(mysql.LONGTEXT(charset="utf8mb4"), "mysql")
_SQL_TYPES: dict[object, SqlType] = {
    pl.Boolean: sa.Boolean(),
    pl.Date: sa.Date(),
    pl.Time: sa.Time().with_variant(mysql.TIME(fsp=6), "mysql"),
    pl.Binary: sa.LargeBinary().with_variant(mysql.LONGBLOB(), "mysql"),
    pl.String: _TEXT.with_variant(mssql.NVARCHAR(), "mssql"),
}
_WIDE_INTEGER_DIGITS: dict[object, int] = {pl.UInt64: 20, pl.Int128: 38, pl.UInt128: 38}


class _Untyped(sa.types.UserDefinedType[Any]):
    """A SQLite column with no affinity. NUMERIC would round a long decimal to a float."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return ""


def normalize_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """Instants in UTC, and integers beyond BIGINT as decimals."""
    columns = []
    for column in frame:
        if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
            column = column.dt.convert_time_zone("UTC")
        elif digit_count := _WIDE_INTEGER_DIGITS.get(column.dtype):
            column = column.cast(pl.Decimal(digit_count, 0))
        columns.append(column)
    return pl.DataFrame(columns)


def choose_sql_types(frame: pl.DataFrame) -> dict[str, SqlType]:
    schema = normalize_columns(frame.clear()).schema
    return {name: _choose_sql_type(dtype) for name, dtype in schema.items()}


def _choose_sql_type(dtype: pl.DataType) -> SqlType:
    if dtype.is_integer():
        return sa.BigInteger()
    if dtype.is_float():
        return sa.Double()
    if isinstance(dtype, pl.Decimal):
        exact = sa.Numeric(dtype.precision, dtype.scale)
        return exact.with_variant(_Untyped(), "sqlite") if dtype.precision > EXACT_DIGITS else exact
    if isinstance(dtype, pl.Datetime):
        has_zone = dtype.time_zone is not None
        timestamp = sa.DateTime(has_zone).with_variant(mysql.DATETIME(fsp=6), "mysql")
        mssql_type = mssql.DATETIMEOFFSET() if has_zone else mssql.DATETIME2()  # type: ignore[no-untyped-call]
        return timestamp.with_variant(mssql_type, "mssql")
    return _SQL_TYPES.get(dtype.base_type(), _SQL_TYPES[pl.String])


def reflect_column_types(connection: sa.Connection, table: TableName) -> dict[str, SqlType] | None:
    """None if the table does not exist."""
    inspector = sa.inspect(connection)
    if not inspector.has_table(table.name, table.schema):
        return None
    if connection.dialect.name != "duckdb":
        columns = inspector.get_columns(table.name, table.schema)
        return {column["name"]: column["type"] for column in columns}
    # DuckDB's driver reflects through PostgreSQL catalogs that DuckDB lacks.
    description = as_written(connection, f"DESCRIBE {quote_table_name(connection, table)}")
    return {row.column_name: _parse_duckdb_type(row.column_type) for row in description}


def _parse_duckdb_type(text: str) -> SqlType:
    name, _, arguments = text.removesuffix(")").partition("(")
    if name == "DECIMAL":
        precision, scale = arguments.split(",")
        return sa.Numeric(int(precision), int(scale))
    if name.endswith(("INT", "INTEGER")):
        return sa.Integer()
    types: dict[str, SqlType] = {"DOUBLE": sa.Double(), "FLOAT": sa.Float(), "DATE": sa.Date()}
    return types.get(name, sa.Text())


def describe_type_loss(existing: SqlType, new: SqlType | None) -> str | None:
    """How an existing column would change any values of the new type, if it would."""
    if isinstance(new, sa.Float) and _get_scale(existing) == 0:
        return "round {} to whole numbers"
    if isinstance(new, sa.DateTime) and isinstance(existing, sa.Date):
        return "drop the time of day from {}"
    return None


def check_values_fit(frame: pl.DataFrame, types: Mapping[str, SqlType], dialect: str) -> None:
    """Raise InputError if a numeric column of an existing table would change one of the values."""
    selectors = pl.selectors
    for column in frame.select(selectors.decimal() | selectors.float() | selectors.string()):
        sql_type = types[column.name]
        if not isinstance(sql_type, sa.Integer | sa.Numeric | sa.Float):
            continue
        if column.dtype.is_float() and not _get_scale(sql_type):
            continue
        texts = column.cast(pl.String)
        is_long = count_significant_digits(texts) > EXACT_DIGITS
        # A column of fixed scale is meant to round a computed float, such as a probability.
        if column.dtype.is_float() and is_long.any():
            continue
        scale = _get_scale(sql_type)
        if dialect == "sqlite" and scale != 0:  # It stores a fraction as a float.
            is_rounded = is_long & column.dtype.is_decimal()
        elif scale is None:  # Text of 17 digits is usually a float that was written out.
            is_rounded = is_long & (isinstance(sql_type, sa.Float) and column.dtype.is_decimal())
        else:
            is_rounded = texts.str.contains(rf"\.\d{{{scale}}}0*[1-9]")
        losses = {"round": is_rounded, "drop zeros from": texts.str.contains(r"^0\d")}
        for verb, is_changed in losses.items():
            if is_changed.any():
                raise InputError(
                    f"The existing column {column.name!r} is {sql_type}, and would {verb} "
                    f"{texts.filter(is_changed)[0]}. Add --replace to create the table again."
                )


def _get_scale(sql_type: SqlType) -> int | None:
    if isinstance(sql_type, sa.Integer):
        return 0
    return sql_type.scale if isinstance(sql_type, sa.Numeric) else None
