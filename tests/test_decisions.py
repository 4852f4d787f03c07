"""Policies, action lists and comparisons."""

import json

import numpy as np
import polars as pl
import pytest
from reference import TINY, from_counts, mixed_table
from scipy import stats

import leafwise as lw
from leafwise.analysis.recommendation import compute_paired_difference
from leafwise.models import kinds

# Rates of 60%, 20% and 5%.
HISTORY = from_counts((60, 40), (20, 80), (5, 95))
MODEL = TINY.fit(HISTORY, "y")
CAMPAIGN = lw.Policy(contact_cost=10, value=200, success_rate=0.5)
NEW = HISTORY.select(
    "x", name=pl.format("n{}", pl.int_range(300)), worth=pl.int_range(300) % 50 * 10
)


def test_a_campaigns_threshold_profit_and_break_even():
    made = lw.evaluate(MODEL, HISTORY, policy=CAMPAIGN).decisions
    assert (made.threshold, made.profit) == pytest.approx((0.1, 80 * 100 - 200 * 10))
    assert made.profit_if_always == pytest.approx((0, 85 * 100 - 300 * 10))
    assert made.break_even == pytest.approx(200 * 10 / (80 * 200))
    assert made.curve.select("rows", "profit").rows() == [
        (0, 0),
        (100, 5000),
        (200, 6000),
        (300, 5500),
    ]


def test_a_budget_shares_a_tie_evenly_in_any_row_order():
    for rows in (HISTORY, HISTORY.reverse()):
        made = lw.evaluate(
            MODEL.with_policy(CAMPAIGN), rows, policy=lw.Policy(budget=1500)
        ).decisions
        assert made.profit == pytest.approx(5000 + 500)


def test_a_cost_matrix_is_echoed_and_implies_its_threshold():
    result = lw.evaluate(MODEL, HISTORY, policy=lw.Policy(costs={("yes", "no"): 9, "no:yes": 1}))
    assert (result.decisions.threshold, result.decisions.profit) == pytest.approx(
        (0.1, -(120 + 5 * 9))
    )
    assert "Predicting no when y is really yes costs 9." in " ".join(str(result).split())


def test_costs_for_many_classes_pick_the_least_expected_cost():
    frame = {"x": ["p"] * 10 + ["q"] * 5, "y": list("aaaaaabbbc" + "aaaab")}
    costs = {(a, p): 20 if a == "c" else 1 for a in "abc" for p in "abc" if a != p}
    model = TINY.fit(frame, "y").with_policy(lw.Policy(costs=costs))
    listed = lw.action_list(model, {"x": ["p", "q"]}).frame
    assert listed.select("x", "prediction", "action").rows() == [("q", "a", "a"), ("p", "a", "c")]
    assert lw.evaluate(model, frame).decisions.profit == -10


def test_german_credit_with_its_published_costs(public):
    policy = lw.Policy(costs={(2, 1): 5, (1, 2): 1})
    made = lw.cross_validate(
        lw.Tree(), public("german-credit.csv"), "default", policy=policy
    ).decisions
    assert made.threshold == pytest.approx(1 / 6)
    assert made.profit_if_always == (-1500, -700)
    assert made.profit > max(made.profit_if_likeliest, -700)


def test_a_base_rate_undoes_undersampling(tmp_path):
    sampled = from_counts((60, 4), (20, 8), (5, 10))
    truth = from_counts((60, 400), (20, 800), (5, 1000))
    policy = lw.Policy(base_rate=85 / 2285)
    lw.train(sampled, "y", learner=TINY, policy=policy, positive="yes").save(tmp_path / "m.json")
    moved, true = lw.load(tmp_path / "m.json").predict(truth), TINY.fit(truth, "y").predict(truth)
    np.testing.assert_allclose(moved["probability_yes"], true["probability_yes"])
    result = lw.cross_validate(TINY, sampled, "y", positive="yes", policy=policy)
    assert result.baselines["accuracy"] == pytest.approx(2200 / 2285)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"contact_cost": 1, "value": 9}, "--success-rate"),
        ({"contact_cost": 1, "value": 9, "success_rate": 30}, "such as 0.3"),
        ({"contact_cost": -1}, "0 or more"),
        ({"budget": 100}, "--budget needs"),
        ({"costs": {"yes:no": 5}}, "always pays to predict yes"),
        ({"costs": {"yes:yes": 5, "no:no": 1}}, "pays to be wrong"),
        ({"costs": {"yes:nope": 5}}, "no class 'nope'"),
        ({"costs": {"yes": 5}}, "ACTUAL:PREDICTED"),
        ({"costs": {"yes:no": 5}, "value": 3}, "either"),
    ],
)
def test_mistaken_policies_are_refused(options, message):
    with pytest.raises(lw.InputError, match=message):
        MODEL.with_policy(lw.Policy(**options))


