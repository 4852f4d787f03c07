"""Every kind of model on the same folds, and which to use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Unpack

import numpy as np
import polars as pl

from leafwise.analysis.leaks import guarded
from leafwise.analysis.recommendation import score_models
from leafwise.display import Displayable
from leafwise.engine.problem import Question, Schema
from leafwise.engine.target import Label
from leafwise.errors import InputError
from leafwise.evaluation.plan import Plan
from leafwise.evaluation.result import Validation
from leafwise.evaluation.validation import validate_and_learn
from leafwise.models.kinds import KINDS
from leafwise.models.learner import Learner
from leafwise.models.model import Model
from leafwise.models.policy import Policy
from leafwise.tables.read import Data, open_any

_VISIBLE_LEAD = 0.02


@dataclass(frozen=True)
class Contender:
    name: str
    model: Model
    """Of all the rows."""
    validation: Validation
    score: float
    """In the comparison's measure."""
    behind: float
    """How much worse than the best it is, fold by fold; `low` and `high` are a 95% interval."""
    low: float
    high: float

    @property
    def size(self) -> int:
        return self.model.size

    @property
    def size_unit(self) -> tuple[str, str]:
        return self.model.size_unit

    @property
    def clearly_worse(self) -> bool:
        return self.low > 0


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Displayable):
    schema: Schema
    measure: str
    """profit, auc, brier, accuracy or rmse."""
    contenders: tuple[Contender, ...]
    """Simplest first."""
    crossings: tuple[tuple[str, str], ...]
    """Pairs whose ROC curves cross; the first of each leads at strict thresholds."""
    recommended: str
    """The simplest model that is not clearly worse than the best; see `recommend_model`."""

    @property
    def positive(self) -> Label | None:
        return self.schema.target.positive_class

    @property
    def best(self) -> str:
        return min(self.contenders, key=lambda one: one.behind).name

    @property
    def beats_guessing(self) -> bool:
        return any(contender.validation.beats_chance for contender in self.contenders)

    @property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(
            {"model": one.name, "size": one.size, **one.validation.metrics, self.measure: one.score}
            | {"behind": one.behind, "low": one.low, "high": one.high}
            for one in self.contenders
        )


def compare(
    data: Data,
    target: str,
    *,
    learners: Mapping[str, Learner[Model]] | None = None,
    folds: int | None = None,
    repeats: int = 1,
    holdout: float | None = None,
    seed: int = 0,
    policy: Policy | None = None,
    by: str | None = None,
    **question: Unpack[Question],
) -> Comparison:
    """Validate each learner, by default every kind, on the same folds."""
    plan = Plan(folds, repeats, holdout, seed)
    if learners is not None and not learners:
        raise InputError("Give at least one learner to compare.")
    for learner in (learners or {}).values():
        question = learner.asking(question)
    problem, _ = guarded(open_any(data), target, question)
    goal = problem.schema.target
    policy = (policy or Policy()).checked(goal)
    learners = learners or {name: one for name, one in KINDS.items() if one.suits(goal)}
    models, results = validate_and_learn(learners, problem, plan, policy, by)
    scores = score_models(results, problem, plan, policy)
    names = sorted(learners, key=lambda name: models[name].size)
    contenders = [
        Contender(
            name,
            models[name],
            results[name],
            scores.get_score(name),
            *scores.compute_shortfall(name, names),
        )
        for name in names
    ]
    recommended = scores.recommend_model(
        names, [name for name in names if models[name].is_readable]
    )
    return Comparison(
        problem.schema, scores.measure, tuple(contenders), _crossings(contenders), recommended
    )


def _crossings(contenders: Sequence[Contender]) -> tuple[tuple[str, str], ...]:
    grid = np.linspace(0.01, 0.99, 99)
    heights = {
        one.name: np.interp(grid, roc["false_positive_rate"], roc["true_positive_rate"])
        for one in contenders
        if (roc := one.validation.roc) is not None
    }
    pairs = []
    for one, other in combinations(heights, 2):
        lead = heights[one] - heights[other]
        if lead.max() > _VISIBLE_LEAD and lead.min() < -_VISIBLE_LEAD:
            pairs.append((one, other) if lead.argmax() < lead.argmin() else (other, one))
    return tuple(pairs)
