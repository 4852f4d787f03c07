"""Writing a table so that a failure leaves the existing one as it was."""

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Literal

import sqlalchemy as sa

from leafwise.errors import InputError
from leafwise.tables.database.column_types import (
    SqlType,
    check_values_fit,
    choose_sql_types,
    describe_type_loss,
    reflect_column_types,
)
from leafwise.tables.database.connections import (
    TableName,
    as_written,
    connected,
    get_database_path,
    list_database_files,
    parse_table_name,
    parse_url,
    quote_table_name,
)
from leafwise.tables.database.inserting import insert_rows
from leafwise.tables.database.lineage import check_not_input_table
from leafwise.tables.pieces import Frames

type WriteMode = Literal["create", "replace", "refill"]

_MAX_MYSQL_NAME_LENGTH = 64


def write_database(
    frames: Frames, address: str, name: str, *, replace: bool, overwrite: bool
) -> None:
    url = parse_url(address)
    with _remove_new_file_on_failure(url), connected(url) as connection:
        shares_database_with_input = check_not_input_table(url, name)
        if connection.dialect.name == "mysql":  # Or the server may truncate values silently.
            as_written(connection, "SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES')")
        table = parse_table_name(connection, name)
        types = choose_sql_types(frames.like)
        mode = choose_write_mode(connection, table, types, replace=replace)
        if mode == "replace" and shares_database_with_input and not overwrite:
            require_scores_table(connection, table)
        needs_rows = mode != "create" and not overwrite and has_rows(connection, table)
        if mode == "refill":
            _refill_table(connection, table, frames)
        elif connection.dialect.name == "mysql":  # Its DDL commits at once.
            with create_draft_table(connection, table) as draft:
                _create_table(connection, draft, frames)
                if needs_rows:
                    require_new_rows(connection, draft, table)
                promote_draft_table(connection, draft, table, mode)
        else:
            if mode == "replace":
                _define_table(table, types).drop(connection)
            _create_table(connection, table, frames)
        if needs_rows:
            require_new_rows(connection, table, table)
        connection.commit()


@contextmanager
def _remove_new_file_on_failure(url: sa.URL) -> Iterator[None]:
    path = get_database_path(url)
    new_files = [] if path is None or path.exists() else list_database_files(path)
    try:
        yield
    except BaseException:
        for file in new_files:
            with suppress(OSError):
                file.unlink()
        raise


def choose_write_mode(
    connection: sa.Connection,
    table: TableName,
    types: Mapping[str, SqlType | None],
    *,
    replace: bool,
) -> WriteMode:
    """A table with the same columns is refilled, and so keeps its indexes, grants and views."""
    for name in (table.name, *types):
        _check_name_length(connection, name)
    existing_types = reflect_column_types(connection, table)
    if existing_types is None:
        return "create"
    if replace:
        return "replace"
    advice = "Choose another name with --out-table, or add --replace to drop it."
    if existing_types.keys() != types.keys():
        raise InputError(f"The table {table.name!r} exists and has other columns. {advice}")
    for name, sql_type in types.items():
        if loss := describe_type_loss(existing_types[name], sql_type):
            raise InputError(
                f"The table {table.name!r} exists and would {loss.format(name)}. {advice}"
            )
    return "refill"


def require_scores_table(connection: sa.Connection, table: TableName) -> None:
    """Raise InputError unless the table has the output columns of a model."""
    columns = reflect_column_types(connection, table) or {}
    names = {re.sub("^(leafwise_)+", "", name) for name in columns}
    has_probabilities = any(name.startswith("probability_") for name in names)
    has_explanation = has_probabilities or names & {"segment", "rule", "reason", "reason_1"}
    # A booster of an amount adds only these two columns in SQL.
    is_bare_prediction = list(columns)[-2:] == ["prediction", "warning"]
    has_predictions = "prediction" in names and (has_explanation or is_bare_prediction)
    if "warning" not in names or not (has_predictions or names >= {"cluster", "distance"}):
        raise InputError(
            f"The table {table.name!r} holds more than earlier scores, so --replace does not drop "
            "it. Choose another --out-table, or add --overwrite."
        )


def has_rows(connection: sa.Connection, table: TableName) -> bool:
    query = (
        sa.select(sa.literal_column("1", sa.Integer)).select_from(_define_table(table, {})).limit(1)
    )
    return connection.execute(query).first() is not None


