"""Rules with their figures from data."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from leafwise.engine.jit import Arrays, Floats, Ints
from leafwise.engine.problem import Schema
from leafwise.engine.rows import sums_width
from leafwise.engine.target import Label
from leafwise.models.conditions import Every, Logic, check_logic, conditions_in, passing
from leafwise.models.model import Model, prediction_columns
from leafwise.models.outcomes import Outcome, outcome_columns, outcomes_of
from leafwise.models.plain import from_plain, to_plain
from leafwise.models.predictions import Predictions
from leafwise.models.row_warnings import Fallbacks
from leafwise.models.rules.writing import Line, logic_text, rules_text

UNCOVERED = "no rule covers this row"


@dataclass(frozen=True)
class FittedRule:
    line: int | None
    """In the file. None for the rows that are left over where the file has no ELSE."""
    when: Logic | None
    """None for the rows that no other rule covers."""
    stated: float
    """A class position, or an amount."""
    sums: tuple[float, ...]
    """Over every training row that it covers."""
    estimate: tuple[float, ...]


@dataclass(frozen=True, repr=False, eq=False)
class RulesModel(Model):
    kind: ClassVar[str] = "rules"
    noun: ClassVar[str] = "rule set"
    size_unit: ClassVar[tuple[str, str]] = ("rule", "rules")
    fallbacks: ClassVar[Fallbacks] = Fallbacks("passes only != and NOT IN", "passes only IS BLANK")
    rules: tuple[FittedRule, ...]
    """The last is for the rows that the others leave."""
    overall: tuple[float, ...]

    @property
    def size(self) -> int:
        return sum(rule.line is not None for rule in self.rules)

    @cached_property
    def needs(self) -> tuple[int, ...]:
        named = {one.column for rule in self.rules if rule.when for one in conditions_in(rule.when)}
        return tuple(at for at, name in enumerate(self.schema.by_name) if name in named)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """For all rows, and then for each rule."""
        return outcomes_of(
            np.array([self.overall, *(rule.sums for rule in self.rules)]), self.schema.target
        )

    @property
    def leaves(self) -> pl.DataFrame:
        """One row for each rule: its text, its prediction and the training rows that it covers."""
        seen = outcome_columns(self.outcomes[1:], self.schema.target)
        named = self.rule_outputs.rename({"reason": "rule"}).hstack(seen)
        first = ("segment", "rule", "rows", "share")
        return named.select(*first, pl.exclude(*first)).filter(
            pl.col("segment").is_not_null() | (pl.col("rows") > 0)
        )

    def to_rules(self) -> str:
        lines = map(
            Line, (rule.when for rule in self.rules), self.stated, self.outcomes[1:], strict=True
        )
        return rules_text(list(lines)[: self.size], self.schema)

    @cached_property
    def stated(self) -> list[Label]:
        classes = self.schema.target.classes
        return [classes[int(rule.stated)] if classes else rule.stated for rule in self.rules]

    def estimates(self, arrays: Arrays, rows: int) -> Floats:
        return self._estimates[self._deciding(arrays, rows)]

    def predictions(self, arrays: Arrays, actual: Floats, weight: Floats | None) -> Predictions:
        deciding = self._deciding(arrays, len(actual))
        made = Predictions.of(actual, self._estimates[deciding], weight)
        stated = np.array([rule.stated for rule in self.rules])[deciding]
        return replace(made, stated=stated.astype(np.int64)) if made.classes else made

    @cached_property
    def _estimates(self) -> Floats:
        return np.array([rule.estimate for rule in self.rules])

    @cached_property
    def precedence(self) -> list[tuple[int, Logic]]:
        """Each rule's position and test, the surest first. The file's order plays no part."""
        texts = self.rule_outputs["reason"].to_list()

        def sureness(at: int) -> tuple[float, float, str]:
            rule = self.rules[at]
            right = rule.estimate[int(rule.stated)] if self.schema.target.classes else 0.0
            return right, self.outcomes[at + 1].rows, texts[at]

        order = sorted(range(len(self.rules) - 1), key=sureness)[::-1]
        return [(at, when) for at in order if (when := self.rules[at].when) is not None]

    def _deciding(self, arrays: Arrays, rows: int) -> Ints:
        needed = (self.schema.columns[at] for at in self.needs)
        columns = {
            column.name: (column, array) for column, array in zip(needed, arrays, strict=True)
        }
        deciding = np.full(rows, len(self.rules) - 1)
        for at, when in reversed(self.precedence):
            deciding[passing(when, columns)] = at
        return deciding

    def _outputs(self, arrays: Arrays, rows: int, *, reasons: bool) -> pl.DataFrame:
        outputs = self.rule_outputs if reasons else self.rule_outputs.drop("reason")
        return outputs[self._deciding(arrays, rows)]

    @cached_property
    def rule_outputs(self) -> pl.DataFrame:
        texts = [logic_text(r.when, self.schema.by_name) for r in self.rules if r.when is not None]
        has_else = self.size == len(self.rules)
        return prediction_columns(self.schema.target, self._true(self._estimates)).with_columns(
            prediction=pl.Series(self.stated),
            segment=pl.Series(
                [*range(1, len(self.rules)), self.size if has_else else None], dtype=pl.Int64
            ),
            reason=pl.Series([*texts, "no other rule applies" if has_else else UNCOVERED]),
        )

    def to_plain(self) -> Any:
        return to_plain(_Stored, _Stored(self.rules, self.overall))

    @classmethod
    def from_plain(cls, schema: Schema, plain: Any) -> Self:
        stored, classes = from_plain(_Stored, plain), len(schema.target.classes)
        rules = stored.rules
        shapes = {(len(rule.sums), len(rule.estimate)) for rule in rules}
        in_order = [rule.when is None for rule in rules] == [False] * (len(rules) - 1) + [True]
        if (
            not in_order
            or shapes != {(sums_width(classes), classes or 1)}
            or len(stored.overall) != len(rules[0].sums)
        ):
            raise ValueError("its rules are incomplete")
        for rule in rules:
            if not np.isfinite([*rule.sums, *rule.estimate]).all() or (
                classes and rule.stated not in range(classes)
            ):
                raise ValueError("its figures are impossible")
            check_logic(rule.when or Every(()), schema.by_name)
        return cls(schema, rules, stored.overall)


@dataclass(frozen=True)
class _Stored:
    rules: tuple[FittedRule, ...]
    overall: tuple[float, ...]
