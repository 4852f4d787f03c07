"""Tables and bullets as lines of plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from leafwise.views.formats import Finding
from leafwise.words import printable

_WIDTH = 100


def grid(rows: Sequence[Sequence[str]], align: str) -> Iterator[str]:
    """Rows in columns. `align` has < or > for each."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, pads, align, strict=True)
        yield "  " + "  ".join(c + pad if side == "<" else pad + c for c, pad, side in cells)


def figures(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    return grid(rows, "<" + ">" * (len(rows[0]) - 1))


def bullets(points: Sequence[Finding], mark: str) -> Iterator[str]:
    for point in points:
        wrapper = textwrap.TextWrapper(_WIDTH, break_on_hyphens=False, break_long_words=False)
        wrapper.initial_indent, wrapper.subsequent_indent = f"{mark} ", "  "
        yield from wrapper.wrap(printable("".join(point)))
    if points:
        yield ""
