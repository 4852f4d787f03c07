"""Reaching a database, through SQLAlchemy. A password never leaves this module."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

import sqlalchemy as sa

from leafwise.errors import InputError, missing_extra
from leafwise.files import from_home

_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
}
_EXTRAS = {"postgresql+psycopg": "postgres", "mysql+pymysql": "mysql", "duckdb": "duckdb"}
_FILE_BACKENDS = ("sqlite", "duckdb")


class TableName(NamedTuple):
    schema: str | None
    name: str


def parse_url(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
    except sa.exc.ArgumentError, ValueError:
        url = None
    if url is None or (url.host and "@" in f"{url.host}{url.database}"):
        raise InputError(
            "The database URL is not valid. Write it as postgresql://user:password@host:port/name "
            "or sqlite:///file, with %40 for any @ in the password."
        )
    if url.get_backend_name() in _FILE_BACKENDS and (url.database or "").startswith("~"):
        url = url.set(database=str(from_home(url.database or "")))
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def get_database_path(url: sa.URL) -> Path | None:
    """The file of a SQLite or DuckDB database. None for a server, or for a database in memory."""
    database = url.database or ""
    if url.get_backend_name() not in _FILE_BACKENDS or database.startswith((":memory:", "md:")):
        return None
    if "uri" in url.query and database.startswith("file:"):
        database = unquote(urlsplit(database).path)
    return Path(database) if database else None


def list_database_files(path: Path) -> list[Path]:
    """The file itself, and the journals that SQLite or DuckDB may keep beside it."""
    return [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-journal", ".wal")]


def public_name(url: sa.URL) -> str:
    """Without the user or the parameters, which can hold secrets too."""
    if url.get_backend_name() in _FILE_BACKENDS:
        return Path(url.database or "").name
    return f"{url.get_backend_name()}://{url.host or ''}/{url.database or ''}"


@contextmanager
def connected(url: sa.URL) -> Iterator[sa.Connection]:
    """A connection that rolls back unless it is told to commit."""
    try:
        engine = sa.create_engine(url, poolclass=sa.NullPool)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        if extra := _EXTRAS.get(url.drivername):
            raise InputError(missing_extra(f"A {url.get_backend_name()} URL", extra)) from None
        raise InputError(
            f"There is no driver for {url.drivername}. Install it. ({error})"
        ) from None
    except sa.exc.ArgumentError, ValueError:
        raise InputError(
            f"The URL of {public_name(url)} has parts that its driver does not take."
        ) from None
    if url.get_backend_name() == "sqlite":  # Its driver would commit a DROP or CREATE at once.
        sa.event.listen(engine, "connect", lambda raw, _: setattr(raw, "isolation_level", None))
        sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
    try:
        with engine.connect() as connection:
            yield connection
    except (sa.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
        secrets = [
            url.password,
            *(v for k, v in url.query.items() if k.lower() in ("password", "pwd", "odbc_connect")),
        ]
        for secret in filter(None, secrets):
            cause = cause.replace(str(secret), "***")
        raise InputError(f"{public_name(url)} says: {cause}") from None


def table_names(connection: sa.Connection) -> list[str]:
    inspector = sa.inspect(connection)
    return [*inspector.get_table_names(), *inspector.get_view_names()]


def get_schema_names(connection: sa.Connection) -> set[str]:
    names = sa.inspect(connection).get_schema_names()
    if connection.dialect.name == "duckdb":  # Its driver prefixes the catalog.
        return {name.rpartition(".")[2] for name in names}
    return set(names)


def parse_table_name(connection: sa.Connection, text: str) -> TableName:
    """A dot is part of the table's name unless a schema's name precedes it."""
    schema, _, name = text.partition(".")
    if name and schema in get_schema_names(connection):
        return TableName(schema, name)
    return TableName(None, text)


def quote_table_name(connection: sa.Connection, table: TableName) -> str:
    """For `as_written`, in which a percent sign is not doubled."""
    preparer = connection.dialect.identifier_preparer
    quoted = ".".join(preparer.quote_identifier(part) for part in table if part)
    is_doubled = connection.dialect.paramstyle in ("format", "pyformat")
    return quoted.replace("%%", "%") if is_doubled else quoted


def as_written(connection: sa.Connection, statement: str) -> sa.CursorResult[Any]:
    """Run SQL in which no % or : stands for a parameter."""
    return connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
