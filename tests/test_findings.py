"""The sentences and figures of one report agree with one another."""

import numpy as np
import polars as pl
import pytest
from business_tables import draw_outcomes

import leafwise as lw
from leafwise.views.decisions import slider_data
from leafwise.views.findings import findings


def join_findings(analysis):
    return " ".join("".join(finding) for finding in findings(analysis))


def generate_rare_fraud(seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((12_000, 6)).round(1)
    fraud = draw_outcomes(rng, x[:, :5].sum(axis=1) * 0.45 - 5.3)
    return pl.DataFrame(x, list("abcdef")).with_columns(fraud=fraud)


@pytest.mark.parametrize("seed", range(2))
def test_analyze_and_compare_recommend_alike_for_a_rare_outcome(seed):
    table = generate_rare_fraud(seed)
    analysis = lw.analyze(table, "fraud")
    learners = {"tree": lw.Tree(), "scorecard": lw.Scorecard(), "boosted": lw.Boosted()}
    assert analysis.recommended == "scorecard"
    assert lw.compare(table, "fraud", learners=learners).recommended != "tree"
    text = join_findings(analysis)
    assert "Use the scorecard" in text
    assert "always naming the commonest" not in text
    assert "No model is" not in text


def test_driver_with_only_small_groups_is_not_compared_with_itself():
    rng = np.random.default_rng(0)
    codes = np.arange(400) // 5
    table = {"city": [f"c{code}" for code in codes], "y": draw_outcomes(rng, 6.0 * (codes % 2) - 3)}
    analysis = lw.analyze(table, "y", group=False)
    assert "city is the strongest driver." in join_findings(analysis)
    assert "others" not in "".join(findings(analysis)[1])


def test_undefined_skill_is_not_printed_as_nan():
    table = {"t": np.arange(200) / 2, "x": np.arange(200) % 7, "y": [1, 0] * 10 + [0] * 180}
    analysis = lw.analyze(table, "y", time="t")
    assert np.isnan(analysis.skills["tree"])
    assert "nan" not in str(analysis).split()


@pytest.mark.parametrize(
    "policy",
    [
        lw.Policy(costs={("yes", "no"): 5, ("no", "yes"): 1}),
        lw.Policy(contact_cost=5, value="monthly_fee", success_rate=0.5, budget=400),
    ],
)
def test_matrix_precision_and_recall_are_at_the_threshold_in_use(policy):
    validation = lw.cross_validate(lw.Tree(), "example:churn", "churned", policy=policy)
    matrix = validation.decisions.matrix
    assert validation.matrix == pytest.approx(matrix)
    assert validation.metrics["recall"] == pytest.approx(matrix[1, 1] / matrix[1].sum())
    assert validation.metrics["precision"] == pytest.approx(matrix[1, 1] / matrix[:, 1].sum())
    slider = slider_data(validation)
    assert slider["found"][slider["start"]] == pytest.approx(matrix[1, 1], abs=0.01)


def test_leak_question_is_not_asked_of_an_ordinary_strong_driver(public):
    assert lw.analyze(public("insurance.csv"), "charges").dominant is None
    assert lw.analyze(public("titanic.csv"), "Survived").dominant is None


def test_shared_blanks_are_not_a_repeat():
    rng = np.random.default_rng(0)
    is_broken = pl.Series(rng.random(3000) < 0.4)
    table = pl.DataFrame(rng.standard_normal((3000, 2)), ["a", "b"])
    table = table.with_columns(y=table["a"] + 5 * is_broken.cast(int) + rng.standard_normal(3000))
    ranking = lw.rank(table.with_columns(pl.when(~is_broken).then(pl.col("a", "b"))), "y")
    assert [driver.repeats for driver in ranking.drivers] == [None, None]


def test_skewed_amount_has_medians():
    rng = np.random.default_rng(0)
    is_large = rng.random(2001) < 0.3
    amounts = rng.lognormal(3 + is_large, 1)
    analysis = lw.analyze({"size": np.where(is_large, "large", "small"), "y": amounts}, "y")
    assert analysis.medians.overall == pytest.approx(np.median(amounts))
    assert analysis.medians.by_group["large"] == pytest.approx(np.median(amounts[is_large]))
    assert analysis.validation.baselines["mae"] == pytest.approx(
        np.abs(amounts - np.median(amounts)).mean()
    )
    assert "has a median of" in join_findings(analysis)
