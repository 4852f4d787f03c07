"""Choosing a round number to cut at."""

import math

import numpy as np

from leafwise.engine.jit import Floats, Ints, helper, kernel

# How finely a column can be cut.
CATEGORY, DECIMAL, WHOLE, DAY, MOMENT = range(5)

_CLOCK_STEPS = (86_400e6, 3_600e6, 900e6, 60e6, 1e6, 1e3, 1.0)
_POWERS_OF_TEN = np.array([float(10**n) for n in range(23)])  # The ones a float holds exactly.
_FLOAT32_ERROR = 2.0**-22


@helper
def _multiple(low: float, high: float, up: float, down: float) -> float:
    """The multiple of up / down in [low, high] nearest the middle, or NaN."""
    steps = np.ceil((low / 2 + high / 2) * down / up - 0.5)
    cut = steps * up / down + 0.0  # Adding zero turns -0 into 0.
    return cut if low <= cut <= high else np.nan


@helper
def _roundest(low: float, high: float) -> float:
    if low <= 0 <= high:
        return 0.0
    first = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(min(first, 22), max(first - 17, -23), -1):
        up, down = _POWERS_OF_TEN[max(power, 0)], _POWERS_OF_TEN[max(-power, 0)]
        cut = _multiple(low, high, up, down)
        if not math.isnan(cut):
            return cut
    return low


@helper
def _round_cut(low: float, high: float, grain: int) -> float:
    if math.isinf(low):
        low = min(high, 0.0) * 2 - 1 if low < 0 else low
    if low >= high:
        return low
    if math.isinf(high):
        high = max(low, 0.0) * 2 + 1
    if grain == DAY:
        return low
    if grain == MOMENT:
        for step in _CLOCK_STEPS:  # Within a day of the lower value, as the upper may be year 9999.
            cut = _multiple(low, min(high - 1, low + _CLOCK_STEPS[0]), step, 1.0)
            if cut < high:
                return cut
        return low
    if grain == WHOLE:
        cut = _roundest(low, max(low, high - 1))
    else:
        # Keep clear of both values, so that storing them as float32 moves no row.
        margin = min(
            high / 4 - low / 4, max(abs(low), abs(high), (high - low) / 2) * _FLOAT32_ERROR
        )
        cut = _roundest(low + margin, high - margin)
    return cut if low <= cut < high else low


@kernel
def round_cuts(low: Floats, high: Floats, grain: Ints) -> Floats:
    """For each gap, the roundest cut with low <= cut < high; `low` itself if there is no gap.

    Decimals are cut strictly inside the gap, and dates at `low`. Among equally round cuts the
    most central wins.
    """
    cuts = np.empty(len(low))
    for i in range(len(low)):
        cuts[i] = _round_cut(low[i], high[i], grain[i])
    return cuts


@kernel
def significant_digits(cuts: Floats) -> Floats:
    """Up to 6. A last digit of 5 counts as a half."""
    digits = np.zeros(len(cuts))
    for i in range(len(cuts)):
        rest = abs(cuts[i]) / 10.0 ** np.floor(math.log10(abs(cuts[i]))) if cuts[i] else 0.0
        while digits[i] < 6 and rest > 1e-7:
            digits[i] += 0.5 if abs(rest - 5) < 1e-7 else 1.0
            rest = (rest - np.floor(rest + 1e-7)) * 10
    return digits
