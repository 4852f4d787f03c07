"""What every model of a target can do."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import polars as pl

from leafwise.engine.jit import Arrays, Floats, Ints
from leafwise.engine.problem import Schema
from leafwise.engine.target import Label, Target
from leafwise.engine.values import as_array
from leafwise.errors import InputError
from leafwise.models.fitted import Fitted
from leafwise.models.policy import Policy, class_factors, true_probabilities
from leafwise.models.predictions import Predictions
from leafwise.tables.column import Column, Typed
from leafwise.tables.names import match_name
from leafwise.tables.read import Data
from leafwise.tables.table import Table


@dataclass(frozen=True, repr=False, eq=False)
class Model(Fitted):
    noun: ClassVar[str]
    """What sentences call it."""
    size_unit: ClassVar[tuple[str, str]]
    """For one, and for several."""
    is_readable: ClassVar[bool] = True
    schema: Schema
    policy: Policy = field(default_factory=Policy, kw_only=True)

    @property
    @abstractmethod
    def size(self) -> int:
        """How much there is to read, in `size_unit`."""

    @abstractmethod
    def estimates(self, arrays: Arrays, rows: int) -> Floats:
        """Each row's class probabilities, or its number, as learned from the training rows."""

    @property
    def positive(self) -> Label | None:
        return self.schema.target.positive_class

    @property
    def odds_factors(self) -> list[float]:
        """What each class's odds are multiplied by, to move them to the true base rate."""
        target, rate = self.schema.target, self.policy.base_rate
        if rate is None:
            return [1.0] * len(target.classes)
        return list(class_factors(np.array(target.shares), target, rate).tolist())

    @property
    def saw_rows(self) -> str:
        """What follows 'the rows that'."""
        return "it was trained on"

    @property
    def value_only_columns(self) -> list[Column]:
        """The policy's value column, if training had it and the predictions do not use it."""
        value = self.policy.value
        name = match_name(value, self.schema.by_name) if isinstance(value, str) else None
        used = self.used_columns
        return [
            column for column in self.schema.columns if column.name == name and column not in used
        ]

    def predictions(self, arrays: Arrays, actual: Floats, weight: Floats | None) -> Predictions:
        return Predictions.of(actual, self.estimates(arrays, len(actual)), weight)

    def read(self, data: Data) -> tuple[Floats, Callable[[Ints | None], pl.DataFrame]]:
        """The rows' estimates, and a function that scores them with reasons toward given sides."""
        table, typed = self._read(data)

        def scored(toward: Ints | None) -> pl.DataFrame:
            added = self._explained(list(map(as_array, typed)), len(table), toward)
            return self._scored(table, typed, added)

        return self._estimated(table, typed), scored

    def _explained(self, arrays: Arrays, rows: int, toward: Ints | None) -> pl.DataFrame:
        return self._outputs(arrays, rows, reasons=True)

    def estimates_for(self, data: Data) -> Floats:
        return self._estimated(*self._read(data))

    def with_policy(self, policy: Policy | None) -> Self:
        """The same model, with its policy updated by whatever this one states."""
        return replace(self, policy=self.policy.updated(policy).checked(self.schema.target))

    def _estimated(self, table: Table, typed: list[Typed]) -> Floats:
        return self._true(self.estimates(list(map(as_array, typed)), len(table)))

    def _true(self, estimates: Floats) -> Floats:
        return true_probabilities(estimates, self.schema.target, self.policy.base_rate)


def with_a_target(model: Fitted, needed_for: str) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, Fitted):
        raise InputError(f"Clusters predict no target, which {needed_for} needs. Train a model.")
    raise InputError(f"{needed_for.capitalize()} needs a model, such as a learner's fit returns.")


def prediction_columns(target: Target, estimates: Floats) -> pl.DataFrame:
    """The columns that every model of a target gives."""
    if not target.classes:
        return pl.DataFrame({"prediction": estimates[:, 0]})
    named = {f"probability_{label}": estimates[:, k] for k, label in enumerate(target.labels)}
    return pl.DataFrame(
        {"prediction": pl.Series(target.classes)[estimates.argmax(axis=1)], **named}
    )
