"""A Spark DataFrame's partitions as pieces, by only those calls that Spark Connect has too."""

import logging
import os
import pickle
import re
import signal
import sys
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import groupby
from operator import add, itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.errors import InputError, missing_extra
from leafwise.input_guard import check_not_input, protect_inputs, record_input_files
from leafwise.tables.large import joined, sample_size, with_whole
from leafwise.tables.names import distinct_names
from leafwise.tables.options import ReadOptions
from leafwise.tables.pieces import Join, Pieces, Shelf, Step, changed
from leafwise.tables.sources.records import rows_to_a_piece
from leafwise.tables.table import Table
from leafwise.threads import set_threads

try:
    import pyarrow as pa
    from py4j.protocol import Py4JJavaError
    from pyspark import TaskContext
    from pyspark.errors import PySparkException, PythonException
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as sql
    from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
except ModuleNotFoundError:
    raise InputError(missing_extra("Spark", "spark")) from None

_FAN_IN = 32
"""The most answers that meet in one place, the driver included."""
_ANSWERS = "part long, answer binary"


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if "KeyboardInterrupt" in "".join(traceback.format_exception(error)):
            raise KeyboardInterrupt from None
        if mistake := re.search(r"leafwise\.errors\.InputError: (.*)", str(error)):
            raise InputError(mistake[1]) from None
        said = re.findall(
            r"(\[[A-Z_.]+\] .*?|CSV header does.*?)(?= Set mode| SQLSTATE|\n|$)", str(error)
        )
        if not said and isinstance(error, Py4JJavaError | PythonException):
            raise
        advice = " --replace writes over it." * ("PATH_ALREADY_EXISTS" in str(error))
        reasons = " ".join(dict.fromkeys(said)) or str(error).strip().splitlines()[0]
        raise InputError(f"Spark says: {reasons}{advice}") from None


@dataclass(frozen=True)
class _Reader:
    """What goes to the executors."""

    names: list[str]
    options: ReadOptions
    changes: tuple[Callable[[Table], Table], ...]

    def table(self, rows: Any) -> Table:
        cells = pl.DataFrame(pl.from_arrow(rows.rename_columns(self.names)))
        return changed(Table("the Spark table", cells, self.options), self.changes)

    def pieces(self, batches: Iterable[Any]) -> Iterator[tuple[Table, int]]:
        set_threads(1)  # Spark runs a task on each core.
        waiting, number = [], _partition() << 32
        for batch in batches:
            waiting.append(batch)
            if sum(map(len, waiting)) >= rows_to_a_piece(len(self.names)):
                yield self.table(pa.Table.from_batches(waiting)), number
                waiting, number = [], number + 1
        if waiting:
            yield self.table(pa.Table.from_batches(waiting)), number


@dataclass(frozen=True)
class Partitions(Pieces):
    frame: Any
    options: ReadOptions

    @property
    def _reader(self) -> _Reader:
        return _Reader(distinct_names(self.frame.columns), self.options, self.changes)

    @property
    def _plain(self) -> Any:
        """Spark takes a dot in a name for a field."""
        return self.frame.toDF(*(f"c{at}" for at in range(len(self.frame.columns))))

    @_refusing()
    def sampled(self) -> Table:
        progress.step("Sampling the Spark table")
        rows = self.fold(lambda piece, _: len(piece), add) if self.changes else self.frame.count()
        share = min(1.0, sample_size(len(self.frame.columns)) / max(1, rows))
        if not self.changes:
            return with_whole(
                self._reader.table(self._plain.sample(share, seed=0).toArrow()), self, rows
            )

        def some(piece: Table, number: int) -> Table:
            return piece.only(pl.Series(np.random.default_rng(number).random(len(piece)) < share))

        return with_whole(self.fold(some, lambda *two: joined(two)), self, rows)

    def empty(self) -> Table:
        return replace(self._reader.table(self._plain.limit(0).toArrow()), whole=self)

    def fold[R](self, step: Step[R], join: Join[R]) -> R:
        reader = self._reader

        def run(batches: Iterable[Any]) -> Iterator[Any]:
            yield from _answer((step(*piece) for piece in reader.pieces(batches)), join)

        return _gathered(self._plain.mapInArrow(run, _ANSWERS), join, self._count)

    def keep[T, R](self, make: Step[tuple[T, R]], join: Join[R]) -> tuple[Shelf[T], R]:
        reader = self._reader

        def run(batches: Iterable[Any]) -> Iterator[Any]:
            for piece in reader.pieces(batches):
                try:
                    block, answer = make(*piece)
                except InputError as error:
                    block, answer = None, error  # type: ignore[assignment]
                cells = {"answer": [pickle.dumps(answer)], "block": [pickle.dumps(block, 5)]}
                yield pa.record_batch({"part": [_partition()]} | cells)

        kept = self._plain.mapInArrow(run, f"{_ANSWERS}, block binary").persist()
        shelf = _Cached[T](kept, self._count)
        return shelf, _folded(kept.select("part", "answer"), lambda one: one, join, self._count)

    def frames(self, make: Callable[[Table], pl.DataFrame], like: pl.DataFrame) -> Any:
        reader, schema = (
            self._reader,
            from_arrow_schema(
                like.to_arrow(compat_level=pl.CompatLevel.oldest()).schema,
                prefer_timestamp_ntz=True,
            ),
        )
        wanted = to_arrow_schema(schema, timezone="UTC")

        def run(batches: Iterable[Any]) -> Iterator[Any]:
            for piece, _ in reader.pieces(batches):
                yield from (
                    make(piece)
                    .to_arrow(compat_level=pl.CompatLevel.oldest())
                    .cast(wanted)
                    .to_batches()
                )

        return self._plain.mapInArrow(run, schema)

    @cached_property
    def _count(self) -> int:
        return _partitions_of(self.frame)


