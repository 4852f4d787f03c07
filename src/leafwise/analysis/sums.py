"""Finding columns that add up to the target."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.jit import Floats

_SAMPLE_ROWS = 2000
_FEWEST_ROWS = 20
_MOST_COLUMNS = 400
_SHARE_OF_ROWS = 0.99
_TOLERANCE = 1e-3
"""Of the smallest term's spread; enough for totals that were rounded."""


def exact_sum(columns: Mapping[str, NDArray[Any]], total: Floats) -> dict[str, int]:
    """The sign of each of two or more columns whose sum is the total in nearly every row."""
    if len(columns) < 2:
        return {}
    rows = np.random.default_rng(0).choice(len(total), min(len(total), _SAMPLE_ROWS), replace=False)
    terms = np.stack([values[rows] for values in columns.values()], axis=1).astype(np.float64)
    terms[np.abs(terms) > 1e100] = np.nan
    for used, x, y in _ways_with_blanks(terms, total[rows]):
        signs = _whole_coefficients(x, y)
        chosen = np.flatnonzero(signs)
        if len(chosen) > 1 and np.abs(signs).max() == 1:
            fits = np.abs(x @ signs - y) <= _TOLERANCE * x[:, chosen].std(axis=0).min()
            # In sparse data, nearly every row is 0 = 0 + 0, which proves nothing.
            telling = (y != 0) | (x[:, chosen] != 0).any(axis=1)
            if fits[telling].mean() >= _SHARE_OF_ROWS:
                return {list(columns)[used[i]]: int(signs[i]) for i in chosen}
    return {}


def _ways_with_blanks(
    terms: Floats, total: Floats
) -> Iterator[tuple[NDArray[np.intp], Floats, Floats]]:
    """A blank term may have counted as 0, or may have been lost after the sum was made."""
    blank = np.isnan(terms)
    yield np.arange(terms.shape[1]), np.nan_to_num(terms), total
    used = np.flatnonzero(blank.mean(axis=0) < 0.3)
    if not (complete := ~blank[:, used].any(axis=1)).all():
        yield used, terms[complete][:, used], total[complete]


def _whole_coefficients(x: Floats, y: Floats) -> Floats:
    """Least squares, rounded. Columns that earlier ones already span get 0."""
    coefficients = np.zeros(x.shape[1])
    if len(y) < _FEWEST_ROWS:
        return coefficients
    size = np.linalg.norm(x, axis=0)
    used = np.flatnonzero(np.ptp(x, axis=0) > 0)
    if len(used) > (most := min(_MOST_COLUMNS, len(y) // 2)):
        closeness = np.abs((y - y.mean()) @ x[:, used]) / x[:, used].std(axis=0)
        used = np.sort(used[np.argsort(-closeness)[:most]])
    if len(used):
        used = used[np.abs(np.diag(np.linalg.qr(x[:, used] / size[used], mode="r"))) > 1e-6]
        scaled = x[:, used] / size[used]
        fit = np.linalg.lstsq(scaled, y)[0]
        # A few mistyped totals should not hide the sum, so fit again without the worst rows.
        usual = np.argsort(np.abs(scaled @ fit - y))[: len(y) * 9 // 10]
        coefficients[used] = (np.linalg.lstsq(scaled[usual], y[usual])[0] / size[used]).round()
    return coefficients
