"""Workbooks, ARFF, JSON Lines, globs and limits."""

import gzip
import json
from collections import Counter
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from reference import TINY

import leafwise as lw
from leafwise.tables import limits


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_sheet_as_people_make_them(tmp_path):
    rows = [
        [None, "007", 1.2345678901234e-11, date(2024, 6, 25), time(18, 30), True, 1],
        [None, "008", "n/a", date(2024, 7, 4), time(7), False, 2],
        [None, "009", 0.1 + 0.7, "soon", time(0), True, 4],
        [None, "010", "#DIV/0!", date(2024, 7, 5), time(9), True, 4],
    ]
    header = [None, "code", "ratio", "day", "at", "paid", "n"]
    total = [None, "Total", *[None] * 4, 11]
    table = lw.read(
        workbook(
            tmp_path / "b.xlsx", Cover=[["Read me"]], Data=[["Sales"], [], header, *rows, [], total]
        )
    )
    assert table.frame.to_dict(as_series=False) == {
        "code": ["007", "008", "009", "010"],
        "ratio": [1.2345678901234e-11, None, 0.1 + 0.7, None],
        "day": [date(2024, 6, 25), date(2024, 7, 4), None, date(2024, 7, 5)],
        "at": [time(18, 30), time(7), time(0), time(9)],
        "paid": ["true", "false", "true", "true"],
        "n": [1, 2, 4, 4],
    }
    assert table.notes[0] == "Read the sheet 'Data', and not 'Cover' (see --sheet)."


def test_late_text_in_a_sheet_is_not_lost(tmp_path):
    rows = [["x", "y"], *([n % 3, n] for n in range(1500)), *([["many", 1]] * 400)]
    assert lw.read(workbook(tmp_path / "b.xlsx", S=rows)).frame["x"][-1] == "many"


def test_choosing_a_sheet(tmp_path):
    rows = [["x", "y"], [1, "a"], [5, "b"]]
    path = workbook(tmp_path / "b.xlsx", Old=[["p", "q"], [1, 2]], New=rows)
    assert (
        lw.read(path, sheet="new").frame.columns
        == lw.read(path, sheet=2).frame.columns
        == ["x", "y"]
    )
    assert TINY.fit(lw.read(path, sheet="New"), "y").predict(path)["prediction"].to_list() == [
        "a",
        "b",
    ]
    with pytest.raises(lw.InputError, match="Did you mean 'New'"):
        lw.read(path, sheet="Newer")


ARFF = """% note
@RELATION r
@attribute 'pay plan' { cash , 'card, gold' , cheque }
@attribute n numeric
@data
"""


def test_arff_spacing_quoting_and_sparse_rows(file):
    frame = lw.read(
        file(ARFF + "cheque,1\n{0 'card, gold'}\n{1 5}\n{}\n? , 2 % why\ncash\t?\n")
    ).frame
    assert frame.columns == ["pay plan", "n"]
    assert frame.rows() == [
        ("cheque", 1),
        ("card, gold", 0),
        ("cash", 5),
        ("cash", 0),
        (None, 2),
        ("cash", None),
    ]


def test_arff_dates_strings_and_declared_values(file):
    header = "@relation r\n@attribute a date\n@attribute b date 'dd/MM/yyyy HH:mm'\n"
    header += "@attribute s string\n@attribute k {a,A,'?',1}\n@data\n"
    rows = "2024-06-25T08:30:00,'01/02/2024 10:00','it\\'s\\n50% {x}',a\n?,?,\"b\",A\n?,?,c,'?'\n"
    frame = lw.read(file(header + rows)).frame
    assert frame.row(0) == (
        datetime(2024, 6, 25, 8, 30),
        datetime(2024, 2, 1, 10),
        "it's\n50% {x}",
        "a",
    )
    assert frame["k"].to_list() == ["a", "A", "?"]


def test_arff_weights_count_the_rows(file):
    path = file(ARFF + "cash,1,{45}\n{0 cheque,1 5} {5}\ncheque,1\n")
    assert TINY.fit(path, "pay plan").leaves["rows"].to_list() == [46, 5]
    assert len(TINY.fit(path, "pay plan").predict(file(ARFF + "cash,1\n"))) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "cash,1\nvisa,2\n", "Line 7 .*'visa' does not fit"),
        (ARFF + "cash,lots\n", "Line 6 .*'lots'"),
        (ARFF + "cash\n", "Line 6 .*1 values for 2"),
        (ARFF + "'cash,1\n", "Line 6 .*never closed"),
        (ARFF + "{2 1}\n", "Line 6 .*index"),
        (ARFF.replace("numeric", "relational"), "Line 4 .*relational"),
        (ARFF.replace("@data\n", ""), "ends before @data"),
    ],
)
def test_arff_mistakes_name_their_line(file, text, message):
    with pytest.raises(lw.InputError, match=message):
        lw.read(file(text))


def test_json_lines(file):
    records = [{"id": "007", "n": 1, "home": {"city": "Oslo"}}] * 300
    records += [{"id": "008", "n": 2.5, "late": "25/06/2024"}, {"n": "N/A", "tags": [1]}]
    frame = lw.read(file("\n".join(map(json.dumps, records)) + "\n\n", "d.jsonl")).frame
    assert frame.columns == ["id", "n", "home.city", "late", "tags"]
    assert frame.drop("tags")[-3:].rows() == [
        ("007", 1, "Oslo", None),
        ("008", 2.5, None, date(2024, 6, 25)),
        (None, None, None, None),
    ]


