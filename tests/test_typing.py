"""What cells are taken to mean, in training and again in scoring."""

from datetime import date, datetime, time

import pandas as pd
import polars as pl
import pytest
from reference import TINY

import leafwise as lw


def column(cells, **options):
    table = lw.read(pl.DataFrame({"x": pl.Series(cells, dtype=pl.String)}), **options)
    return table.columns[0].kind, table.frame["x"].to_list(), " ".join(table.notes)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([" 1 ", "2\u00a0", "+3"], [1, 2, 3]),
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "0,5"], [1234.5, 12, 0.5]),
        (["1\u202f234,5", "2 000", "1'000,25"], [1234.5, 2000, 1000.25]),
        (["1,234", "12", "56,000"], [1234, 12, 56000]),
        (["1,234", "1,5"], [1.234, 1.5]),
        (["1.5", "2,5"], [1.5, 2.5]),
        (["12,34,567", "1"], [1234567, 1]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "$ 6"], [1200.5, -3, -4, -5, 6]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["EUR 12", "5 EUR"], [12, 5]),
        (["12.5%", "-3 %", "100%"], [12.5, -3, 100]),
        (["3 kg", "4.5kg"], [3, 4.5]),
        (["−5", "7-", "1e-3", "-2E+2", "\uff11\uff12"], [-5, -7, 0.001, -200, 12]),
        (["1", "?", "N/A", "NA", "", " ", "-", "null", "#DIV/0!", "NaN"], [1] + [None] * 9),
    ],
)
def test_numbers(cells, values):
    assert column(cells)[:2] == ("number", values)


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y", "%A, %B %d, %Y", "%Y-%m-%d 00:00:00"),
    ],
)
def test_dates(spelling):
    days = [date(2024, 6, 25), date(2024, 7, 4), date(1999, 1, 2)]
    assert column([*(day.strftime(spelling) for day in days), "n/a"])[:2] == ("date", [*days, None])


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (
            ["2024-06-25T08:30:00", "2024-06-26"],
            "datetime",
            [datetime(2024, 6, 25, 8, 30), datetime(2024, 6, 26)],
        ),
        (["6/25/2024 1:05 PM"], "datetime", [datetime(2024, 6, 25, 13, 5)]),
        (["2024-06-25T08:30:00+02:00"], "datetime", [datetime(2024, 6, 25, 6, 30)]),
        (["2024-06", "2024-07"], "date", [date(2024, 6, 1), date(2024, 7, 1)]),
        (["18:00:00", "7:05"], "time", [time(18), time(7, 5)]),
        (["1-2", "3-4", "10-12"], "category", ["1-2", "3-4", "10-12"]),
        (["038.9", "250.00"], "category", ["038.9", "250.00"]),
        (["1.2.3", "1.10.2"], "category", ["1.2.3", "1.10.2"]),
        (["< 0 DM", "1 - 200 DM"], "category", ["< 0 DM", "1 - 200 DM"]),
        (["2", "3", "4", "5more"] * 5, "category", ["2", "3", "4", "5more"] * 5),
        (
            ["12345678901234567890", "12345678901234567891"],
            "category",
            ["12345678901234567890", "12345678901234567891"],
        ),
        (
            ["9007199254740993", "9007199254740992"],
            "category",
            ["9007199254740993", "9007199254740992"],
        ),
        (["New\u00a0York"], "category", ["New York"]),
        (["Yes", "yes", "YES ", "Yes", "No"], "category", ["Yes"] * 4 + ["No"]),
        (["caf\u00e9", "cafe\u0301", "caf\u00e9"], "category", ["caf\u00e9"] * 3),
        (
            ["None", "unknown", "Nan", "N/A", "?"],
            "category",
            ["None", "unknown", "Nan", None, None],
        ),
    ],
)
def test_other_kinds(cells, kind, values):
    assert column(cells)[:2] == (kind, values)


@pytest.mark.parametrize("repeats", [1, 500])
def test_na_is_a_country_but_not_an_amount(file, repeats):
    path = file("country,spend\n" + "NA,10\nZA,NA\n,30\nNA,40\n" * repeats)
    table = lw.read(path)
    assert table.frame.rows() == [("NA", 10), ("ZA", None), (None, 30), ("NA", 40)] * repeats
    assert "country: kept 'NA'" in table.notes[0]
    assert table.notes[1] == "spend: read 'NA' as blank."
    assert lw.read(path, missing="country=NA").frame["country"].count() == repeats