def test_the_list_is_best_first_and_ties_ignore_file_order():
    policy = CAMPAIGN.updated(lw.Policy(budget=1509))
    one, other = (lw.action_list(MODEL, rows, policy=policy) for rows in (NEW, NEW.reverse()))
    assert one.frame.equals(other.frame)
    assert one.frame["expected_value"].to_list() == pytest.approx(
        [50] * 100 + [10] * 100 + [-5] * 100
    )
    assert one.frame["action"].to_list() == ["contact"] * 150 + ["skip"] * 150
    assert (one.tied, one.expected_gain) == ((100, 50), pytest.approx(5500))
    chosen = one.frame["name"][100:150].str.slice(1).cast(int)
    assert 135 < chosen.mean() < 165


def test_value_may_be_a_column():
    rows = NEW.with_columns(pl.when(pl.col("name") != "n49").then("worth"))
    actions = lw.action_list(MODEL, rows, policy=CAMPAIGN.updated(lw.Policy(value="worth")))
    listed = actions.frame
    expected = listed["probability_yes"] * 0.5 * listed["worth"] - 10
    np.testing.assert_allclose(listed["expected_value"], expected, atol=1e-9)
    assert listed["expected_value"][:-1].is_sorted(descending=True)
    assert listed.select("name", "action").row(-1) == ("n49", "skip")
    assert actions.acted == (expected > 1e-9).sum()


def test_the_policy_is_saved_and_the_budget_can_change(cli):
    stakes = ("--contact-cost", 5, "--value", "monthly_fee", "--success-rate", 0.9, "--budget", 500)
    assert (
        cli("train", "example:churn", "--target", "churned", *stakes, "--out", "m.json").code == 0
    )
    score, data = ("score", "m.json", "example:churn", "--json", "--out"), lw.example()
    first = json.loads(cli(*score, "a.xlsx").out)
    assert (first["acted"], first["left_off"]) == (100, (data["churned"] == "yes").sum())
    assert lw.read("a.xlsx").frame["churned"].unique().to_list() == ["no"]
    where = 'region IN (north, "south") AND age >= 40'
    second = json.loads(cli(*score, "a.csv", "--top", 7, "--where", where, "--include-known").out)
    assert second["acted"] == 7
    assert second["rows"] == len(
        data.filter(pl.col("region").is_in(["north", "south"]), pl.col("age") >= 40)
    )


def test_analyze_writes_an_action_list(cli):
    done = cli(
        "analyze",
        "example:churn",
        "--target",
        "churned",
        "--score",
        "example:churn",
        "--top",
        9,
        "--out",
        "o",
    )
    assert "Act: the first 9 rows" in done.out
    assert lw.read("o/actions.xlsx").frame["probability_yes"].is_sorted(descending=True)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("n > 1 and n <= 3", [2, 3]),
        ("pay plan = CASH or (n != 1 AND day < 2024-01-03)", [1, 2]),
        ('`pay plan` NOT IN ("it\'s, or", cash)', [3]),
        ("pay_plan is blank", [4]),
        ("day is not null and n in (1, 4)", [1]),
    ],
)
def test_where(where, kept):
    days = ["2024-01-01", "2024-01-02", "2024-01-03", None]
    frame = {"n": [1, 2, 3, 4], "pay plan": ["cash", "it's, or", "card", None], "day": days}
    assert lw.read(frame, where=where).frame["n"].to_list() == kept


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("n >", "a value at character 4"),
        ("n > 1 )", "character 7"),
        ("m > 1", "no column 'm'"),
        ("n > lots", "not a number"),
        ("k < a", "holds categories"),
        ("n > 9", "No row"),
        ("__import__('os').getcwd()", "at character 11"),
        ("(" * 999, "too many brackets"),
    ],
)
def test_mistakes_in_where(where, message):
    with pytest.raises(lw.InputError, match=message):
        lw.read({"n": [1, 2], "k": ["a", "b"]}, where=where)


def test_the_corrected_interval():
    gaps = np.random.default_rng(0).normal(size=10)
    expected = stats.t.interval(0.95, 9, gaps.mean(), np.sqrt((1 / 10 + 1 / 9) * gaps.var(ddof=1)))
    assert compute_paired_difference(gaps, 1 / 9)[1:] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("options", [{}, {"holdout": 0.5}])
def test_compare_recommends_the_simplest_that_is_not_clearly_worse(classes, options):
    learners = {
        "big": lw.Tree(max_leaves=24),
        "stump": lw.Tree(max_leaves=2),
        "whole": lw.Tree.cart(),
    }
    result = lw.compare(mixed_table(0, 4000, classes), "y", learners=learners, **options)
    assert [(one.name, one.clearly_worse) for one in result.contenders] == [
        *(("stump", True), ("big", False), ("whole", True))
    ]
    assert "Use big." in str(result)


