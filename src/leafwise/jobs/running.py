"""One run of a job: check the new rows, retrain if need be, score and publish."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa

from leafwise import progress
from leafwise.engine.jit import wake
from leafwise.errors import InputError, require_whole, suggest
from leafwise.files import StrPath
from leafwise.input_guard import protect_inputs
from leafwise.jobs import tables
from leafwise.jobs.checks import Alert, count_alerts, id_alerts, shift_alerts
from leafwise.jobs.drift import shifts
from leafwise.jobs.file import about, as_keys
from leafwise.jobs.history import history_in
from leafwise.jobs.job import Job, digest
from leafwise.jobs.outcomes import join_outcomes
from leafwise.jobs.performance import decay_alerts
from leafwise.jobs.publishing import Delivery, recover
from leafwise.jobs.results import Run
from leafwise.jobs.retraining import Retraining
from leafwise.jobs.scoring import score
from leafwise.jobs.store import Rows, Store, opened
from leafwise.jobs.training import Version
from leafwise.models.batch_checks import check_units
from leafwise.models.fitted import Fitted
from leafwise.models.model import Model
from leafwise.tables.column import get_reference_day
from leafwise.tables.names import match_name
from leafwise.tables.options import parse_day
from leafwise.tables.table import Table
from leafwise.threads import meanwhile
from leafwise.words import counted, without_password

_DRIFT_COLUMNS = ("psi", "blanks", "training_blanks", "unseen", "scale")


@protect_inputs()
def run(
    path: StrPath,
    *,
    as_of: date | str | None = None,
    retrain: bool = False,
    force: bool = False,
    redo_outcomes: bool = False,
) -> Run:
    """Run a job. If a check stops it, the result's `status` is "stopped".

    `retrain` tries a new model whatever the job's rule says. `force` publishes despite the checks.
    `redo_outcomes` lets the outcomes as they now stand replace those joined before.
    """
    job = Job.at(path)
    day = parse_day("as_of", as_of)
    job.check()
    with opened(job, alone=True) as store:
        recover(job, store)
        number = store.begin_run(day or date.today(), job.as_json)
        try:
            job.require_new_files()
            _Running(job, store, number, day, force).go(retrain=retrain, redo=redo_outcomes)
        except Exception as error:
            with suppress(sa.exc.SQLAlchemyError, store.connection.dialect.loaded_dbapi.Error):
                cause = getattr(error, "orig", error)
                store.mark_failed(number, without_password(" ".join(str(cause).split())))
            raise
        return history_in(store).run(number)


class _Running:
    def __init__(
        self, job: Job, store: Store, number: int, as_of: date | None, force: bool
    ) -> None:
        self.job, self.store = job, store
        self.number, self.force = number, force
        self.as_of, self.today = as_of, as_of or date.today()
        self.alerts: list[Alert] = []
        self.drift: list[dict[str, Any]] = []
        self.notes: list[str] = []
        self.facts: dict[str, Any] = {}

    def go(self, *, retrain: bool, redo: bool) -> None:
        job, retraining = self.job, Retraining(self.job, self.store, self.today)
        trained = retraining.if_wanted(asked=retrain)
        version = trained.version if trained and trained.promoted else retraining.current
        assert version is not None
        with meanwhile(wake):
            table = job.open("new", version.model.schema.layout)
        table = table.with_as_of(table.options.as_of or self.as_of)
        self.facts = {"fingerprint": job.fingerprint("new", table), "row_count": table.height}
        self._check_names(version.model)
        self._learn_outcomes(version, again=redo)
        self._check_the_batch(table)
        self._watch(version, table)
        self._check_value_unit(version.model, table)
        if trained is None and not self._is_stopped:
            trained = retraining.if_due(self.alerts)
            if trained and trained.promoted:
                self._watch(version := trained.version, table)
        self.alerts += retraining.alerts
        self.notes += retraining.notes
        if trained and self._is_stopped:
            self.notes.append(f"No new model was kept. {trained.verdict}")
        if trained and trained.is_weak:
            self.alerts.append(
                Alert(
                    "training",
                    None,
                    False,
                    f"Model {trained.version.number} is no better than guessing.",
                )
            )
        if self._is_stopped:
            model = retraining.current and retraining.current.number
            self._record({}, status="stopped", model=model)
            return
        self.notes += [trained.verdict] if trained else []
        self._publish(version, table, retraining.rows_for(trained))

    @property
    def _is_stopped(self) -> bool:
        can_force = self.force and self.facts["row_count"] > 0
        return any(
            alert.stops and (not can_force or alert.kind == "reading") for alert in self.alerts
        )

    def _check_names(self, model: Fitted) -> None:
        settings, known = (
            self.job.settings,
            [*model.schema.by_name, *(a.column for a in model.schema.set_aside)],
        )
        with about(self.job.path, "checks.skip"):
            for name in (name for name in settings.checks.skip if not match_name(name, known)):
                raise InputError(f"There is no column {name!r}. {suggest(name, known)}")
        with about(self.job.path, "output.names"):
            for number in settings.output.names:
                require_whole("A cluster's number", int(number), 1, getattr(model, "k", None))

    def _learn_outcomes(self, version: Version, *, again: bool) -> None:
        """Outcomes that cannot be read must not hold the scores up."""
        if self.job.settings.outcomes is None:
            return
        progress.step("Joining outcomes")
        try:
            table = self.job.open("outcomes")
            self.facts["outcomes_fingerprint"] = mark = self.job.fingerprint("outcomes", table)
            with about(self.job.path, "outcomes"):
                said = join_outcomes(self.job, self.store, table, mark, self.today, again=again)
                for one in said if len(table) else ():
                    self.alerts.append(one) if isinstance(one, Alert) else self.notes.append(one)
        except InputError as error:
            self.alerts.append(Alert("outcomes", None, False, f"No outcomes were joined. {error}"))
        self.alerts += decay_alerts(self.store, version.number, self.job.settings.checks.decay)

    def _check_the_batch(self, table: Table) -> None:
        earlier = self.store.runs(tables.runs.c.status == "published")["row_count"].to_list()
        self.alerts += count_alerts(table.height, earlier, self.job.settings.checks)
        if (name := self.job.settings.id) is not None:
            with self._reading():
                self.alerts += id_alerts(table, name, acts=self.job.decides)

    def _watch(self, version: Version, table: Table) -> None:
        progress.step("Comparing the new rows with those of training")
        with self._reading():
            found = (
                shifts(version.model, version.baseline, version.model.read_new_rows(table))
                if len(table)
                else []
            )
            known = {(alert.kind, alert.column_name) for alert in self.alerts}
            alerts = shift_alerts(found, self.job.settings.checks)
            self.alerts += (
                alert for alert in alerts if (alert.kind, alert.column_name) not in known
            )
            self.drift += (
                {"model": version.number, "column_name": shift.column, "used": True}
                | {name: getattr(shift, name) for name in _DRIFT_COLUMNS}
                for shift in found
            )

    def _check_value_unit(self, model: Fitted, table: Table) -> None:
        checks = self.job.settings.checks
        if not (isinstance(model, Model) and checks.scale):
            return
        with about(self.job.path, "decisions"):
            columns = model.with_policy(self.job.policy).value_only_columns
        try:
            check_units(table, [one for one in columns if not match_name(one.name, checks.skip)])
        except InputError as error:
            self.alerts.append(Alert("scale", columns[0].name, True, str(error)))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Rows that the model cannot read fail a check, which nothing overrules."""
        try:
            yield
        except InputError as error:
            self.alerts.append(Alert("reading", None, True, as_keys(str(error))))

    def _publish(self, version: Version, table: Table, rows: Rows) -> None:
        job, model, scored = self.job, version.model, None
        if isinstance(model, Model):
            with about(job.path, "decisions"):
                model = model.with_policy(job.policy)
        progress.step("Scoring")
        with self._reading():
            table = model.read_new_rows(table)
            scored = score(job, model, table)
        if scored is None:
            self._record({}, status="stopped", model=self.store.current()["model"])
            return
        settings = job.settings
        how = (
            settings.id,
            settings.decisions.model_dump(exclude_defaults=True),
            settings.output.names,
        )
        counted_to = [table.options.as_of] if get_reference_day(model.used_columns) else []
        key = digest(self.facts["fingerprint"], version.number, *how, *counted_to)
        same = self.store.runs(
            tables.runs.c.scoring_key == key, tables.runs.c.status.in_(("published", "replaced"))
        )
        if scored.left_off:
            self.notes.append(
                f"Left off {counted(scored.left_off, 'row')} whose outcome has already happened."
            )
        if len(same):
            self.notes.append(
                f"Run {same['scores_run'][0]} scored these rows alike, so no scores were added."
            )
        else:
            rows = {**rows, tables.scores: scored.scores, tables.segments: [scored.segments]}
        delivery = Delivery.of(job, self.number)
        delivery.check_room(job, scored.published.like)
        with meanwhile(lambda: delivery.stage(job, scored.published)) as staged:
            self._record(
                rows,
                staged,
                status="publishing",
                model=version.number,
                scoring_key=key,
                delivery=delivery.as_json,
                scores_run=same["scores_run"][0] if len(same) else self.number,
                acted=scored.acted,
                withheld=scored.withheld,
            )
        delivery.deliver(job)
        self.store.mark_published(self.number, " ".join(self.notes) or None)
        delivery.tidy()

    def _record(
        self,
        rows: Rows,
        wait: Callable[[], None] = lambda: None,
        **about: Any,
    ) -> None:
        watched = {
            tables.drift: self.drift,
            tables.alerts: [alert._asdict() for alert in self.alerts],
        }
        rows = dict(rows) | {
            table: [pl.DataFrame(own, infer_schema_length=None)] for table, own in watched.items()
        }
        self.store.record(
            self.number, rows, wait, **self.facts, **about, message=" ".join(self.notes) or None
        )
