"""Finding the header among the first rows of a grid of text."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from leafwise.tables import dates, numbers
from leafwise.tables.cells import BLANKS_AMONG_NUMBERS
from leafwise.tables.names import plain_name
from leafwise.tables.options import ReadOptions

HEAD_ROWS = 80
_MOST_TITLE_ROWS = 30
_MOST_COLUMNS_JUDGED = 200
_UNIT = re.compile(
    rf"[(\[].*[)\]]|{numbers.UNIT}|%|[-+]+|units?|days|months|years|count", re.IGNORECASE
)

Rows = Sequence[Sequence[str]]


class Top(NamedTuple):
    start: int
    """The first row of the table, below any title."""
    header: bool
    units: bool = False
    """Whether a row of units follows the header."""


def find_top(rows: Rows, options: ReadOptions) -> Top:
    """`rows` holds trimmed cells, with '' for a blank. At least one is filled."""
    filled = [i for i, row in enumerate(rows) if any(row)]
    candidates = filled[:1] if options.skip is not None else filled[:_MOST_TITLE_ROWS]
    rows = [row[:_MOST_COLUMNS_JUDGED] for row in rows]
    typed = _typed_columns([rows[i] for i in filled[1:]])
    start = _start_by_names(rows, candidates, options) if options.header is not False else None
    if start is not None:
        header = True
    else:
        start = _start_by_shape(rows, candidates, typed)
        below = [rows[i] for i in filled if i > start]
        if (header_is_known := options.header) is None:
            # New rows for a model that was trained without a header may be too few to judge by.
            header = options.like.header and _reads_as_names(rows[start], below, typed)
            header = header or (_has_words_above(rows[start], typed) and len(below) > 1)
        else:
            header = header_is_known
    below = rows[start + 1 : start + 2]
    return Top(
        start,
        header,
        header and not options.all_rows and any(_are_units(row, typed) for row in below),
    )


def _is_value(cell: str) -> bool:
    return bool(numbers.marks_that_read(cell) or dates.day_part(cell) or dates.is_clock(cell))


def _is_word(cell: str) -> bool:
    return cell.lower() not in BLANKS_AMONG_NUMBERS and not _is_value(cell)


def _typed_columns(rows: Rows) -> list[int]:
    """The columns that hold numbers or dates further down."""
    typed = []
    for position, cells in enumerate(zip(*rows[len(rows) // 2 :][-12:], strict=True)):
        filled = [cell for cell in cells if cell.lower() not in BLANKS_AMONG_NUMBERS]
        if 3 * sum(map(_is_value, filled)) >= 2 * len(filled) > 0:
            typed.append(position)
    return typed


def _start_by_names(rows: Rows, candidates: list[int], options: ReadOptions) -> int | None:
    expected = {plain_name(name) for name in options.names or options.like.names}
    for i in candidates if expected else ():
        names = [plain_name(cell) for cell in rows[i] if cell]
        if 2 * len(expected.intersection(names)) > min(len(names), len(expected)) and _is_full(
            rows[i], rows
        ):
            return i
    return None


def _is_full(row: Sequence[str], rows: Rows) -> bool:
    """Whether a row fills more of the table's columns than a title would."""
    widths = sorted(sum(map(bool, other)) for other in rows if any(other))
    usual, own = widths[len(widths) * 3 // 4], sum(map(bool, row))
    if row[0].endswith(":") and own == 2:  # Such as: Run by:, Bob
        return False
    # A data frame's index has no name, so a header of two may have one cell.
    return 2 * own > usual or (usual == 2 and not row[0])


def _start_by_shape(rows: Rows, candidates: list[int], typed: list[int]) -> int:
    full = [i for i in candidates if _is_full(rows[i], rows)] or candidates[-1:]
    start, data_rows = full[0], 0
    for above, i in pairwise(full):
        # Details of the export can be as wide as a narrow table, and so can the names of groups.
        after_gap = (
            i > above + 1 and not any(rows[i - 1]) and _has_words_above(rows[i], typed, every=True)
        )
        if after_gap or (i == start + 1 and _outnames(rows[i], rows[start], typed)):
            start, data_rows = (i, 0) if rows[i] != rows[start] else (start, data_rows)
        else:
            data_rows += not _has_words_above(rows[i], typed)
        if data_rows == 2:  # A table that has begun is not a title for whatever follows it.
            break
    return start


def _outnames(row: Sequence[str], above: Sequence[str], typed: list[int]) -> bool:
    more_names = len(set(row) - {""}) > len(set(above) - {""})
    return more_names and all(row) >= all(above) and _has_words_above(row, typed, every=True)


def _has_words_above(row: Sequence[str], typed: list[int], *, every: bool = False) -> bool:
    words = [_is_word(row[position]) for position in typed]
    return bool(words) and (all(words) if every else 2 * sum(words) >= len(words))


def _reads_as_names(row: Sequence[str], below: Rows, typed: list[int]) -> bool:
    """Names stand above numbers as words, or run in a series, and do not recur below."""
    if not below:
        return any(map(_is_word, row)) and not any(map(_is_value, row))
    if typed and all(row[position].lower() in BLANKS_AMONG_NUMBERS - {""} for position in typed):
        return False
    recurring = Counter(
        any(cell == other[position] for other in below)
        for position, cell in enumerate(row)
        if _is_word(cell)
    )
    mostly_recur = recurring[True] > recurring[False]
    values = [row[position] for position in typed if _is_value(row[position])]
    if not values or any(_is_word(row[position]) for position in typed):
        return not mostly_recur or _has_words_above(row, typed, every=True)
    return not mostly_recur and _is_series(values, below, [p for p in typed if _is_value(row[p])])


def _is_series(values: list[str], below: Rows, positions: list[int]) -> bool:
    """Columns named 0, 1, 2, or for years or months."""
    if all(map(dates.day_part, values)):
        return not any(dates.day_part(below[-1][position]) for position in positions)
    if len(values) < 2 or not all(
        value.isascii() and value.isdigit() and len(value) < 5 for value in values
    ):
        return False
    whole = list(map(int, values))
    starts_a_series = 1900 < whole[0] < 2100 or (whole[0] < 2 and len(whole) > 2)
    return starts_a_series and whole == list(range(whole[0], whole[0] + len(whole)))


def _are_units(row: Sequence[str], typed: list[int]) -> bool:
    cells = [cell for cell in row if cell]
    says_something = any(_is_word(row[position]) for position in typed)
    rule = all(set(cell) <= set("-+") for cell in row) and all(row)  # As SQL clients draw.
    return (says_something or rule) and all(_UNIT.fullmatch(cell) for cell in cells)
