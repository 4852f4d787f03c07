"""Telling rows apart from run to run, by hashes that no upgrade changes."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.engine.jit import Floats
from leafwise.engine.redaction import is_redacted
from leafwise.engine.structure.row_keys import convert_times, type_times
from leafwise.engine.values import as_array
from leafwise.models.batch_checks import read_ids
from leafwise.models.fitted import Fitted
from leafwise.tables.column import Typed, list_source_columns
from leafwise.tables.conform import conform
from leafwise.tables.large import fold, narrowed
from leafwise.tables.table import Table

Keys = NDArray[np.uint32]

_HELD_SHARE = 1 / 3
_MOST_HELD = 100_000
_MOST_KEYS = 2**22
_STORED = {"name": "<u4", "values": "<u4", "time": "<f8"}


def lots(ids: pl.Series, salt: str) -> Floats:
    """For each id a number from 0 to 1, as if drawn at random, and the same every time."""
    return _keys_of(ids, salt) / 2**32


def _keys_of(ids: pl.Series, salt: str = "") -> Keys:
    # A spreadsheet drops leading zeros, and the customer is the same for that.
    texts = (salt + ids.fill_null("").str.strip_chars_start("0")).cast(pl.Binary).to_list()
    return _mixed([np.fromiter(map(zlib.crc32, texts), np.uint64, len(ids))])


@dataclass(frozen=True)
class Seen:
    """A model's training rows. Their outcomes play no part, or they would bias a test."""

    by: Literal["name", "time", "values"]
    column: str | None
    keys: NDArray[Any]
    """The latest time; or hashes of the rows' names or values, and of very many, the lowest."""

    @classmethod
    def of(cls, model: Fitted, table: Table, name: str | None, time: str | None) -> Self:
        seen = cls("name" if name else "time" if time else "values", name or time, np.empty(0))

        def kept(*parts: NDArray[Any]) -> NDArray[Any]:
            keys = np.concatenate(parts)
            if seen.by == "time":
                return np.array([np.fmax.reduce(keys, initial=-np.inf)])
            return pl.Series(keys).sort().unique(maintain_order=True)[:_MOST_KEYS].to_numpy()

        keys = fold(table, lambda piece, _: kept(seen.keys_in(model, piece)), kept)
        return replace(seen, keys=keys)

    def keys_in(self, model: Fitted, table: Table) -> NDArray[Any]:
        if self.column is None:
            # An age changes from day to day, and its date does not.
            columns = conform(table, list_source_columns(model.schema.columns))
            return _mixed(_hash_values(typed, table) for typed in columns)
        if self.by == "name":
            return _keys_of(read_ids(table, self.column))
        return convert_times(type_times(table, table.find(self.column)))

    def held_out(
        self, model: Fitted, table: Table, salt: int
    ) -> tuple[Callable[[Table], pl.Series], int]:
        """A test that picks some new rows, and how many are new. Like rows stay together."""

        def order(keys: NDArray[Any]) -> NDArray[Any]:
            return -keys if self.by == "time" else _mixed([keys, np.array([salt])])

        new = narrowed(table, lambda rows: self._are_new(self.keys_in(model, rows)))
        share = min(_HELD_SHARE, _MOST_HELD / max(1, new.height))
        at = int(len(new) * share)
        last = np.sort(order(self.keys_in(model, new)))[at] if len(new) else -np.inf

        def is_held(rows: Table) -> pl.Series:
            keys = self.keys_in(model, rows)
            return self._are_new(keys) & pl.Series(order(keys) <= last)

        return is_held, new.height

    def _are_new(self, keys: NDArray[Any]) -> pl.Series:
        if self.by == "time":
            return pl.Series(keys > self.keys[0])
        nearest = self.keys.take(np.searchsorted(self.keys, keys), mode="clip")
        may_be_forgotten = (keys > self.keys[-1]) & (len(self.keys) == _MOST_KEYS)
        return pl.Series((nearest != keys) & ~may_be_forgotten)

    def as_row(self) -> dict[str, Any]:
        return {
            "seen_by": self.by,
            "seen_column": self.column,
            "seen": self.keys.astype(_STORED[self.by]).tobytes(),
        }

    @classmethod
    def from_row(cls, row: dict[str, Any]) -> Self:
        return cls(
            row["seen_by"], row["seen_column"], np.frombuffer(row["seen"], _STORED[row["seen_by"]])
        )


def _hash_values(typed: Typed, table: Table) -> Keys:
    if is_redacted(typed.column):  # It has no codes.
        return _keys_of(read_ids(table, typed.column.name).str.to_lowercase())
    values = np.nan_to_num(as_array(typed) + 0.0, nan=np.e)
    return np.asarray(values, np.float32).view(np.uint32)


def _mixed(columns: Iterable[NDArray[Any]]) -> Keys:
    state = np.zeros(1, np.uint64)
    for column in columns:
        state = state + column.astype(np.uint64) + np.uint64(1)
        for _ in range(2):
            state *= np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(32)
    return state.astype(np.uint32)
