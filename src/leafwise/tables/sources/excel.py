"""A sheet of a workbook."""

import io
import zipfile
import zlib
from xml.etree.ElementTree import ParseError

import fastexcel
import polars as pl

from leafwise.errors import InputError, suggest
from leafwise.tables import limits
from leafwise.tables.numbers import TOO_MANY_DIGITS, pinned_if_numbers
from leafwise.tables.options import Layout, ReadOptions
from leafwise.tables.sources.grid import find_table
from leafwise.tables.sources.sheet_extent import check_sheet_extent
from leafwise.tables.table import Table
from leafwise.words import listing, quoted

_DAMAGE_ERRORS = (
    fastexcel.FastExcelError,
    zipfile.BadZipFile,
    zlib.error,
    RuntimeError,
    ParseError,
    KeyError,
)
_DAY_ZERO = r"^1899-12-3[01] "  # What a time of day is given for a date.
_PLAIN_NUMBER = r"^-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?(e-?[0-9]+)?$"


def read_excel(name: str, data: bytes, options: ReadOptions) -> Table:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        if archive is not None:
            limits.check_unpacked(name, len(data), sum(p.file_size for p in archive.infolist()))
        book = fastexcel.read_excel(data)
        sheet, text = _choose_sheet(name, book, archive, options)
        # Reading as text rounds numbers, and reading as numbers loses text, so both are needed.
        exact = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    except _DAMAGE_ERRORS as error:
        raise InputError(
            f"{name} is not a workbook that can be opened. It may be damaged, protected by a "
            "password, or a zip of other files. Save it again as .xlsx."
        ) from error
    grid = pl.DataFrame([_unrounded(cells, exact[cells.name]) for cells in text])
    found = find_table(f"Sheet {sheet!r} of {name}", grid, options)
    raw = pl.DataFrame([pinned_if_numbers(_native(cells)) for cells in found.take(grid)])
    notes = found.notes
    if options.sheet is None and len(book.sheet_names) > 1:
        others = listing([quoted(other) for other in book.sheet_names if other != sheet], "or", 5)
        notes = (f"Read the sheet {sheet!r}, and not {others} (see --sheet).", *notes)
    return Table(name, raw, options, Layout(tuple(raw.columns), found.header, sheet=sheet), notes)


def _choose_sheet(
    name: str, book: fastexcel.ExcelReader, archive: zipfile.ZipFile | None, options: ReadOptions
) -> tuple[str, pl.DataFrame]:
    """The one asked for, or else the one trained on, or the first visible one with a table."""

    def load_text(sheet: str) -> fastexcel.ExcelSheet:
        if archive is not None:
            check_sheet_extent(name, archive, sheet)
        return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")

    names, wanted = book.sheet_names, options.sheet
    if wanted is None and options.like.sheet in names:
        wanted = options.like.sheet
    if wanted is not None:
        by_key = {str(i): one for i, one in enumerate(names, 1)} | {
            one.lower(): one for one in names
        }
        if (sheet := by_key.get(str(wanted).lower())) is None:
            raise InputError(f"{name} has no sheet {wanted!r}. {suggest(str(wanted), names)}")
        return sheet, load_text(sheet).to_polars()
    for sheet in names:
        loaded = load_text(sheet)
        if loaded.visible == "visible" and min(loaded.width, loaded.height) > 1:
            return sheet, loaded.to_polars()
    return names[0], load_text(names[0]).to_polars()


def _unrounded(text: pl.Series, exact: pl.Series) -> pl.Series:
    rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
    text = exact.cast(pl.String).zip_with(rounded, text)
    return text.str.replace(_DAY_ZERO, "")


def _native(cells: pl.Series) -> pl.Series:
    """A column of nothing but numbers, dates or truth values gets its type back."""
    if cells.null_count() == len(cells):
        return cells
    if cells.is_in(["true", "false"]).all():
        return cells == "true"
    if (
        cells.str.contains(_PLAIN_NUMBER).all()
        and not cells.str.contains(f"^-?{TOO_MANY_DIGITS}").any()
    ):
        whole = cells.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == cells.null_count() else cells.cast(pl.Float64)
    if cells.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d").all():
        moments = cells.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False, time_unit="us")
        if moments.null_count() == cells.null_count():
            return moments.dt.date() if cells.str.ends_with(" 00:00:00").all() else moments
    return cells
