import numpy as np
import polars as pl
import pytest
from reference import mixed_table

import leafwise as lw

RNG = np.random.default_rng(0)
CLASSES, AMOUNTS = mixed_table(0, 2000), mixed_table(0, 2000, classes=0)
BOUGHT = pl.col("y") == "class 1"
SPEND = pl.lit(RNG.lognormal(3, 1, 2000))


def leaks(frame, target="y", **question):
    schema = lw.train(frame, target, **question).schema
    return {aside.column: aside.detail for aside in schema.set_aside if aside.reason == "leak"}


@pytest.mark.parametrize(
    ("frame", "column"),
    [
        (CLASSES, SPEND * BOUGHT),
        (CLASSES, pl.when(BOUGHT).then(pl.format("I{}", pl.int_range(2000)))),
        (CLASSES, pl.when(BOUGHT).then(pl.date(2024, 1, 1) + pl.duration(days=SPEND.cast(int)))),
        (CLASSES, BOUGHT ^ (pl.int_range(2000) % 1000 == 0)),
        (mixed_table(0, 2000, classes=30), "code " + pl.col("y")),
        (AMOUNTS, pl.col("y") * 1.2),
        (AMOUNTS.with_columns((pl.col("y") * 2).exp()), pl.col("y") * 1.2 + 5),
        (AMOUNTS.with_columns(pl.col("y").exp()), pl.col("y").log()),
    ],
)
def test_a_column_that_gives_the_target_away_is_set_aside(frame, column):
    frame = frame.with_columns(after=column)
    assert list(leaks(frame)) == ["after"]
    assert leaks(frame, keep="after") == {}


def test_a_leak_by_blanks_is_named_at_the_top(cli):
    CLASSES.with_columns(spent=pl.when(BOUGHT).then(SPEND)).write_csv("t.csv")
    for command in (("analyze", "--out", "out"), ("train", "--out", "m.json")):
        top = cli(*command, "t.csv", "--target", "y").out.splitlines()[2]
        assert "Set aside spent" in top
        assert "where it is blank" in top
    assert "spent" not in lw.load("out/model.json").schema.by_name


def test_strong_columns_small_tables_and_plain_fits_are_left_alone():
    assert leaks(CLASSES.with_columns(strong=BOUGHT ^ (pl.int_range(2000) % 100 == 0))) == {}
    assert leaks(CLASSES.with_columns(after=BOUGHT)[:499]) == {}
    assert "after" in lw.Tree().fit(CLASSES.with_columns(after=BOUGHT), "y").schema.by_name
    one_giant = AMOUNTS.with_columns(
        pl.col("amount", "y").fill_null(0) + 1e6 * (pl.int_range(2000) == 7)
    )
    assert leaks(one_giant) == {}


@pytest.mark.parametrize(
    ("total", "formula"),
    [
        (pl.col("a") + pl.col("b"), "y = a + b"),
        ((pl.col("c") - pl.col("a") - pl.col("b")).round(2), "y = c - a - b"),
        (pl.col("a") + pl.col("steps").fill_null(0) * 1.0 + pl.col("b"), "y = steps + a + b"),
        (pl.col("a") + pl.col("b") + 500 * (pl.int_range(300) == 9), "y = a + b"),
        (pl.col("a") + 2 * pl.col("b"), None),
        (pl.col("a") + pl.col("b") + pl.lit(RNG.normal(size=300)), None),
    ],
)
def test_terms_of_an_exact_sum(total, formula):
    terms = dict(zip("abc", np.random.default_rng(1).uniform(0, 100, (3, 300)), strict=True))
    found = leaks(AMOUNTS[:300].with_columns(**terms).with_columns(y=total))
    assert found == ({} if formula is None else dict.fromkeys(formula.split()[2::2], formula))


def test_when_every_column_leaks_the_error_says_how_to_go_on():
    with pytest.raises(lw.InputError, match="--keep after"):
        lw.analyze(CLASSES.select("y", after=BOUGHT), "y")


def test_public_leaks(public):
    assert leaks(public("bike-hour.csv"), "cnt") == dict.fromkeys(
        ["casual", "registered"], "cnt = casual + registered"
    )
    assert leaks(public("mushrooms.csv"), "type") == {}


def test_a_dominant_column_is_asked_about_with_the_figures_without_it(public):
    table = lw.read(public("bank-full.csv"))
    analysis = lw.analyze(table, "y", folds=3)
    without = lw.cross_validate(lw.Scorecard(), table, "y", ignore="duration", folds=3).metrics
    assert (analysis.dominant.column, analysis.dominant.without.metrics) == ("duration", without)
    assert "Is duration known at the time of the decision?" in analysis.to_html()
    assert f"{without['auc']:.3f} instead of" in analysis.to_html()
    assert lw.analyze(public("telco-churn.csv"), "Churn", folds=2).dominant is None
