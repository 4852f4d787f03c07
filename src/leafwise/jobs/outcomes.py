"""Joining true outcomes to stored scores."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
import sqlalchemy as sa

from leafwise.engine.labelled import labelled, outcomes_in
from leafwise.engine.problem import Schema
from leafwise.engine.target import Label, Target, find_class
from leafwise.errors import InputError
from leafwise.jobs import tables
from leafwise.jobs.checks import Alert
from leafwise.jobs.job import Job
from leafwise.jobs.performance import measured
from leafwise.jobs.store import Store
from leafwise.jobs.training import Version
from leafwise.models.batch_checks import read_ids
from leafwise.models.model import with_a_target
from leafwise.tables.large import pieces_of
from leafwise.tables.pieces import Frames, Pile, parted
from leafwise.tables.table import Table
from leafwise.words import counted, quoted

MOST_MEASURED = 2_000_000


def join_outcomes(
    job: Job, store: Store, table: Table, fingerprint: str, today: date, *, again: bool
) -> Iterator[str | Alert]:
    """Each score takes the first outcome that arrives for its id, and keeps it unless `again`."""
    wanted, runs = job.settings.outcomes, tables.runs.c
    assert wanted is not None
    latest = today - timedelta(wanted.after_days)
    published = store.runs(runs.status == "published").unique(
        "scores_run", keep="first", maintain_order=True
    )
    due = published.filter(pl.col("as_of").is_between(latest - timedelta(wanted.wait_days), latest))

    rows = max([table.height, *due["row_count"]])

    @cache
    def read(number: int) -> tuple[Target, list[Frames]]:
        model = with_a_target(Version.from_row(store.model(number)).model, "an outcome")
        return model.schema.target, _arrived(job, table, model.schema, rows)

    for run in due.iter_rows(named=True):
        number, (target, arrived) = run["scores_run"], read(run["model"])
        if wanted.time is None and run["outcomes_fingerprint"] == fingerprint and not again:
            yield f"The outcomes have not changed since run {number}, so it got none."
        elif joined := _join(store, run, target, arrived, rows, again, wanted.absent):
            how = " A sample of them was measured." * (run["row_count"] > MOST_MEASURED)
            yield f"Joined {counted(joined, 'outcome')} to the scores of run {number}.{how}"
        elif joined is None and wanted.after_days and number == due["scores_run"][-1]:
            example = next(one for part in arrived for frame in part for one in frame["id"])
            message = f"No outcome has the id of a row of run {number}. One has {quoted(example)}."
            yield Alert("outcomes", None, False, message)


def _arrived(job: Job, table: Table, schema: Schema, rows: int) -> list[Frames]:
    """In the same parts as scores are for `rows`."""
    target, name = schema.target, job.settings.id or ""
    time = job.settings.outcomes and job.settings.outcomes.time

    def outcomes(piece: Table) -> pl.DataFrame:
        known = labelled(piece, schema)
        actual = pl.Series(known.actual)
        labels = pl.Series(target.labels)[actual.cast(int)] if target.classes else actual
        ids = read_ids(piece, name).filter(known.used)
        frame = pl.DataFrame({"id": ids, "outcome": labels.cast(pl.String), "actual": actual})
        if time:
            days = piece.typed_as(piece.find(time), "date").values
            frame = frame.with_columns(time=days.filter(known.used))
        return frame.drop_nulls()

    # One piece may well have no outcomes. Only if all have none is the table refused.
    pieces = (piece for piece in pieces_of(table) if np.isfinite(outcomes_in(piece, target)).any())
    parts = parted(map(outcomes, chain([next(pieces, table.sample)], pieces)), "id", rows)
    for ids in () if time else (part.collect().unique()["id"] for part in parts):
        for twice in ids.filter(ids.is_duplicated()).head(1):
            raise InputError(
                f"{name} {quoted(twice)} has more than one outcome. Name the column of their "
                "dates as `time`, or give only the latest."
            )
    return parts


def _first_of_each(arrived: pl.DataFrame, after: date) -> pl.DataFrame:
    if "time" in arrived:
        arrived = arrived.filter(pl.col("time") > after).sort("time", "actual")
    return arrived.unique("id", keep="first")


def _join(
    store: Store,
    run: dict[str, Any],
    target: Target,
    parts: list[Frames],
    rows: int,
    again: bool,
    absent: Label | None,
) -> int | None:
    """How many outcomes are new; None if some have come, and the run has none at all."""
    scores, outcomes, number = tables.scores.c, tables.outcomes.c, run["scores_run"]
    had = store.read(sa.select(sa.func.count()).where(outcomes.run_id == number)).item()
    if had == run["row_count"] and not again:
        return 0
    is_its = sa.and_(outcomes.run_id == scores.run_id, outcomes.position == scores.position)
    columns = scores.position, scores.id, scores.prediction, scores.score, scores.treated
    query = sa.select(*columns, outcomes.outcome, outcomes.actual).outerjoin(
        tables.outcomes, is_its
    )
    with store.pieces(query.where(scores.run_id == number, ~scores.known)) as pieces:
        stored = parted(pieces, "id", rows)
    kept, samples, joined = Pile(stored[0].like["position", "outcome", "actual"]), [], 0
    listed_count, matched_count, unmatched_count, labels = 0, 0, 0, set[str]()
    for own, part in zip(stored, parts, strict=True):
        arrived = _first_of_each(part.collect(), run["as_of"])
        scored = own.collect()
        listed_count += len(arrived)
        matched_count += len(arrived.join(scored, "id", "semi"))
        if absent is not None:
            arrived = _add_absent_ids(arrived, scored["id"], target, absent)
        judged, fresh = _judged(scored, arrived, target, again)
        kept.add(judged["position", "outcome", "actual"])
        samples.append(_sample(judged, run))
        joined += fresh
        unmatched_count += scored["id"].count() - len(judged)
        labels.update(judged["outcome"].unique() if target.classes else ())
    # With no match at all, the ids are probably spelt differently, and not all absent.
    if not joined or not matched_count:
        return 0 if had or not listed_count else None
    if (
        unmatched_count
        and target.positive is not None
        and labels == {target.labels[target.positive]}
    ):
        other = target.labels[1 - target.positive]
        raise InputError(
            f"Every outcome for run {number} is {target.name} = {labels.pop()}, and "
            f"{counted(unmatched_count, 'row has', 'rows have')} none. List them too, or set "
            f'absent = "{other}" to take that as their outcome.'
        )
    metrics = measured(run["model"], target, pl.concat(samples).sort("position"))
    store.revise(number, kept.frames, metrics)
    return joined


def _add_absent_ids(
    arrived: pl.DataFrame, ids: pl.Series, target: Target, absent: Label
) -> pl.DataFrame:
    """The outcome `absent` for every id that has none of its own."""
    if target.classes:
        actual = float(find_class(absent, target.classes, target.name))
        label = target.labels[int(actual)]
    elif isinstance(absent, str):
        raise InputError(f"absent must be a number, as {target.name} is, not {absent!r}.")
    else:
        actual, label = float(absent), str(float(absent))
    others = ids.drop_nulls().unique().to_frame().join(arrived, "id", "anti")
    others = others.with_columns(outcome=pl.lit(label), actual=actual)
    return pl.concat([arrived, others], how="diagonal")


def _judged(
    rows: pl.DataFrame, arrived: pl.DataFrame, target: Target, again: bool
) -> tuple[pl.DataFrame, int]:
    """The scores that have an outcome, and how many of those are new."""
    waiting = rows.filter(pl.col("actual").is_null() | again)
    fresh = waiting.drop("outcome", "actual").join(arrived, "id")
    if target.positive is not None:
        fresh = fresh.with_columns(actual=(pl.col("actual") == target.positive).cast(float))
    elif target.classes:
        fresh = fresh.with_columns(actual=(pl.col("outcome") == pl.col("prediction")).cast(float))
    both = pl.concat([fresh.select(rows.columns), rows.drop_nulls("actual")])
    return both.unique("position", keep="first").sort("position"), len(fresh)


def _sample(judged: pl.DataFrame, run: dict[str, Any]) -> pl.DataFrame:
    """The chosen rows are sampled apart, since they may be few and they show the effect."""
    chosen = (run["acted"] or 0) + (run["withheld"] or 0)
    among = pl.when(pl.col("treated").is_null()).then(run["row_count"]).otherwise(chosen)
    shares = judged.with_columns(share=(MOST_MEASURED / among).clip(upper_bound=1))
    lot = pl.col("position").hash() / 2**64
    return shares.filter(lot <= pl.col("share")).select(
        "position", "score", "treated", "actual", "share"
    )
