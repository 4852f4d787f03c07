"""The default tree's size, its leaves, and scoring."""

import dataclasses
import itertools
import multiprocessing

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from reference import TINY, from_counts, mixed_table
from scipy import stats

import leafwise as lw
from leafwise.engine.problem import pose
from leafwise.engine.scorer import ENTROPY, Scoring
from leafwise.engine.search import Search
from leafwise.models.tree.grow import Limits, grow
from leafwise.models.tree.prune import Subtrees
from leafwise.threads import parallel_map


def test_leaves_with_the_same_verdict_stay_apart():
    leaves = lw.Tree().fit(from_counts((2, 98), (40, 60)), "y").leaves
    assert leaves["prediction"].to_list() == ["no", "no"]
    assert leaves["rate"].to_list() == [0.02, 0.40]
    assert leaves["probability_yes"].to_list() == pytest.approx([0.02, 0.40], abs=0.01)


def test_noise_seldom_earns_a_split():
    sizes = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        noise = {f"x{i}": rng.normal(size=600) for i in range(8)}
        noise |= {"zip": rng.integers(0, 60, 600).astype(str).astype(object) + "z"}
        sizes.append(len(lw.Tree().fit(noise | {"y": rng.random(600) < 0.3}, "y").leaves))
    assert sizes.count(1) >= 8


@pytest.mark.parametrize("options", [{}, {"max_leaves": 5}, {"max_depth": 2}, {"min_leaf": 900}])
def test_size_limits(options):
    model = lw.Tree(**options).fit(mixed_table(0, 20_000), "y")
    assert 3 <= len(model.leaves) <= options.get("max_leaves", 16)
    assert max(node.depth for node in model.nodes) <= options.get("max_depth", 15)
    assert model.leaves["rows"].min() >= options.get("min_leaf", 20)
    assert model.leaves["rows"].sum() == 20_000


@pytest.mark.parametrize("multiway", [False, True])
def test_pruning_finds_the_best_subtree_of_each_size(multiway):
    rows = pose(mixed_table(2, 300), "y").rows
    tree = grow(
        rows, Search(rows.bins, Scoring(ENTROPY, 5.0, 8 if multiway else 2)), Limits(None, 13)
    )
    splits, best = tree.splits, {}
    split_of = {node: split for split, node in enumerate(splits.node)}
    above = [split_of.get(parent, 0) for parent in splits.parent[splits.node]]
    for kept in map(np.array, itertools.product([False, True], repeat=len(above))):
        if (kept <= kept[above]).all():
            leaves = 1 + (splits.width[kept] - 1).sum()
            best[leaves] = max(best.get(leaves, 0), tree.gains[kept].sum())
    for limit in range(1, 14):
        kept = Subtrees.of(tree, limit).kept(limit)
        assert tree.gains[kept].sum() == pytest.approx(
            max(g for n, g in best.items() if n <= limit)
        )


def test_intervals_match_scipy():
    for leaf in TINY.fit(from_counts((2, 98), (4, 3)), "y").leaves.to_dicts():
        wilson = stats.binomtest(leaf["rows_yes"], leaf["rows"]).proportion_ci(method="wilson")
        assert (leaf["low"], leaf["high"]) == pytest.approx(wilson)
    for size in (2, 3, 5, 6, 40):
        y = np.random.default_rng(0).normal(size=size)
        frame = {"x": np.arange(size), "y": y}
        leaf = lw.Tree.cart(max_depth=0).fit(frame, "y", task="regression").leaves
        student = stats.t.interval(0.95, size - 1, y.mean(), stats.sem(y))
        assert leaf.select("low", "high").row(0) == pytest.approx(student, rel=1e-3)


def test_rules_are_simplified():
    x = np.arange(300) / 10
    kind = np.resize(["a", "b", "c", "d", "e", "f", "g"], 300)
    frame = {"x": x, "kind": kind, "y": (x > 10.05) & (x < 20.05) & (kind != "c")}
    leaves = TINY.fit(frame, "y").leaves.filter("prediction")
    assert leaves["rule"].to_list() == ["x is over 10.05 and at most 20.05 and kind is not c"]


