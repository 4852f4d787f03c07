import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import from_counts, mixed_table, segments_by_rule
from sklearn.metrics import adjusted_rand_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import leafwise as lw


def fitted(learner, path):
    """The tree, and how many training rows it gets right."""
    table = lw.read(path)
    model = learner.fit(table, target := table.columns[-1].name)
    return model, (model.predict(table)["prediction"] == table.frame[target].cast(str)).sum()


@pytest.mark.parametrize(
    ("name", "leaves", "right"),
    [
        ("weather.nominal", 5, 14),
        ("weather.numeric", 5, 14),
        ("contact-lenses", 4, 22),
        ("iris", 5, 147),
        ("credit-g", 98, 855),  # Weka's five more are for declared values that no row has.
    ],
)
def test_c45_gives_wekas_trees(public, name, leaves, right):
    model, found = fitted(lw.Tree.c45(), public(f"arff/{name}.arff"))
    assert (model.size, found) == (leaves, right)


def test_c45_on_churn_is_close_to_weka(public):
    model, right = fitted(lw.Tree.c45(), public("churn.arff"))
    assert model.nodes[1].condition.column == "HOUSE"
    assert (model.size, right) == (pytest.approx(1325, rel=0.01), pytest.approx(16_348, abs=20))


def test_id3_on_contact_lenses(public):
    model, right = fitted(lw.Tree.id3(), public("arff/contact-lenses.arff"))
    paths = {tuple(condition.column for condition in node.rule[:3]) for node in model.nodes}
    assert (model.size, right) == (9, 24)
    assert {path[2] for path in paths if len(path) == 3} == {"age", "spectacle-prescrip"}
    assert {path[:2] for path in paths if len(path) > 1} == {("tear-prod-rate", "astigmatism")}


def test_id3_gives_each_interval_and_the_blanks_a_branch():
    x = [*range(90), *[None] * 10]
    table = {"x": x, "noise": [0.5, 1.5] * 50, "y": list("a" * 30 + "b" * 30 + "c" * 30 + "d" * 10)}
    assert lw.Tree.id3().fit(table, "y").leaves["rule"].to_list() == [
        "x is at most 29",
        "x is over 29 and at most 59",
        "x is over 59",
        "x is blank",
    ]


def test_a_branch_with_no_rows_predicts_as_its_parent(tmp_path):
    rows = [("p", "u", "y")] * 4 + [("p", "v", "n")] + [("q", k, "n") for k in "uuuuvww"]
    model = lw.Tree.id3().fit(pl.DataFrame(rows, ["a", "b", "y"], orient="row"), "y")
    model.save(tmp_path / "m.json")
    made = lw.load(tmp_path / "m.json").predict({"a": ["p"], "b": ["w"]})
    assert made["probability_y"][0] == pytest.approx(0.8)
    assert "b is w (no rows)" in str(model)
    assert "nan" not in model.to_html()


@given(st.integers(0, 10**6), st.sampled_from(["id3", "c45"]), st.sampled_from([2, 4]))
def test_counts_and_rules_agree_with_predictions(seed, kind, classes):
    table = mixed_table(seed, 150, classes)
    model = getattr(lw.Tree, kind)().fit(table, "y")
    segments = model.predict(table)["segment"]
    assert segments_by_rule(model, table) == [[segment] for segment in segments]
    assert np.bincount(segments, minlength=model.size + 1)[1:].tolist() == list(
        model.leaves["rows"]
    )


@pytest.mark.parametrize("kind", ["id3", "c45"])
def test_binned_tables_are_counted_as_they_are_scored(kind):
    table = mixed_table(0, 60_000)
    model = getattr(lw.Tree, kind)(max_depth=5).fit(table, "y")
    counts = np.bincount(model.predict(table)["segment"], minlength=model.size + 1)
    assert counts[1:].tolist() == list(model.leaves["rows"])