def test_leading_zeros_survive_scoring(cli, file):
    path = file("account,branch,y\n0071,004,a\n71,040,b\n00071,400,a\n")
    assert lw.read(path).frame["account"].n_unique() == 3
    TINY.fit(path, "y").save("m.json")
    cli("score", "m.json", path, "--out", "out.csv")
    assert pl.read_csv("out.csv", infer_schema=False)[:, :3].equals(lw.read(path).raw)


@pytest.mark.parametrize(
    ("late", "kind", "value", "note"),
    [
        ("2.5", "number", 2.5, ""),
        ("1,234.5", "number", 1234.5, ""),
        ("oops", "number", None, "'oops' (first in row 50,001)"),
        ("007", "category", "007", "leading zeros"),
    ],
)
def test_a_late_cell_counts_as_much_as_an_early_one(late, kind, value, note):
    found, values, notes = column([str(n % 97) for n in range(50_000)] + [late])
    assert (found, values[-1], str(values[5])[0]) == (kind, value, "5")
    assert note in notes


def test_a_spreadsheets_day_numbers():
    assert "--type COL=date" in lw.read({"joined": [45468, 45477]}).notes[0]
    assert column(["45468", "45477"], types={"x": "date"})[1] == [
        date(2024, 6, 25),
        date(2024, 7, 4),
    ]
    model = TINY.fit({"x": ["2024-06-25", "2024-07-04"], "y": ["a", "b"]}, "y")
    assert model.predict({"x": [45468, 45469]})["prediction"].to_list() == ["a", "b"]


def test_declared_codes_match_by_value():
    assert column(["-200", "-200,0", "2,5"], missing=[-200])[1] == [None, None, 2.5]
    assert column(["31/12/9999", "25/06/2024"], missing="9999-12-31")[1][0] is None
    assert lw.read({"x": [-200.0, 1.0]}, missing="-200").frame["x"].to_list() == [None, 1.0]


def test_each_decision_can_be_overruled():
    assert column(["007", "8"], types={"x": "number"})[1] == [7, 8]
    assert column(["7", "8"], types={"x": "category"})[1] == ["7", "8"]
    assert column(["a", "A", "?"], types={"x": "exact"})[1] == ["a", "A", "?"]
    assert column(["1,234"], decimal=",")[1] == [1.234]
    assert column(["20240625"], types={"x": "date"}, date_format="%Y%m%d")[1] == [date(2024, 6, 25)]
    assert column(["01/02/2024"], date_format="%m/%d/%Y")[1] == [date(2024, 1, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x;y\n1.234;a\n12.500;b\n", "'1.234'.*--decimal"),
        ("x;y\n1,234;a\n12,500;b\n", "'1,234'.*--decimal"),
        ("x;y\n1.5;a\n2,5;b\n1,234;a\n", "'1,234'.*--decimal"),
        ("x,y\n$5,a\n€6,b\n", r"mixes \$ and €"),
    ],
)
def test_ambiguous_numbers_are_refused(file, text, message):
    with pytest.raises(lw.InputError, match=message):
        lw.read(file(text))


def test_another_column_can_settle_a_doubt(file):
    table = lw.read(
        file("a;b;c;d\n1.234;0,5;01/02/2024;25/06/2024\n12.500;1,25;03/04/2024;04/07/2024\n")
    )
    assert table.frame.row(0)[:3] == (1234, 0.5, date(2024, 2, 1))


@pytest.mark.parametrize("days", [["01/02/2024", "03/04/2024"], ["25/06/2024", "06/25/2024"]])
def test_dates_in_doubt_are_flagged_and_not_used(days):
    model = TINY.fit({"day": days, "n": [1, 2], "y": ["a", "b"]}, "y")
    assert list(model.schema.by_name) == ["n"]
    assert "--date-format %d/%m/%Y or --date-format %m/%d/%Y" in model.notes[0]


