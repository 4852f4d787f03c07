"""Making the database itself stop a user's query from changing data."""

import re
from typing import Any

import sqlalchemy as sa

from leafwise.errors import InputError
from leafwise.tables.database.connections import as_written

_READ_ONLY_STATEMENTS = {
    "sqlite": ["PRAGMA query_only = ON"],
    "postgresql": ["SET TRANSACTION READ ONLY"],
    # For the session, because DDL would end the transaction before it is checked.
    "mysql": ["COMMIT", "SET SESSION TRANSACTION READ ONLY"],
    "duckdb": ["ROLLBACK", "BEGIN TRANSACTION READ ONLY"],
}
_SELECT = re.compile(
    r"(?is)(\s|(--|#)[^\n]*+\n|/\*(?!!).*?\*/|\()*+(select|with|values|table|from|pivot)\b"
)


def is_select(query: str) -> bool:
    return _SELECT.match(query) is not None


def begin_read_only(connection: sa.Connection) -> None:
    for statement in _READ_ONLY_STATEMENTS.get(connection.dialect.name, ()):
        as_written(connection, statement)


def end_read_only(connection: sa.Connection) -> None:
    """Commit, which keeps any temporary table."""
    if connection.dialect.name == "sqlite":
        as_written(connection, "PRAGMA query_only = OFF")
    connection.commit()
    if connection.dialect.name == "mysql":
        as_written(connection, "SET SESSION TRANSACTION READ WRITE")


def check_query(connection: sa.Connection, query: str) -> None:
    """A procedure call or a second statement could leave the read-only transaction."""
    if connection.dialect.name in ("mysql", "duckdb") and not is_select(query):
        raise InputError("--query is read-only, and must be one SELECT statement.")
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "duckdb" and len(driver.extract_statements(query)) > 1:
        raise InputError("--query is read-only, and must be one SELECT statement.")


def execute_one_statement(connection: sa.Connection, statement: str) -> sa.CursorResult[Any]:
    """The SQLite and MySQL drivers always refuse a second statement, and psycopg if it prepares."""
    if connection.dialect.driver != "psycopg":
        return as_written(connection, statement)
    driver: Any = connection.connection.driver_connection
    default_threshold = driver.prepare_threshold
    driver.prepare_threshold = 0
    try:
        return as_written(connection, statement)
    finally:
        driver.prepare_threshold = default_threshold
