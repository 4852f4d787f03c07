"""The boosted learner's options."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from leafwise.engine.problem import Problem
from leafwise.errors import require_between, require_whole
from leafwise.models.boosted.model import BoostedModel
from leafwise.models.boosted.study import MOST_ROUNDS, Recipe, study_of
from leafwise.models.learner import Learner, Tunable

_MOST_LEAVES = 256


@dataclass(frozen=True, kw_only=True)
class Boosted(Learner[BoostedModel]):
    """Gradient-boosted trees: the most accurate model here, and the least readable."""

    kind: ClassVar[str] = "boosted"
    trees: Tunable = None
    """For each class beyond two. None stops when held-out rows gain no more."""
    learning_rate: Tunable = None
    max_leaves: Tunable = None
    min_leaf: Tunable = None
    column_share: Tunable = None
    """The chance that a column is tried at a node."""
    seed: int = 0

    def _check(self) -> None:
        limits = ("trees", 1, MOST_ROUNDS), ("max_leaves", 2, _MOST_LEAVES), ("min_leaf", 1, None)
        for option, least, most in limits:
            if (value := getattr(self, option)) is not None:
                require_whole(option, value, least, most)
        for option in ("learning_rate", "column_share"):
            if (value := getattr(self, option)) is not None:
                require_between(option, value, 0.001, 1)
        require_whole("seed", self.seed, least=0)

    def _learn(self, problem: Problem) -> BoostedModel:
        options = self.trees, self.learning_rate, self.max_leaves, self.min_leaf, self.column_share
        study, center = study_of(problem, Recipe(*options, self.seed)), problem.schema.target.center
        forest, inner = study.forest, study.forest.is_inner
        used = np.unique(forest.column[inner])
        forest = forest._replace(
            column=np.searchsorted(used, forest.column) * inner, value=forest.value * study.unit
        )
        start, needs = study.start * study.unit + center, tuple(used.tolist())
        return BoostedModel(
            problem.schema, float(start[0]), needs, study.coding.only(needs), start, forest
        )
