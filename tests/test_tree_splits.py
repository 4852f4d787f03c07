"""The splits that trees choose, against brute force and scikit-learn."""

import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import TINY, best_gain, gain, mixed_table, segments_by_rule
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import leafwise as lw
from leafwise.engine import bins, counts, memory

seeds = st.integers(0, 10**6)


def groups_of(model, frame):
    segments = frame.select("y", segment=model.predict(frame)["segment"])
    return segments.group_by("segment").agg("y")["y"].to_list()


def same_division(ours, theirs):
    return len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))


@given(seeds, st.sampled_from([0, 2, 3, 4]), st.sampled_from(["gini", "entropy"]))
def test_a_stump_finds_the_best_of_every_split(seed, classes, criterion):
    frame = mixed_table(seed, 40, classes)
    model = lw.Tree.cart(max_depth=1, criterion=criterion).fit(frame, "y")
    measure = criterion if classes else "variance"
    assert gain(groups_of(model, frame), measure) == pytest.approx(best_gain(frame, "y", measure))


@given(seeds, st.integers(2, 15))
def test_min_leaf_limits_numeric_cuts_and_nothing_more(seed, min_leaf):
    frame = mixed_table(seed, 40).drop("kind")
    groups = groups_of(lw.Tree.cart(max_depth=1, min_leaf=min_leaf).fit(frame, "y"), frame)
    assert min(map(len, groups)) >= min_leaf
    assert gain(groups, "gini") == pytest.approx(best_gain(frame, "y", "gini", min_leaf))


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
@pytest.mark.parametrize("limit", [{"max_depth": 4}, {"max_leaves": 11}])
def test_cart_divides_numbers_as_scikit_learn_does(criterion, limit):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(3000, 5)).astype(np.float32)
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=3000)
    options = {"max_depth": limit.get("max_depth"), "max_leaf_nodes": limit.get("max_leaves")}
    if criterion == "squared_error":
        peer, ours = DecisionTreeRegressor(min_samples_leaf=60, **options), {}
    else:
        y, ours = np.digitize(y, [-0.5, 1.0]), {"criterion": criterion}
        peer = DecisionTreeClassifier(min_samples_leaf=60, **ours, **options)
    frame = pl.DataFrame(x).with_columns(y=y)
    predicted = lw.Tree.cart(min_leaf=60, **ours, **limit).fit(frame, "y").predict(frame)
    assert same_division(predicted["segment"], peer.fit(x, y).apply(x))
    np.testing.assert_allclose(predicted["prediction"], peer.predict(x))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("multiway", [False, True])
def test_histograms_over_many_blocks_give_the_exact_tree(monkeypatch, classes, multiway):
    frame = mixed_table(3, 4000, classes).with_columns(pl.col("amount").round(1))
    learner = lw.Tree(guarded=False, max_leaves=None, min_leaf=15, multiway=multiway)
    exact = learner.fit(frame, "y").predict(frame)
    monkeypatch.setattr(bins, "EXACT_ROWS", 0)
    monkeypatch.setattr(memory, "BLOCK_ROWS", 700)
    for batch in (2**23, 3000):
        monkeypatch.setattr(counts, "_BATCH_FLOATS", batch)
        binned = learner.fit(frame, "y").predict(frame)
        assert same_division(exact["segment"], binned["segment"])
        np.testing.assert_allclose(exact[:, -2], binned[:, -2], atol=1e-9)


def test_a_large_table_keeps_rare_values_and_many_categories():
    rng = np.random.default_rng(0)
    rows = 300_000
    flag, code = np.zeros(rows), rng.integers(0, 600, rows)
    flag[[5, 150_001, 299_000]] = 1
    frame = pl.DataFrame({"flag": flag, "code": code, "y": (flag > 0) | (code % 7 == 0)})
    frame = frame.with_columns(pl.format("c{}", "code").alias("code"))
    model = lw.Tree.cart().fit(frame, "y")
    assert model.predict(frame)["prediction"].equals(frame["y"], check_names=False)
    assert len(model.leaves) == 3


@pytest.mark.parametrize("learner", [lw.Tree(), lw.Tree.cart(max_depth=7)])
def test_the_model_is_the_same_on_any_number_of_threads(tmp_path, learner):
    frame = mixed_table(0, 280_000, classes=0)
    frame = frame.with_columns(w=np.random.default_rng(0).random(len(frame)) + 0.1)
    saved = set()
    for threads in (1, 2, 5):
        lw.set_threads(threads)
        learner.fit(frame, "y", weight="w").save(tmp_path / "model.json")
        saved.add((tmp_path / "model.json").read_text())
    assert len(saved) == 1


@given(seeds, st.sampled_from([0, 2, 3]), st.booleans())
def test_each_row_meets_the_rule_of_its_segment_and_no_other(seed, classes, multiway):
    learner = lw.Tree(guarded=False, max_leaves=12, min_leaf=2, multiway=multiway)
    model = learner.fit(mixed_table(seed, 80, classes, blanks=0.1 * (seed % 3)), "y")
    new = mixed_table(seed + 1, 60, classes, blanks=0.3, letters="abcdexyz")
    assert segments_by_rule(model, new) == [[s] for s in model.predict(new)["segment"]]


def test_blanks_are_split_on_in_any_column_order():
    frame = pl.DataFrame(
        {"age": [None, None, None, 31, 47, 52], "visits": [5, 9, 5, 9, 5, 9], "y": list("yyynnn")}
    )
    for order in itertools.permutations(frame.columns):
        model = TINY.fit(frame.select(order), "y")
        assert model.leaves["rule"].to_list() == ["age is not blank", "age is blank"]
    assert lw.rank(frame, "y").frame.row(0)[:2] == ("age", pytest.approx(1.0))


def test_repeated_values_do_not_hide_the_best_cut():
    rows = list(zip([1, 1, 2, 2, 2, 3], "aaabbb", strict=True))
    for order in sorted(set(itertools.permutations(rows)))[::7]:
        frame = pl.DataFrame(order, ["x", "y"], orient="row")
        stump = lw.Tree.cart(max_depth=1, criterion="entropy").fit(frame, "y")
        assert stump.leaves["rule"][0] == "x is at most 1"
        assert lw.rank(frame, "y", cuts="best").frame["gain"][0] == pytest.approx(0.459, abs=5e-4)


def test_cart_splits_for_no_gain_to_reach_an_interaction():
    frame = pl.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": list("nyyn")})
    assert TINY.fit(frame, "y").predict(frame)["prediction"].to_list() == list("nyyn")


def test_a_huge_offset_in_the_target_changes_nothing():
    frame = mixed_table(0, 500, classes=0).with_columns(pl.col("y").round(0) + 0.5)
    near, far = (
        lw.Tree.cart(max_depth=4).fit(frame.with_columns(pl.col("y") + offset), "y").leaves
        for offset in (0, 1e12)
    )
    assert near["rule"].equals(far["rule"])
    np.testing.assert_allclose(near["high"] - near["low"], far["high"] - far["low"], atol=1e-3)


@pytest.mark.parametrize("classes", [0, 2])
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_skipping_stretches_of_cuts_never_skips_the_best(classes, criterion):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        frame = mixed_table(seed, 250, classes).select("amount", "y", noise=rng.random(250))[
            ::-1, ::-1
        ]
        model = lw.Tree.cart(max_depth=1, criterion=criterion).fit(frame, "y")
        measure = criterion if classes else "variance"
        assert gain(groups_of(model, frame), measure) == pytest.approx(
            best_gain(frame, "y", measure)
        )