def test_compare_uses_profit_when_given_costs_and_includes_new_kinds(cli, monkeypatch):
    monkeypatch.setitem(kinds.KINDS, "twin", lw.Tree(max_leaves=15))
    options = ("--cost", "yes:no=5", "--cost", "no:yes=1", "--json", "--out", "c.html")
    result = json.loads(cli("compare", "example:churn", "--target", "churned", *options).out)
    assert result["measure"] == "profit"
    assert {model["model"] for model in result["models"]} == set(kinds.KINDS)


def test_crossing_curves_are_pointed_out():
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.5
    # One column is certain of a few positives. The other, in a larger group, is wary of negatives.
    frame = {
        "sure": y & (rng.random(4000) < 0.5),
        "wary": rng.random(4000) < np.where(y, 0.1, 0.65),
    }
    learners = {"one": lw.Tree.cart(max_depth=1), "two": lw.Tree.cart(max_depth=1, min_leaf=1000)}
    result = lw.compare(frame | {"y": y}, "y", learners=learners, positive=True, folds=4)
    assert result.crossings == (("one", "two"),)
    assert "curves of one and two cross" in str(result)


def test_a_value_known_only_afterwards_is_refused():
    frame = HISTORY.with_columns(spend=(pl.col("y") == "yes") * 80.0)
    with pytest.raises(lw.InputError, match="spend gives y away"):
        lw.cross_validate(
            TINY, frame, "y", ignore="spend", policy=CAMPAIGN.updated(lw.Policy(value="spend"))
        )


def test_counted_rows_count_in_evaluation_and_against_the_budget():
    counted = HISTORY.group_by("x", "y").len("n")
    model = TINY.fit(counted, "y", count="n").with_policy(CAMPAIGN)
    expected = lw.evaluate(MODEL, HISTORY, policy=CAMPAIGN).metrics
    assert lw.evaluate(model, counted).metrics == pytest.approx(expected)
    new = {"x": ["group 1", "group 0"], "n": [80, 30]}
    actions = lw.action_list(model, new, policy=lw.Policy(budget=1000))
    assert (actions.acted, actions.expected_gain) == (1, pytest.approx(30 * 50))


def test_with_survey_weights_totals_are_in_real_rows():
    frame = HISTORY.with_columns(w=np.random.default_rng(0).lognormal(size=300))
    result = lw.cross_validate(TINY, frame, "y", weight="w", policy=lw.Policy(top=50))
    plain = lw.cross_validate(TINY, HISTORY, "y")
    assert (result.rows, result.decisions.matrix[:, 1].sum()) == pytest.approx((300, 50))
    assert np.ptp(result.intervals["accuracy"]) > 1.2 * np.ptp(plain.intervals["accuracy"])


def test_a_campaign_that_cannot_pay_says_so():
    result = lw.evaluate(MODEL, HISTORY, policy=CAMPAIGN.updated(lw.Policy(contact_cost=150)))
    assert "Acting does not pay" in str(result)


def test_compare_says_when_nothing_beats_guessing():
    assert "No model does better" in str(lw.compare(from_counts((50, 50), (50, 50)), "y"))


def test_a_budget_does_not_blur_a_comparison(public):
    """A tree's whole segment is in or out of the budget, fold by fold."""
    policy = lw.Policy(contact_cost=10, value=300, success_rate=0.25, budget=2000)
    learners = {"tree": lw.Tree(), "scorecard": lw.Scorecard()}
    frame = lw.compare(public("telco-churn.csv"), "Churn", learners=learners, policy=policy).frame
    assert frame["behind"].max() == pytest.approx(frame["profit"].max() - frame["profit"].min())
    assert (frame["high"] - frame["low"]).max() < 0.5 * frame["profit"].max()


def test_a_limit_that_costs_money_and_a_model_that_loses_are_pointed_out():
    def said(rows, target, **stakes):
        return str(
            lw.cross_validate(lw.Tree.cart(max_depth=3), rows, target, policy=lw.Policy(**stakes))
        )

    campaign = {"contact_cost": 5, "value": 200, "success_rate": 0.3}
    assert "leaves money" in said("example:churn", "churned", **campaign, budget=500)
    assert "leaves money" not in said("example:churn", "churned", **campaign, budget=50_000)
    costs = {"yes:no": 5, "no:yes": 1}
    assert "does not pay" not in said("example:churn", "churned", costs=costs)
    assert "does not pay" in said("example:loans", "written_off", costs=costs)
