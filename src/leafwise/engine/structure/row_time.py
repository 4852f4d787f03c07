"""Telling the date on which a row happened from dates that are facts about its entity."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from leafwise.engine.jit import Ints
from leafwise.engine.structure import names
from leafwise.engine.structure.pairs import find_equal_pairs
from leafwise.tables.cells import as_text, spread_sample
from leafwise.tables.column import Typed
from leafwise.tables.expressions import DAYS_PER_YEAR
from leafwise.tables.identifiers import has_id_name

_MIN_FILLED_SHARE = 0.95
_MAX_SHARE_OF_ONE_TIME = 0.9
_MAX_EVENT_SPAN_YEARS = 25
_MIN_ROWS_PER_SNAPSHOT = 20
_MAX_CHECKED_ROWS = 200_000
_TIME_NAMES = (names.SNAPSHOT_DATE, names.EVENT_DATE, names.PERIOD_CODE)
_COMPACT_DATE = r"(19[89]|20[0-4])\d(0[1-9]|1[0-2])([0-3]\d)?"
_UNIX_TIME = r"1\d{9}(\d{3})?"


def find_row_time(
    dates: Sequence[Typed], entities: Ints | None, has_row_per_entity: bool
) -> Typed | None:
    """`has_row_per_entity` says that the table lists customers, and not their events."""
    candidates = [
        typed
        for typed in dates
        if _may_be_row_time(typed, entities, has_row_per_entity)
        and not _precedes_latest_event(typed, dates)
    ]

    def rank_candidate(typed: Typed) -> tuple[bool, bool, bool, int]:
        name, values = typed.column.name, typed.values
        is_event = names.EVENT_DATE.matches(name)
        return names.SNAPSHOT_DATE.matches(name), _is_ordered(values), is_event, -values.n_unique()

    return (
        max(candidates, key=rank_candidate) if len(candidates) > 1 else next(iter(candidates), None)
    )


def find_numeric_time(columns: Sequence[Typed], has_entities: bool) -> Typed | None:
    """A number that is named as a time: 202401, 20240131, Unix time, or a period of a panel."""
    numbers = (typed for typed in columns if typed.column.kind in ("number", "id"))
    return next((typed for typed in numbers if _is_numeric_time(typed, has_entities)), None)


def _is_numeric_time(typed: Typed, has_entities: bool) -> bool:
    name, values = typed.column.name, typed.values
    if has_entities and names.PERIOD_NUMBER.matches(name):
        return values.dtype.is_numeric() and not values.has_nulls()
    if not any(kind.matches(name) for kind in _TIME_NAMES) or names.FACT_DATE.matches(name):
        return False
    if values.has_nulls() or names.ENTITY.matches(name) or has_id_name(name):
        return False
    texts = as_text(spread_sample(values, 200))
    # Ten digits can be any reference number, so the name must say that they are a time.
    pattern = _COMPACT_DATE + (f"|{_UNIX_TIME}" if names.UNIX_TIME.matches(name) else "")
    return bool(texts.str.contains(rf"^({pattern})(\.0)?$").all())


def round_snapshot_times(times: pl.Series) -> pl.Series:
    """The timestamps of one nightly load can differ by minutes."""
    is_scattered = len(times) < _MIN_ROWS_PER_SNAPSHOT * times.n_unique()
    return times.cast(pl.Date) if times.dtype == pl.Datetime and is_scattered else times


def has_enough_history(times: pl.Series) -> bool:
    """False for an extract with a few stray dates, whose folds would train or test on those."""
    largest_count = times.drop_nulls().unique_counts().to_numpy().max()
    return bool(largest_count <= _MAX_SHARE_OF_ONE_TIME * len(times))


def is_snapshot_date(name: str, times: pl.Series, entities: Ints | None) -> bool:
    """Whether each date has many rows, and at most one for each entity."""
    times = round_snapshot_times(times)
    if len(times) < _MIN_ROWS_PER_SNAPSHOT * times.n_unique():
        return False
    if entities is None:
        return names.SNAPSHOT_DATE.matches(name)
    pairs = pl.DataFrame({"time": times, "entity": entities}).head(_MAX_CHECKED_ROWS)
    if pairs.n_unique() < 0.99 * len(pairs):
        return False
    # In a log of events, a day has only a few of the entities.
    is_dense = 4 * len(pairs) >= pairs["time"].n_unique() * pairs["entity"].n_unique()
    return is_dense or names.SNAPSHOT_DATE.matches(name)


def is_birth_date(typed: Typed) -> bool:
    days = typed.values.drop_nulls().cast(pl.Date).to_physical().to_numpy()
    if names.BIRTH_DATE.matches(typed.column.name) or not len(days):
        return bool(len(days))
    low, high = np.quantile(days[:: len(days) // 2000 + 1], [0.02, 0.98])
    spans_generations = high - low > _MAX_EVENT_SPAN_YEARS * DAYS_PER_YEAR
    return bool(spans_generations) and not names.FACT_DATE.matches(typed.column.name)


def _may_be_row_time(typed: Typed, entities: Ints | None, has_row_per_entity: bool) -> bool:
    name, values = typed.column.name, typed.values
    if values.count() < _MIN_FILLED_SHARE * len(values):
        return False
    if any(kind.matches(name) for kind in (names.BIRTH_DATE, names.FACT_DATE)):
        return False
    if names.SNAPSHOT_DATE.matches(name):
        return True
    if names.FUTURE_DATE.matches(name):
        return False
    if names.EVENT_DATE.matches(name):
        return True
    if entities is not None:
        first, second = find_equal_pairs(entities[:_MAX_CHECKED_ROWS])
        is_changed = values.gather(first) != values.gather(second)
        return 2 * is_changed.sum() > len(first)
    if has_row_per_entity:
        return len(values) >= _MIN_ROWS_PER_SNAPSHOT * values.n_unique()
    return _is_ordered(values) or not is_birth_date(typed)


def _precedes_latest_event(typed: Typed, dates: Sequence[Typed]) -> bool:
    """A row cannot know of a last purchase after its own time."""
    if any(kind.matches(typed.column.name) for kind in _TIME_NAMES):
        return False
    days = typed.values.cast(pl.Date)
    events = (other for other in dates if names.LATEST_EVENT_DATE.matches(other.column.name))
    return any(2 * (event.values.cast(pl.Date) > days).sum() > len(days) for event in events)


def _is_ordered(values: pl.Series) -> bool:
    filled = values.drop_nulls()
    return filled.is_sorted() or filled.is_sorted(descending=True)
