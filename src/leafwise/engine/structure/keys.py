"""Finding the columns that name an entity: many values, with few rows each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from leafwise.engine.jit import Floats, Ints
from leafwise.engine.structure import names
from leafwise.engine.structure.pairs import compute_pair_correlation, find_equal_pairs
from leafwise.tables.cells import as_text, is_plain, spread_sample
from leafwise.tables.column import Typed
from leafwise.tables.identifiers import has_id_name

_MIN_NAMED_ENTITIES = 20
_MIN_UNNAMED_ENTITIES = 60
_MAX_ROWS_WITHOUT_EVIDENCE = 10
_MAX_ROWS = 50
_MIN_FILLED_SHARE = 0.9
_MIN_REPEATED_SHARE = 0.02
_CONSTANT_CORRELATION = 0.8
_MIN_CONSTANT_COLUMNS = 2
_MAX_CHECKED_ROWS = 100_000


class KeyCandidate(NamedTuple):
    name: str
    has_entity_name: bool
    rows_per_entity: float
    """That of the median row, in the whole table."""


def find_key_columns(
    columns: Sequence[Typed], outcome: Floats, has_classes: bool, sampled_share: float
) -> list[KeyCandidate]:
    """The best key first. `sampled_share` is the share of a large table that the rows are."""
    candidates = []
    for typed in filter(_may_be_key, columns):
        if candidate := _assess_column(typed, columns, outcome, has_classes, sampled_share):
            candidates.append(candidate)
    return sorted(candidates, key=lambda key: (not key.has_entity_name, -key.rows_per_entity))


def _may_be_key(typed: Typed) -> bool:
    column, values = typed.column, typed.values
    if not is_plain(values) or values.count() < _MIN_FILLED_SHARE * len(values):
        return False
    if column.kind == "category":
        return len(column.categories) >= _MIN_NAMED_ENTITIES
    if column.kind == "number":
        return names.ENTITY.matches(column.name) and bool((values % 1 == 0).all())
    return column.kind == "id"


def _assess_column(
    typed: Typed, columns: Sequence[Typed], outcome: Floats, has_classes: bool, sampled_share: float
) -> KeyCandidate | None:
    name = typed.column.name
    rows, keys, entity_share = _sample_entities(typed)
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    if (counts[inverse] > 1).mean() < _MIN_REPEATED_SHARE * sampled_share:
        return None
    entity_count = len(counts) / entity_share
    typical = np.median if sampled_share == 1 else np.mean
    rows_per_entity = 1 + (float(typical(counts[inverse])) - 1) / sampled_share
    has_entity_name = names.ENTITY.matches(name) or _holds_email_addresses(typed.values)
    candidate = KeyCandidate(name, has_entity_name, rows_per_entity)
    if entity_count < _MIN_NAMED_ENTITIES:
        return None
    if has_entity_name:
        return candidate
    if names.PLACE_OR_TYPE.matches(name) or rows_per_entity > _MAX_ROWS:
        return None
    has_many = entity_count >= _MIN_UNNAMED_ENTITIES
    is_identifier = typed.column.kind == "id" or has_id_name(name)
    if rows_per_entity <= _MAX_ROWS_WITHOUT_EVIDENCE and (has_many or is_identifier):
        return candidate
    first, second = find_equal_pairs(keys)
    pairs = rows[first], rows[second]
    if has_many and _count_constant_columns(columns, pairs) > _MIN_CONSTANT_COLUMNS:
        return candidate
    is_outcome_fixed = (
        compute_pair_correlation(outcome, pairs, has_classes) >= _CONSTANT_CORRELATION
    )
    return candidate if is_outcome_fixed and (has_many or is_identifier) else None


def _sample_entities(typed: Typed) -> tuple[Ints, Ints, float]:
    """All the rows of a share of the values: their indices, their keys and that share."""
    values = typed.values
    hashes = (values.to_physical() if values.dtype == pl.Enum else values).hash().to_numpy()
    is_filled = values.is_not_null().to_numpy()
    if values.dtype == pl.String:
        is_filled = is_filled & (hashes != pl.Series([""]).hash()[0])
    rows = np.flatnonzero(is_filled)
    divisor = len(rows) // _MAX_CHECKED_ROWS + 1
    if typed.column.kind == "category":
        divisor = min(divisor, len(typed.column.categories) // 1000 + 1)
    if len(sampled := rows[(hashes[rows] >> 8) % divisor == 0]):
        return sampled, hashes[sampled].view(np.int64), 1 / divisor
    return np.zeros(1, np.int64), np.zeros(1, np.int64), 1.0


def _holds_email_addresses(values: pl.Series) -> bool:
    return bool(as_text(spread_sample(values, 20)).str.contains(r"^\S+@\S+\.\w+$").all())


def _count_constant_columns(columns: Sequence[Typed], pairs: tuple[Ints, Ints]) -> int:
    """The key itself is one of them."""
    first, second = (rows[:: len(rows) // 2000 + 1] for rows in pairs)
    rows = np.concatenate([first, second])
    halves = np.arange(len(first)), np.arange(len(first), len(rows))
    hashes = (
        typed.values.gather(rows).hash().to_numpy() for typed in columns if is_plain(typed.values)
    )
    return sum(compute_pair_correlation(values, halves, True) >= 0.98 for values in hashes)
