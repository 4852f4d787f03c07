"""Writing a frame as an Excel workbook. Text is always written as text."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from leafwise.errors import InputError
from leafwise.tables.workbook_values import ExcelColumn, convert_column

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_WIDTHS = (9, 60)


def write_workbook(frame: pl.DataFrame, path: Path) -> None:
    import xlsxwriter  # Slow to import, and seldom needed.

    longest = [_longest(column) for column in frame]
    if frame.height > _MOST_ROWS or frame.width > _MOST_COLUMNS or max(longest) > _LONGEST_TEXT:
        raise InputError(
            f"A sheet holds at most {_MOST_ROWS:,} rows, {_MOST_COLUMNS:,} columns and "
            f"{_LONGEST_TEXT:,} characters in a cell. Write .csv or .parquet instead."
        )
    columns = [convert_column(column) for column in frame]
    # XlsxWriter removes its temporary files only on success.
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        options = {"constant_memory": True, "use_zip64": True, "tmpdir": directory}
        archive = io.BytesIO()  # A failed write would leave XlsxWriter's ZipFile open.
        book = xlsxwriter.Workbook(archive, options)
        sheet = book.add_worksheet()
        try:
            _fill_sheet(book, sheet, columns, longest)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
    path.write_bytes(archive.getbuffer())


def _fill_sheet(book: Any, sheet: Any, columns: list[ExcelColumn], lengths: list[int]) -> None:
    frame = pl.DataFrame([column.values for column in columns])
    bold = book.add_format({"bold": True, "bottom": 1})
    for column_index, name in enumerate(frame.columns):
        width = max(_WIDTHS[0], len(name) + 4, lengths[column_index] + 2)
        sheet.set_column(column_index, column_index, min(width, _WIDTHS[1]))
        _write_text(sheet, 0, column_index, name, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, frame.height, frame.width - 1)
    writers = [_choose_cell_writer(book, sheet, column) for column in columns]
    for row_index, row in enumerate(frame.iter_rows(), 1):
        for column_index, value in enumerate(row):
            if value is not None:
                writers[column_index](row_index, column_index, value)


def _longest(column: pl.Series) -> int:
    text = column if column.dtype == pl.String else column.head(100).cast(pl.String).str.head(19)
    return int(text.str.len_chars().fill_null(0).to_numpy().max(initial=0))


def _choose_cell_writer(
    book: Any, sheet: Any, column: ExcelColumn
) -> Callable[[int, int, Any], Any]:
    dtype = column.values.dtype
    if dtype == pl.String:
        return partial(_write_text, sheet)
    if dtype == pl.Boolean:
        return partial(sheet.write_boolean)
    cell_format = column.number_format and book.add_format({"num_format": column.number_format})
    write_cell = sheet.write_datetime if dtype.is_temporal() else sheet.write_number
    return partial(write_cell, cell_format=cell_format)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
