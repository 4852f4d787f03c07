"""One job's part of a run store. No transaction outlives a call."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from leafwise.input_guard import DatabaseInput
from leafwise.jobs import tables
from leafwise.jobs.job import Job
from leafwise.jobs.locks import only_migration, only_run
from leafwise.jobs.tables import jobs, models, runs
from leafwise.tables.database.connections import connected, parse_url
from leafwise.tables.database.inserting import insert_rows
from leafwise.tables.database.lineage import record_source

Rows = Mapping[sa.Table, Iterable[pl.DataFrame]]
"""For each table, its new rows in pieces."""

_ROWS_TO_A_PIECE = 2**16
_TYPES: dict[type, Any] = {datetime: pl.Datetime("us"), date: pl.Date, bytes: pl.Binary}


@dataclass(frozen=True)
class Store:
    connection: sa.Connection
    job: str

    def read(self, query: sa.Select[Any]) -> pl.DataFrame:
        with self.connection.begin():
            return _as_frame(query, self.connection.execute(query))

    @contextmanager
    def pieces(self, query: sa.Select[Any]) -> Iterator[Iterator[pl.DataFrame]]:
        """The first has no rows, so there is always one."""
        query = query.execution_options(yield_per=_ROWS_TO_A_PIECE)
        with self.connection.begin(), self.connection.execute(query) as result:
            yield (_as_frame(query, rows) for rows in chain([()], result.partitions()))

    def first(self, query: sa.Select[Any]) -> dict[str, Any] | None:
        return next(self.read(query.limit(1)).iter_rows(named=True), None)

    def runs(self, *conditions: sa.ColumnElement[bool]) -> pl.DataFrame:
        return self.read(
            runs.select().where(runs.c.job == self.job, *conditions).order_by(runs.c.run_id)
        )

    def all_of(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> pl.DataFrame:
        """The rows of every run of this job."""
        own = sa.select(runs.c.run_id).where(runs.c.job == self.job)
        query = table.select().where(table.c.run_id.in_(own), *conditions)
        return self.read(query.order_by(table.c.run_id))

    def models(self) -> pl.DataFrame:
        """Without their bulky parts."""
        light = (
            c for c in models.c if not c.name.startswith(("job", "content", "baseline", "seen"))
        )
        query = sa.select(*light, runs.c.as_of).join(runs, runs.c.run_id == models.c.run_id)
        return self.read(query.where(models.c.job == self.job).order_by(models.c.model))

    def model(self, number: int) -> dict[str, Any]:
        found = self.first(
            models.select().where(models.c.job == self.job, models.c.model == number)
        )
        assert found is not None
        return found

    def current(self) -> dict[str, Any]:
        """The `model` in use, and the `scores_run` whose scores were published last."""
        found = self.first(jobs.select().where(jobs.c.job == self.job))
        return found or {"model": None, "scores_run": None}

    def begin_run(self, as_of: date, settings: str) -> int:
        about = {"job": self.job, "status": "running", "as_of": as_of, "settings": settings}
        with self.connection.begin():
            query = runs.insert().values(**about, started_at=_now()).returning(runs.c.run_id)
            return int(self.connection.execute(query).scalar_one())

    def record(self, run: int, rows: Rows, wait: Callable[[], None], **about: Any) -> None:
        """All of it or none, and only once `wait` has returned."""
        with self.connection.begin():
            self._insert(run, rows)
            self._update(run, **about)
            wait()

    def revise(self, run: int, outcomes: Iterable[pl.DataFrame], metrics: pl.DataFrame) -> None:
        """Replace an earlier run's outcomes, and what was measured on them."""
        kept = tables.metrics
        with self.connection.begin():
            self.connection.execute(tables.outcomes.delete().where(tables.outcomes.c.run_id == run))
            stale = kept.c.scope.in_(("outcomes", "campaign"))
            self.connection.execute(kept.delete().where(kept.c.run_id == run, stale))
            self._insert(run, {tables.outcomes: outcomes, kept: [metrics]})

    def mark_published(self, run: int, message: str | None) -> None:
        """It takes the place of any other scoring of the same rows for the same day."""
        with self.connection.begin():
            made = self.connection.execute(runs.select().where(runs.c.run_id == run)).one()
            same = ("job", "as_of", "fingerprint")
            rivals = runs.update().where(
                *(runs.c[name] == getattr(made, name) for name in same),
                runs.c.status == "published",
                runs.c.scores_run != made.scores_run,
            )
            self.connection.execute(rivals.values(status="replaced"))
            self._point(model=made.model, scores_run=made.scores_run)
            self._update(run, status="published", message=message)

    def mark_interrupted(self, run: int, message: str) -> None:
        """Whatever it stored stays, but a model that it made never serves."""
        with self.connection.begin():
            unused = models.update().where(models.c.run_id == run)
            self.connection.execute(unused.values(promoted=False, recipe=None))
            self._update(run, status="interrupted", message=message)

    def mark_failed(self, run: int, message: str) -> None:
        """Unless its results are stored whole: the next run publishes those."""
        status = sa.case((runs.c.status == "running", "failed"), else_=runs.c.status)
        with self.connection.begin():
            self._update(run, status=status, message=message)

    def use_model(self, number: int) -> None:
        with self.connection.begin():
            self._point(model=number)

    def _insert(self, run: int, rows: Rows) -> None:
        for table, frames in rows.items():
            for frame in frames:
                insert_rows(self.connection, table, frame.with_columns(run_id=pl.lit(run)))

    def _point(self, **values: Any) -> None:
        if not self.connection.execute(
            jobs.update().where(jobs.c.job == self.job).values(values)
        ).rowcount:
            self.connection.execute(jobs.insert().values(job=self.job, **values))

    def _update(self, run: int, **values: Any) -> None:
        self.connection.execute(
            runs.update().where(runs.c.run_id == run).values(**values, finished_at=_now())
        )


@contextmanager
def opened(job: Job, *, alone: bool) -> Iterator[Store]:
    """With `alone`, once no other run is at work. To readers, a store not yet made is empty."""
    url = parse_url(job.store_url)
    job.record_inputs()
    record_source(
        DatabaseInput(job.store_url, None, f"SELECT * FROM {', '.join(runs.metadata.tables)}")
    )
    if url.get_backend_name() == "sqlite":
        is_made = Path(url.database or "").exists()
        url = (
            url.update_query_dict({"timeout": "60"}) if is_made or alone else parse_url("sqlite://")
        )
    with connected(url) as connection, ExitStack() as stack:
        with connection.begin():
            is_current = tables.version_of(connection) == tables.latest_version()
        if alone or not (is_current or url.database is None):
            stack.enter_context(only_run(connection, job.name, job.settings.store.wait_seconds))
        if not is_current:
            with connection.begin():
                only_migration(connection)
                tables.bring_up_to_date(connection)
        yield Store(connection, job.name)


def _as_frame(query: sa.Select[Any], rows: Iterable[Any]) -> pl.DataFrame:
    kinds = {column.name: column.type.python_type for column in query.selected_columns}
    schema = {name: _TYPES.get(kind, kind) for name, kind in kinds.items()}
    return pl.DataFrame(list(map(tuple, rows)), schema, orient="row")


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
