"""Pictures to learn from. Each holds its figures, draws itself, and saves as SVG, PNG or HTML."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import polars as pl

from leafwise.analysis.working import Working, explain
from leafwise.display import Drawable as Drawable
from leafwise.engine.chance import gain_of
from leafwise.engine.counts import count_nodes
from leafwise.engine.jit import Floats
from leafwise.engine.problem import Question, pose
from leafwise.engine.rows import weight_of
from leafwise.engine.sampling import fair_sample
from leafwise.engine.scorer import ENTROPY, GINI, VARIANCE, impurity
from leafwise.engine.splits import Splits
from leafwise.engine.target import Target
from leafwise.engine.values import BLANK
from leafwise.errors import InputError, require_whole, suggest
from leafwise.models.clusters.learner import KMeans
from leafwise.models.learner import Learner
from leafwise.models.model import Model
from leafwise.models.neighbors.learner import Neighbors
from leafwise.models.tree.candidates import Candidate
from leafwise.models.tree.editable import At
from leafwise.models.tree.learner import Tree
from leafwise.models.tree.model import TreeModel
from leafwise.tables.column import Column
from leafwise.tables.names import match_name
from leafwise.tables.read import Data, open_table
from leafwise.tables.table import Table

GRID = 120
_MOST_DOTS = 600
_MOST_PANELS = 12
_MOST_STEPS = 100


@dataclass(frozen=True, repr=False, eq=False)
class EntropyCurve(Drawable):
    frame: pl.DataFrame
    """`share`, `entropy` and `gini`."""


@dataclass(frozen=True, repr=False, eq=False)
class GainCurve(Drawable):
    column: Column
    target: Target
    frame: pl.DataFrame
    """`cut` and `gain`."""


@dataclass(frozen=True, repr=False, eq=False)
class SplitPicture(Drawable):
    working: Working
    candidate: Candidate


@dataclass(frozen=True, repr=False, eq=False)
class Regions(Drawable):
    target: Target
    axes: tuple[str, str]
    edges: tuple[Floats, Floats]
    panels: dict[str, Floats]
    """Each model's class position or amount, indexed [step up, step across]."""
    dots: pl.DataFrame
    """`x`, `y` and `outcome`, a class position or an amount."""


@dataclass(frozen=True, repr=False, eq=False)
class Steps(Drawable):
    axes: tuple[str, str]
    dots: pl.DataFrame
    """`x`, `y`, `cluster` and `step`."""
    centers: pl.DataFrame
    """The same columns, with each step's `inertia`. A center keeps its number throughout."""


def entropy() -> EntropyCurve:
    """Entropy and Gini impurity against the share of one of two classes."""
    shares = np.linspace(0, 1, 201)
    sums = np.column_stack([shares, 1 - shares])
    curves = {"entropy": impurity(sums, ENTROPY), "gini": impurity(sums, GINI)}
    return EntropyCurve(pl.DataFrame({"share": shares} | curves))


def gain(data: Data, target: str, column: str, **question: Unpack[Question]) -> GainCurve:
    """The gain of every cut on a number or date. Blanks go to whichever side gains more."""
    problem = pose(data, target, **question | {"columns": [column], "keep": [column]})
    rows, own, root = problem.rows, problem.schema.columns[0], np.zeros(1, np.int64)
    if own.kind == "category":
        raise InputError(
            f"{own.name} holds categories, which have no cuts. Choose a number or date."
        )
    table = count_nodes(rows, Splits.none(), root).table(root, root)
    blanks = int(table.codes[0] == BLANK)
    codes, sums = table.codes[blanks : table.starts[1]], table.sums[: table.starts[1]]
    lefts, criterion = sums[blanks:-1].cumsum(axis=0), ENTROPY if rows.classes else VARIANCE
    sides = np.array([lefts, lefts + sums[:blanks].sum(axis=0)])
    gains = gain_of(np.stack([sides, (sums.sum(axis=0) - sides)], axis=2), criterion).max(axis=0)
    cuts = rows.bins.cuts(np.zeros(len(lefts), np.int64), codes[:-1], codes[1:])
    frame = pl.DataFrame({"cut": cuts, "gain": gains / weight_of(sums, rows.classes).sum()})
    return GainCurve(own, problem.schema.target, frame)


def split(
    data: Data,
    target: str | TreeModel,
    column: str | None = None,
    *,
    node: At = 0,
    **question: Unpack[Question],
) -> SplitPicture:
    """A parent and its children by purity. Give a tree in place of the target for its own nodes."""
    stump = Tree.cart(max_depth=0, criterion="entropy", multiway=True)
    tree = stump.fit(data, target, **question) if isinstance(target, str) else target
    working = explain(tree, data, node)
    offers = {one.column: one for one in (*working.candidates, working.own) if one}
    ranked = (driver.column for driver in working.ranking.drivers if driver.column in offers)
    usual = working.chosen or next(iter(offers) if working.node.number else ranked, "")
    if (name := match_name(column or usual, offers)) is None:
        raise InputError(
            f"There is no split on {column or 'any column'} here. {suggest(column or '', offers)}"
        )
    return SplitPicture(working, offers[name])


