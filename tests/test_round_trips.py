"""Generated tables come back whole from each format, and no cell becomes a formula."""

import csv
import itertools
import re
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import leafwise as lw

# Between two letters, so that a text is never a number, a blank or padded.
_words = st.text("ab ,;|\t\"'\n%{}\\<&é€中", max_size=6).map("x{}y".format)
_CELLS = {
    pl.Int64: st.integers(-(10**14), 10**14),
    pl.Float64: st.floats(-1e12, 1e12).map(lambda x: float(f"{x:.14g}") if abs(x) > 1e-99 else 0.5),
    pl.String: _words,
    pl.Date: st.dates(date(1901, 1, 1), date(2200, 1, 1)),
    pl.Datetime: st.datetimes(datetime(1901, 1, 1), datetime(2200, 1, 1)).map(
        lambda t: t.replace(microsecond=0)
    ),
    pl.Boolean: st.booleans(),
}


@st.composite
def tables(draw):
    rows, kinds = (
        draw(st.integers(1, 9)),
        draw(st.lists(st.sampled_from(list(_CELLS)), min_size=1, max_size=5)),
    )
    columns = [pl.Series("n", range(7, 7 + 2 * rows, 2))]
    for number, kind in enumerate(kinds):
        cells = draw(st.lists(st.none() | _CELLS[kind], min_size=rows - 1, max_size=rows - 1))
        # With another delimiter in the header and every row, no reader could tell which is meant.
        name = " ".join(re.sub("[,;|]", "", f"{draw(_words)}{number}").split())
        columns.append(pl.Series(name, [*cells, draw(_CELLS[kind])], kind))
    return pl.DataFrame(columns)


def assert_same(table, frame):
    assert_frame_equal(table.frame, lw.read(frame).frame, check_dtypes=False, check_exact=True)


@pytest.mark.parametrize("ending", [".csv", ".csv.gz", ".tsv", ".xlsx", ".parquet", ".jsonl"])
@given(frame=tables())
def test_files(tmp_path, ending, frame):
    lw.write(frame, tmp_path / f"t{ending}")
    assert_same(lw.read(tmp_path / f"t{ending}"), frame)


@given(
    tables(),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@settings(max_examples=120)
def test_text_from_another_writer(tmp_path, frame, delimiter, line_end, encoding, quoting):
    with (tmp_path / "t.txt").open("w", encoding=encoding, newline="") as out:
        quoting = csv.QUOTE_ALL if line_end == "\r" else quoting
        writer = csv.writer(out, delimiter=delimiter, lineterminator=line_end, quoting=quoting)
        writer.writerows([frame.columns, *frame.cast(pl.String).rows()])
    assert_same(lw.read(tmp_path / "t.txt"), frame)


@given(frame=tables())
@settings(max_examples=15)
def test_databases(database, frame):
    frame = frame.with_columns(pl.col(pl.Boolean).cast(pl.Int64))  # As SQLite holds them.
    lw.write(frame, database.url, replace=True)
    assert_same(lw.read(database.url, table="scores"), frame)


@given(frame=tables(), sparse=st.booleans())
def test_arff(file, frame, sparse):
    def quote(cell):
        text = str(cell).replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
        return "?" if cell is None else f"'{text}'"

    frame = frame.with_columns(pl.col(pl.Boolean).cast(pl.String))
    kinds = {
        pl.Date: "date yyyy-MM-dd",
        pl.Datetime: "date 'yyyy-MM-dd HH:mm:ss'",
        pl.String: "string",
    }
    lines = [f"@attribute {quote(c.name)} {kinds.get(c.dtype.base_type(), 'real')}" for c in frame]
    for row in frame.rows():
        indexed = ",".join(f"{i} {quote(cell)}" for i, cell in enumerate(row) if cell != 0)
        lines.append(f"{{{indexed}}}" if sparse else ",".join(map(quote, row)))
    lines.insert(frame.width, "@data")
    assert_same(lw.read(file("\n".join(["@relation r", *lines]))), frame)


FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "-2+3", '=HYPERLINK("x")']
HARMLESS = ["-5", "+1.5e3", "-1.234,5 €", "-", "{=1+1}", "<r>x</r>", "http://example.com", "007"]


def test_no_csv_cell_runs_as_a_formula(tmp_path):
    lw.write(pl.DataFrame({"=head": FORMULAS + HARMLESS, "n": -1}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as written:
        texts, numbers = zip(*csv.reader(written), strict=True)
    assert list(texts) == ["'" + text for text in ["=head", *FORMULAS]] + HARMLESS
    assert set(numbers) == {"n", "-1"}


def test_no_workbook_cell_runs_as_a_formula(tmp_path):
    lw.write(pl.DataFrame({"=head": FORMULAS + HARMLESS}), tmp_path / "t.xlsx")
    cells = list(itertools.chain(*openpyxl.load_workbook(tmp_path / "t.xlsx").active))
    assert [cell.value for cell in cells] == ["=head", *FORMULAS, *HARMLESS]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_a_workbook_gets_numbers_as_numbers_unless_that_would_change_them(tmp_path):
    frame = pl.DataFrame(
        {"a": ["1.50", " "], "b": ["007", "8"], "c": [10**17 + 1, 2], "d": [0.5, float("nan")]}
    )
    lw.write(frame, tmp_path / "t.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "t.xlsx").active.values)
    assert rows[1:] == [(1.5, "007", "100000000000000001", 0.5), (None, "8", "2", None)]


@pytest.mark.parametrize(("name", "message"), [("t.xlsx", "at most"), ("t.doc", "must end in")])
def test_what_cannot_be_written_leaves_the_old_file(file, name, message):
    path = file("old", name)
    with pytest.raises(lw.InputError, match=message):
        lw.write(pl.DataFrame({"a": ["x" * 40_000]}), path)
    assert [other.read_text() for other in path.parent.iterdir()] == ["old"]
