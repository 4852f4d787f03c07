import json
from datetime import date

import numpy as np
import polars as pl
import pytest

import leafwise as lw


def test_each_column_is_described(file):
    text = "n,kind,day\n1,a,2024-01-05\n2,A,\n,b,2024-01-01\n9,a,2024-01-02\n9,a,2024-01-02\n"
    profile = lw.profile(file(text))
    assert (profile.rows, profile.duplicates) == (5, 1)
    assert profile.frame.drop("suspicious").rows() == [
        ("n", "number", 1, 3, "1", "2", "9", 5.25),
        ("kind", "category", 0, 2, None, None, None, None),
        ("day", "date", 1, 3, "2024-01-01", "2024-01-02", "2024-01-05", None),
    ]
    assert profile.columns[0].histogram == (1, 1, 0, 0, 0, 0, 0, 0, 2)
    assert profile.columns[1].commonest == (("a", 4), ("b", 1))


@pytest.mark.parametrize(
    ("usual", "extra", "codes"),
    [
        (np.arange(-5, 40), [-200] * 9, ["-200"]),
        (np.arange(18, 90), [999], ["999"]),
        (np.arange(300), [-1] * 50 + [9999] * 3, ["-1", "9999"]),
        (np.arange(100), [], []),
        (np.arange(-1, 9), [], []),
        (np.arange(1000, 1100), [0] * 80, []),
        (np.arange(100), [5000], []),
        (
            pl.date_range(date(2024, 1, 1), date(2024, 3, 1), eager=True),
            [date(9999, 12, 31)],
            ["9999-12-31"],
        ),
    ],
)
def test_suspicious_codes(usual, extra, codes):
    assert lw.profile({"x": [*usual] * 3 + extra}).frame["suspicious"].to_list() == [codes]


def test_public_quirks(public):
    assert lw.profile(public("online-shoppers.csv")).duplicates == 125
    air = lw.profile(public("air-quality.csv")).frame
    assert air["suspicious"].to_list() == [[], []] + [["-200"]] * 13
    assert "-200" not in str(lw.profile(public("air-quality.csv"), missing="-200"))


def test_the_command_and_the_report_warn_of_codes(cli):
    lw.example().with_columns(pl.col("age").fill_null(999)).write_csv("t.csv")
    assert "--missing age=999" in " ".join(cli("profile", "t.csv").out.split())
    assert "Is 999 a code for unknown?" in cli("analyze", "t.csv", "--target", "churned").out
    columns = json.loads(cli("profile", "t.csv", "--json", "--missing", "age=999").out)["columns"]
    assert (columns[8]["blanks"], columns[8]["suspicious"]) == (
        lw.example()["age"].null_count(),
        [],
    )
