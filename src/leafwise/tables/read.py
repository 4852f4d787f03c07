"""One way in for every source of rows."""

import math
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from leafwise.allowance import allowance
from leafwise.errors import InputError, require_known
from leafwise.examples import PREFIX, example
from leafwise.files import StrPath, from_home, get_file_version
from leafwise.input_guard import record_input_files
from leafwise.tables.large import joined, narrowed, sample_of
from leafwise.tables.limits import check_cells
from leafwise.tables.options import ReadArguments, ReadOptions
from leafwise.tables.origin import Origin
from leafwise.tables.pieces import DiskShelf, Stream
from leafwise.tables.sources.files import matching_files, read_files
from leafwise.tables.sources.frames import to_polars
from leafwise.tables.sources.streams import bytes_needed, file_pieces
from leafwise.tables.table import Table
from leafwise.tables.where import filter_for
from leafwise.words import counted

_ROOM_TO_WORK = 4

Data = Any
"""A path, glob, database URL, Table, dict of columns, or Polars, pandas, Arrow or Spark frame."""


def read(data: Data, **options: Unpack[ReadArguments]) -> Table:
    """Read a table and decide the type of each column."""
    table = open_table(data, **options)
    _ = table.typed  # Mistakes should surface here, and not on first use.
    return table


def is_url(place: object) -> bool:
    return isinstance(place, str) and re.match(r"[A-Za-z][\w+]+://", place) is not None


def is_spark(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.")


def open_table(data: Data, **given: Unpack[ReadArguments]) -> Table:
    """Read all of a table's cells, leaving the typing for later."""
    table = _opened(data, given, may_sample=False)
    if table.whole is None:
        return table
    if not isinstance(table.whole, Stream):
        raise InputError("This needs all the rows in memory. Pass a sample of the Spark table.")
    return replace(
        joined(list(table.whole)), name=table.name, options=table.options, origin=table.origin
    )


def open_any(data: Data, **given: Unpack[ReadArguments]) -> Table:
    """The same, but a table that is too large comes as a sample, with its `whole`."""
    return _opened(data, given, may_sample=True)


def open_lazily(data: Data, **given: Unpack[ReadArguments]) -> Table:
    """For work that needs no sample: a Spark table comes with no rows, and is not yet read."""
    if not is_spark(data) or given.get("where"):
        return open_any(data, **given)
    from leafwise.tables.spark import Partitions

    return Partitions(data, ReadOptions(**given)).empty()


def _opened(data: Data, given: ReadArguments, *, may_sample: bool) -> Table:
    require_known(given, ReadArguments.__annotations__)
    table = _open(data, given, allowance() if may_sample else math.inf)
    for name in table.names:
        if name.startswith("^") and name.endswith("$"):  # Polars would take it for a pattern.
            raise InputError(f"A column's name cannot be like {name!r}, from ^ to $. Rename it.")
    if not (where := given.get("where")):
        return table
    kept = narrowed(table, filter_for(table, where))
    if not len(kept):
        raise InputError(f"No row of {table.name} has {where}.")
    note = f"Kept {kept.height:,} of {counted(table.height, 'row')}, where {where}."
    notes = (*kept.source_notes, note)
    return replace(kept, source_notes=notes, origin=table.origin, unfiltered=table)


def _open(data: Data, given: ReadArguments, most_bytes: float) -> Table:
    if isinstance(data, Table):
        if not given.keys() - {"like"}:
            return data
        options = replace(data.options, **given)
        whole = data.whole and data.whole.through(lambda piece: replace(piece, options=options))
        return replace(data, cells=data.raw, options=options, reread=None, whole=whole)
    options = ReadOptions(**given)
    if is_url(data):
        return _open_database(data, options, most_bytes)
    if options.table is not None or options.query is not None:
        raise InputError("--table and --query need a database URL, such as sqlite:///crm.db.")
    if is_spark(data):
        from leafwise.tables.spark import Partitions

        return Partitions(data, options).sampled()
    if not isinstance(data, str | os.PathLike):
        return Table("the table", to_polars(data), options)
    if isinstance(data, str) and data.startswith(PREFIX):
        cells = example(data.removeprefix(PREFIX))
        return Table(f"{data} (synthetic)", cells, options, origin=Origin(data))
    return _open_files(data, options, most_bytes)


def _open_database(address: str, options: ReadOptions, max_bytes: float) -> Table:
    if re.match("https?|s3|gs|ftp", address):
        raise InputError("Leafwise reads local files and databases. Download the file first.")
    # SQLAlchemy is slow to import.
    from leafwise.tables.database.reading import get_database_origin, read_database_partitions

    table = _fetched(read_database_partitions(address, options), max_bytes)
    check_cells(table.name, table.cells)
    return replace(table, origin=get_database_origin(address, options))


def _open_files(source: StrPath, options: ReadOptions, max_bytes: float) -> Table:
    paths = matching_files(source)
    record_input_files(*paths)
    versions = {path: get_file_version(path) for path in paths}
    if max_bytes < math.inf and bytes_needed(paths) > max_bytes:
        table = sample_of(Stream(lambda: file_pieces(versions, options)), Path(source).name)
    else:
        table = read_files(source, options)
        check_cells(table.name, table.cells)
    files = tuple(path.absolute() for path in paths)
    origin = Origin(from_home(source).resolve(), table.layout.sheet or "", files)
    return replace(table, origin=origin)


def _fetched(pieces: Iterator[Table], most_bytes: float) -> Table:
    """A query is run once, so rows that do not fit go to disk."""
    held, size = [], 0.0
    for piece in pieces:
        held.append(piece)
        if (size := size + _ROOM_TO_WORK * piece.cells.estimated_size()) > most_bytes:
            shelf = DiskShelf[Table]()
            for one in chain((held.pop(0) for _ in range(len(held))), pieces):
                shelf.add(one)
            return sample_of(Stream(shelf.__iter__))
    return joined(held)
