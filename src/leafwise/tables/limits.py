"""Limits, set well above real use. Past them comes a quick refusal."""

from typing import cast

import polars as pl

from leafwise.errors import InputError
from leafwise.threads import parallel_map

MOST_COLUMNS = 20_000
MOST_CELLS = 2_000_000_000
MOST_SHEET_CELLS = 200_000_000
MAX_SPARSE_SHEET_CELLS = 3_000_000
MAX_CELLS_PER_XML_BYTE = 2
"""A larger sheet must have about one cell in 60 filled."""
LONGEST_CELL = 1_000_000
UNPACKED_ALLOWANCE = 256 * 2**20
MOST_COMPRESSION = 200


def check_shape(name: str, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Remove some."
        )
    if rows * columns > most_cells:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, and the limit is "
            f"{most_cells:,} cells. Use a part of it."
        )


def check_cells(name: str, frame: pl.DataFrame) -> None:
    check_shape(name, 0, frame.width)
    texts = [cells for cells in frame if cells.dtype == pl.String]
    sizes = parallel_map(lambda cells: cast(int, cells.str.len_bytes().max()), texts, len(frame))
    for cells, size in zip(texts, sizes, strict=True):
        if size and size > LONGEST_CELL:
            raise InputError(
                f"A cell in column {cells.name[:80]!r} of {name} holds {size:,} bytes, and the "
                f"limit is {LONGEST_CELL:,}. Shorten it, or look for a quote that is never closed."
            )


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(UNPACKED_ALLOWANCE, MOST_COMPRESSION * packed):
        raise InputError(
            f"{name} unpacks to over {UNPACKED_ALLOWANCE // 2**20} MB and over {MOST_COMPRESSION} "
            "times its size, which is the limit. If that is expected, unpack it or save it as CSV."
        )
