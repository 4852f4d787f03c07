"""Keeping a few extreme rows, or one fact told many times, from deciding the clusters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leafwise.engine.distance.points import Points
from leafwise.engine.distance.scaling import axis_for, moments_of, weighed
from leafwise.engine.distance.space import LARGEST, Axis, Space
from leafwise.engine.jit import Arrays, Floats, Ints, tally
from leafwise.engine.sampling import fair_sample
from leafwise.tables.column import Column
from leafwise.threads import parallel_map, spans

_HEAVY_SKEW = 1.5
_MOST_DEVIATIONS = 3.0
_MILD_SKEW = 0.5
_FENCE = 3.0
"""Values further than this many times the width of the middle 90% from it are held there."""
_SAMPLE_ROWS, _SAMPLE_CELLS = 10_000, 1_000_000
_MOST_CORNERS = 12
_REPEATS_FROM, _REPEATS_FULLY = 0.5, 0.9


def tamed(
    space: Space, columns: Sequence[Column], arrays: Arrays, weight: Floats | None
) -> tuple[Space, Floats]:
    """Also gives how many times each column's fact is told, which its part is divided by."""
    sample = fair_sample(len(arrays[0]), weight, _SAMPLE_ROWS)

    def tame(position: int) -> Axis:
        column, values = columns[position], arrays[position]
        bend = _bend(values[sample].astype(np.float64), may_log=column.kind == "number")
        seen = moments_of(bend.bent(values), weight)
        ends = seen.mean + seen.deviation * _MOST_DEVIATIONS * np.array([-1.0, 1.0])
        ends = ends if bend.log_from is None else bend.log_from + np.exp(ends)
        low, high = ends.clip(bend.low, bend.high).tolist()
        return replace(axis_for(column, seen, "auto"), low=low, high=high, log_from=bend.log_from)

    places = [space.needs[at] for at in space.axes if not columns[space.needs[at]].is_flag]
    axes = dict(zip(places, parallel_map(tame, places, len(arrays[0]) // 8), strict=True))
    space = replace(space, measures=tuple(axes.get(i, m) for i, m in enumerate(space.measures)))
    if not space.needs:
        return space, np.ones(len(columns))
    sample = sample[:: len(sample) * len(columns) // _SAMPLE_CELLS + 1]
    points = space.place([arrays[position][sample] for position in space.needs], len(sample))
    told = np.ones(len(columns))
    told[list(space.needs)] = _times_told(space, points)
    return weighed(space, 1 / told), told


def _bend(values: Floats, *, may_log: bool) -> Axis:
    """The gentlest logarithm that takes a heavy skew away, and none for other columns."""
    values = values[np.abs(values) < LARGEST]
    if not len(values):
        return Axis(1.0)
    bottom, top = np.quantile(values, [0.05, 0.95]).tolist()
    if bottom == top:
        return Axis(1.0)
    fenced = Axis(1.0, low=bottom - _FENCE * (top - bottom), high=top + _FENCE * (top - bottom))
    values = fenced.bent(values)
    if not may_log or _skew(values) < _HEAVY_SKEW:
        return fenced
    low, log_from = float(values.min()), None
    for start in low - (top - low) * 0.5 ** np.arange(8):
        log_from = float(start) if start < low else log_from
        if log_from is None or _skew(np.log(values - log_from)) < _MILD_SKEW:
            break
    return replace(fenced, low=low, log_from=log_from)


def _skew(values: Floats) -> float:
    gaps = values - values.mean()
    gaps /= np.abs(gaps).max() or 1.0
    squares = gaps * gaps
    return float((squares * gaps).mean() / (squares.mean() ** 1.5 or 1.0))


def spread_out(space: Space, points: Points) -> tuple[Floats, Ints]:
    """Centered coordinates for a small sample, and the needed column that each comes from.

    Only a column's commonest categories have one.
    """
    axes = [*space.axes, *(at for at, axis in space.axes.items() if axis.blank)]
    parts, owners = [(points.values - space.means) * space.ruler.scales], [np.array(axes, int)]
    for j, (at, slots) in enumerate(space.slots.items()):
        corners = space.slot_starts[j] + np.arange(min(len(slots.codes), _MOST_CORNERS))
        parts.append((points.codes[:, j, None] == corners) * slots.weight)
        owners.append(np.full(len(corners), at))
    coordinates = np.hstack(parts)
    return coordinates - coordinates.mean(axis=0), np.concatenate(owners)


def _times_told(space: Space, points: Points) -> Floats:
    """For each needed column: 1, plus 1 for each other column that all but gives it away."""
    coordinates, owners = spread_out(space, points)
    variances = (coordinates**2).mean(axis=0)
    unit = coordinates / np.sqrt(variances * points.size).clip(1 / LARGEST)
    # Summed over a column's corners, these are the share of a coordinate that the column explains.
    is_corner = np.isin(owners, list(space.slots))
    shares = np.where(is_corner, (coordinates <= 0).mean(axis=0), 1)
    order, told = np.argsort(owners, kind="stable"), np.ones(len(owners))
    firsts = np.searchsorted(owners[order], range(len(space.needs)))
    for part in spans(len(owners), 256):
        explained = np.add.reduceat(((unit[:, part].T @ unit) ** 2 * shares)[:, order], firsts, 1)
        explained[range(len(explained)), owners[part]] = 0
        repeats = (explained - _REPEATS_FROM) / (_REPEATS_FULLY - _REPEATS_FROM)
        told[part] += repeats.clip(0, 1).sum(axis=1)
    whole, kept = tally(owners, variances), tally(owners, variances / told)
    return np.asarray(np.divide(whole, kept, out=np.ones(len(whole)), where=kept > 0))
