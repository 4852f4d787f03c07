"""Checking rules that a person wrote: by reasoning, and against data if there is any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np
import polars as pl

from leafwise import progress
from leafwise.analysis.leaks import guarded
from leafwise.display import Displayable
from leafwise.engine.problem import Problem, Question
from leafwise.errors import InputError, require_whole
from leafwise.evaluation.plan import Plan
from leafwise.evaluation.result import Validation
from leafwise.evaluation.validation import validate
from leafwise.files import StrPath
from leafwise.models.conditions import passing
from leafwise.models.rules.binding import Bound, bind, guess_columns
from leafwise.models.rules.boxes import Atoms
from leafwise.models.rules.learner import UncheckedRules, atoms_for, values_for
from leafwise.models.rules.model import RulesModel
from leafwise.models.rules.reasoning import WORK_LIMIT, Flaw, Kind, Reasoner
from leafwise.models.rules.source import RulesFile
from leafwise.models.rules.writing import logic_text
from leafwise.models.tree.learner import Tree
from leafwise.models.tree.model import TreeModel
from leafwise.models.wording import value_text
from leafwise.tables.read import Data, open_table
from leafwise.tables.table import Table

_FEWEST_TO_VALIDATE = 10


@dataclass(frozen=True)
class Fault:
    kind: Kind
    lines: tuple[int, ...]
    """A redundant rule is followed by those that cover it."""
    example: dict[str, str | None]
    """A row that shows it, in the columns that matter. None is a blank."""
    where: str | None = None
    """For a gap, all of its cases."""
    rows: float | None = None
    """How many of the data's rows it concerns."""


@dataclass(frozen=True, eq=False)
class Evidence:
    model: RulesModel
    validation: Validation | None
    tree: TreeModel
    tree_validation: Validation | None


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Displayable):
    source: str
    rules: int
    faults: tuple[Fault, ...]
    notes: tuple[str, ...]
    evidence: Evidence | None

    @property
    def verdict(self) -> str:
        """clean, faulty or undecided."""
        kinds = {fault.kind for fault in self.faults}
        return "faulty" if kinds - {"undecided"} else "undecided" if kinds else "clean"

    @cached_property
    def coverage(self) -> pl.DataFrame | None:
        """Given data, each rule's rows, their share, and how often it is right or their mean."""
        if self.evidence is None:
            return None
        model = self.evidence.model
        frame = model.leaves.with_columns(
            line=pl.Series([rule.line for rule in model.rules], dtype=pl.Int64).head(
                len(model.leaves)
            )
        )
        measure = pl.col("mean")
        if model.schema.target.classes:
            pairs = zip(model.rules, model.outcomes[1:], strict=True)
            right = [o.counts[int(rule.stated)] / o.rows if o.rows else None for rule, o in pairs]
            measure = pl.lit(pl.Series("precision", right[: len(frame)], pl.Float64))
        return frame.select(
            "line", "rule", "prediction", "rows", pl.col("share").alias("coverage"), measure
        )


def audit(
    rules: StrPath,
    data: Data = None,
    target: str | None = None,
    *,
    seed: int = 0,
    work_limit: int = WORK_LIMIT,
    **question: Unpack[Question],
) -> Audit:
    """Find rules that contradict, repeat or never fire, and cases that no rule covers."""
    learner, problem, evidence = UncheckedRules(rules), None, None
    file = learner.file
    require_whole("work_limit", work_limit, least=0)
    if data is None:
        if question:
            raise InputError(f"--{next(iter(question))} needs data to audit the rules against.")
        bound, outcomes = bind(file, guess_columns(file)), _written_outcomes(file)
    else:
        table = open_table(data)
        problem, _ = guarded(table, target or file.target, learner.asking(question))
        bound, outcomes = learner.meaning(problem)
        evidence = _evidence(
            learner, problem, guarded(table, target or file.target, question)[0], seed
        )
    progress.step("Reasoning over the rules")
    atoms = atoms_for(bound, problem)
    flaws = Reasoner(atoms, bound.tests, outcomes, work_limit).flaws()
    flaws += [Flaw("misspelt", (at,)) for at in bound.misspelt]
    faults = tuple(map(_Describer(file, bound, atoms, problem), flaws))
    return Audit(
        file.name, len(file.rules), faults, evidence.model.notes if evidence else (), evidence
    )


def _written_outcomes(file: RulesFile) -> Sequence[float | str]:
    """Read as a column of a table would be, so that Yes is yes and $1,000 is 1000."""
    texts = pl.Series("x", [rule.outcome.text for rule in file.rules])
    table = Table("the rules", texts.to_frame())
    typed = (
        table.typed["x"]
        if table.typed["x"].column.kind == "number"
        else table.typed_as("x", "category")
    )
    return [
        text if value is None else value for text, value in zip(texts, typed.values, strict=True)
    ]


def _evidence(
    learner: UncheckedRules, problem: Problem, without_leaks: Problem, seed: int
) -> Evidence:
    tree, plan, enough = Tree(seed=seed), Plan(seed=seed), problem.rows.size >= _FEWEST_TO_VALIDATE
    return Evidence(
        learner.learn(problem),
        validate(learner, problem, plan) if enough else None,
        tree.learn(without_leaks),
        validate(tree, without_leaks, plan) if enough else None,
    )


class _Describer:
    def __init__(
        self, file: RulesFile, bound: Bound, atoms: Atoms, problem: Problem | None
    ) -> None:
        self.file, self.bound, self.atoms, self.problem = file, bound, atoms, problem
        self.values = problem and values_for(bound, problem)
        self.covered: dict[int, np.ndarray] = {}

    def __call__(self, flaw: Flaw) -> Fault:
        lines = tuple(self.file.rules[at].line for at in flaw.rules)
        if flaw.box is None:
            return Fault(flaw.kind, lines, {})
        example = {
            name: value_text(value, self.bound.columns[name]) if isinstance(value, float) else value
            for name, value in self.atoms.example(flaw.box).items()
        }
        logic = self.atoms.logic(flaw.box) if flaw.kind == "gap" else None
        fault = Fault(
            flaw.kind,
            lines,
            example,
            logic_text(logic, self.bound.columns) if logic and example else None,
        )
        if self.problem is None or not self.values or flaw.kind == "redundant":
            return fault
        rows = self.problem.rows
        if logic:
            hit = passing(logic, self.values) if example else np.ones(len(rows.members), bool)
        else:
            hit = (
                np.unpackbits(
                    self._rows(flaw.rules[0]) & self._rows(flaw.rules[1]), count=len(rows.members)
                )
                > 0
            )
        return replace(
            fault,
            rows=float(
                np.count_nonzero(hit) if rows.weight is None else rows.weight[rows.members] @ hit
            ),
        )

    def _rows(self, rule: int) -> np.ndarray:
        if rule not in self.covered and self.values and (test := self.bound.tests[rule]):
            self.covered[rule] = np.packbits(passing(test, self.values))
        return self.covered[rule]
