"""Training a job's models, and testing a new one against the current one."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.analysis.analyze import train
from leafwise.analysis.leaks import guarded
from leafwise.engine.jit import Flags
from leafwise.engine.problem import Schema
from leafwise.engine.structure.description import Structure
from leafwise.engine.structure.detection import resolve_column_option
from leafwise.evaluation.decisions import expected_values
from leafwise.evaluation.plan import Plan
from leafwise.evaluation.validation import validate_and_learn
from leafwise.jobs.contest import contest
from leafwise.jobs.drift import Baseline, baseline_of
from leafwise.jobs.figures import HEADLINES, NO_METRICS, headline_of, metric_rows
from leafwise.jobs.job import Job
from leafwise.jobs.keys import Seen
from leafwise.jobs.treatment import CampaignRecord
from leafwise.models.clusters.learner import KMeans
from leafwise.models.clusters.matching import numbered_like
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.fitted import Fitted
from leafwise.models.learner import Learner
from leafwise.models.model import Model
from leafwise.models.plain import from_plain, to_plain
from leafwise.models.policy import Policy
from leafwise.models.storage import from_json, to_json
from leafwise.tables.large import narrowed
from leafwise.tables.names import match_name
from leafwise.tables.table import Table
from leafwise.words import counted

FEWEST_TO_TEST = 50
_MIN_COMPARABLE_ROWS = 20


@dataclass(frozen=True, eq=False)
class Version:
    """One of a job's models, with what later runs need to know of its training rows."""

    number: int
    model: Fitted
    baseline: Baseline
    seen: Seen

    @classmethod
    def of(cls, job: Job, number: int, model: Fitted, table: Table) -> Self:
        model = model.redact()  # Row keys must match those of the model as later runs load it.
        schema = model.schema
        structure = schema.structure if isinstance(schema, Schema) else Structure()
        time = find_time_column(job, model, table)
        key = structure.key_column and match_name(structure.key_column, table.names)
        group = resolve_column_option(table, job.settings.training.group)
        seen = Seen.of(model, table, None if time else group or key or _id_in(job, table), time)
        return cls(number, model, baseline_of(model, table), seen)

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        model = from_json(row["content"], f"Model {row['model']} in the run store")
        baseline = from_plain(Baseline, json.loads(row["baseline"]))
        return cls(row["model"], model, baseline, Seen.from_row(row))

    def as_row(self) -> dict[str, Any]:
        return {
            "model": self.number,
            "kind": self.model.kind,
            "row_count": self.model.schema.rows,
            "content": to_json(self.model),
            "baseline": json.dumps(to_plain(Baseline, self.baseline)),
        } | self.seen.as_row()


@dataclass(frozen=True)
class Trained:
    version: Version
    promoted: bool
    verdict: str
    metrics: pl.DataFrame
    is_weak: bool = False
    """Whether its validation cannot tell it from guessing."""


class ComparisonUnavailableError(Exception):
    """There is nothing to test a new model on."""


def find_time_column(job: Job, model: Fitted, table: Table) -> str | None:
    """A version 1 model does not store its time, so the job's own setting comes first."""
    if stated := resolve_column_option(table, job.settings.training.time):
        return stated
    detected = model.schema.structure.time if isinstance(model.schema, Schema) else None
    return match_name(detected, table.names) if detected else None


def afresh(job: Job, table: Table, number: int, current: Version | None, why: str) -> Trained:
    """A model of all the rows, with no rival."""
    maker, metrics, is_weak = job.maker, NO_METRICS, False
    if isinstance(maker, Learner):
        problem, _ = guarded(table, job.settings.target or "", maker.asking(_question(job, table)))
        models, validations = validate_and_learn({"": maker}, problem, Plan(), None, None)
        model: Fitted = models[""]
        found = validations[""].figures
        metrics, name = metric_rows(number, "validation", found), headline_of(found.metrics)
        why += f" Its validated {HEADLINES[name]} is {found.metrics[name]:.3f}."
        is_weak = not validations[""].beats_chance
    else:
        model = _clusters(job, maker, table, current) if isinstance(maker, KMeans) else maker
    return Trained(Version.of(job, number, model, table), True, why, metrics, is_weak)


