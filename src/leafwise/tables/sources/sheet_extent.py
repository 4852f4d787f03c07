"""Refusing a sheet whose cells span far more than they fill.

The workbook reader allocates the whole rectangle, and a sheet need not declare its dimension.
"""

import math
import re
import zipfile
from functools import partial
from xml.etree import ElementTree

import polars as pl

from leafwise.errors import InputError
from leafwise.tables import limits

_CHUNK_BYTES = 2**22
_FILLED_CELL = r""" r=["'][A-Z]{1,3}[0-9]{1,9}["'](?:[^>]*[^/>])?>"""
_RELATIONSHIPS = "xl/_rels/workbook.xml.rels"


def check_sheet_extent(name: str, archive: zipfile.ZipFile, sheet: str) -> None:
    if (part := _find_sheet_part(archive, sheet)) is None:
        return
    max_cells = max(limits.MAX_SPARSE_SHEET_CELLS, limits.MAX_CELLS_PER_XML_BYTE * part.file_size)
    # Scanning a large sheet would add a third to the time of reading it.
    cells = _read_declared_corner(archive, part) if part.file_size > _CHUNK_BYTES else None
    if cells is None or cells.is_empty() or math.prod(_get_extent(cells)) > max_cells:
        cells = _find_outermost_cells(archive, part)
    row_count, column_count = _get_extent(cells)
    if row_count * column_count > max_cells:
        outermost = " and ".join(cells["reference"].unique(maintain_order=True))
        raise InputError(
            f"Sheet {sheet!r} of {name} reaches as far as {outermost}: it spans {row_count:,} rows "
            f"and {column_count:,} columns, nearly all empty. Delete any stray cell and save it."
        )
    limits.check_shape(name, row_count, column_count, limits.MOST_SHEET_CELLS)


def _get_extent(cells: pl.DataFrame) -> tuple[int, int]:
    return max(cells["row"], default=0), max(cells["column"], default=0)


def _read_declared_corner(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> pl.DataFrame:
    with archive.open(part) as file:
        dimension = re.search(rb'<dimension ref="\w+:(\w+)"', file.read(2000))
    return _parse_references(f'<c r="{dimension[1].decode()}">' if dimension else "")


def _find_sheet_part(archive: zipfile.ZipFile, sheet: str) -> zipfile.ZipInfo | None:
    """None for a workbook in another format than .xlsx."""
    if _RELATIONSHIPS not in archive.namelist():
        return None
    relationships = ElementTree.fromstring(archive.read(_RELATIONSHIPS))
    targets = {element.get("Id"): element.get("Target", "") for element in relationships}
    for element in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        if element.get("name") == sheet:
            [identifier] = (value for key, value in element.items() if key.endswith("}id"))
            target = targets[identifier].removeprefix("/").removeprefix("xl/")
            return archive.getinfo(f"xl/{target}")
    return None


def _find_outermost_cells(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> pl.DataFrame:
    """The filled cells with the highest row and column numbers."""
    cells = _parse_references("")
    remainder = b""
    with archive.open(part) as file:
        for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
            tags, _, remainder = (remainder[-1000:] + chunk).rpartition(b">")
            cells = pl.concat([cells, _parse_references(tags.decode(errors="replace") + ">")])
            cells = pl.concat([cells.top_k(1, by="row"), cells.top_k(1, by=["column", "row"])])
    return cells


def _parse_references(xml: str) -> pl.DataFrame:
    tags = pl.Series([xml]).str.extract_all(_FILLED_CELL).explode().drop_nulls()
    references = tags.str.slice(4).str.head(tags.str.slice(4).str.find("[\"']"))
    letters = references.str.strip_chars_end("0123456789")
    column_numbers = {text: _parse_column_letters(text) for text in letters.unique()}
    return pl.DataFrame(
        {
            "reference": references,
            "row": references.str.slice(letters.str.len_bytes()).cast(pl.Int64),
            "column": letters.replace_strict(column_numbers, return_dtype=pl.Int64).cast(pl.Int64),
        }
    )


def _parse_column_letters(letters: str) -> int:
    return sum(26**power * (ord(letter) - 64) for power, letter in enumerate(reversed(letters)))
