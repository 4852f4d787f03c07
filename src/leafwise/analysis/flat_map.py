"""A sample of the rows on a flat map that keeps as much of their distances as it can."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from leafwise.engine.distance.space import Space
from leafwise.engine.distance.taming import spread_out
from leafwise.engine.inputs import Population
from leafwise.engine.jit import Floats, Ints
from leafwise.engine.sampling import fair_sample

_MAP_ROWS = 1200


@dataclass(frozen=True, eq=False)
class FlatMap:
    points: pl.DataFrame
    """`x`, `y` and `cluster`."""
    axes: tuple[tuple[str, ...], tuple[str, ...]]
    """The columns that count the most along each."""
    kept: float | None
    """The share of the variation that the map shows; None if its axes are two plain columns."""


def flat_map(population: Population, space: Space, labels: Ints) -> FlatMap | None:
    """The first two principal components. None if there is only one direction."""
    picks = np.unique(fair_sample(population.size, population.weight, _MAP_ROWS))
    columns = [population.schema.columns[position] for position in space.needs]
    arrays = [population.arrays[position][picks] for position in space.needs]

    def frame(x: Floats, y: Floats) -> pl.DataFrame:
        return pl.DataFrame({"x": x, "y": y, "cluster": labels[picks] + 1}).cast(
            {"x": float, "y": float}
        )

    plain = all(axis.log_from is None and not axis.blank for axis in space.axes.values())
    if plain and [column.kind for column in columns] == ["number", "number"]:
        return FlatMap(frame(*arrays), ((columns[0].name,), (columns[1].name,)), None)
    if not columns:
        return None
    coordinates, owners = spread_out(space, space.place(arrays, len(picks)))
    _, spreads, directions = np.linalg.svd(coordinates, full_matrices=False)
    if len(spreads) < 2 or spreads[1] <= 1e-9 * spreads[0]:
        return None
    directions = directions[:2] * np.sign(
        directions[[0, 1], np.abs(directions[:2]).argmax(1), None]
    )

    def leading(direction: Floats) -> tuple[str, ...]:
        shares = np.bincount(owners, direction**2)
        return tuple(
            columns[at].name for at in np.argsort(-shares)[:3] if shares[at] > shares.max() / 3
        )

    kept = float((spreads[:2] ** 2).sum() / (spreads**2).sum())
    return FlatMap(
        frame(*directions @ coordinates.T), (leading(directions[0]), leading(directions[1])), kept
    )
