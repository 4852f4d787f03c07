"""What training saw of a number, kept so that scoring can notice errors and changes of unit."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Floats
from leafwise.tables.column import Column

_TENTHS = np.arange(1, 10) / 10
_MIN_VALUES = 30
_SAMPLE_VALUES = 2000
_RANGE_MARGIN = 2.0
"""A value is implausible this many training ranges beyond the smallest or largest."""
CERTAIN_FACTOR = 5.0
_MAX_RATIO_SPREAD = 1.3
_MAX_LARGE_RATIO_SPREAD = 4.0


class ScaleChange(NamedTuple):
    factor: float
    """By which every decile has grown or shrunk, at the least."""
    is_unit_change: bool


def record_range(column: Column, values: NDArray[Any]) -> Column:
    """The figures are rounded, so that they are no row's own values."""
    if column.kind != "number" or column.is_flag or column.expression or len(values) < _MIN_VALUES:
        return column
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    margin = _RANGE_MARGIN * (high - low)
    if not 0 < margin < 1e300:
        return column
    digits = -int(np.floor(np.log10(margin))) + 1
    limits = round(low - margin, digits), round(high + margin, digits)
    deciles = compute_magnitudes(values[:: len(values) // _SAMPLE_VALUES + 1])
    return replace(column, limits=limits, magnitudes=tuple(float(f"{x:.3g}") for x in deciles))


def compute_deciles(values: NDArray[Any], min_count: int = 1) -> Floats:
    if len(values) < min_count:
        return np.empty(0)
    return np.asarray(np.sort(values)[(_TENTHS * len(values)).astype(int)], np.float64)


def compute_magnitudes(values: NDArray[Any]) -> tuple[float, ...]:
    magnitudes = np.abs(values[np.isfinite(values) & (values != 0)].astype(np.float64))
    return tuple(compute_deciles(magnitudes, _MIN_VALUES).tolist())


def compare_scales(
    training_magnitudes: tuple[float, ...], values: NDArray[Any]
) -> ScaleChange | None:
    """A new unit multiplies every decile alike. Growth is uneven, and keeps a count in ones."""
    magnitudes = compute_magnitudes(values)
    if len(magnitudes) != len(training_magnitudes) or not magnitudes:
        return None
    ratios = np.divide(magnitudes, training_magnitudes)
    factor = float(np.clip(1, ratios.min(), ratios.max()))
    spread = ratios.max() / ratios.min()
    if max(factor, 1 / factor) >= CERTAIN_FACTOR:
        return ScaleChange(factor, bool(spread <= _MAX_LARGE_RATIO_SPREAD))
    is_count = all(decile.is_integer() for decile in training_magnitudes) and _counts_in_ones(
        values
    )
    return ScaleChange(factor, bool(spread <= _MAX_RATIO_SPREAD) and not is_count)


def _counts_in_ones(values: NDArray[Any]) -> bool:
    finite = values[np.abs(values) < 2**53]
    return not (finite % 1).any() and np.gcd.reduce(finite.astype(np.int64)) == 1