def test_columns_are_matched_by_name_and_carried_through(file):
    model = TINY.fit(file("age,balance,y\n20,900,y\n60,10,n\n"), "y")
    scored = model.score(file("note,balance,AGE\nhi,0900.0,20\n"))
    assert scored.row(0)[:4] == ("hi", "0900.0", "20", "y")
    assert scored.columns[3:] == [
        *("prediction", "probability_n", "probability_y", "segment", "reason", "warning")
    ]
    with pytest.raises(lw.InputError, match="no column 'age'"):
        model.predict(file("note,balance\nhi,900\n"))


def test_an_input_column_is_never_overwritten():
    frame = pl.DataFrame({"segment": ["Retail, north", "Chef's: own", "Retail"] * 5})
    scored = TINY.fit(frame.with_columns(buy=pl.Series(list("ynn") * 5)), "buy").score(frame)
    assert scored["segment"].equals(frame["segment"])
    assert scored["leafwise_segment"].n_unique() == 2
    assert scored["reason"][:2].to_list() == [
        'segment is "Retail, north"',
        "segment is Chef's: own or Retail",
    ]


def test_an_unseen_category_takes_the_larger_branch_and_is_flagged():
    model = TINY.fit({"channel": ["web", "web", "shop"], "y": list("aab")}, "y")
    scored = model.score({"channel": ["web", "kiosk", " SHOP", None]})
    assert scored["prediction"].to_list() == list("aaba")
    assert scored["warning"].is_null().to_list() == [True, False, True, False]
    assert "'kiosk' was not seen" in scored["warning"][1]


def test_a_row_scores_alone_as_it_does_in_a_batch():
    frame = mixed_table(0, 500, classes=3)
    model = lw.Tree().fit(frame, "y")
    alone = pl.concat(model.predict(frame[row]) for row in range(30))
    assert_frame_equal(alone, model.predict(frame)[:30])
    assert model.predict(frame.clear()).schema == alone.schema


def test_a_tree_without_splits_still_predicts_every_row():
    model = lw.Tree.cart(max_leaves=1).fit(from_counts((1, 3), (1, 3)), "y")
    assert model.score({"z": [1, 2]})["reason"].to_list() == ["all rows"] * 2
    assert model.predict({"z": [1, 2]})["probability_yes"].to_list() == [0.25, 0.25]


def test_learners_and_models_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        lw.Tree().max_leaves = 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        TINY.fit(from_counts((1, 3), (3, 1)), "y").schema = None


@pytest.mark.parametrize(
    "options",
    [{"max_leaves": 0}, {"max_depth": -1}, {"min_leaf": 2.5}, {"criterion": "ginny"}, {"seed": -1}],
)
def test_bad_options_are_named(options):
    with pytest.raises(lw.InputError, match=next(iter(options))):
        lw.Tree(**options)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_thread_pool_works_after_a_fork():
    assert parallel_map(abs, [-1, -2]) == [1, 2]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(parallel_map, (abs, [-3, -4])).get(timeout=30) == [3, 4]


def test_smoothing_never_carries_a_leaf_far_from_its_rows():
    frame = {"tier": ["std"] * 300 + ["vip"] * 100, "y": [9.5, 10.5] * 150 + [99999.5, 1e5] * 50}
    assert lw.Tree().fit(frame, "y").leaves["prediction"][0] == pytest.approx(10, abs=0.1)
    tiny = lw.Tree().fit({"x": range(10, 130, 10), "y": ["a"] * 10 + ["b"] * 2}, "y")
    assert tiny.leaves["prediction"].to_list() == ["a", "b"]


def test_a_column_too_wide_for_a_branch_each_is_split_into_subsets():
    code = np.arange(2000) % 20
    model = lw.Tree(multiway=True).fit({"code": [f"c{n}" for n in code], "y": code < 7}, "y")
    assert sorted(model.leaves["rate"]) == [0, 1]


def test_categories_beyond_the_limit_count_as_unseen():
    code = np.arange(210_000) % 70_000
    frame = pl.DataFrame({"code": code, "y": code < 100}).with_columns(pl.format("c{}", "code"))
    model = lw.Tree.cart().fit(frame, "y", group=False)
    assert model.predict(frame)["prediction"].equals(frame["y"], check_names=False)
    assert len(model.splits.tests) == 1 + 2 * 100