def require_new_rows(connection: sa.Connection, filled: TableName, table: TableName) -> None:
    if not has_rows(connection, filled):
        raise InputError(
            f"There are no rows to write, and the table {table.name!r} has some. "
            "Check the input, or add --overwrite to empty the table."
        )


def delete_rows(connection: sa.Connection, table: TableName) -> None:
    name = quote_table_name(connection, table)
    if connection.dialect.name == "postgresql":  # Or two writers would each keep the other's rows.
        as_written(connection, f"LOCK TABLE {name} IN EXCLUSIVE MODE")
    as_written(connection, f"DELETE FROM {name}")


@contextmanager
def create_draft_table(connection: sa.Connection, table: TableName) -> Iterator[TableName]:
    """Yield an unused name beside `table`. MySQL cannot roll back DDL, so a failure drops it."""
    draft = _generate_table_name(table.schema)
    try:
        yield draft
    except BaseException:
        with suppress(sa.exc.SQLAlchemyError):
            connection.rollback()
            as_written(connection, f"DROP TABLE IF EXISTS {quote_table_name(connection, draft)}")
            connection.commit()
        raise


def promote_draft_table(
    connection: sa.Connection, draft: TableName, table: TableName, mode: WriteMode
) -> None:
    """Give the complete `draft` the name of `table`."""
    draft_name = quote_table_name(connection, draft)
    name = quote_table_name(connection, table)
    if connection.dialect.name == "mysql":
        if mode == "replace":
            _swap_mysql_tables(connection, draft, table)
        else:
            as_written(connection, f"RENAME TABLE {draft_name} TO {name}")
        return
    if mode == "replace":
        as_written(connection, f"DROP TABLE {name}")
    if connection.dialect.name == "sqlite":  # Or a view of the dropped table is an error.
        as_written(connection, "PRAGMA legacy_alter_table = ON")
    bare_name = quote_table_name(connection, TableName(None, table.name))
    as_written(connection, f"ALTER TABLE {draft_name} RENAME TO {bare_name}")


def _swap_mysql_tables(connection: sa.Connection, draft: TableName, table: TableName) -> None:
    """One RENAME of several tables is atomic."""
    draft_name = quote_table_name(connection, draft)
    name = quote_table_name(connection, table)
    spare = quote_table_name(connection, _generate_table_name(table.schema))
    swap = f"RENAME TABLE {name} TO {spare}, {draft_name} TO {name}, {spare} TO {draft_name}"
    as_written(connection, swap)
    try:
        as_written(connection, f"DROP TABLE {draft_name}")
    except sa.exc.DBAPIError:  # A foreign key refers to the old table.
        as_written(connection, swap)
        raise


def _create_table(connection: sa.Connection, table: TableName, frames: Frames) -> None:
    definition = _define_table(table, choose_sql_types(frames.like))
    definition.create(connection)
    for frame in frames:
        insert_rows(connection, definition, frame)


def _refill_table(connection: sa.Connection, table: TableName, frames: Frames) -> None:
    existing_types = reflect_column_types(connection, table) or {}
    definition = _define_table(table, choose_sql_types(frames.like))
    delete_rows(connection, table)
    for frame in frames:
        check_values_fit(frame, existing_types, connection.dialect.name)
        insert_rows(connection, definition, frame)


def _check_name_length(connection: sa.Connection, name: str) -> None:
    if connection.dialect.name == "mysql":  # SQLAlchemy's limit is that of an alias.
        length, limit, unit = len(name), _MAX_MYSQL_NAME_LENGTH, "characters"
    else:
        length, limit, unit = len(name.encode()), connection.dialect.max_identifier_length, "bytes"
    if length > limit and connection.dialect.name != "duckdb":
        raise InputError(f"The name {name!r} is over the database's limit of {limit} {unit}.")


def _generate_table_name(schema: str | None) -> TableName:
    return TableName(schema, f"leafwise_{secrets.token_hex(8)}")


def _define_table(table: TableName, types: Mapping[str, SqlType]) -> sa.Table:
    columns = (sa.Column(name, sql_type) for name, sql_type in types.items())
    return sa.Table(table.name, sa.MetaData(), *columns, schema=table.schema)
