"""What every learner can do, including choosing among several values of its options."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice, product
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from leafwise import progress
from leafwise.engine.memory import MemoryRows
from leafwise.engine.problem import Problem, Question, pose
from leafwise.engine.target import Target
from leafwise.errors import InputError
from leafwise.models.model import Model
from leafwise.models.predictions import Predictions
from leafwise.tables.read import Data
from leafwise.threads import parallel_map
from leafwise.words import listing

Tunable = Any
"""An option's value, or a list of values to choose from by cross-validation."""

_TUNING_FOLDS = 5
_ONE_FOLD_ABOVE = 100_000
_MOST_CANDIDATES = 1000


@dataclass(frozen=True)
class Learner[M: Model](ABC):
    """A frozen set of options."""

    kind: ClassVar[str]
    """That of its models."""
    caveat: ClassVar[str] = ""
    """What a validation must add to its method."""
    takes_all_rows: ClassVar[bool] = False
    """Whether it learns from sums over blocks, and so from all of a large table."""

    def __post_init__(self) -> None:
        choices = self._choices
        for option, values in choices.items():
            object.__setattr__(self, option, values)
        if not 0 < np.prod([len(values) for values in choices.values()]) <= _MOST_CANDIDATES:
            raise InputError(
                f"Give {listing(list(choices))} from 1 to {_MOST_CANDIDATES:,} combinations."
            )
        if choices:
            self._candidates()
        else:
            self._check()

    def fit(self, data: Data, target: str, **question: Unpack[Question]) -> M:
        """Learn from every row. Unlike `train`, it orders folds by time only if `time` is given."""
        if question.get("time") is None and question.get("gap") is None:
            question["time"] = False
        problem = pose(data, target, **self.asking(question))
        progress.step("Training")
        return self.learn(problem)

    @property
    def is_tuned(self) -> bool:
        return bool(self._choices)

    def asking(self, question: Question) -> Question:
        """The question, with anything that this learner needs of the table."""
        return question

    def suits(self, target: Target) -> bool:
        return True

    def learn(self, problem: Problem) -> M:
        """Options with several values are settled on this problem's rows alone."""
        problem = problem.on(problem.rows)
        if problem.everyone and not self.takes_all_rows:
            problem = problem.sample(
                f"The model was fitted on a sample of {problem.rows.size:,} rows."
            )
        if not self._choices:
            return self._learn(problem)
        candidates, rows = self._candidates(), problem.rows
        folds = rows.folds(min(_TUNING_FOLDS, rows.size), getattr(candidates[0], "seed", 0))
        splits = list(islice(folds, 1 if rows.size > _ONE_FOLD_ABOVE else None))

        def error(candidate: Self) -> float:
            models = ((candidate._learn(problem.on(train)), held) for train, held in splits)
            return sum(
                predictions_for(model, problem, held).squared_error() for model, held in models
            )

        best = candidates[int(np.argmin(parallel_map(error, candidates)))]
        chosen = listing([f"{option} = {getattr(best, option)}" for option in self._choices])
        notes = (
            *problem.schema.notes,
            f"Chose {chosen} on held-out rows{' of the sample' * bool(problem.everyone)}, "
            f"from {len(candidates)} candidates.",
        )
        return best._learn(replace(problem, schema=replace(problem.schema, notes=notes)))

    def models_by_size(self, problem: Problem) -> Sequence[M]:
        """For the fitting curve: models from far too simple to far too detailed, if sizes vary."""
        return ()

    @abstractmethod
    def _check(self) -> None:
        """Raise InputError for an option's bad value."""

    @abstractmethod
    def _learn(self, problem: Problem) -> M: ...

    @property
    def _choices(self) -> dict[str, tuple[Any, ...]]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: tuple(v) for name, v in values.items() if isinstance(v, list | tuple | range)}

    def _candidates(self) -> Sequence[Self]:
        choices = self._choices
        return [
            replace(self, **dict(zip(choices, one, strict=True)))
            for one in product(*choices.values())
        ]


def predictions_for(model: Model, problem: Problem, rows: MemoryRows) -> Predictions:
    """For some of the rows of the problem that the model came from."""
    members = rows.members
    arrays = [problem.arrays[position][members] for position in model.needs]
    weight = None if rows.weight is None else rows.weight[members]
    actual = rows.outcome[members] + problem.schema.target.center
    return replace(model.predictions(arrays, actual, weight), rows=members)
