"""Every column as one byte a row. A split is then a mask: which of the 256 codes pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from leafwise.engine.bins import edges_for, find_bins
from leafwise.engine.cuts import significant_digits
from leafwise.engine.jit import Arrays, Flags, Floats, Ints
from leafwise.engine.values import FIRST_CATEGORY, OTHER, code_count
from leafwise.tables.column import Column
from leafwise.threads import parallel_map, spans

Bytes = NDArray[np.uint8]

CODES = 256
_ROWS_TO_A_BIN = 60
_FEWEST_BINS = 40


@dataclass(frozen=True)
class Coding:
    """Code 0 is blank. A number's codes count its cuts from 1; a category's follow OTHER."""

    cuts: tuple[tuple[float, ...] | None, ...]
    """For each column; None for categories."""
    kept: tuple[tuple[int, ...] | None, ...]
    """The categories, by their usual codes, that have a byte of their own."""

    @classmethod
    def of(
        cls, columns: Sequence[Column], arrays: Arrays, wanted: Mapping[int, Sequence[float]]
    ) -> Self:
        """Nothing here looks at the target, but `wanted` may ask for more cuts."""
        rows = len(arrays[0])

        def of_column(at: int) -> tuple[Any, Any]:
            if columns[at].kind == "category":
                counts = np.bincount(arrays[at], minlength=code_count(columns[at]))[FIRST_CATEGORY:]
                commonest = np.argsort(-counts, kind="stable")[: CODES - FIRST_CATEGORY]
                return None, tuple((np.sort(commonest) + FIRST_CATEGORY).tolist())
            more = wanted.get(at, ())
            most = min(CODES - 1 - len(more), max(_FEWEST_BINS, rows // _ROWS_TO_A_BIN))
            return tuple(np.union1d(edges_for(columns[at], arrays[at], most), more).tolist()), None

        cuts, kept = zip(*parallel_map(of_column, range(len(columns)), rows), strict=True)
        return cls(cuts, kept)

    def __post_init__(self) -> None:
        sound = len(self.cuts) == len(self.kept) and all(
            (cuts is None) != (kept is None)
            and (np.diff(cuts or kept or ()) > 0).all()
            and min(kept or [2]) >= FIRST_CATEGORY
            for cuts, kept in zip(self.cuts, self.kept, strict=True)
        )
        if not sound or self.sizes.max(initial=0) > CODES:
            raise ValueError("its cuts are impossible")

    @cached_property
    def sizes(self) -> Ints:
        return np.array(
            [2 + len(a or b or ()) for a, b in zip(self.cuts, self.kept, strict=True)], np.int64
        )

    @cached_property
    def starts(self) -> Ints:
        """Of each column's codes, with all columns end to end."""
        return np.append(0, self.sizes.cumsum())

    @cached_property
    def is_category(self) -> Flags:
        return np.array([cuts is None for cuts in self.cuts], bool)

    @cached_property
    def digits(self) -> Floats:
        """For every code, the significant digits of the cut above it."""
        digits = np.zeros(self.starts[-1])
        for start, cuts in zip(self.starts.tolist(), self.cuts, strict=False):
            if cuts:
                digits[start + 1 : start + 1 + len(cuts)] = significant_digits(np.array(cuts))
        return digits

    def only(self, columns: Sequence[int]) -> Coding:
        return Coding(
            tuple(self.cuts[at] for at in columns), tuple(self.kept[at] for at in columns)
        )

    def encode(self, arrays: Arrays, rows: int) -> Bytes:
        """Indexed [row, column]."""
        codes = np.empty((rows, len(arrays)), np.uint8)

        def encode_part(part: slice) -> None:
            columns = np.empty((len(arrays), part.stop - part.start), np.uint16)
            for out, values, table in zip(columns, arrays, self._tables, strict=True):
                if table.dtype == np.uint16:
                    table.take(values[part].astype(np.intp), out=out, mode="clip")
                else:
                    find_bins(values[part], table, out)
            codes[part] = columns.T

        parallel_map(encode_part, spans(rows, 2**14))
        return codes

    @cached_property
    def _tables(self) -> list[NDArray[Any]]:
        """The tops of a number's bins, or the byte for each of a category's usual codes."""
        tables = []
        for cuts, kept in zip(self.cuts, self.kept, strict=True):
            table = np.array([*(cuts or ()), np.inf])
            if kept is not None:
                table = np.full(max(kept, default=OTHER) + 2, OTHER, np.uint16)
                table[[0, *kept]] = [0, *range(FIRST_CATEGORY, FIRST_CATEGORY + len(kept))]
            tables.append(table)
        return tables
