import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import best_gain, from_counts, gain, impurity, mixed_table

import leafwise as lw

# Weka 3.6.14's InfoGainAttributeEval on churn.arff, best first.
WEKA_GAINS = {
    "HOUSE": 0.0461296,
    "OVERAGE": 0.0435518,
    "OVER_15MINS_CALLS_PER_MONTH": 0.0350337,
    "LEFTOVER": 0.013648,
    "INCOME": 0.0100534,
    "AVERAGE_CALL_DURATION": 0.0088899,
    "HANDSET_PRICE": 0.007624,
    "REPORTED_SATISFACTION": 0.0003062,
    "COLLEGE": 0.0001553,
    "CONSIDERING_CHANGE_OF_PLAN": 0.0001193,
    "REPORTED_USAGE_LEVEL": 0.0000388,
}


def gains(ranking):
    return dict(ranking.frame.select("column", "gain").rows())


@pytest.mark.parametrize(
    ("groups", "entropy", "expected"),
    [
        ([(4, 1), (3, 2)], 0.8813, 0.0349),
        ([(12, 1), (4, 13)], 0.9968, 0.3812),
        ([(7, 1), (4, 6), (5, 7)], 0.9968, 0.1362),
    ],
)
def test_worked_examples(groups, entropy, expected):
    ranking = lw.rank(from_counts(*groups), "y")
    assert (ranking.impurity, gains(ranking)["x"]) == pytest.approx((entropy, expected), abs=5e-5)


def test_a_constant_column_gains_nothing():
    frame = from_counts((4, 1), (3, 2)).with_columns(same=pl.lit("a"), one=1)
    found = gains(lw.rank(frame, "y", keep=["same", "one"]))
    assert (found["same"], found["one"]) == (0, 0)


def test_gains_equal_wekas(public):
    found = gains(lw.rank(public("churn.arff"), "LEAVE"))
    assert list(found) == list(WEKA_GAINS)
    assert found == pytest.approx(WEKA_GAINS, abs=6e-8)


def test_mushrooms(public):
    ranking = lw.rank(lw.read(public("mushrooms.csv")).frame.drop_nulls(), "type")
    assert ranking.schema.rows == 5644
    assert ranking.drivers[0].column == "odor"
    assert (ranking.impurity, ranking.drivers[0].gain) == pytest.approx((0.9594, 0.8597), abs=5e-5)


@given(st.integers(0, 10**6), st.sampled_from([0, 2, 3]), st.sampled_from(["gain", "gini"]))
def test_measures_match_their_definitions(seed, classes, measure):
    frame = mixed_table(seed, 50, classes)
    criterion = {"gain": "entropy", "gini": "gini"}[measure] if classes else "variance"
    found = gains(lw.rank(frame, "y", measure=measure, cuts="best"))
    by_kind = frame.group_by("kind").agg("y")["y"].to_list()
    assert found["kind"] == pytest.approx(gain(by_kind, criterion) / 50)
    for name in ("amount", "steps"):
        assert found[name] == pytest.approx(best_gain(frame.select(name, "y"), "y", criterion) / 50)
    if classes:
        ratio = gain(by_kind, "entropy") / impurity(frame["kind"].to_list(), "entropy")
        assert gains(lw.rank(frame, "y", measure="gain-ratio"))["kind"] == pytest.approx(ratio)


def test_groups_give_the_intervals_and_their_rates():
    x = [*range(30)] * 10 + [None] * 20
    frame = {"x": x, "y": ["hit" if value is None or 10 <= value < 20 else "miss" for value in x]}
    assert lw.rank(frame, "y").groups.select("group", "rows", "rate").rows() == [
        ("at most 9", 100, 0.0),
        ("10 to 19", 100, 1.0),
        ("over 19", 100, 0.0),
        ("blank", 20, 1.0),
    ]


def test_gain_never_exceeds_what_the_target_holds():
    frame = {"refund": [0] * 38 + [12.5, 80.0], "y": ["fraud"] + ["fine"] * 39}
    for cuts in ("mdl", "best"):
        assert 0 <= gains(lw.rank(frame, "y", cuts=cuts))["refund"] < 0.005


@pytest.mark.parametrize("measure", ["gain", "gain-ratio", "gini"])
@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("values", [40, 400])
def test_many_rare_values_do_not_come_first_by_chance(measure, numeric, values):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        plan = rng.random(1000) < 0.5
        y = rng.lognormal(0.3 * plan) if numeric else rng.random(1000) < 0.3 + 0.12 * plan
        frame = {"town": [f"t{n}" for n in rng.integers(0, values, 1000)], "plan": plan, "y": y}
        assert lw.rank(frame, "y", measure=measure).drivers[0].column == "plan"


def test_many_values_that_matter_do_come_first():
    rng = np.random.default_rng(0)
    town, plan = rng.integers(0, 100, 2000), rng.random(2000) < 0.5
    y = rng.random(2000) < 0.1 + 0.6 * (town % 2) + 0.15 * plan
    assert (
        lw.rank({"plan": plan, "town": [f"t{n}" for n in town], "y": y}, "y").drivers[0].column
        == "town"
    )


@pytest.mark.parametrize("classes", [0, 2])
def test_a_driver_that_repeats_another_is_marked(classes):
    frame = mixed_table(0, 5000, classes, blanks=0).with_columns(
        cents=pl.col("amount") * 100, label="the " + pl.col("kind")
    )
    repeats = dict(lw.rank(frame, "y").frame.select("column", "repeats").drop_nulls().rows())
    assert repeats == {"cents": "amount", "label": "kind"}


def test_a_large_table_is_ranked_from_bins():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200_000)
    frame = {"noise": rng.normal(size=len(x)), "x": x, "y": x > 0.5}
    ranking = lw.rank(frame, "y")
    assert gains(ranking) == pytest.approx({"x": ranking.impurity, "noise": 0}, abs=0.01)


def test_a_target_in_steps_gets_exactly_its_steps():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x, prices = rng.random(500), rng.uniform(1, 100, 3).round(2)
        assert len(lw.rank({"x": x, "y": prices[np.digitize(x, [0.3, 0.7])]}, "y").groups) == 3


@pytest.mark.parametrize("cuts", ["mdl", "best"])
def test_among_many_columns_of_noise_none_is_called_a_driver(cuts):
    false_alarms = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        frame = {f"c{i}": rng.choice(["a", "b"], 200) for i in range(30)}
        frame |= {f"x{i}": rng.normal(size=200) for i in range(10)} | {"y": rng.random(200) < 0.5}
        false_alarms += any(driver.informative for driver in lw.rank(frame, "y", cuts=cuts).drivers)
    assert false_alarms <= 1


def test_an_overview_keeps_the_telling_categories():
    town = np.repeat(np.arange(30), [15, 15] + [60] * 28)
    y = np.random.default_rng(0).normal(size=len(town)) + 9 * (town == 0) - 9 * (town == 1)
    overview = lw.rank({"town": [f"t{n}" for n in town], "y": y}, "y").drivers[0].overview
    assert (overview[0].label, overview[-1].label) == ("t0", "t1")
    assert "one of 22 others" in [group.label for group in overview]


def test_only_a_column_that_tells_the_date_repeats_it(public):
    def repeats(ranking):
        return dict(ranking.frame.select("column", "repeats").drop_nulls().rows())

    assert repeats(lw.rank(lw.example(), "churned", keep="joined")) == {
        "months_subscribed": "joined"
    }
    bikes = lw.rank(public("bike-day.csv"), "cnt", ignore=["casual", "registered"], keep="dteday")
    assert "dteday" not in repeats(bikes).values()
