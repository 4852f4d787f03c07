"""How each cluster differs from everyone, a column at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.distance.space import LARGEST, Axis
from leafwise.engine.jit import Floats, Ints, tally
from leafwise.engine.values import BLANK, FIRST_CATEGORY
from leafwise.tables.column import Column

_MOST_CATEGORIES = 50


@dataclass(frozen=True)
class Trait:
    """A column's mean, or the share of rows with one of its values."""

    column: Column
    value: str | None
    """None for a mean."""
    overall: float
    by_cluster: tuple[float, ...]
    effects: tuple[float, ...]
    """How far each cluster is from everyone, in standard deviations."""
    strength: float
    """The share of its variance that lies between the clusters."""
    beyond_chance: bool


def traits_of(
    column: Column, values: NDArray[Any], labels: Ints, weight: Floats, axis: Axis | None = None
) -> list[Trait]:
    """The strongest first. Effects are along the `axis` that the clusters were found on."""
    k = int(labels.max()) + 1
    by_chance = k - 1 + 2.5 * np.sqrt(2 * (k - 1))  # Near the 97.5% point of chi-squared.

    def trait(value: str | None, shown: Floats, measured: Floats, heft: Floats) -> Trait:
        sizes = tally(labels, heft, k)
        sizes, whole = np.where(sizes > 0, sizes, np.nan), heft.sum()
        gaps = measured - (measured * heft).sum() / whole
        effects = (
            tally(labels, gaps * heft, k) / sizes / (np.sqrt((gaps**2 * heft).sum() / whole) or 1)
        )
        means, effects = tally(labels, shown * heft, k) / sizes, np.nan_to_num(effects)
        strength = float(np.nansum(effects**2 * sizes) / whole)
        overall = float((shown * heft).sum() / whole)
        return Trait(
            column,
            value,
            overall,
            tuple(means.tolist()),
            tuple(effects.tolist()),
            strength,
            bool(strength * whole > by_chance),
        )

    def share(value: str, rows: NDArray[np.bool_]) -> Trait:
        return trait(value, ones := rows.astype(np.float64), ones, weight)

    if column.kind == "category":
        rows = tally(values, weight)
        codes = np.argsort(-rows, kind="stable")[: min(_MOST_CATEGORIES, np.count_nonzero(rows))]
        found = [
            share(
                "blank" if code == BLANK else column.categories[code - FIRST_CATEGORY],
                values == code,
            )
            for code in codes[::-1]
        ]
    else:
        values = values.astype(np.float64)
        known = np.abs(values) < LARGEST
        found = [] if known.all() else [share("blank", ~known)]
        if column.is_flag:
            found += [share("1", values == 1), share("0", values == 0)]
        elif known.any():
            bent = values if axis is None else axis.bent(values)
            found.append(
                trait(None, np.where(known, values, 0), np.where(known, bent, 0), weight * known)
            )
    return sorted(found, key=lambda one: -round(one.strength, 9))
