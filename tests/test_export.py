"""The export command, pictures, and scoring in a database."""

import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from awkward import KIND, LEARNERS, TARGETS, assert_agree, training
from backends import build_backend_params

import leafwise as lw

CAMPAIGN = ("--contact-cost", 5, "--value", "monthly_fee", "--success-rate", 0.5)


@pytest.fixture
def saved(cli):
    model = lw.Scorecard(max_lines=8).fit("example:churn", "churned")
    model.save("m.json")
    return model


@pytest.fixture(params=build_backend_params("sqlite", "postgres", "mysql"))
def url(request, tmp_path):
    url = (
        f"sqlite:///{tmp_path}/crm.db"
        if request.param == "sqlite"
        else request.getfixturevalue(request.param)
    )
    shouting = lw.example().rename(str.upper).cast({"MONTHLY_FEE": str})
    lw.write(shouting, url, table="Customers", replace=True)
    lw.write(pl.DataFrame({"prediction": [1], "warning": [1]}), url, table="kept", replace=True)
    lw.write(shouting, url, table="copied", replace=True)
    return url


def texts_of(svg):
    return {text.strip() for text in ElementTree.fromstring(svg).itertext()}


def test_the_command_writes_what_python_gives(cli, saved, tmp_path):
    options = ("--dialect", "sqlite", "--table", "c", "--carry", "customer_id", "--reasons")
    sql = cli("export", "m.json", "--to", "sql", *options, "--expected-value", *CAMPAIGN).out
    lw.write(lw.example(), "sqlite:///a.db", table="c")
    with closing(sqlite3.connect("a.db")) as connection:
        names = [column[0] for column in connection.execute(sql).description]
    assert names == [
        "customer_id",
        *saved.output_names,
        "reason_1",
        "reason_2",
        "reason_3",
        "expected_value",
    ]
    assert cli("export", "m.json", "--to", "pmml").out == saved.to_pmml()
    assert cli("export", "m.json", "--to", "png", "--out", "a.png").code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert cli("export", "m.json", "--to", "svg", "--out", "m.json").code == 2
    assert cli("export", "m.json", "--to", "svg", "--reasons").code == 2


@pytest.mark.parametrize("kind", ["tree", "scorecard"])
@pytest.mark.parametrize("target", TARGETS)
def test_pictures_are_well_formed_and_show_names_as_they_are(kind, target):
    frame, targets = training(1)
    frame = frame.with_columns(pl.Series(KIND, np.where(targets["truth"], "<a>", "b & c")))
    model = LEARNERS[kind].fit(
        frame.with_columns(pl.Series(target, targets[target])), target, columns=KIND
    )
    said = " ".join(texts_of(model.to_svg()))
    assert target in said
    assert KIND in said
    assert target != "three" or all(label in said for label in model.schema.target.labels)


def test_a_drawn_cut_is_the_real_cut():
    model = lw.Tree.cart().fit({"x": [19.8, 20.0], "y": ["low", "high"]}, "y")
    assert {"at most 19.9", "over 19.9"} <= texts_of(model.to_svg())


def test_scoring_in_the_database_gives_what_scoring_here_does(cli, saved, url):
    arguments = ("score", "m.json", url, "--table", "Customers", "--in-database", "--out-table")
    expected = saved.score(lw.example())[:, lw.example().width :]
    for more in (["--replace"], []):
        assert "Scored 3,000 rows" in cli(*arguments, "kept", *more).out
        scores = lw.read(url, table="kept").cells.sort("CUSTOMER_ID")
        assert scores.columns == [*map(str.upper, lw.example().columns), *expected.columns]
        assert_agree(scores[expected.columns].rows(), expected)
    assert cli(*arguments, "valued", "--replace", *CAMPAIGN).code == 0
    assert lw.read(url, table="valued").cells["expected_value"].count() == 3000


def test_query_can_read_an_earlier_scores_table(saved, url):
    table = "`Customers`" if url.startswith("mysql") else '"Customers"'
    lw.score_in_database(saved, url, query=f"SELECT * FROM {table}; ", into="kept", replace=True)
    quote = table[0]
    columns = ", ".join(quote + name.upper() + quote for name in lw.example().columns)
    again = f"SELECT {columns} FROM kept WHERE LENGTH('a\n%') = 3 -- all of them"
    assert lw.score_in_database(saved, url, query=again, into="again", replace=True).rows == 3000


def test_a_cell_that_stops_the_query_leaves_the_old_scores(url):
    model = lw.Tree.cart().fit({"x": [1.5, 2000.5], "y": ["low", "high"]}, "y")
    lw.write(pl.DataFrame({"x": ["5", "1,200"]}), url, table="odd", replace=True)
    with pytest.raises(lw.InputError, match="1,200"):
        lw.score_in_database(model, url, table="odd", into="kept", replace=True)
    assert lw.read(url, table="kept").cells.rows() == [(1, 1)]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--table", "Customers", "--out-table", "kept"], "has other columns"),
        (["--table", "Customers", "--out-table", "Customers", "--replace"], "will not replace"),
        (
            ["--query", "SELECT * FROM copied LIMIT 5", "--out-table", "copied", "--replace"],
            "will not",
        ),
        (["--table", "kept"], "which the model needs"),
        (["--table", "Customers", "--where", "age > 3"], "--table or --query"),
        (["--table", "Customers", "--top", 5], "scores every row"),
        (["--table", "Customers", "--out", "a.csv"], "beside the rows"),
    ],
)
def test_mistakes_with_in_database_are_named(cli, saved, url, more, message):
    ran = cli("score", "m.json", url, "--in-database", *more)
    assert (ran.code, message in ran.err) == (2, True)


def test_percentages_stored_as_fractions_are_refused(url):
    model = lw.Tree.cart().fit({"x": ["5%", "50%"], "y": ["low", "high"]}, "y")
    lw.write(pl.DataFrame({"x": ["0.5%", None, "1%"]}), url, table="odd", replace=True)
    assert lw.score_in_database(model, url, table="odd", into="kept", replace=True).rows == 3
    lw.write(pl.DataFrame({"x": [0.05, 0.5, None]}), url, table="odd", replace=True)
    with pytest.raises(lw.InputError, match="may be fractions"):
        lw.score_in_database(model, url, table="odd", into="kept")


@pytest.mark.parametrize("url", build_backend_params("postgres", "mysql"), indirect=True)
def test_amounts_are_not_rounded_into_an_old_table_of_classes(url):
    lw.write(pl.DataFrame({"x": [1.5, 2.5]}), url, table="odd", replace=True)
    old = {"x": 1.5, "prediction": 1, "segment": 1, "reason": "", "warning": ""}
    lw.write(pl.DataFrame(old), url, table="kept", replace=True)
    model = lw.Tree.cart().fit({"x": [1.5, 2.5], "y": [0.2, 0.4]}, "y", task="regression")
    with pytest.raises(lw.InputError, match="would round prediction"):
        lw.score_in_database(model, url, table="odd", into="kept")
    with pytest.raises(lw.InputError, match="would round prediction"):
        lw.write(model.score({"x": [1.5]}), url, table="kept")
    assert lw.read(url, table="kept").cells["prediction"].to_list() == [1]
