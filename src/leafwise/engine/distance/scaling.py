"""Learning a space: how much a step in each column counts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.distance.space import LARGEST, Axis, Metric, Slots, Space
from leafwise.engine.jit import NO_WEIGHTS, Arrays, Floats, summing_kernel, tally
from leafwise.errors import require_choice
from leafwise.tables.column import Column
from leafwise.threads import parallel_map

Scale = Literal["auto", "standard", "range", "none"]

_UNSCALED = {"date": 1 / 86_400e6, "datetime": 1 / 86_400e6, "time": 1 / 3_600e6}
"""Days, and hours."""


class Moments(NamedTuple):
    """Of the values that are not blank."""

    mean: float
    deviation: float
    low: float
    high: float
    has_blanks: bool


def scale_named(scale: object) -> Scale:
    if scale is None or isinstance(scale, bool):
        return "auto" if scale else "none"
    require_choice("scale", scale, ("auto", "standard", "range", "none"))
    return scale  # type: ignore[return-value]


def learn_space(
    columns: Sequence[Column],
    arrays: Arrays,
    weight: Floats | None,
    scale: Scale,
    metric: Metric = "euclidean",
    most_slots: int | None = None,
) -> Space:
    def measure(position: int) -> Axis | Slots:
        column, values = columns[position], arrays[position]
        if column.kind == "category":
            rows = tally(values, weight)
            commonest = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)][:most_slots]
            return Slots(1.0, tuple(commonest.tolist()))
        how = "range" if metric == "gower" else scale
        return axis_for(column, moments_of(values, weight), how, metric)

    measures = parallel_map(measure, range(len(columns)), len(arrays[0]) // 8)
    return Space(tuple(measures), metric, scale != "none")


def axis_for(column: Column, seen: Moments, scale: Scale, metric: Metric = "euclidean") -> Axis:
    """A blank is as far from a known value as two known values are expected to be."""
    blank = (seen.deviation or 1.0) if seen.has_blanks else 0.0
    unit = (seen.high - seen.low if scale == "range" else seen.deviation) or blank
    weight = 1 / unit if unit > 1 / LARGEST else 0.0
    if scale == "none":
        weight = _UNSCALED.get(column.kind, 1.0)
    elif scale == "auto" and column.is_flag:  # The same as a column of yes and no.
        weight = 1.0 if metric == "manhattan" else 2**0.5
    return Axis(weight, seen.mean, blank, seen.deviation)


def weighed(space: Space, importance: Floats) -> Space:
    """Each column's part of a sum is multiplied by its importance. Gower's sum is an average."""
    if space.metric == "gower":
        importance = importance / importance.sum()
    factors = np.sqrt(importance) if space.ruler.squared else importance
    pairs = zip(space.measures, factors.tolist(), strict=True)
    return replace(space, measures=tuple(replace(one, weight=one.weight * f) for one, f in pairs))


def moments_of(values: NDArray[Any], weight: Floats | None) -> Moments:
    values = np.ascontiguousarray(values, None if values.dtype == np.float32 else float).view()
    values.flags.writeable = False  # To Numba, a writable array is a second type.
    mean, deviation, known = _moments(values, NO_WEIGHTS if weight is None else weight)
    if has_blanks := known < len(values):
        values = values[np.abs(values.astype(np.float64)) < LARGEST]
    low, high = (float(values.min()), float(values.max())) if known else (0.0, 0.0)
    if low == high:  # Rounding would leave a trace of spread, and scaling would magnify it.
        mean, deviation = low, 0.0
    return Moments(mean, deviation, low, high, has_blanks)


@summing_kernel
def _moments(values: NDArray[Any], weight: Floats) -> tuple[float, float, int]:
    """The second pass corrects the first, which matters for small steps in large values."""
    mean = squares = whole = 0.0
    known = 0
    for _ in range(2):
        total = squares = whole = 0.0
        known = 0
        for i in range(len(values)):
            is_known = abs(values[i]) < LARGEST
            heft = (weight[i] if len(weight) else 1.0) if is_known else 0.0
            gap = values[i] - mean if is_known else 0.0
            total += heft * gap
            squares += heft * gap * gap
            whole += heft
            known += is_known
        mean += total / whole if known else 0.0
    return mean, np.sqrt(squares / whole) if known else 0.0, known