def _partitions_of(frame: Any) -> int:
    """At most. No column is read for it."""
    parts = frame.select(sql.spark_partition_id().alias("part"))
    return int(parts.select(sql.max("part")).first()[0] or 0) + 1


class _Cached[T]:
    """If an executor is lost, Spark makes its blocks again from the source."""

    def __init__(self, kept: Any, partitions: int) -> None:
        self._kept, self._partitions = kept, partitions
        weakref.finalize(self, _forget, kept).atexit = False

    @cached_property
    def _blocks(self) -> Any:
        """In one task for each core, since starting a task costs as much as a partition's sums."""
        cores = _partitions_of(self._kept.sparkSession.range(2**16))
        return self._kept.select("part", "block").coalesce(cores)

    def fold[R](self, step: Callable[[T], R], join: Join[R]) -> R:
        return _folded(self._blocks, step, join, self._partitions)


def _folded[R](kept: Any, step: Callable[[Any], R], join: Join[R], parts: int) -> R:
    """Each partition has its own answer, so the sum does not depend on which task it went to."""

    def run(batches: Iterable[Any]) -> Iterator[Any]:
        set_threads(1)
        rows = (row for batch in batches for row in zip(*batch.columns, strict=True))
        for part, own in groupby(rows, itemgetter(0)):
            answers = (step(_loaded(cell.as_buffer())) for _, cell in own)
            yield from _answer(answers, join, part.as_py())

    return _gathered(kept.mapInArrow(run, _ANSWERS), join, parts)


def _forget(kept: Any) -> None:
    with suppress(Exception):  # The session may have ended.
        kept.unpersist()


def _partition() -> int:
    context = TaskContext.get()
    return context.partitionId() if context else 0


def _loaded(data: Any) -> Any:
    if isinstance(value := pickle.loads(data), InputError):
        raise value
    return value


def _answer[R](answers: Iterator[R], join: Join[R], part: int | None = None) -> Iterator[Any]:
    """A mistake in the data travels as an answer, to be raised on the driver as it is."""
    try:
        if (first := next(answers, None)) is None:
            return
        whole: Any = reduce(join, answers, first)
    except InputError as error:
        whole = error
    yield pa.record_batch(
        {"part": [_partition() if part is None else part], "answer": [pickle.dumps(whole)]}
    )


@_refusing()
def _gathered[R](answers: Any, join: Join[R], parts: int) -> R:
    fan_in = _FAN_IN

    def merge(group: Any) -> Any:
        group = group.sort_by("part")
        loaded = map(_loaded, group["answer"].to_pylist())
        return pa.Table.from_batches(
            list(_answer(loaded, join, group["part"][0].as_py() // fan_in))
        )

    while parts > fan_in:
        answers = answers.groupBy(sql.floor(sql.col("part") / fan_in)).applyInArrow(merge, _ANSWERS)
        parts = -(-parts // fan_in)
    if not len(found := answers.toArrow().sort_by("part")):
        raise InputError("The Spark table has no rows.")
    return reduce(join, map(_loaded, found["answer"].to_pylist()))  # type: ignore[no-any-return]


def spark_frame(master: str, data: str, options: ReadOptions) -> Any:
    """From a path or a table's name. Delimited text is read as text, and typed as any other is."""
    frame = _read_frame(master, data, options)
    with _refusing():
        record_input_files(*map(_convert_uri, frame.inputFiles()))
    return frame


def _convert_uri(location: str) -> Path:
    """The path alone, since one file system can go by several host names."""
    parts = urlsplit(location)
    return Path(unquote(parts.path) if parts.scheme else location)


def _read_frame(master: str, data: str, options: ReadOptions) -> Any:
    if master.startswith("local"):  # The executors then find Leafwise where this process did.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.appName("Leafwise")
    builder = builder.config("spark.ui.showConsoleProgress", "false").config(
        "spark.log.level", "FATAL"
    )
    ending = "".join(Path(data).suffixes).lower()
    with _refusing():
        session = (
            builder.remote(master) if master.startswith("sc://") else builder.master(master)
        ).getOrCreate()
        _leave_ctrl_c_to_python()
        if ".csv" in ending or ".tsv" in ending:
            separator = options.delimiter or ("\t" if ".tsv" in ending else ",")
            return session.read.csv(
                data,
                sep=separator,
                header=options.header is not False,
                escape='"',
                multiLine=True,
                enforceSchema=False,  # Or a file's columns would be taken by position.
                mode="FAILFAST",
                encoding=options.encoding,
            )
        if "json" in ending:
            return session.read.json(data)
        return (
            session.read.parquet(data)
            if ".parquet" in ending or "/" in data
            else session.table(data)
        )


def _leave_ctrl_c_to_python() -> None:
    """Spark's handler calls the JVM in the middle of another call, and fails at length."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    logging.getLogger().addHandler(logging.NullHandler())


def to_spark(frame: pl.DataFrame) -> Any:
    rows = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    return SparkSession.active().createDataFrame(rows).coalesce(1)


def write_folder(frame: Any, destination: str, *, replace: bool) -> None:
    """Each executor writes its own part."""
    if not destination.lower().endswith(".parquet"):
        raise InputError("Spark's rows go to a folder of Parquet files. End its name in .parquet.")
    with protect_inputs(), _refusing():
        record_input_files(*map(_convert_uri, frame.inputFiles()))
        check_not_input(_convert_uri(destination))
        frame.write.parquet(destination, mode="overwrite" if replace else "error")
