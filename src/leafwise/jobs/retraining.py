"""When a job trains."""

from collections.abc import Iterable
from datetime import date
from functools import cached_property

import polars as pl

from leafwise import progress
from leafwise.engine.problem import Schema
from leafwise.errors import InputError
from leafwise.jobs import tables
from leafwise.jobs.checks import Alert, shift_alerts
from leafwise.jobs.drift import shifts
from leafwise.jobs.file import about
from leafwise.jobs.job import Job
from leafwise.jobs.store import Rows, Store
from leafwise.jobs.training import (
    ComparisonUnavailableError,
    Trained,
    Version,
    afresh,
    challenge,
    find_time_column,
)
from leafwise.jobs.treatment import CampaignRecord
from leafwise.models.fitted import Fitted
from leafwise.tables.large import narrowed
from leafwise.tables.names import plain_name
from leafwise.tables.reference_day import MissingDayError
from leafwise.tables.table import Table
from leafwise.words import counted

_NEEDS_ID = "To tell which they are, give the job an id that the training rows have too."


class Retraining:
    def __init__(self, job: Job, store: Store, today: date) -> None:
        self.job, self.store, self.today = job, store, today
        number, models = store.current()["model"], store.models()
        self.current = None if number is None else Version.from_row(store.model(number))
        self._number, models = len(models) + 1, models.drop_nulls("recipe")
        self._latest = models.row(-1, named=True) if len(models) else None
        self.alerts: list[Alert] = []
        self.notes: list[str] = []

    def if_wanted(self, *, asked: bool) -> Trained | None:
        """Before any check: where there is no model of the kind that the job describes."""
        if self._latest is None or self.current is None:
            return self._afresh("as the job had none")
        if self._latest["recipe"] != self.job.recipe:
            return self._afresh("as the job's settings for it have changed")
        if not asked:
            return None
        if isinstance(self.job.maker, Fitted):
            raise InputError(f"{self.job.path.name} uses a saved model, which it cannot retrain.")
        if not self._still_reads(self.current):
            return self._afresh(
                f"as the rows are no longer like those of model {self.current.number}"
            )
        return self._challenge(self.current)

    def _still_reads(self, current: Version) -> bool:
        """Whether the training rows pass its checks. If not, a contest would mean nothing."""
        table, checks = self._table, self.job.settings.checks
        try:
            current.seen.keys_in(current.model, table)
            found = shift_alerts(
                shifts(current.model, current.baseline, current.model.read_new_rows(table)), checks
            )
            return not any(alert.stops and alert.kind != "drift" for alert in found)
        except MissingDayError:  # A new model would count these rows to a wrong day too.
            raise
        except InputError:
            return False

    def if_due(self, alerts: Iterable[Alert]) -> Trained | None:
        """By the job's rule. If training fails, the current model goes on scoring."""
        rule, kinds, latest = self.job.settings.retrain, {a.kind for a in alerts}, self._latest
        if latest is None or self.current is None or isinstance(self.job.maker, Fitted):
            return None
        is_old = (
            rule.every_days is not None and (self.today - latest["as_of"]).days >= rule.every_days
        )
        if not (
            is_old or (rule.on_drift and "drift" in kinds) or (rule.on_decay and "decay" in kinds)
        ):
            return None
        try:
            if self._fingerprint != latest["fingerprint"]:
                return self._challenge(self.current)
            self.notes.append("Retraining is due, but the training rows have not changed.")
        except InputError as error:
            message = f"Retraining failed, so the model stays as it was. {error}"
            self.alerts.append(Alert("training", None, False, message))
        return None

    def rows_for(self, trained: Trained | None) -> Rows:
        if trained is None:
            return {}
        row = trained.version.as_row() | {"promoted": trained.promoted, "verdict": trained.verdict}
        row |= {"job": self.job.name, "recipe": self.job.recipe, "fingerprint": self._fingerprint}
        return {tables.models: [pl.DataFrame([row])], tables.metrics: [trained.metrics]}

    @cached_property
    def _table(self) -> Table:
        return self.job.open("training")

    @cached_property
    def _fingerprint(self) -> str:
        return self.job.fingerprint("training", self._table)

    @cached_property
    def _campaign(self) -> CampaignRecord:
        assert self.current is not None
        time_column = find_time_column(self.job, self.current.model, self._table)
        return CampaignRecord.from_store(self.job, self.store, self._table, time_column)

    def _afresh(self, why: str) -> Trained:
        table = self._table
        action = "Took up" if isinstance(self.job.maker, Fitted) else "Trained"
        with about(self.job.path, "training"):
            if self._has_same_target and not isinstance(self.job.maker, Fitted):
                table = self._exclude_treated_rows(table)
            verdict = f"{action} model {self._number}, {why}."
            return afresh(self.job, table, self._number, self.current, verdict)

    @property
    def _has_same_target(self) -> bool:
        """A campaign against one outcome is taken not to change another."""
        if self.current is None or not isinstance(schema := self.current.model.schema, Schema):
            return False
        return plain_name(schema.target.name) == plain_name(self.job.settings.target or "")

    def _exclude_treated_rows(self, table: Table) -> Table:
        if self._campaign.is_untraceable:
            message = f"The training rows may include some that were acted on. {_NEEDS_ID}"
            self.alerts.append(Alert("training", None, False, message))
        if self._campaign.chosen.is_empty() or self._is_unchanged_since_first_model:
            return table
        untreated = narrowed(table, self._campaign.find_untreated)
        if excluded_count := table.height - untreated.height:
            self.notes.append(
                f"Left out of training {counted(excluded_count, 'row')} that were acted on."
            )
        return untreated

    @property
    def _is_unchanged_since_first_model(self) -> bool:
        """Outcomes that the job had before its first run cannot show its campaign."""
        return bool(self.store.models()["fingerprint"][0] == self._fingerprint)

    def _challenge(self, current: Version) -> Trained | None:
        progress.step("Retraining")
        if self._campaign.is_untraceable and not self._is_unchanged_since_first_model:
            self.notes.append(
                f"Kept model {current.number}: a new one would learn from the results of this "
                f"job's own campaign. {_NEEDS_ID}"
            )
            return None
        try:
            with about(self.job.path, "training"):
                return challenge(self.job, self._table, self._number, current, self._campaign)
        except ComparisonUnavailableError as reason:
            self.notes.append(str(reason))
            return None