def regions(
    data: Data, target: str, x: str, y: str, models: Any = None, **question: Unpack[Question]
) -> Regions:
    """What each model predicts over two numeric columns, with the rows on top.

    `models` is a learner or a model, or a dict of them by title. Learners are fitted on the two
    columns alone. A model's other columns are held at their usual values.
    """
    table = open_table(data)
    many = min(100, max(2, len(table) // 2))
    models = models or {
        "A stump": Tree.cart(max_depth=1),
        "An overgrown tree": Tree.cart(),
        "1 neighbour": Neighbors(k=1),
        f"{many} neighbours": Neighbors(k=many),
    }
    named = models if isinstance(models, Mapping) else {"": models}
    require_whole("The number of models", len(named), least=1, most=_MOST_PANELS)
    problem = pose(table, target, **question | {"columns": [x, y]})
    names = _two_numbers(problem.schema.by_name, table, x, y)
    arrays = [problem.array(name).astype(np.float64) for name in names]
    edges = _edges(arrays[0]), _edges(arrays[1])
    middles = np.meshgrid(*((one[1:] + one[:-1]) / 2 for one in edges))
    grid = dict(zip(names, (one.ravel() for one in middles), strict=True))
    goal, panels = problem.schema.target, {}
    for title, given in named.items():
        model = given.learn(problem) if isinstance(given, Learner) else given
        if not isinstance(model, Model) or model.schema.target.labels != goal.labels:
            raise InputError(f"Each must be a learner, or a model of {goal.name}.")
        needed = [model.schema.columns[at].name for at in model.needs]
        held = dict(
            zip(
                needed,
                (
                    _usual(values, model.schema.by_name[n])
                    for n, values in zip(needed, model.arrays_for(table), strict=True)
                ),
                strict=True,
            )
        )
        made = model.predictions(
            [grid.get(n, np.full(GRID**2, held[n])) for n in needed], np.zeros(GRID**2), None
        )
        panels[str(title)] = (
            (made.called if goal.classes else made.estimates).reshape(GRID, GRID).astype(np.float64)
        )
    picks = np.unique(fair_sample(len(arrays[0]), problem.rows.weight, _MOST_DOTS))
    dots = {"x": arrays[0], "y": arrays[1], "outcome": problem.rows.outcome + goal.center}
    return Regions(
        goal,
        names,
        edges,
        panels,
        pl.DataFrame(dots)[picks].filter(pl.all_horizontal(pl.all().is_finite())),
    )


def kmeans(data: Data, x: str, y: str, k: int = 3, *, seed: int = 0) -> Steps:
    """k-means on two numeric columns, step by step from random rows as centers."""
    require_whole("k", k, least=1, most=_MOST_PANELS)
    table = open_table(data)
    names = _two_numbers({column.name: column for column in table.columns}, table, x, y)
    frame = table.frame.select(x=pl.col(names[0]), y=pl.col(names[1])).cast(pl.Float64)
    frame = frame.filter(pl.all_horizontal(pl.all().is_finite()))
    frame = frame[fair_sample(len(frame), None, _MOST_DOTS, seed)]
    distinct = frame.unique(maintain_order=True)
    require_whole("k", k, least=1, most=len(distinct))
    centers = distinct[np.random.default_rng(seed).choice(len(distinct), k, replace=False)]
    dots, trail = list[pl.DataFrame](), list[pl.DataFrame]()
    for _ in range(_MOST_STEPS):
        model = KMeans(init=centers, max_iter=0, scale="standard").fit(frame, keep=["x", "y"])
        # The model numbers clusters by size, but a center should keep its colour as it moves.
        numbers = model.predict(centers)["cluster"].arg_sort() + 1
        labels = numbers[model.predict(frame)["cluster"] - 1].cast(pl.Int64)
        step = pl.lit(len(dots), pl.Int64)
        dots.append(frame.with_columns(cluster=labels, step=step))
        trail.append(
            centers.with_columns(cluster=pl.int_range(1, k + 1), step=step, inertia=model.inertia)
        )
        means = dots[-1].group_by("cluster").agg(pl.mean("x", "y")).sort("cluster").drop("cluster")
        if np.allclose(means, centers, rtol=1e-12, atol=0):
            break
        centers = means
    return Steps(names, pl.concat(dots), pl.concat(trail))


def _two_numbers(columns: Mapping[str, Column], table: Table, x: str, y: str) -> tuple[str, str]:
    names = table.find(x), table.find(y)
    if names[0] == names[1] or any(
        name not in columns or columns[name].kind != "number" for name in names
    ):
        raise InputError(
            f"This picture needs two different columns of numbers, unlike {x} and {y}."
        )
    return names


def _edges(values: Floats) -> Floats:
    low, high = values[np.isfinite(values)].min(), values[np.isfinite(values)].max()
    margin = 0.04 * (high - low) or 1.0
    return np.linspace(low - margin, high + margin, GRID + 1)


def _usual(values: np.ndarray, column: Column) -> Any:
    """The commonest code of a category, or the median."""
    if column.kind == "category":
        return np.uint32(np.bincount(values).argmax())
    known = values[values == values]
    return np.median(known) if len(known) else np.nan
