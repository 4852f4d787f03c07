"""Writing scores, and counting what went out."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from leafwise.errors import InputError
from leafwise.files import from_home
from leafwise.overwrite_guard import check_destination
from leafwise.tables.pieces import Frames
from leafwise.tables.read import is_spark, is_url
from leafwise.tables.table import Table
from leafwise.tables.write import write


@dataclass
class Written:
    rows: int = 0
    warnings: int = 0
    example: str | None = None

    def counting(self, frame: pl.DataFrame) -> pl.DataFrame:
        warnings = frame[:, -1].drop_nulls()
        self.rows, self.warnings = self.rows + len(frame), self.warnings + len(warnings)
        self.example = self.example or next(iter(warnings), None)
        return frame


def check_scores_destination(destination: str, source: Table, *, overwrite: bool) -> None:
    """Refuse a file before any scoring. A database table is checked as it is written."""
    if is_url(destination):
        return
    check_destination(destination, overwrite=overwrite)
    if not source.height and from_home(destination).exists() and not overwrite:
        raise InputError(
            f"{source.name} has no rows, so its scores would empty {destination}. "
            "Check the input, or add --overwrite."
        )


def write_scores(scores: Any, destination: str, **options: Any) -> Written:
    """Their last column holds the warnings."""
    written = Written()
    if is_spark(scores):
        write(scores, destination, **options)
        last = scores.sparkSession.read.parquet(destination).select(scores.columns[-1]).toDF("it")
        return Written(*last.selectExpr("count(*)", "count(it)", "min(it)").first())
    if isinstance(scores, Frames):
        write(Frames(scores.like, lambda: map(written.counting, scores)), destination, **options)
    else:
        write(written.counting(scores), destination, **options)
    return written
