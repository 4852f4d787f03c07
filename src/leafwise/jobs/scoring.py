"""Scoring a job's new rows: the frame to publish, and the rows to store."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.analysis.actions import lists_of_all
from leafwise.analysis.listing import CONTROL, settled_rows
from leafwise.engine.jit import Flags
from leafwise.jobs.job import Job
from leafwise.jobs.keys import lots
from leafwise.models.batch_checks import read_ids
from leafwise.models.fitted import Fitted, beside
from leafwise.models.model import Model
from leafwise.models.reasons import MOST_REASONS
from leafwise.tables.large import pieces_of
from leafwise.tables.pieces import Frames, Pile
from leafwise.tables.table import Table


class Scored(NamedTuple):
    published: Frames
    scores: Frames
    segments: pl.DataFrame
    left_off: int
    acted: int | None = None
    withheld: int | None = None


class _Piece(NamedTuple):
    published: pl.DataFrame
    scores: pl.DataFrame
    segments: pl.DataFrame
    acted: int | None


def score(job: Job, model: Fitted, table: Table) -> Scored:
    like = next(_pieces(job, model, table.sample))  # The sample's notes do for all.
    published, scores, segments = Pile(like.published), Pile(like.scores), []
    rows = acted = withheld = 0
    with progress.hush():
        for piece in [like] if table.whole is None else _pieces(job, model, table):
            published.add(piece.published)
            scores.add(piece.scores.with_columns(pl.col("position") + rows))
            segments.append(piece.segments)
            rows, acted = rows + len(piece.scores), acted + (piece.acted or 0)
            withheld += len(piece.scores) - len(piece.published)
            progress.step(f"Scoring: {rows:,} rows so far")
    scored = Scored(published.frames, scores.frames, _merged(segments), table.height - rows)
    return scored if like.acted is None else scored._replace(acted=acted, withheld=withheld)


def _pieces(job: Job, model: Fitted, table: Table) -> Iterator[_Piece]:
    wanted = job.settings.decisions

    def control(rows: Table) -> Flags:
        return lots(read_ids(rows, job.settings.id or ""), job.name) < wanted.control

    if isinstance(model, Model) and model.policy.decides:
        lists = lists_of_all(
            model, table, wanted.include_known, control if wanted.control else None
        )
        made = ((one.frame, one.acted) for one in lists)
    else:
        # The job has made its own checks.
        made = ((model.score(piece, force=True), None) for piece in pieces_of(table))
    return (_piece(job, model, table, *one) for one in made)


def _piece(job: Job, model: Fitted, table: Table, frame: pl.DataFrame, acted: int | None) -> _Piece:
    settings = job.settings
    given = Table(table.name, frame[list(table.names)], table.options)
    ours = frame.drop(*table.names).rename(lambda name: re.sub("^(leafwise_)+", "", name))
    if names := {int(number): name for number, name in settings.output.names.items()}:
        named = ours["cluster"].replace_strict(names, default=None).alias("cluster_name").to_frame()
        ours = ours.hstack(named)
        frame = frame.insert_column(len(table.names) + 1, beside(named, table).to_series())
    scores = _stored(model, ours).with_columns(position=pl.int_range(1, len(ours) + 1))
    if settings.id:
        scores = scores.with_columns(id=read_ids(given, settings.id))
    if isinstance(model, Model):
        scores = scores.with_columns(known=pl.Series(settled_rows(given, model.schema.target)))
    if acted is not None:
        is_control = (scores["action"] == CONTROL) & bool(settings.decisions.control)
        chosen = pl.Series(np.arange(len(frame)) < acted + int(is_control.sum()))
        scores = scores.with_columns(treated=pl.when(chosen).then(~is_control))
        frame = frame.filter(~is_control)
    return _Piece(frame, scores, _segments(ours, scores), acted)


def _stored(model: Fitted, ours: pl.DataFrame) -> pl.DataFrame:
    """A segment's rule is kept once, and not as each row's reason."""
    kept = ours.select(name for name in ("segment", "expected_value", "warning") if name in ours)
    if not isinstance(model, Model):
        return kept.with_columns(segment=ours["cluster"], score=ours["distance"])
    target, reasons = model.schema.target, [f"reason_{n + 1}" for n in range(MOST_REASONS)]
    columns = {"score": pl.col("prediction")}
    if target.classes:
        wanted = target.labels if target.positive is None else [target.labels[target.positive]]
        columns["score"] = pl.max_horizontal(ours[f"probability_{label}"] for label in wanted)
        columns["prediction"] = pl.col("prediction").cast(pl.String)
    if "action" in ours:
        columns["action"] = pl.col("action").cast(pl.String)
    if reasons[0] in ours:
        columns["reason"] = pl.concat_str(reasons, separator="; ", ignore_nulls=True)
    elif "segment" not in ours:
        columns["reason"] = pl.col("reason")
    return kept.with_columns(ours.select(**columns))


def _segments(ours: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    if "segment" not in scores:
        return pl.DataFrame()
    titles = {"reason": "rule", "segment_name": "name", "cluster_name": "name"}
    words = [ours[name].alias(title) for name, title in titles.items() if name in ours]
    return (
        scores.select("segment", "score", *words)
        .group_by("segment")
        .agg(pl.exclude("score").first(), row_count=pl.len(), total=pl.col("score").sum())
    )


def _merged(segments: list[pl.DataFrame]) -> pl.DataFrame:
    if (every := pl.concat(segments)).is_empty():
        return pl.DataFrame()
    sums = pl.col("row_count", "total")
    return (
        every.group_by("segment")
        .agg(pl.exclude("row_count", "total").first(), sums.sum())
        .with_columns(mean_score=pl.col("total") / pl.col("row_count"))
        .drop("total")
        .sort("segment")
    )
