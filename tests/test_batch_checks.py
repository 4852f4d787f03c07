"""Plain scoring notices what a job would: repeated ids, a new unit and impossible values."""

import polars as pl
import pytest
from business_tables import generate_snapshots
from customers import CAMPAIGN, customers
from test_sql import SERVERS, engine, on  # noqa: F401

import leafwise as lw

NEW = customers(1).drop("churned")


@pytest.fixture(scope="module")
def model():
    return lw.Tree().fit(customers(0), "churned")


def test_repeated_ids_stop_an_action_list(cli, model):
    model.with_policy(lw.Policy(**CAMPAIGN)).save("m.json")
    lw.write(pl.concat([NEW, NEW]), "rows.csv")
    result = cli("score", "m.json", "rows.csv", "--out", "calls.csv")
    assert (result.code, "1,500 rows repeat the customer_id" in result.err) == (2, True)
    assert cli("score", "m.json", "rows.csv", "--out", "calls.csv", "--force").code == 0
    assert len(model.score("rows.csv")) == 3000


def test_several_snapshots_stop_an_action_list():
    model = lw.train(generate_snapshots(0), "churned", policy=lw.Policy(top=10))
    with pytest.raises(lw.InputError, match="Choose one as_of"):
        lw.action_list(model, generate_snapshots(0, [12, 13]))
    assert lw.action_list(model, generate_snapshots(0, [13])).acted == 10


@pytest.mark.parametrize("factor", [100, 0.001])
def test_new_unit_is_refused(model, factor):
    rows = NEW.with_columns(pl.col("fee") * factor)
    with pytest.raises(lw.InputError, match=r"fee .* unit"):
        model.score(rows)
    assert len(model.score(rows, force=True)) == len(NEW)


def test_selection_of_high_values_is_scored(model):
    assert model.score(NEW.filter(pl.col("fee") > 65))["warning"].count() == 0


@on("sqlite", "duckdb")
def test_impossible_value_has_a_warning(model, engine):  # noqa: F811
    rows = NEW[:3].with_columns(calls=pl.Series([-5000, 12, 2]))
    scores = model.score(rows)
    assert scores["warning"].to_list() == ["calls is far outside its range in training", None, None]
    engine.check(model, rows, scores[:, rows.width :].drop("reason"), warnings=True)
