"""Scoring a table where it is, so that no row leaves the database."""

import secrets
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa

from leafwise import progress
from leafwise.errors import InputError
from leafwise.export.logic import list_input_columns
from leafwise.export.sql import cells
from leafwise.export.sql.dialects import OWN_NEWLINE, Dialect, dialect_named
from leafwise.export.sql.query import case
from leafwise.export.sql.select import WITH_REASONS, Select, Wanted, select_for
from leafwise.input_guard import DatabaseInput, protect_inputs
from leafwise.models.fitted import Fitted
from leafwise.models.model import Model
from leafwise.tables.conform import maybe_fractions, require_columns
from leafwise.tables.database.column_types import reflect_column_types
from leafwise.tables.database.connections import TableName, as_written, connected, parse_table_name
from leafwise.tables.database.lineage import check_not_input_table, record_source
from leafwise.tables.database.read_only import begin_read_only, end_read_only, execute_one_statement
from leafwise.tables.database.reading import find_source_table, parse_existing_url
from leafwise.tables.database.writing import (
    choose_write_mode,
    create_draft_table,
    delete_rows,
    has_rows,
    promote_draft_table,
    require_new_rows,
    require_scores_table,
)
from leafwise.tables.names import match_name
from leafwise.tables.options import parse_day
from leafwise.tables.read import is_url

_DATABASES = ("sqlite", "postgresql", "mysql")


class Scored(NamedTuple):
    rows: int
    warnings: int


@protect_inputs()
def score_in_database(
    model: Fitted,
    url: str,
    *,
    table: str | None = None,
    query: str | None = None,
    into: str = "scores",
    as_of: date | str | None = None,
    replace: bool = False,
    overwrite: bool = False,
) -> Scored:
    """Fill the table `into` with each row, its predictions, reasons and any warning."""
    if not is_url(url):
        raise InputError(f"--in-database needs a database's URL, such as sqlite:///{url}.")
    if (address := parse_existing_url(url)).get_backend_name() not in _DATABASES:
        raise InputError(
            "--in-database works in SQLite, PostgreSQL and MySQL. "
            "For another database, run the SQL from `leafwise export`."
        )
    sql = dialect_named(address.get_backend_name())
    record_source(DatabaseInput(url, table, query))
    with connected(address) as connection:
        source = _prepare_source(connection, sql, table, query)
        check_not_input_table(address, into)
        names = list(_run(connection, f"SELECT * FROM {source} AS given WHERE 1 = 0").keys())
        select = _select(model, sql, source, names, table or "The query", parse_day("as_of", as_of))
        _refuse_fractions(connection, sql, source, names, model)
        progress.step("Scoring in the database")
        output = parse_table_name(connection, into)
        _write_scores(connection, sql, output, select, replace=replace, overwrite=overwrite)
        warning_column = sql.name(select.columns[-1])
        count_query = f"SELECT COUNT(*), COUNT({warning_column}) FROM {_quoted(sql, *output)}"
        counts = _run(connection, count_query).one()
        connection.commit()
    return Scored._make(counts)


def _prepare_source(
    connection: sa.Connection, sql: Dialect, table: str | None, query: str | None
) -> str:
    """Return SQL for the rows to score that is safe to run in a writable transaction."""
    source_table = find_source_table(connection, table, query)
    if source_table is None:
        source = f"({(query or '').strip().rstrip(';')}\n)".replace("\n", OWN_NEWLINE)
    else:
        source = _quoted(sql, *source_table)
        if source_table.name in sa.inspect(connection).get_table_names(source_table.schema):
            return source
    # A query or a view can call a function that writes.
    rows = f"SELECT * FROM {source} AS given".replace(OWN_NEWLINE, "\n")
    begin_read_only(connection)
    execute_one_statement(connection, f"{rows} WHERE 1 = 0").close()
    end_read_only(connection)
    if connection.dialect.name == "sqlite":  # No function of its SQL can write.
        return source
    # A read-only transaction can fill a temporary table, but cannot create one.
    copy = sql.name(f"leafwise_{secrets.token_hex(8)}")
    no_rows = "WITH NO DATA" if connection.dialect.name == "postgresql" else "WHERE 1 = 0"
    execute_one_statement(connection, f"CREATE TEMPORARY TABLE {copy} AS {rows} {no_rows}")
    begin_read_only(connection)
    execute_one_statement(connection, f"INSERT INTO {copy} {rows}")
    end_read_only(connection)
    return copy


def _refuse_fractions(
    connection: sa.Connection, sql: Dialect, source: str, names: list[str], model: Fitted
) -> None:
    """As `conform` does. It takes the whole column to tell."""
    for column in (column for column in model.used_columns if column.unit == "%"):
        cell = f"given.{sql.name(match_name(column.name, names) or column.name)}"
        unsigned = f"{sql.text.format(cell)} NOT LIKE '%!%%' ESCAPE '!'"
        size = case([(unsigned, f"ABS({cells.number(sql, cell, column)})")], "100")
        largest = _run(
            connection, f"SELECT MAX({size}) FROM {source} AS given WHERE {cell} IS NOT NULL"
        )
        if 0 < (largest.scalar() or 0) <= 2:
            raise maybe_fractions(column.name)


def _select(
    model: Fitted, sql: Dialect, source: str, names: list[str], title: str, as_of: date | None
) -> Select:
    policy = model.policy if isinstance(model, Model) else None
    needed = [column.name for column in list_input_columns(model.used_columns, as_of)]
    require_columns(
        needed + ([policy.value] if policy and isinstance(policy.value, str) else []), names, title
    )
    if policy and policy.limit is not None:
        progress.tell(
            f"Every row is scored. To keep to the model's limit, take the best {policy.limit:,}."
        )
    has_stakes = bool(policy and policy.has_stakes)
    wanted = Wanted(names, isinstance(model, WITH_REASONS), has_stakes, warnings=True, as_of=as_of)
    return select_for(model, sql, source, names, wanted)


def _write_scores(
    connection: sa.Connection,
    sql: Dialect,
    table: TableName,
    select: Select,
    *,
    replace: bool,
    overwrite: bool,
) -> None:
    mode = choose_write_mode(connection, table, dict.fromkeys(select.columns), replace=replace)
    if mode == "replace" and not overwrite:
        require_scores_table(connection, table)
    with create_draft_table(connection, table) as draft:
        draft_name = _quoted(sql, *draft)
        _run(connection, f"CREATE TABLE {draft_name} AS {select.text}")
        if mode != "create" and not overwrite and has_rows(connection, table):
            require_new_rows(connection, draft, table)
        if mode != "refill":
            promote_draft_table(connection, draft, table, mode)
            return
        types = reflect_column_types(connection, draft) or {}
        choose_write_mode(connection, table, types, replace=False)
        delete_rows(connection, table)
        columns = ", ".join(map(sql.name, select.columns))
        new_rows = f"SELECT {columns} FROM {draft_name}"
        _run(connection, f"INSERT INTO {_quoted(sql, *table)} ({columns}) {new_rows}")
        _run(connection, f"DROP TABLE {draft_name}")


def _quoted(sql: Dialect, schema: str | None, table: str) -> str:
    return ".".join(map(sql.name, filter(None, (schema, table))))


def _run(connection: sa.Connection, statement: str) -> sa.CursorResult[Any]:
    return as_written(connection, statement.replace(OWN_NEWLINE, "\n"))
