"""Totals and footnotes, which stand below a table or within it and are not its rows."""

import re

import polars as pl

from leafwise.tables import numbers
from leafwise.words import counted, quoted

_TOTAL = r"(?i)(.+ )?(sub-?)?totals?( général| \(.*\))?:?|sum:?|summe:?|gesamt\w*:?|totaal|all"
_SUMMARY = re.compile(r"average|avg|mean|count|min|max", re.IGNORECASE)
_SIGN_OFF = re.compile(
    r"\W+|\(?\d+ rows?\b.*|(source|notes?|exported|generated|printed)\b[: ].*", re.IGNORECASE
)
_MOST_FOOTER_ROWS = 12


def cells_of(row: tuple[str | None, ...]) -> list[str]:
    return [(cell or "").strip() for cell in row]


def trimmed(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars().fill_null("")


def may_be_total(row: tuple[str | None, ...]) -> bool:
    cells = cells_of(row)
    return not cells[0] or any(
        re.fullmatch(_TOTAL, cell) or _SUMMARY.fullmatch(cell) for cell in cells
    )


def find_footer(grid: pl.DataFrame, begin: int, blank: set[int]) -> tuple[int, set[int], list[str]]:
    """Where the data ends, the subtotals before that, and notes on both."""
    filled = (row for row in range(grid.height - 1, begin, -1) if row not in blank)
    end, subtotals, notes = grid.height, set[int](), []
    for row, _ in zip(filled, range(_MOST_FOOTER_ROWS), strict=False):
        cells = cells_of(grid.row(row))
        if (within := _subtotals_if_total(cells, grid[begin:row])) is not None:
            end, subtotals = row, {begin + i for i in within}
            others = f", and {counted(len(within), 'subtotal')}" if within else ""
            return (
                end,
                subtotals,
                [f"Skipped the totals from row {row + 1:,} on{others} (see --all-rows)."],
            )
        if _is_footnote(grid, row, begin, blank):
            end = row
            notes.append(f"Skipped {quoted(cells[0])} below the table (see --all-rows).")
        elif not _may_follow_totals(cells):
            break
    for row in (begin, end - 1) if end > begin else ():
        if word := next(
            (c for c in cells_of(grid.row(row)) if re.fullmatch(r"(?i)(grand )?total", c)), None
        ):
            notes.append(
                f"Kept row {row + 1:,}, though it says {quoted(word)}; --where can drop it."
            )
    return end, subtotals, list(dict.fromkeys(notes))


def _may_follow_totals(cells: list[str]) -> bool:
    return bool(_SUMMARY.fullmatch(cells[0])) or not any(map(numbers.marks_that_read, cells))


def _is_footnote(grid: pl.DataFrame, row: int, begin: int, blank: set[int]) -> bool:
    """A remark in the first cell alone, which signs off or stands apart, above only its like."""

    def is_lone(row: int) -> bool:
        first, *rest = cells_of(grid.row(row))
        return bool(first and rest) and not any(rest)

    if not all(is_lone(below) for below in range(row, grid.height) if below not in blank):
        return False
    text, above = cells_of(grid.row(row))[0], row - 1
    while above > max(begin, row - _MOST_FOOTER_ROWS) and is_lone(above):
        above -= 1
    return bool(_SIGN_OFF.fullmatch(text)) or (above in blank and " " in text)


def _subtotals_if_total(cells: list[str], above: pl.DataFrame) -> list[int] | None:
    """Totals are called so and add up, or have no other words; or have no label and all add up."""
    amounts = [i for i, cell in enumerate(cells) if numbers.marks_that_read(cell)]
    words = [cell for i, cell in enumerate(cells) if cell and i not in amounts]
    if not amounts or (words and not re.fullmatch(_TOTAL, words[0])):
        return None
    if not words:
        lacks_a_label = not cells[0] and above[:, 0].null_count() < len(above) / 10
        adds_up = (
            lacks_a_label
            and len(above) > 2
            and all(_adds_up(cells[i], above[:, i]) for i in amounts)
        )
        return [] if adds_up else None
    labelled = trimmed(above[:, cells.index(words[0])]).str.contains(f"^(?:{_TOTAL})$")
    if any(_adds_up(cells[i], above[:, i].filter(~labelled)) for i in amounts):
        return labelled.arg_true().to_list()
    # Where other rows are labelled alike, or it could be a name, it may be one of the categories.
    plainly = re.fullmatch(r"(?i)(grand )?totals?:?", words[0]) and len(words) == 1 and "" in cells
    return [] if plainly and not labelled.any() else None


def _adds_up(total: str, cells: pl.Series) -> bool:
    for mark in numbers.OTHER_MARK:
        values = numbers.read_numbers(
            pl.concat([cells, pl.Series([total])]), mark, (), "keep"
        ).values
        parts, whole = values[:-1], values[-1]
        if whole and (parts != 0).sum() > 1 and abs(parts.sum() - whole) <= 0.005 * abs(whole):
            return True
    return False
