"""A shortcut for large tidy files: decimals are parsed as they are read, and not first as text."""

import polars as pl

from leafwise.tables import numbers
from leafwise.tables.sources.footer import may_be_total
from leafwise.tables.sources.grid import Found

_DECIMAL = r"^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$"


def read_tidy(data: bytes, delimiter: str, head: pl.DataFrame, found: Found) -> pl.DataFrame | None:
    """The table that starts as found in `head`; None at any sign that the rest needs tidying."""
    if (
        not isinstance(found.rows, slice)
        or found.rows.stop < head.height
        or len(found.columns) < head.width
    ):
        return None
    decimals = set(_with_decimals(found.take(head)))
    if not decimals:
        return None
    schema = {
        name: pl.Float64 if name in decimals else pl.String for name in found.columns.values()
    }
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=delimiter,
            schema=schema,
            skip_rows=found.rows.start,
        )
    except pl.exceptions.PolarsError:
        return None
    # A blank row or a footnote would have left a blank in every column of decimals.
    if all(cells[name].has_nulls() for name in decimals) or may_be_total(
        cells.tail(1).cast(pl.String).row(0)
    ):
        return None
    return cells


def _with_decimals(head: pl.DataFrame) -> list[str]:
    """Whole numbers are left as text, where a late 007 can still be told from 7."""
    cell = pl.col("value").str
    proof = cell.contains(numbers.PROVES_POINT) & cell.contains(r"\.[0-9]*[1-9]")
    cells = pl.DataFrame({"value": pl.concat(head.get_columns())})
    by_column = cells.group_by(column=pl.int_range(pl.len()) // head.height)
    found = by_column.agg(proof.any() & cell.contains(_DECIMAL).all()).filter("value")
    return pl.Series(head.columns).gather(found["column"]).to_list()
