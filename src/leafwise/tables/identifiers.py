"""Telling ids and free text, which predict nothing, from numbers and categories."""

import re
from functools import lru_cache

import polars as pl

from leafwise.tables.cells import spread_sample

_FEWEST_ROWS = 10
_FEWEST_ROWS_FOR_COUNTER = 30
_THING = "customer|cust|client|user|member|account|order|product|item|row|record|case|passenger"
_ID_NAME = re.compile(rf"(^|_)(({_THING})?id|[ug]uid|sku)$|^id_")
_SERIAL_NAME = re.compile(
    rf"(^|_)(no|nr|number|key|code|ref|pid|phone)$|^(index|{_THING}|(unnamed|column)_\d+|)$"
)


@lru_cache(maxsize=4096)  # Each name is tested against a dozen patterns.
def normalize_name(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()


def has_id_name(name: str) -> bool:
    return _ID_NAME.search(normalize_name(name)) is not None


def _distinct_share(values: pl.Series) -> float:
    """Distinct values per row; any share of a half or less may be given as 0."""
    sample = spread_sample(values, 2000)
    if 2 * sample.n_unique() <= len(sample) or sample.is_empty():
        return 0.0
    if len(values) > 100_000:  # An estimate will do, and is far quicker.
        return int(values.approx_n_unique()) / len(values)  # type: ignore[arg-type]
    return values.drop_nulls().n_unique() / len(values)


def are_labels(numbers: pl.Series) -> bool:
    """Whether whole numbers name things: they count the rows, or their name and variety say so."""
    rows, name = len(numbers), normalize_name(numbers.name)
    counts_rows = rows >= _FEWEST_ROWS_FOR_COUNTER and numbers[0] == 1 and numbers[-1] == rows
    if counts_rows and (numbers.diff() == 1).all():
        return True
    if _ID_NAME.search(name):
        return bool((numbers % 1 == 0).all())
    serial = _SERIAL_NAME.search(name) and rows >= _FEWEST_ROWS
    return bool(serial and (numbers % 1 == 0).all() and _distinct_share(numbers) > 0.95)


def is_id(labels: pl.Series) -> bool:
    enough = len(labels) >= _FEWEST_ROWS or has_id_name(labels.name)
    return enough and _distinct_share(labels) > 0.5


def is_prose(sample: list[str]) -> bool:
    """Whether texts are varied and of several words each, as comments and addresses are."""
    distinct = set(sample)
    words = sum(len(text.split()) for text in distinct)
    return len(distinct) >= max(_FEWEST_ROWS, 0.75 * len(sample)) and words >= 4 * len(distinct)
