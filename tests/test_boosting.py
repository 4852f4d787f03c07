import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import best_gain, mixed_table
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import leafwise as lw
from leafwise.engine.gradients.coding import Coding
from leafwise.engine.gradients.division import Terms
from leafwise.engine.gradients.sprout import GAIN, Bounds, Grower
from leafwise.engine.problem import pose


@given(st.integers(0, 10**6), st.sampled_from([1, 6]))
def test_the_gradient_split_equals_brute_force(seed, min_leaf):
    table = mixed_table(seed, 38, classes=0).drop("kind")
    problem = pose(table, "y")
    coding = Coding.of(problem.schema.columns, problem.arrays, {})
    grower = Grower(coding.encode(problem.arrays, 38), coding, 2)
    grower.pairs[:, 0], grower.pairs[:, 1] = problem.rows.outcome, 1
    gain = grower.grow(Terms(float(min_leaf)), Bounds(2)).sums[0, GAIN]
    assert gain == pytest.approx(best_gain(table, "y", "variance", min_leaf), rel=1e-5)


@pytest.mark.parametrize("rows", [3000, 70_000])
@pytest.mark.parametrize("peer", [HistGradientBoostingClassifier, HistGradientBoostingRegressor])
def test_the_same_trees_as_scikit_learn(peer, rows):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 20, (rows, 4)).astype(float)
    y = np.sin(x[:, 0] / 3) + x[:, 1] * x[:, 2] / 200 + rng.standard_normal(rows)
    y = y > 0.5 if peer is HistGradientBoostingClassifier else y
    table = pl.DataFrame(x).with_columns(y=y)
    ours = lw.Boosted(trees=15, max_leaves=6, min_leaf=1, column_share=1).fit(table, "y")
    options = {"max_leaf_nodes": 6, "min_samples_leaf": 1, "early_stopping": False}
    theirs = peer(max_iter=15, l2_regularization=1, **options).fit(x, y)
    expected = theirs.predict_proba(x)[:, 1] if y.dtype == bool else theirs.predict(x)
    np.testing.assert_allclose(ours.estimates_for(table)[:, -1], expected, atol=1e-4)


def test_threads_change_nothing():
    table, made = mixed_table(0, 70_000), []
    for threads in (1, 2):
        lw.set_threads(threads)
        made.append(lw.Boosted(trees=5).fit(table, "y").to_plain())
    assert made[0] == made[1]


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_it_stops_by_itself_and_comes_back_from_its_file(tmp_path, classes):
    table, new = (mixed_table(seed, 2000, classes) for seed in (0, 1))
    model = lw.Boosted().fit(table, "y")
    long = lw.Boosted(trees=600).fit(table, "y")
    loss = "log_loss" if classes else "rmse"
    assert lw.evaluate(model, new).metrics[loss] < lw.evaluate(long, new).metrics[loss]
    model.save(tmp_path / "m")
    assert lw.load(tmp_path / "m").score(new).equals(model.score(new))
    assert model.importance["column"][0] == "amount"


def test_reasons_name_what_pushed_each_row():
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, 2, (3, 3000))
    table = pl.DataFrame({"a": a, "b": b, "c": c, "y": 5 * a + 2 * b + rng.normal(0, 0.1, 3000)})
    scored = lw.Boosted().fit(table, "y").score({"a": [1, 1, 0], "b": [1, 0, 0], "c": [0, 0, 0]})
    assert scored["reason_1"].to_list() == ["a is 1", "a is 1", "a is 0"]
    assert [reason == f"b is {b}" for reason, b in scored["reason_2", "b"].rows()] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("tree", ["0.1 0 0 3 1", "0.1 1 9 3 1;0;0", "0.1 1 0", "nan"])
def test_a_damaged_tree_is_refused(tmp_path, tree):
    lw.Boosted(trees=2).fit(mixed_table(0, 200), "y").save(path := tmp_path / "m")
    content = json.loads(path.read_text())
    content["predictor"]["trees"][0] = tree
    path.write_text(json.dumps(content))
    with pytest.raises(lw.InputError, match="damaged"):
        lw.load(path)


def test_lookahead_finds_an_interaction_that_greed_passes_over():
    rng = np.random.default_rng(0)
    a, b, c = rng.random((3, 4000))
    table = {
        "a": a,
        "b": b,
        "c": c,
        "y": 3.0 * ((a > 0.5) ^ (b > 0.5)) + c + rng.normal(0, 0.3, 4000),
    }
    careful, greedy = (lw.Tree(max_leaves=4, lookahead=on).fit(table, "y") for on in (True, False))
    assert (
        lw.evaluate(greedy, table).metrics["r2"]
        < 0.5
        < 0.85
        < lw.evaluate(careful, table).metrics["r2"]
    )
