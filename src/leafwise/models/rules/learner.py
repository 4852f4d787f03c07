"""Estimating, from data, how often each written rule is right."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Flags, Floats, tally
from leafwise.engine.losses import totals_of
from leafwise.engine.problem import Problem, Question
from leafwise.engine.rows import weight_of
from leafwise.engine.target import Target, find_class
from leafwise.errors import InputError
from leafwise.files import StrPath
from leafwise.models.conditions import passing
from leafwise.models.learner import Learner
from leafwise.models.rules.binding import Bound, bind, finite_value
from leafwise.models.rules.boxes import Atoms
from leafwise.models.rules.model import FittedRule, RulesModel
from leafwise.models.rules.reasoning import Reasoner
from leafwise.models.rules.source import RulesFile, WrittenRule, read_rules
from leafwise.tables.column import Column
from leafwise.tables.names import plain_name
from leafwise.tables.options import one_or_many
from leafwise.tables.syntax import comparisons_in

_IMAGINED_ROWS = 1.0
"""With the overall rates, added to each rule's own, so that none is certain on a few rows."""


@dataclass(frozen=True)
class Rules(Learner[RulesModel]):
    """Rules that a person wrote, from a file or its text. Data supplies their probabilities."""

    kind: ClassVar[str] = "rules"
    source: StrPath
    caveat: ClassVar[str] = ", which flatters rules that were written from these rows"

    def _check(self) -> None:
        _ = self.file

    @cached_property
    def file(self) -> RulesFile:
        return read_rules(self.source)

    def asking(self, question: Question) -> Question:
        """The rules' columns are used, even if they would be set aside."""
        tests = (one for rule in self.file.rules if rule.when for one in comparisons_in(rule.when))
        named = dict.fromkeys(test.column.text for test in tests)
        return question | {"keep": [*one_or_many(question.get("keep") or ()), *named]}

    def _learn(self, problem: Problem) -> RulesModel:
        bound, stated = self.meaning(problem)
        self._refuse_conflicts(bound, stated)
        schema, rows, columns = problem.schema, problem.rows, values_for(bound, problem)
        overall, left = sums_over(problem, slice(None)), np.ones(len(rows.members), bool)
        usual = totals_of(overall, rows.classes) / weight_of(overall, rows.classes)

        def fitted(at: int | None, covered: Flags) -> FittedRule:
            sums = sums_over(problem, covered)
            estimate = totals_of(sums, rows.classes) + _IMAGINED_ROWS * usual
            estimate = (
                estimate / (weight_of(sums, rows.classes) + _IMAGINED_ROWS) + schema.target.center
            )
            says = (
                float(estimate.argmax() if rows.classes else estimate[0])
                if at is None
                else stated[at]
            )
            line, when = (None, None) if at is None else (self.file.rules[at].line, bound.tests[at])
            figures = tuple(estimate.tolist()) if rows.classes else (says,)
            return FittedRule(line, when, says, tuple(sums.tolist()), figures)

        rules = []
        for at, test in enumerate(bound.tests):
            if test is not None:
                rules.append(fitted(at, covered := passing(test, columns)))
                left &= ~covered
        otherwise = bound.tests.index(None) if None in bound.tests else None
        notes = [*schema.notes, *bound.notes]
        if otherwise is None and left.any():
            notes.append(
                f"No rule covers {left.mean():.1%} of the rows. They get their usual outcome."
            )
        own = tuple(bound.columns.get(column.name, column) for column in schema.columns)
        schema = replace(schema, columns=own, notes=tuple(notes))
        return RulesModel(schema, (*rules, fitted(otherwise, left)), tuple(overall.tolist()))

    def meaning(self, problem: Problem) -> tuple[Bound, list[float]]:
        """The rules' tests, and each one's class position or amount."""
        file, target = self.file, problem.schema.target
        if plain_name(file.target) != plain_name(target.name):
            first = file.rules[0]
            raise file.fault(
                first, first.target, f"the rules are about {file.target}, not {target.name}."
            )
        return bind(file, problem.schema.by_name), [self._stated(r, target) for r in file.rules]

    def _stated(self, rule: WrittenRule, target: Target) -> float:
        text = rule.outcome.text
        try:
            if not target.classes:
                return finite_value(text, target.column)
            if (
                text not in target.labels
                and (known := target.column.category_of.get(text)) is not None
            ):
                text = target.column.categories[known]
                if target.against_rest:
                    return float(text == target.labels[1])
            return (
                target.labels.index(text)
                if text in target.labels
                else find_class(text, target.classes, target.name)
            )
        except InputError as error:
            raise self.file.fault(rule, rule.outcome, str(error)) from error

    def _refuse_conflicts(self, bound: Bound, stated: list[float]) -> None:
        for flaw in Reasoner(atoms_for(bound, None), bound.tests, stated).conflicts:
            lines = " and ".join(str(self.file.rules[at].line) for at in flaw.rules)
            if flaw.kind == "undecided":
                raise InputError(
                    f"{self.file.name}: checking for contradictions would pass the work limit. "
                    "Use fewer rules, or fewer ORs."
                )
            raise InputError(
                f"{self.file.name}: the rules on lines {lines} can both fire, and they disagree. "
                "Run `leafwise audit` on the file for every such pair, with an example."
            )


@dataclass(frozen=True)
class UncheckedRules(Rules):
    """For an audit, which measures rules even if they disagree. The surest then decides."""

    def _refuse_conflicts(self, bound: Bound, stated: list[float]) -> None:
        pass


def atoms_for(bound: Bound, problem: Problem | None) -> Atoms:
    """Given data, there are no gaps between the values of a column of whole numbers."""
    whole = [
        name
        for name, column in bound.columns.items()
        if problem
        and column.kind == "number"
        and not np.nansum(problem.array(name).clip(-1e18, 1e18) % 1 > 0)
    ]
    return Atoms([test for test in bound.tests if test is not None], bound.columns, whole)


def values_for(bound: Bound, problem: Problem) -> dict[str, tuple[Column, NDArray[Any]]]:
    members = problem.rows.members
    return {name: (column, problem.array(name)[members]) for name, column in bound.columns.items()}


def sums_over(problem: Problem, some: Flags | slice) -> Floats:
    """Of the outcome, over some of the problem's member rows."""
    rows = problem.rows
    members = rows.members[some]
    outcome = rows.outcome[members]
    weight = np.ones(len(members)) if rows.weight is None else rows.weight[members]
    if rows.classes:
        return tally(outcome.astype(np.int64), weight, rows.classes)
    return np.array([weight.sum(), weight @ outcome, weight @ outcome**2])