@pytest.mark.parametrize("alpha", [None, 0.002, 0.02])
@pytest.mark.parametrize("peer", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_cart_divides_and_prunes_as_scikit_learn(peer, alpha):
    rng = np.random.default_rng(4)
    x = rng.standard_normal((2000, 5)).astype(np.float32)
    y = x[:, 0] + x[:, 1] * x[:, 2] + rng.standard_normal(2000)
    y = y > 0 if peer is DecisionTreeClassifier else y
    table = pl.DataFrame(x).with_columns(y=y)
    ours = lw.Tree.cart(max_depth=5, min_leaf=30, alpha=alpha).fit(table, "y").predict(table)
    theirs = peer(max_depth=5, min_samples_leaf=30, ccp_alpha=alpha or 0).fit(x, y).apply(x)
    # Small nodes of classes can have two equally good splits, so compare what is left unexplained.
    spreads = [
        sum(y[parts == p].var() * (parts == p).sum() for p in set(parts))
        for parts in (theirs, ours["segment"].to_numpy())
    ]
    assert spreads[0] == pytest.approx(spreads[1], rel=1e-12)
    assert adjusted_rand_score(theirs, ours["segment"]) > 0.99


@pytest.mark.parametrize("classes", [0, 2])
def test_the_pruning_table_describes_the_trees_that_its_prices_give(classes):
    table = mixed_table(1, 600, classes)
    model = lw.Tree.cart(pruning="cost-complexity").fit(table, "y")
    steps = model.pruning
    chosen, best = steps.filter("chosen").row(0, named=True), steps.sort("error").row(0, named=True)
    assert chosen["leaves"] == model.size <= best["leaves"] < steps["leaves"][-1] / 3
    assert chosen["error"] <= best["error"] + best["standard_error"]
    for leaves, alpha, training in steps["leaves", "alpha", "training_error"].rows()[::5]:
        tree = lw.Tree.cart(alpha=alpha).fit(table, "y")
        metrics = lw.evaluate(tree, table).metrics
        assert tree.size == leaves
        assert training == pytest.approx(
            1 - metrics["accuracy"] if classes else metrics["rmse"] ** 2, abs=1e-9
        )
    assert "cross-validated error" in str(model)


@pytest.mark.parametrize(
    "make", [lw.Tree.id3, lw.Tree.cart, lambda **o: lw.Tree.c45(pruning="none", **o)]
)
def test_any_tree_stops_at_a_purity_or_a_least_gain(make):
    table = from_counts((12, 1), (4, 13))  # 53% pure; the split gains 0.381 bits, or 0.228 of Gini.
    sizes = [
        make(**stop).fit(table, "y").size
        for stop in ({"purity": 0.53}, {"purity": 0.54}, {"min_gain": 0.39}, {"min_gain": 0.22})
    ]
    assert sizes == [1, 2, 1, 2]


def test_id3_and_c45_need_classes(cli):
    done = cli("train", "example:churn", "--target", "age", "--model", "c45", "--out", "m.json")
    assert (done.code, "need classes" in done.err) == (2, True)
    assert set(lw.compare(mixed_table(0, 80, 0), "y", folds=2).frame["model"]).isdisjoint(
        {"id3", "c45"}
    )


def test_the_working_has_the_textbook_figures(cli):
    shoppers = lw.explain(lw.Tree.id3().fit("example:shoppers", "buys"), "example:shoppers")
    assert "entropy = - 3/10 × log2(3/10) - 7/10 × log2(7/10) = 0.8813" in str(shoppers)
    assert "gain = 0.8813 - (5/10 × 0.9710 + 5/10 × 0.7219) = 0.0349" in str(shoppers)
    cli("train", "example:loans", "--target", "written_off", "--model", "c45", "--out", "m.json")
    working = cli("explain", "m.json", "example:loans").out
    assert all(figure in working for figure in ("= 0.3812", "= 0.1362", "gain ratio"))


def test_the_working_says_why_its_order_is_not_the_rankings():
    model = lw.Tree.id3().fit("example:credit", "risk")
    text = " ".join(str(lw.explain(model, "example:credit", node=2)).split())
    assert "The order here is not the ranking's" in text
    assert "this node holds only 33% of them" in text


def test_pictures_hold_the_right_figures():
    curve = lw.pictures.entropy().frame
    assert curve.row(140) == pytest.approx((0.7, 0.8813, 0.42), abs=1e-4)
    gains = lw.pictures.gain("example:loans", "written_off", "balance").frame
    assert gains.sort("gain").row(-1) == pytest.approx((50_000, 0.3812), abs=1e-4)
    split = lw.pictures.split("example:loans", "written_off", "residence")
    assert split.candidate.gain == pytest.approx(0.1362, abs=1e-4)
    stump = lw.Tree.cart(max_depth=1).fit("example:clickstream", "purchased")
    regions = lw.pictures.regions("example:clickstream", "purchased", "pages", "minutes", stump)
    up = regions.edges[1][:-1] + np.diff(regions.edges[1]) / 2
    assert (regions.panels[""] == (up > stump.nodes[1].condition.test.up_to)[:, None]).all()
    steps = lw.pictures.kmeans("example:clickstream", "pages", "minutes")
    assert (steps.centers.filter(cluster=1)["inertia"].diff().drop_nulls() < 0).all()
    settled = steps.dots.filter(step=pl.max("step")).group_by("cluster").mean().sort("cluster")
    np.testing.assert_allclose(steps.centers.tail(3)["x", "y"], settled["x", "y"])


@pytest.mark.parametrize(
    "arguments",
    [
        "entropy --out p.png",
        "gain example:churn --target churned --columns joined --out p.svg",
        "split example:churn --target age --out p.html",
        "regions example:loans --target written_off --columns age,balance --out p.svg",
        "kmeans example:loans --columns age,balance -k 2 --out p.svg",
    ],
)
def test_the_command_draws_each_picture(cli, tmp_path, arguments):
    assert cli("picture", *arguments.split()).code == 0
    content = (tmp_path / arguments.split()[-1]).read_bytes()
    assert content.startswith(b"\x89PNG") or b"<svg" in content
