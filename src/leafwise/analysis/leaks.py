"""Setting aside columns that give the target away, since they are known only afterwards."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leafwise import progress
from leafwise.analysis.drivers import Driver
from leafwise.analysis.ranking import Ranking, rank_problem
from leafwise.analysis.sums import exact_sum
from leafwise.engine.chance import gain_of
from leafwise.engine.exclusions import ExcludedColumn, ExclusionReason
from leafwise.engine.folds import deal
from leafwise.engine.jit import Floats
from leafwise.engine.problem import Problem, Question, pose
from leafwise.engine.scorer import GINI, VARIANCE, impurity
from leafwise.errors import InputError
from leafwise.models.learner import predictions_for
from leafwise.models.predictions import Predictions
from leafwise.models.tree.learner import Tree
from leafwise.tables.column import list_source_columns
from leafwise.tables.names import match_name
from leafwise.tables.options import one_or_many
from leafwise.tables.table import Table

LEAKING_SKILL = 0.99
FEWEST_ROWS = 500
_WORTH_TESTING = 0.97
_FOLDS = 4
_SAMPLE_ROWS = 50_000


def guarded(table: Table, target: str, question: Question) -> tuple[Problem, Ranking]:
    """The problem less its leaks, and the ranking of what is left."""
    problem = pose(table, target, **question)
    keep = {
        match_name(name, problem.schema.by_name) for name in one_or_many(question.get("keep") or ())
    }
    ranking = rank_problem(problem)
    progress.step("Looking for leaks")
    leaks = dict(_giveaways(problem, ranking)) | dict(_terms_of_sums(problem))
    if kept := [
        f"Kept {name}, though it may be known only afterwards: {leaks.pop(name)}."
        for name in sorted(leaks.keys() & keep)
    ]:
        problem = replace(
            problem, schema=replace(problem.schema, notes=(*kept, *problem.schema.notes))
        )
    if not leaks:
        return problem, ranking
    schema = problem.schema
    if len(leaks) == len(schema.columns):
        name, why = next(iter(leaks.items()))
        raise InputError(
            f"Every column gives {schema.target.name} away, such as {name}: {why}. If it is known "
            f"before the outcome is, add --keep {shlex.quote(name)}."
        )
    causes = {_find_leaking_source(problem, name): why for name, why in leaks.items()}
    others = (aside for aside in schema.set_aside if aside.column not in causes)
    set_aside = (
        *(ExcludedColumn(name, ExclusionReason.LEAK, why) for name, why in causes.items()),
        *others,
    )
    problem = replace(problem, schema=replace(schema, set_aside=set_aside)).without(leaks)
    return problem, rank_problem(problem)


def _find_leaking_source(problem: Problem, name: str) -> str:
    """A column that is derived from one date with blanks leaks through those blanks."""
    sources = list_source_columns([problem.schema.by_name[name]])
    with_blanks = [source.name for source in sources if source.has_blanks]
    return with_blanks[0] if len(with_blanks) == 1 else name


def _giveaways(problem: Problem, ranking: Ranking) -> Iterator[tuple[str, str]]:
    if problem.rows.size < FEWEST_ROWS:
        return
    for driver in ranking.drivers:
        by_blanks = _blanks_tell_all(driver)
        if (
            by_blanks
            or max(_tree_skill(problem, driver), _curve_skill(problem, driver)) >= LEAKING_SKILL
        ):
            how = "where it is blank" if by_blanks else "it"
            yield (
                driver.column,
                f"{how} alone predicts {problem.schema.target.name} almost perfectly",
            )


def _fit_of(groups: Floats, classes: int) -> float:
    """The skill of these groups on their own rows."""
    criterion = GINI if classes else VARIANCE
    return float(gain_of(groups, criterion) / (impurity(groups.sum(axis=0), criterion) or np.inf))


def _blanks_tell_all(driver: Driver) -> bool:
    """Two groups cannot overfit hundreds of rows, so none need be held out."""
    sums, grouping = driver.grouping.sums, driver.grouping
    halves = np.stack([sums[0], sums[1:].sum(axis=0)])
    return grouping.column.has_blanks and _fit_of(halves, grouping.classes) >= LEAKING_SKILL


def _tree_skill(problem: Problem, driver: Driver) -> float:
    classes = problem.rows.classes
    if _fit_of(driver.grouping.group_sums(), classes) < _WORTH_TESTING:
        return 0.0
    alone = problem.without(problem.schema.by_name.keys() - {driver.column})
    tree = Tree(max_leaves=min(1024, max(128, 2 * classes)), min_leaf=1, smoothing=0)
    splits = alone.rows.folds(_FOLDS, seed=0)
    folds = [predictions_for(tree.learn(alone.on(train)), alone, held) for train, held in splits]
    return Predictions.pooled(folds).skill if folds else 0.0


def _curve_skill(problem: Problem, driver: Driver) -> float:
    """For an amount that is the target in other units, which steps fit poorly in a long tail."""
    if problem.rows.classes or driver.grouping.column.kind == "category" or not driver.informative:
        return 0.0
    step = len(problem.rows.outcome) // _SAMPLE_ROWS + 1
    x = problem.array(driver.column)[::step].astype(np.float64)
    y, known = problem.rows.outcome[::step], np.isfinite(x)
    if known.sum() < FEWEST_ROWS // 2 or driver.share < 0.1:
        return 0.0
    fold, fits = deal(None, len(y), np.arange(_FOLDS), seed=0), np.zeros((2, len(y)))
    for held in (fold == number for number in range(_FOLDS)):
        order = np.argsort(x[known & ~held])
        xs, ys = x[known & ~held][order], y[known & ~held][order]
        slope = np.mean((xs - xs.mean()) * ys) / (xs.var() or np.inf)
        fits[:, held] = y[~held].mean()
        fits[0, held & known] = ys.mean() + slope * (x[held & known] - xs.mean())
        fits[1, held & known] = np.interp(x[held & known], xs, ys)
    return max(Predictions.of(y, fit[:, None]).skill for fit in fits)


def _terms_of_sums(problem: Problem) -> Iterator[tuple[str, str]]:
    target, outcome = problem.schema.target, problem.rows.outcome
    if target.column.kind != "number" or len(target.classes) == 2:
        return
    amounts = np.array(target.classes, float)[outcome.astype(int)] if target.classes else outcome
    columns = {c.name: problem.array(c.name) for c in problem.schema.columns if c.kind == "number"}
    while signs := exact_sum(columns, amounts + target.center):
        terms = sorted(signs, key=lambda name: -signs[name])
        formula = "".join(f" {'+' if signs[name] > 0 else '-'} {name}" for name in terms)
        for name in terms:
            del columns[name]
            yield name, f"{target.name} = {formula.removeprefix(' + ').strip()}"
