"""Exported PMML, run by pypmml, against the product."""

import json
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
from awkward import TARGETS, as_text, assert_agree, model_for, models, rows_for

import leafwise as lw

pytestmark = pytest.mark.usefixtures("java")
TINY = lw.Tree.cart(min_leaf=1, criterion="entropy")


def run(model, rows, **options):
    """As JSON, since pypmml rounds the numbers of a pandas frame."""
    from pypmml import Model

    rows = rows.with_columns(pl.col(pl.Time).dt.to_string("%H:%M:%S%.f"))
    text = json.dumps(rows.to_dicts(), default=str)
    return json.loads(Model.fromString(model.to_pmml(**options)).predict(text))


def check(model, rows):
    expected = model.predict(rows)
    results = run(model, rows)
    if len(getattr(model, "start", ())) < 2:  # From a chain, pypmml gives the working too.
        assert set(results[0]) == set(expected.columns)
    assert_agree([[row[name] for name in expected.columns] for row in results], expected)


@pytest.mark.parametrize("seed", range(5))
def test_trees_rules_and_scorecards_agree_on_awkward_rows(seed):
    for kind, model in models(seed):
        if kind not in ("boosted", "kmeans"):
            check(model, rows_for(model, seed, finite=True, rows=200))


@pytest.mark.parametrize("target", TARGETS)
def test_scorecards_agree_on_text(target):
    model = model_for("scorecard", target, 1)
    check(model, as_text(rows_for(model, 1, finite=True, rows=200)))


@pytest.mark.parametrize(
    ("trained", "scored"),
    [
        ({"x": [19.8, 20.0]}, [19.9, np.nextafter(19.9, 0), np.nextafter(19.9, 99)]),
        ({"spend": ["30", "12,000"]}, ["30", "12,000", ".5", "9000"]),
        ({"zip": ["004", "010"]}, [4, 10, 5]),
        ({"member": ["no", "yes"]}, [1.0, 0.0]),
        ({"calls": [2, 6]}, [2, 3, 4, 5, 6]),
        ({"channel": ["web", "shop"]}, ["web", "kiosk", "shop"]),
        ({"kind": ["Retail, north", "Chef's: own"]}, ["Retail, north", "Chef's: own", "Retail"]),
        ({"price": ["$5", "$2,000"]}, ["$7", "$1,500.5", "-$3", "1900", "#DIV/0!", "soon", None]),
        ({"rate": ["1,5", "2000,5"]}, ["1,9", "1.900,1", "3"]),
        (
            {"day": ["25/06/2024", "04/07/2024"]},
            ["05/08/2024", "5/6/2024 10:00", "1/12/2024", "2024-06-25", ""],
        ),
        ({"day": ["06/25/2024", "07/04/2024"]}, ["05/08/2024", "8/5/2024"]),
        ({"day": [date(2024, 6, 25), date(2024, 7, 4)]}, ["2024-06-25T23:00:00", "2024-06-26"]),
        ({'<a>\n& "b"': [1.5, 2.5]}, [1.0, 3.0]),
    ],
)
def test_cases_that_trip_exports(trained, scored):
    [name] = trained
    model = TINY.fit(trained | {"y": ["<30 days", "30-60 & open"]}, "y", keep=name)
    rows = pl.DataFrame({name: scored})
    assert model.predict(rows)["segment"].n_unique() == 2
    check(model, rows)


def test_outputs_make_way_for_columns_of_the_same_name():
    model = TINY.fit(
        {"segment": ["a", "b"], "prediction": ["n", "y"]}, "prediction", keep="segment"
    )
    [row] = run(model, pl.DataFrame({"segment": ["b"]}))
    assert (row["leafwise_prediction"], row["leafwise_segment"]) == (
        "y",
        model.predict({"segment": ["b"]})["segment"][0],
    )


@pytest.mark.parametrize("learner", [TINY, lw.Scorecard()])
def test_a_date_that_cannot_be_read_gets_no_score(learner):
    days = [date(2024, 1, 1), date(2025, 1, 1)] * 100
    model = learner.fit({"day": days, "y": ["a", "b"] * 100}, "y")
    results = run(
        model, pl.DataFrame({"day": ["2025-01-01", "1 March 2025", "2025-01-01T10:00:00+02:00"]})
    )
    assert [row["prediction"] for row in results] == ["b", None, None]


@pytest.mark.parametrize(
    ("learner", "values", "message"),
    [
        (lw.Boosted(), [1.5, 2.5], "trees, rule sets and scorecards"),
        (TINY, ["a\x01b", "c\x01d"], "XML cannot hold"),
        (TINY, ["1 March 2024", "2 April 2024"], "are written %d %B %Y"),
        (TINY, [datetime(2024, 1, n, 9, tzinfo=UTC) for n in (1, 2)], "in the zone UTC"),
    ],
)
def test_what_pmml_cannot_express_is_refused(learner, values, message):
    model = learner.fit({"x": values * 9, "y": ["low", "high"] * 9}, "y")
    with pytest.raises(lw.InputError, match=message):
        model.to_pmml()
