"""The error of each k on rows that had no vote, from a single search."""

from collections.abc import Callable, Iterator

import numpy as np

from leafwise.engine.jit import Arrays, Floats
from leafwise.engine.memory import MemoryRows
from leafwise.engine.problem import Problem
from leafwise.models.neighbors.cases import Cases
from leafwise.models.neighbors.voting import ballots_of, fingerprints, vote
from leafwise.models.predictions import Predictions

_LADDER = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 65, 80, 100)
_ROWS_TO_TEST = 4000
_FOLDS = 5
_NO_MODEL = 0

_Errors = Iterator[tuple[int, float]]


def errors_by_k(
    problem: Problem, cases: Cases, cases_of: Callable[[MemoryRows], Cases], power: float, seed: int
) -> dict[int, float]:
    """Squared errors, as a share of that with no model."""
    rows, totals = problem.rows, dict.fromkeys((_NO_MODEL, *_LADDER), 0.0)
    if rows.groups is None and rows.times is None:
        errors = _leaving_one_out(cases, power)
    else:  # A row's own group, or its future, must not vote on it.
        errors = _by_folds(problem, cases_of, power, seed)
    for k, error in errors:
        totals[k] += error
    whole = totals.pop(_NO_MODEL)
    return {k: total / whole for k, total in totals.items() if whole and k < rows.size}


def _leaving_one_out(cases: Cases, power: float) -> _Errors:
    """The tested rows are chosen by their content, so that row order plays no part."""
    rounded = cases.points.values.clip(-1e38, 1e38).astype(np.float32)  # Order can move a mean.
    ballots = cases.ballots
    prints = fingerprints(cases.points._replace(values=rounded.astype(np.float64)), ballots)
    distinct = np.unique(prints)
    rows = np.flatnonzero(prints <= distinct[:_ROWS_TO_TEST][-1])
    weight, each = ballots.weight[rows], ballots.weight[rows] / ballots.rows[rows]
    arrays = [array[rows] for array in cases.arrays]
    return _errors(cases, arrays, cases.outcome[rows], weight, power, each)


def _by_folds(
    problem: Problem, cases_of: Callable[[MemoryRows], Cases], power: float, seed: int
) -> _Errors:
    tested = 0
    for train, held in problem.rows.folds(min(_FOLDS, problem.rows.size), seed):
        cases, rows = cases_of(train), held.members[:: len(held.members) // _ROWS_TO_TEST + 1]
        arrays = [problem.arrays[position][rows] for position in cases.space.needs]
        weight = np.ones(len(rows)) if held.weight is None else held.weight[rows]
        yield from _errors(cases, arrays, held.outcome[rows], weight, power)
        if (tested := tested + len(rows)) >= _ROWS_TO_TEST:
            return


def _errors(
    cases: Cases,
    arrays: Arrays,
    actual: Floats,
    weight: Floats,
    power: float,
    own_weight: Floats | None = None,
) -> _Errors:
    """With `own_weight`, the rows are among the cases, and each takes back one vote."""
    finder, width = cases.finder(_LADDER[-1] + 1), cases.ballots.width
    overall = np.bincount(cases.ballots.place, cases.ballots.amount, width)
    for part, _, found in finder.search(arrays, len(actual)):
        own = None
        if own_weight is not None:
            own = ballots_of(
                actual[part], cases.classes, np.ones(len(found.sums)), own_weight[part]
            )
        for k in _LADDER:
            estimates = vote(found, finder.index.ballots, k, power, own).estimates
            made = Predictions.of(actual[part], estimates, weight[part])
            yield k, made.squared_error()
        yield _NO_MODEL, made.squared_error(overall / cases.ballots.weight.sum())