def test_the_date_format_is_stored_in_the_model(file, tmp_path):
    TINY.fit(file("day,y\n25/06/2024,a\n04/07/2024,b\n"), "y").save(tmp_path / "m.json")
    model = lw.load(tmp_path / "m.json")
    for day in ("05/08/2024", "2024-08-05", "5 Aug 2024", "05.08.2024"):
        path = file(f"day\n{day}\n")
        assert (
            model.predict(path)["prediction"][0]
            == model.predict(lw.read(path))["prediction"][0]
            == "b"
        )
    assert (
        model.predict(lw.read(file("day\n05/08/2024\n"), date_format="%m/%d/%Y"))["prediction"][0]
        == "a"
    )
    with pytest.raises(lw.InputError, match="--date-format"):
        model.predict(file("day\n05/08/2024\n08/25/2024\n"))


def test_the_decimal_mark_and_blank_codes_are_stored_in_the_model(file):
    model = TINY.fit(lw.read(file("x;y\n0,5;low\n1.500,5;high\n-200;none\n"), missing="-200"), "y")
    for cell, expected in (("1,234", "low"), ("1.234", "high"), ("-200,0", "none"), ("0.5", "low")):
        assert model.predict(file(f"x;z\n{cell};q\n"))["prediction"][0] == expected


def test_a_batch_in_the_other_style_is_read_or_refused_but_never_misread(file):
    model = TINY.fit({"x": [2.0, 1000.0], "y": ["low", "high"]}, "y")
    assert model.predict(file("x;z\n1,5;a\n1.200,5;b\n"))["prediction"].to_list() == ["low", "high"]
    assert model.predict({"x": ["1,500"]})["prediction"][0] == "high"
    for doubtful in ({"x": ["1,500", "1,5"]}, file("x;z\n1,500;0,5\n")):
        with pytest.raises(lw.InputError, match="--decimal"):
            model.predict(doubtful)


def test_percentages_and_fractions_are_not_confused():
    fractions = TINY.fit({"x": [0.05, 0.5], "y": ["low", "high"]}, "y")
    assert fractions.predict({"x": ["5%", "50%"]})["prediction"].to_list() == ["low", "high"]
    percents = TINY.fit({"x": ["5%", "50%"], "y": ["low", "high"]}, "y")
    assert percents.predict({"x": [5, 50]})["prediction"].to_list() == ["low", "high"]
    with pytest.raises(lw.InputError, match="fractions"):
        percents.predict({"x": [0.05, 0.5]})


@pytest.mark.parametrize(("trained", "new"), [("{} kg", "900 g"), ("${}", "¥900"), ("{}", "5%")])
def test_a_change_of_unit_is_refused(trained, new):
    model = TINY.fit({"x": [trained.format(n) for n in (1, 50)], "y": ["a", "b"]}, "y")
    with pytest.raises(lw.InputError, match="Convert it"):
        model.predict({"x": [new]})


def test_another_delimiter_casts_doubt_on_a_lone_row(file):
    model = TINY.fit(file("x,y\n1.5,a\n900.5,b\n"), "y")
    with pytest.raises(lw.InputError, match="--decimal"):
        model.predict(file("x;z\n1,200;q\n"))


def test_a_stored_number_keeps_its_value_beside_decimal_commas(file):
    mixed = pd.DataFrame({"a": [1.125, "-", 2.375], "b": ["1,5", "2,5", "3,5"]})
    lines = file(mixed.to_json(orient="records", lines=True))
    mixed.to_excel(book := lines.with_suffix(".xlsx"), index=False)
    for source in (mixed, lines, book):
        assert lw.read(source).frame.rows() == [(1.125, 1.5), (None, 2.5), (2.375, 3.5)]


def test_yes_and_no_may_be_respelt():
    model = TINY.fit({"x": ["Yes", "No", "No"], "y": ["a", "b", "b"]}, "y")
    for cells in (["TRUE", "false"], ["Y", "n"], [1, 0], [True, False]):
        assert model.predict({"x": cells})["prediction"].to_list() == ["a", "b"]


def test_a_word_among_new_numbers_is_flagged_and_a_column_of_words_refused():
    model = TINY.fit({"x": [1, 5, 6], "y": ["a", "b", "b"]}, "y")
    assert model.score({"x": ["1", "ten"]})["warning"].to_list() == [
        *(None, "x 'ten' is not a number and counts as blank")
    ]
    with pytest.raises(lw.InputError, match="held numbers"):
        model.predict({"x": ["low", "high", "low"]})