def challenge(
    job: Job, table: Table, number: int, current: Version, campaign: CampaignRecord
) -> Trained:
    """Rows that were acted on neither train the new model nor test it."""
    table = current.model.read_new_rows(table)
    is_held, unseen = current.seen.held_out(current.model, table, number)
    held = narrowed(table, is_held).sample
    weight = campaign.compute_test_weights(held)
    if (tested := int((weight > 0).sum())) < FEWEST_TO_TEST:
        raise ComparisonUnavailableError(
            f"Kept model {current.number}: with {counted(unseen, 'row')} that it has "
            f"not seen, {tested} could test a new one, and {FEWEST_TO_TEST} are needed."
            + " If the same cases come again in later periods, name their date as training.time."
            * (current.seen.by != "time")
        )
    if not campaign.withheld_count:
        _require_comparable_rows(current, held, weight > 0)
    rest = narrowed(table, lambda rows: ~is_held(rows) & campaign.find_untreated(rows))
    maker, target = job.maker, job.settings.target or ""
    if isinstance(maker, KMeans):
        model: Fitted = _clusters(job, maker, rest, current)
    else:
        assert isinstance(maker, Learner)
        positive = (
            {"positive": one}
            if (one := getattr(current.model, "positive", None)) is not None
            else {}
        )
        model = train(rest, target, learner=maker, **positive | _question(job, table))
    progress.step("Testing the new model against the current one")
    result = contest(current.model, model, held, weight)
    promoted = result.is_won
    did = "replaced" if promoted else "did not clearly beat"
    verdict = (
        f"Model {number} {did} model {current.number}: on "
        f"{counted(tested, 'row')} that neither had seen, its error was {result.new_error:.4g} "
        f"against {result.current_error:.4g}."
    )
    metrics = [
        metric_rows(n, scope, own)
        for n, scope, own in (
            (number, "validation", result.new),
            (current.number, "contest", result.current),
        )
        if own
    ]
    return Trained(
        Version.of(job, number, model, rest), promoted, verdict, pl.concat([NO_METRICS, *metrics])
    )


def _require_comparable_rows(current: Version, held: Table, is_untreated: Flags) -> None:
    """With no control group, only untreated rows with high scores can test the top of the list."""
    model = current.model
    if is_untreated.all() or not isinstance(model, Model):
        return
    scores = expected_values(Policy(), model.schema.target, model.estimates_for(held), None)
    if (scores[is_untreated] >= np.median(scores[~is_untreated])).sum() < _MIN_COMPARABLE_ROWS:
        raise ComparisonUnavailableError(
            f"Kept model {current.number}: nearly all the rows that it scores highest were acted "
            "on, so nothing shows what they would have done. Set decisions.control, such as 0.1."
        )


def _id_in(job: Job, table: Table) -> str | None:
    return job.settings.id and match_name(job.settings.id, table.names)


def _question(job: Job, table: Table) -> Any:
    """The id is never learned from, and where it repeats no case is both trained and tested on."""
    question, name = job.question, _id_in(job, table)
    if name is None or name in map(table.find, question.get("keep", [])):
        return question
    if job.settings.target:
        return question | {"id": name}
    is_known = table.typed[name].column.kind == "id"
    return question if is_known else question | {"ignore": [*question.get("ignore", []), name]}


def _clusters(job: Job, learner: KMeans, table: Table, current: Version | None) -> ClusterModel:
    if current is None or not isinstance(earlier := current.model, ClusterModel):
        return learner.fit(table, **_question(job, table))
    model = replace(learner, k=learner.k or earlier.k).fit(table, **_question(job, table))
    return numbered_like(earlier, model, table.sample)
