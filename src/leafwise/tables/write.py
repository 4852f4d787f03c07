"""Writing tables, so that no text runs as a formula and a failure leaves what was there."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from queue import Full, Queue
from threading import Event

import polars as pl
from polars.io.plugins import register_io_source

from leafwise import progress
from leafwise.atomic_write import write_atomically
from leafwise.errors import InputError
from leafwise.files import StrPath
from leafwise.tables.pieces import Frames
from leafwise.tables.read import is_spark, is_url
from leafwise.tables.workbook import write_workbook
from leafwise.threads import meanwhile, parallel_map
from leafwise.words import listing, without_password

_FORMULA = r"^[=+\-@\t\r]"
_SIGNED_NUMBER = r"^[-+]([$€£]? ?[0-9.,][0-9., ']*([eE][-+]?[0-9]+)? ?[%$€£]?|inf)? *$"


def write(
    frame: pl.DataFrame | Frames,
    destination: StrPath,
    *,
    table: str = "scores",
    replace: bool = False,
    overwrite: bool = False,
) -> None:
    """Write a frame to a database URL, or to a file in the format that its name ends with.

    Args:
        frame: The rows, or what a model's `scores` returns.
        destination: A file path or a database URL.
        table: The table to write in a database.
        replace: Drop an existing table or Spark directory, whatever its columns.
        overwrite: Replace a workbook of several sheets or a database file, and let a frame
            with no rows empty a table.
    """
    progress.step("Writing")
    if is_spark(frame):
        from leafwise.tables.spark import write_folder

        write_folder(frame, str(destination), replace=replace)
        return
    frames = frame if isinstance(frame, Frames) else Frames(frame.clear(), lambda: [frame])
    if is_url(destination):
        # SQLAlchemy is slow to import.
        from leafwise.tables.database.writing import write_database

        flatten = partial(_plain, keep_binary=True)
        plain = Frames(flatten(frames.like), lambda: map(flatten, frames))
        write_database(plain, str(destination), table, replace=replace, overwrite=overwrite)
        return
    writer = writer_for(destination)
    with write_atomically(destination, overwrite=overwrite) as draft:
        try:
            writer(frames, draft)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot write {destination}: {error}") from error


def writer_for(destination: StrPath) -> Callable[[Frames, Path], object]:
    for ending, writer in _WRITERS.items():
        if str(destination).lower().endswith(ending):
            return writer
    endings = listing(list(_WRITERS), "or")
    raise InputError(
        f"Cannot write {without_password(str(destination))}: the name must end in {endings}."
    )


def _plain(frame: pl.DataFrame, *, keep_binary: bool = False) -> pl.DataFrame:
    """With text in place of the types that only Parquet can hold."""

    def plain(column: pl.Series) -> pl.Series:
        if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
            return column.cast(pl.String)
        if column.dtype == pl.Binary and not keep_binary:
            return column.bin.encode("hex")
        if column.dtype == pl.Duration:
            return column.dt.to_string("iso")
        if column.dtype.is_nested() or column.dtype == pl.Object:
            texts = (
                cell if cell is None else json.dumps(cell, default=str) for cell in column.to_list()
            )
            return pl.Series(column.name, texts, pl.String)
        return column

    return pl.DataFrame({column.name: plain(column) for column in frame})


def _defused(text: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    if text.is_empty() or (rows := text.str.contains(_FORMULA).arg_true()).is_empty():
        return text
    rows = rows.filter(~text.gather(rows).str.contains(_SIGNED_NUMBER))
    return text.clone().scatter(rows, "'" + text.gather(rows)) if len(rows) else text


def _write_delimited(frames: Frames, path: Path, separator: str, gzip: bool = False) -> None:
    names = _defused(pl.Series(frames.like.columns, dtype=pl.String))
    with path.open("wb") as file:
        for number, frame in enumerate(chain([frames.like], frames)):
            columns = parallel_map(
                lambda c: _defused(c) if c.dtype == pl.String else c, _plain(frame), len(frame)
            )
            pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv(
                file,
                separator=separator,
                include_header=number == 0,
                compression="gzip" if gzip else "uncompressed",
                check_extension=False,
            )


def _write_json_lines(frames: Frames, path: Path) -> None:
    with path.open("wb") as file:
        for frame in frames:
            frame.write_ndjson(file)


def _write_parquet(frames: Frames, path: Path) -> None:
    """Polars asks for pieces from threads of its own, so they are handed over one at a time."""
    first, second = next(pieces := iter(frames), frames.like), next(pieces, None)
    if second is None:
        first.write_parquet(path)
        return
    queue: Queue[pl.DataFrame | None] = Queue(1)

    def handed(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := queue.get()) is not None:
            yield frame

    source = register_io_source(handed, schema=frames.like.schema)

    def sink() -> None:
        try:
            source.sink_parquet(path)
        finally:
            stopped.set()

    def hand_over(frame: pl.DataFrame | None) -> bool:
        while not stopped.is_set():
            with suppress(Full):
                queue.put(frame, timeout=0.1)
                return True
        return False

    stopped = Event()
    with meanwhile(sink) as written:
        try:
            all(map(hand_over, chain([first, second], pieces)))
        finally:
            hand_over(None)
        written()


def _write_workbook(frames: Frames, path: Path) -> None:
    kept, rows = [frames.like], 0
    for frame in frames:  # One row too many is enough for the refusal.
        kept.append(frame)
        if (rows := rows + len(frame)) > 2**20:
            break
    write_workbook(_plain(pl.concat(kept)), path)


_WRITERS: dict[str, Callable[[Frames, Path], object]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".csv.gz": partial(_write_delimited, separator=",", gzip=True),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
}
