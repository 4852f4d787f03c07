"""The neighbours learner: its options, its space, and its choice of k."""

from dataclasses import dataclass, replace
from typing import ClassVar, get_args

import numpy as np
import polars as pl

from leafwise.engine.distance.scaling import learn_space, scale_named, weighed
from leafwise.engine.distance.space import Metric
from leafwise.engine.jit import Floats, Ints
from leafwise.engine.memory import MemoryRows
from leafwise.engine.merits import column_merits
from leafwise.engine.problem import Problem
from leafwise.errors import require_choice, require_truth, require_whole
from leafwise.models.learner import Learner, Tunable
from leafwise.models.neighbors.cases import Cases
from leafwise.models.neighbors.choice import errors_by_k
from leafwise.models.neighbors.model import MOST_NEIGHBORS, NeighborsModel, Votes, power_of
from leafwise.tables.cells import as_text


@dataclass(frozen=True, kw_only=True)
class Neighbors(Learner[NeighborsModel]):
    """Predicts from the most similar training rows. With no `k`, leave-one-out chooses it."""

    kind: ClassVar[str] = "knn"
    k: Tunable = None
    metric: Tunable = "euclidean"
    scale: Tunable = True
    votes: Tunable = "equal"
    """Or "distance", for votes that weigh one over the distance."""
    weigh_columns: Tunable = False
    """Make each column count in proportion to what it says about the target."""
    ids: bool = False
    """Store the training rows' ids, and name the nearest cases by them in reasons."""
    seed: int = 0

    def _check(self) -> None:
        if self.k is not None:
            require_whole("k", self.k, least=1, most=MOST_NEIGHBORS)
        require_choice("metric", self.metric, get_args(Metric))
        require_choice("votes", self.votes, get_args(Votes))
        require_truth("weigh_columns", self.weigh_columns)
        require_truth("ids", self.ids)
        require_whole("seed", self.seed, least=0)
        scale_named(self.scale)

    def _learn(self, problem: Problem) -> NeighborsModel:
        def cases_of(rows: MemoryRows) -> Cases:
            return self._cases(problem, rows)[0]

        (cases, importance), errors = self._cases(problem, problem.rows), {}
        if self.k is None:
            power = power_of(self.votes, cases.space)
            errors = errors_by_k(problem, cases, cases_of, power, self.seed)
        k = self.k or min(errors, key=lambda k: round(errors[k], 9), default=1)
        schema, members = problem.schema, problem.rows.members
        if k >= problem.rows.size:
            k, note = (
                problem.rows.size,
                f"k = {k:,} takes in every row, so they all vote each time.",
            )
            schema = replace(schema, notes=(*schema.notes, note))
        rows = members if problem.used.all() else np.flatnonzero(problem.used)[members]
        model = NeighborsModel(
            schema, cases, int(k), self.votes, errors, importance, rows, _ids(problem, rows)
        )
        return model.with_ids() if self.ids else model

    def _cases(self, problem: Problem, rows: MemoryRows) -> tuple[Cases, Floats]:
        members = slice(None) if rows.repeats is None else rows.members
        columns, arrays = problem.schema.columns, [array[members] for array in problem.arrays]
        weight, count = None if rows.weight is None else rows.weight[members], None
        if rows.repeats is not None and rows.repeats.dtype != bool:
            count = rows.repeats[members].astype(np.float64)
        space = learn_space(columns, arrays, weight, scale_named(self.scale), self.metric)
        importance = np.ones(len(columns))
        if self.weigh_columns and (merits := column_merits(rows)).any():
            importance = merits / merits.max()
        space = weighed(space, importance)
        needed = [arrays[position] for position in space.needs]
        return Cases(space, needed, rows.outcome[members], rows.classes, count, weight), importance


def _ids(problem: Problem, rows: Ints) -> pl.Series | None:
    """The first column of ids, to name cases by."""
    name = problem.schema.id_column
    return None if name is None else as_text(problem.table.raw[name].gather(rows))
