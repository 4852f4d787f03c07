"""Whether an output table is one that a source reads, directly or through views and functions."""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from leafwise.errors import InputError
from leafwise.files import from_home
from leafwise.input_guard import (
    DatabaseInput,
    get_database_inputs,
    record_database_input,
    record_input_files,
)
from leafwise.tables.database.connections import (
    TableName,
    as_written,
    connected,
    get_database_path,
    get_schema_names,
    list_database_files,
    parse_table_name,
    parse_url,
)

# Many URLs can reach one database, so the server is asked which it is.
_IDENTITY_QUERIES = {
    "postgresql": "SELECT system_identifier, current_database() FROM pg_control_system()",
    "mysql": "SELECT @@hostname, @@port, @@datadir",
}
_FUNCTION_QUERIES = {
    "postgresql": "SELECT proname, pg_get_functiondef(oid) FROM pg_proc WHERE prokind = 'f' AND "
    "pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)",
    "mysql": "SELECT routine_name, routine_definition FROM information_schema.routines",
    "duckdb": "SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal",
}
_IDENTIFIER = r""""(?:[^"]|"")++"|`(?:[^`]|``)++`|'(?:[^']|'')*+'|\[[^\]]++\]|[\w$]++"""
_QUOTED_PATH = re.compile(r"""['"]([^'"\n\0]+\.\w+)['"]""")
_COMMENT = r"--[^\n]*+|/\*.*?\*/"
_DOTTED_NAME = re.compile(rf"(?s){_COMMENT}|((?:{_IDENTIFIER})(?:\s*\.\s*(?:{_IDENTIFIER}))*+)")


def record_source(source: DatabaseInput) -> None:
    record_database_input(source)
    if (path := get_database_path(parse_url(source.url))) is not None:
        record_input_files(*list_database_files(path))


def record_files_in_query(connection: sa.Connection, source: DatabaseInput) -> None:
    """DuckDB reads a file or glob that a query, or a view, names in quotes."""
    if connection.dialect.name != "duckdb":
        return
    views = as_written(connection, "SELECT sql FROM duckdb_views() WHERE NOT internal").scalars()
    for statement in (source.query or "", *views):
        for name in _QUOTED_PATH.findall(statement):
            paths = glob.iglob(str(from_home(name)), recursive=True)  # noqa: PTH207
            record_input_files(*filter(Path.is_file, map(Path, paths)))


def check_not_input_table(url: sa.URL, name: str) -> bool:
    """Raise InputError if a recorded source reads the table `name` at `url`.

    Returns whether any source is in the same database, where dynamic SQL could read it too.
    """
    sources = [
        source
        for source in get_database_inputs()
        if parse_url(source.url).get_backend_name() == url.get_backend_name()
    ]
    if not sources:
        return False
    with connected(url) as connection:
        identity = _identify_database(connection)
        output_tables = _qualify_name(
            parse_table_name(connection, name), _get_search_path(connection)
        )
    input_tables = [_find_input_tables(source, identity) for source in sources]
    if any(output_tables & tables for tables in input_tables):
        raise InputError(
            f"The table {name!r} is an input, so Leafwise will not replace it. "
            "Choose another --out-table. A table counts as read if a query mentions its name."
        )
    return any(input_tables)


def _identify_database(connection: sa.Connection) -> tuple[object, ...]:
    if (path := get_database_path(connection.engine.url)) is not None:
        return path.stat().st_dev, path.stat().st_ino
    if rows := _query_catalog(connection, _IDENTITY_QUERIES):
        return tuple(rows[0])
    return ((connection.engine.url.database or "").casefold(),)


def _find_input_tables(source: DatabaseInput, identity: tuple[object, ...]) -> set[TableName]:
    """Empty for another database. Every identifier in a query counts as a possible table."""
    url = parse_url(source.url)
    path = get_database_path(url)
    if path is not None and not path.exists():
        return set()
    # A job records sources that this run may not need, and those can be unreachable.
    with suppress(InputError), connected(url) as connection:
        if _identify_database(connection) != identity:
            return set()
        if source.table is not None:
            return _expand_references(connection, [parse_table_name(connection, source.table)])
        return _expand_references(connection, list(_find_names(source.query or "")))
    return set()


def _expand_references(connection: sa.Connection, pending: list[TableName]) -> set[TableName]:
    inspector = sa.inspect(connection)
    schemas = {schema.casefold(): schema for schema in get_schema_names(connection)}
    search_path = _get_search_path(connection)
    functions = _query_catalog(connection, _FUNCTION_QUERIES)
    tables: set[TableName] = set()
    while pending:
        for table in _qualify_name(pending.pop(), search_path) - tables:
            tables.add(table)
            for name, definition in functions:
                if name.casefold() == table.name:
                    pending += _find_names(definition or "")
            if (schema := schemas.get(table.schema or "")) is None:
                continue
            for view in inspector.get_view_names(schema):
                if view.casefold() == table.name:
                    pending += _find_view_references(inspector, schema, view)
    return tables


def _query_catalog(connection: sa.Connection, queries: Mapping[str, str]) -> Sequence[Any]:
    """The rows of the dialect's query. Empty if it has none, or a compatible server rejects it."""
    if query := queries.get(connection.dialect.name):
        try:
            return as_written(connection, query).all()
        except sa.exc.DBAPIError:
            connection.rollback()
    return []


def _find_view_references(inspector: sa.Inspector, schema: str, view: str) -> list[TableName]:
    with suppress(sa.exc.SQLAlchemyError, NotImplementedError):  # It needs a privilege in MySQL.
        return list(_find_names(inspector.get_view_definition(view, schema)))
    return []


def _get_search_path(connection: sa.Connection) -> list[str]:
    if connection.dialect.name == "postgresql":
        return list(as_written(connection, "SELECT unnest(current_schemas(false))").scalars())
    return [connection.dialect.default_schema_name or ""]


def _qualify_name(table: TableName, search_path: list[str]) -> set[TableName]:
    """Every table that the name can mean, case-folded."""
    schemas = [table.schema] if table.schema else search_path
    return {TableName(schema.casefold(), table.name.casefold()) for schema in schemas}


def _find_names(statement: str) -> Iterator[TableName]:
    for dotted_name in filter(None, _DOTTED_NAME.findall(statement)):
        *qualifiers, name = map(_unquote_identifier, re.findall(_IDENTIFIER, dotted_name))
        yield TableName(qualifiers[-1] if qualifiers else None, name)


def _unquote_identifier(identifier: str) -> str:
    quote = identifier[-1]
    return identifier[1:-1].replace(2 * quote, quote) if quote in "\"'`]" else identifier
