"""One file or a glob of them, each read by what it holds and not by what it is called."""

import glob
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

import polars as pl

from leafwise import progress
from leafwise.errors import InputError
from leafwise.files import StrPath, from_home, get_file_version, read_bytes, require_unchanged
from leafwise.tables.names import match_name
from leafwise.tables.numbers import pinned
from leafwise.tables.options import ReadOptions
from leafwise.tables.sources.arff import is_arff, read_arff
from leafwise.tables.sources.decoding import as_utf8, gunzip
from leafwise.tables.sources.delimited import read_delimited
from leafwise.tables.sources.excel import read_excel
from leafwise.tables.sources.records import read_json_lines, read_parquet
from leafwise.tables.table import Table
from leafwise.words import counted, without_password

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def matching_files(source: StrPath) -> list[Path]:
    """The file of this very name, or else the files that it matches as a pattern."""
    path = from_home(source)
    if os.path.lexists(path) or not re.search(r"[*?\[]", str(path)):
        return [path]
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207
    # Excel keeps a lock file beside each workbook that is open.
    return [match for match in matches if match.is_file() and not match.name.startswith("~$")]


def read_files(source: StrPath, options: ReadOptions) -> Table:
    if not (paths := matching_files(source)):
        raise InputError(f"No file matches {without_password(str(source))}.")
    first = read_file(paths[0], options)
    if len(paths) == 1:
        return first
    like_first = replace(options, like=first.layout)
    tables = [first, *(read_file(path, like_first) for path in paths[1:])]
    notes = [f"Read {counted(len(paths), 'file')}, from {paths[0].name} to {paths[-1].name}."]
    notes += [f"In {table.name}: {note}" for table in tables for note in table.source_notes][:10]
    return replace(
        first,
        name=Path(source).name,
        cells=stacked(tables),
        reread=None,
        source_notes=tuple(notes),
    )


def format_of(head: bytes) -> Literal["workbook", "parquet", "sqlite", "arff", "text"]:
    if head.startswith(_WORKBOOKS):
        return "workbook"
    if head.startswith(b"PAR1") and b"\0" in head:
        return "parquet"
    if head.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "arff" if is_arff(head) else "text"


def read_file_head(path: Path) -> bytes:
    """Empty for a pipe, which can be read only once, and for an unreadable file."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4096)
    return b""


def read_file(path: Path, options: ReadOptions) -> Table:
    with require_unchanged(path, get_file_version(path)):
        return _parse_file(path, options)


def _parse_file(path: Path, options: ReadOptions) -> Table:
    name = path.name
    progress.step(f"Reading {without_password(name)}")
    if options.sheet is None and format_of(read_file_head(path)) == "parquet":
        return read_parquet(name, path, options)  # Quicker than copying the file first.
    data = content = read_bytes(path)
    if data[:2] == b"\x1f\x8b":
        data = gunzip(name, data)
    if (kind := format_of(data[:4096])) == "workbook":
        return read_excel(name, data, options)
    if options.sheet is not None:
        raise InputError(f"{name} is not a workbook, so --sheet does not apply.")
    if kind == "parquet":
        return read_parquet(name, data, options)
    if kind == "sqlite":
        raise InputError(
            f"{name} is a database. Give it as sqlite:///{path} with --table or --query."
        )
    text = as_utf8(name, data, options)
    return read_text(path, text, options, can_reread=text is content and path.is_file())


def read_text(path: Path, data: bytes, options: ReadOptions, *, can_reread: bool = False) -> Table:
    if is_arff(data):
        return read_arff(path.name, data, options)
    if path.suffix.lower() in (".jsonl", ".ndjson") or re.match(rb'\s*(\[\s*)?\{\s*["}]', data):
        return read_json_lines(path.name, data, options)
    return read_delimited(path.name, data, options, path if can_reread else None)


def with_columns_of(first: Table, table: Table) -> pl.DataFrame:
    found = {name: match_name(name, table.names) for name in first.names}
    odd = [(name, first, table) for name, match in found.items() if match is None]
    odd += [(name, table, first) for name in set(table.names) - set(found.values())]
    for name, has, lacks in odd:
        raise InputError(
            f"{has.name} has a column {name!r} that {lacks.name} lacks. "
            "Files that are read together need the same columns."
        )
    return pl.DataFrame({name: table.raw[match] for name, match in found.items() if match})


def stacked(tables: Sequence[Table]) -> pl.DataFrame:
    first = tables[0]
    frames = [with_columns_of(first, table) for table in tables]
    kinds = {
        name: {frame[name].dtype for frame in frames} - {pl.Null()} for name in first.raw.columns
    }
    mixed = {name for name, k in kinds.items() if len(k) > 1 and not all(t.is_numeric() for t in k)}

    def agreed(cells: pl.Series) -> pl.Series:
        if cells.name not in mixed:
            return cells
        return pinned(cells.cast(pl.String)) if cells.dtype.is_float() else cells.cast(pl.String)

    try:
        return pl.concat(
            [pl.DataFrame(list(map(agreed, f))) for f in frames], how="vertical_relaxed"
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"The files' columns are of types that do not go together: {error}"
        ) from error
