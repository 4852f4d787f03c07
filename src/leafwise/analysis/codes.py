"""Spotting values such as -200 or 9999, which look like a code for 'unknown' and not a measure."""

import re

import numpy as np

from leafwise.engine.jit import Floats, Ints
from leafwise.tables.column import Column

_EARLY_DAYS = ["0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01"]
_LATE_DAYS = ["2099-12-31", "2999-12-31", "9999-12-31"]
_PLACEHOLDER_DAYS = np.array(_EARLY_DAYS + _LATE_DAYS, "datetime64[us]").astype(np.float64)
_YEAR = 365 * 86_400e6


def suspicious_codes(column: Column, values: Floats, counts: Ints) -> list[int]:
    """Positions among a column's sorted distinct values. Only the two ends can be codes."""
    if len(values) < 4 or column.kind == "time":
        return []
    found = []
    for end, rest in ((0, values[1:]), (len(values) - 1, values[:-1])):
        value, gap = values[end], min(abs(values[end] - rest[0]), abs(values[end] - rest[-1]))
        # The other end may be a code too, so it has no say in how wide the real values are.
        width, share = values[-2] - values[1], counts[end] / counts.sum()
        if column.kind != "number":
            odd = value in _PLACEHOLDER_DAYS and gap > _YEAR
        elif not float(value).is_integer():
            odd = np.isinf(value)
        elif value < 0 <= rest[0] and len(rest) > 10:
            odd = share >= 0.01 or _is_nines(value)
        else:
            common = share >= 0.01 and counts[end] >= 5 and gap > 2 * width and value != 0
            odd = common or (_is_nines(value) and gap > width / 2)
        if odd:
            found.append(end)
    return found


def _is_nines(value: float) -> bool:
    return re.fullmatch(r"-?9+[789]|-9", f"{value:.0f}") is not None