@pytest.mark.parametrize("text", ['{"n": 1.5}\r{"n": NaN}\r', '[\n{"n": 1.5},\n{"n": null}\n]'])
def test_json_that_is_not_strictly_lines(file, text):
    assert lw.read(file(text)).frame["n"].to_list() == [1.5, None]


def test_a_glob_of_files_is_one_table(file, tmp_path):
    file("day,spend\n01/02/2024,1.5\n", "part1.csv")
    file(gzip.compress(b"June\n\nSpend;Day\n2,5;25/06/2024\n"), "part2.csv.gz")
    pl.DataFrame({"day": [date(2024, 7, 1)], "spend": [3]}).write_parquet(
        tmp_path / "part3.parquet"
    )
    assert lw.read(tmp_path / "part*").frame.rows() == [
        (date(2024, 2, 1), 1.5),
        (date(2024, 6, 25), 2.5),
        (date(2024, 7, 1), 3),
    ]
    file("day,cost\n01/02/2024,1.5\n", "part4.csv")
    with pytest.raises(lw.InputError, match=r"'spend' that part4\.csv lacks"):
        lw.read(tmp_path / "part*")
    with pytest.raises(lw.InputError, match="No file matches"):
        lw.read(tmp_path / "nothing*.csv")


def test_limits(file, tmp_path, monkeypatch):
    with pytest.raises(lw.InputError, match="limit is 20,000"):
        lw.read(file("a," * 20_000 + "b\n"))
    with pytest.raises(lw.InputError, match="limit is 1,000,000"):
        lw.read(file("a,b\n1," + "x" * 1_000_001))
    with pytest.raises(lw.InputError, match="1,000 classes"):
        lw.rank({"x": range(3003), "y": [f"c{n // 3}" for n in range(3003)]}, "y")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "corners.xlsx")
    with pytest.raises(lw.InputError, match="XFD1048576"):
        lw.read(tmp_path / "corners.xlsx")
    monkeypatch.setattr(limits, "UNPACKED_ALLOWANCE", 2**20)
    with pytest.raises(lw.InputError, match="200 times its size"):
        lw.read(file(gzip.compress(b"1,2\n" * 10**6)))


# Rows, then how many columns are numbers, categories, dates or times, and ids or text; then blanks.
PUBLIC = {
    "adult.data": (32561, 6, 9, 0, 0, 4262),
    "air-quality.csv": (9357, 13, 0, 2, 0, 0),
    "air-quality.xlsx": (9357, 13, 0, 2, 0, 0),
    "ames-housing.txt": (2930, 36, 44, 0, 2, 719),
    "bank-full.csv": (45211, 7, 10, 0, 0, 0),
    "bike-day.csv": (731, 14, 0, 1, 1, 0),
    "bike-hour.csv": (17379, 15, 0, 1, 1, 0),
    "california-housing.csv": (20640, 9, 1, 0, 0, 207),
    "car.data": (1728, 0, 7, 0, 0, 0),
    "churn.arff": (20000, 7, 5, 0, 0, 0),
    "german-credit.csv": (1000, 8, 13, 0, 0, 0),
    "insurance.csv": (1338, 4, 3, 0, 0, 0),
    "letter.csv": (20000, 16, 1, 0, 0, 0),
    "mall-customers.csv": (200, 3, 1, 0, 1, 0),
    "mushrooms.csv": (8124, 0, 23, 0, 0, 2480),
    "online-shoppers.csv": (12330, 14, 4, 0, 0, 0),
    "taiwan-credit-default.csv": (30000, 24, 0, 0, 1, 0),
    "telco-churn.csv": (7043, 4, 16, 0, 1, 11),
    "titanic.csv": (891, 6, 3, 0, 3, 866),
    "wholesale-customers.csv": (440, 8, 0, 0, 0, 0),
    "arff/ReutersCorn-test.arff": (604, 0, 1, 0, 1, 0),
    "arff/airline.arff": (144, 1, 0, 1, 0, 0),
    "arff/contact-lenses.arff": (24, 0, 5, 0, 0, 0),
    "arff/cpu.arff": (209, 7, 0, 0, 0, 0),
    "arff/credit-g.arff": (1000, 7, 14, 0, 0, 0),
    "arff/iris.arff": (150, 4, 1, 0, 0, 0),
    "arff/labor.arff": (57, 8, 9, 0, 0, 326),
    "arff/medical.arff": (978, 0, 1494, 0, 0, 0),
    "arff/soybean.arff": (683, 0, 36, 0, 0, 2337),
    "arff/vote.arff": (435, 0, 17, 0, 0, 392),
    "arff/weather.nominal.arff": (14, 0, 5, 0, 0, 0),
    "arff/weather.numeric.arff": (14, 2, 3, 0, 0, 0),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_data_reads_to_its_shape_and_kinds(public, name):
    table = lw.read(public(name))
    n = Counter(column.kind for column in table.columns)
    kinds = n["number"], n["category"], n["date"] + n["time"], n["id"] + n["text"]
    assert (len(table), *kinds, sum(table.frame.null_count().row(0))) == PUBLIC[name]


def test_public_numbers_equal_those_that_pandas_reads_when_told_how(public):
    for entry in json.loads(public("index.json").read_text()):
        theirs = pd.read_csv(public(entry["file"]), **entry["read"])
        ours = lw.read(public(entry["file"]), missing=["-200"] * ("air" in entry["file"])).frame
        for position, column in enumerate(ours):
            if column.dtype.is_numeric():
                np.testing.assert_allclose(
                    column.to_numpy(), theirs.iloc[:, position].astype(float)
                )
