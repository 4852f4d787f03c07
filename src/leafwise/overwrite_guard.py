"""Which existing files an output may replace."""

import re
import zipfile
from pathlib import Path

from leafwise.errors import InputError
from leafwise.files import DATA_SUFFIXES, StrPath, from_home
from leafwise.input_guard import check_not_input

_SHEET_PART = re.compile(r"xl/(work|chart)sheets/[^/]+\.(xml|bin)")
_SIGNATURES = {
    rb"SQLite format 3\x00": "a SQLite database",
    rb"(?s).{8}DUCK.*\x00": "a DuckDB database",
    rb"\xd0\xcf\x11\xe0": "an encrypted or legacy Office document",
}


def check_destination(destination: StrPath, *, overwrite: bool = False) -> None:
    """Refuse an input and, unless `overwrite`, a file that can hold more than one table."""
    path = from_home(destination)
    check_not_input(path)
    if overwrite:
        return
    if description := _describe_container(path):
        raise InputError(
            f"{destination} is {description}, and writing would replace all of it. "
            "Choose another name, or add --overwrite."
        )


def check_not_data_file(destination: StrPath) -> None:
    """A model in Python does not know its source, so its name is all that protects that file."""
    path = from_home(destination)
    check_not_input(path)
    if path.suffix.lower() in DATA_SUFFIXES and path.is_file():
        raise InputError(
            f"{destination} is a data file, and this output is not a table. "
            "Choose another name, or add --overwrite."
        )


def _describe_container(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            header = file.read(16)
        for signature, description in _SIGNATURES.items():
            if re.match(signature, header):
                return description
        with zipfile.ZipFile(path) as archive:
            sheet_count = sum(bool(_SHEET_PART.fullmatch(name)) for name in archive.namelist())
    except OSError, zipfile.BadZipFile:
        return None
    return f"a workbook of {sheet_count} sheets" if sheet_count > 1 else None
