from datetime import date

import numpy as np
import polars as pl
import pytest
from reference import mixed_table

import leafwise as lw

TABLE = lw.example()


@pytest.fixture(scope="module")
def root():
    return lw.Tree(max_leaves=1).fit(TABLE, "churned", keep="joined")


def rate(rows):
    return (rows["churned"] == "yes").mean()


def test_candidates_lead_with_the_learners_own_choice(root):
    offers = root.candidates(TABLE)
    stump = lw.Tree(max_depth=1, lookahead=False).fit(TABLE, "churned", keep="joined")
    assert root.split(TABLE, 0, offers["column"][0]).leaves.equals(stump.leaves)
    assert offers["rows"][0].to_list() == stump.leaves["rows"].to_list()


def test_splits_by_cut_date_and_groups_count_the_right_rows(root):
    tree = root.split(TABLE, 0, "support calls", cut=[0, 2])
    tree = tree.split(TABLE, 1, "plan", groups=["Basic", "premium"])
    tree = tree.split(TABLE, 3, "joined", cut=date(2025, 12, 31))
    calls, early = pl.col("support_calls"), pl.col("joined") <= date(2025, 12, 31)
    plus = pl.col("plan") == "plus"
    filters = [(calls == 0) & ~plus, (calls == 0) & plus, calls.is_between(1, 2)]
    parts = [TABLE.filter(one) for one in (*filters, (calls > 2) & early, (calls > 2) & ~early)]
    assert tree.leaves["rows"].to_list() == list(map(len, parts))
    assert tree.leaves["rate"].to_list() == pytest.approx(list(map(rate, parts)))
    assert tree.rows(TABLE, 3).equals(TABLE.filter(calls > 2))
    assert root.size == 1


def test_blanks_go_where_they_fit_unless_told():
    table = {"x": [1.5, 2.5, 3.5, 8.5, None, None], "y": list("aaabbb")}
    start = lw.Tree.cart(max_depth=0).fit(table, "y")
    assert start.split(table, 0, "x", cut=5).leaves["rows"].to_list() == [3, 3]
    assert start.split(table, 0, "x", cut=5, blanks=0).leaves["rows"].to_list() == [5, 1]


def test_a_cut_is_exact_on_a_table_that_is_binned():
    table = pl.DataFrame({"x": np.random.default_rng(0).random(80_000)})
    table = table.with_columns(y=pl.col("x") > 0.7)
    tree = lw.Tree(max_leaves=1).fit(table, "y").split(table, 0, "x", cut=0.123456).grow(table)
    assert tree.nodes[1].outcome.rows == (table["x"] <= 0.123456).sum()


@pytest.mark.parametrize(
    "options", [{}, {"pruning": "error"}, {"pruning": "cost-complexity"}, {"intervals": True}]
)
def test_growing_keeps_useless_fixed_splits_and_their_names(root, options):
    fixed = root.split(TABLE, 0, "region", groups=[["north"], ["east"]]).name(1, "North")
    grown = fixed.grow(TABLE, **options)
    tops = [node for node in grown.nodes if node.depth == 1]
    assert [node.rule for node in tops] == [node.rule for node in fixed.nodes[1:]]
    assert 3 < grown.size <= 16
    assert (tops[0].name, grown.nodes[0].by_hand, tops[2].by_hand) == ("North", True, False)


def test_growing_beneath_one_node_equals_a_tree_on_its_rows():
    table = mixed_table(0, 400, blanks=0)
    fixed = lw.Tree.cart(max_depth=0).fit(table, "y").split(table, 0, "steps", cut=2)
    grown, own = fixed.grow(table, 2, max_depth=3), fixed.rows(table, 2)
    alone = lw.Tree.cart(max_depth=2).fit(own, "y")
    assert grown.leaves["rows"].to_list() == [400 - len(own), *alone.leaves["rows"]]


def test_pruning_naming_and_refreshing(tmp_path):
    tree = lw.Tree().fit(TABLE[:2000], "churned")
    node = next(node for node in tree.nodes if node.depth == 1 and node.children)
    edited = tree.prune(node).name(node, "Loyal").refresh(TABLE[2000:])
    edited.save(tmp_path / "m.json")
    loaded, rows = lw.load(tmp_path / "m.json"), tree.rows(TABLE[2000:], node)
    assert loaded.leaves.filter(segment_name="Loyal")["rate"].item() == pytest.approx(rate(rows))
    assert set(loaded.score(rows)["segment_name"]) == {"Loyal"}
    assert loaded.outline["rule"].equals(tree.prune(node).outline["rule"])
    assert '"Loyal" [by hand]' in str(loaded)


def test_refreshing_on_a_few_rows_leaves_empty_segments_usable():
    tree = lw.Tree().fit(TABLE, "churned").refresh(TABLE[:5])
    assert 0 in tree.leaves["rows"]
    assert np.isfinite(tree.estimates_for(TABLE)).all()


def test_validation_says_whether_hand_made_splits_saw_the_rows():
    work, held = lw.hold_out(TABLE, "churned")
    assert (len(work), len(held)) == (2250, 750)
    tree = lw.Tree(max_leaves=1).fit(work, "churned").split(work, 0, "contract")
    assert "the hand-made splits saw all these rows" in lw.cross_validate(tree, work).method
    assert "the very rows that its hand-made splits saw" in str(lw.evaluate(tree, work))
    assert "saw" not in lw.evaluate(tree, held).method + lw.cross_validate(tree, held).method


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t.prune(99), "no node 99"),
        (lambda t: t.rows(TABLE, "Loyal"), "no segment named"),
        (lambda t: t.split(TABLE, 0, "agee"), "Did you mean 'age'"),
        (lambda t: t.split(TABLE, 0, "plan", cut=3), "split it with groups"),
        (lambda t: t.split(TABLE, 0, "plan", groups=["gold"]), "no category 'gold'"),
        (lambda t: t.split(TABLE, 0, "plan", groups=["basic", "plus", "premium"]), "must divide"),
        (lambda t: t.split(TABLE, 0, "age", cut="old"), "not a number"),
        (
            lambda t: t.split(TABLE, 0, "support_calls", cut=2).split(
                TABLE, 1, "support_calls", cut=5
            ),
            "No row of node 1",
        ),
        (lambda t: t.refresh(TABLE.drop("churned")), "no column 'churned'"),
    ],
)
def test_mistaken_edits_are_named(root, edit, message):
    with pytest.raises(lw.InputError, match=message):
        edit(root)


@pytest.mark.parametrize("learner", [lw.Tree.id3, lw.Tree.c45])
def test_growing_beneath_hand_made_splits_makes_no_impossible_leaf(learner):
    table = mixed_table(0, 600)
    start = learner(max_depth=0).fit(table, "y").split(table, 0, "kind", groups=["a", "b"])
    grown = start.split(table, 1, "amount", cut=0).split(table, 3, "kind").grow(table)
    assert lw.audit(grown.to_rules()).faults == ()


def test_the_working_shows_a_hand_made_cut_and_names_pass_down(root):
    tree = root.split(TABLE, 0, "support_calls", cut=0).name(2, "Callers").grow(TABLE)
    assert (
        lw.pictures.split(TABLE, tree).candidate.sums[0].sum()
        == (TABLE["support_calls"] == 0).sum()
    )
    assert (tree.predict(TABLE)["segment_name"].is_null() == (TABLE["support_calls"] == 0)).all()


def test_edits_of_a_large_table_do_not_depend_on_the_edits_before():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({name: rng.normal(size=60_000) for name in "abc"})
    frame = frame.with_columns(y=pl.col("a") + pl.col("b") + rng.normal(size=60_000) > 0)
    table, tree = lw.read(frame), lw.Tree(max_leaves=1).fit(frame, "y")
    tree.candidates(table)
    for column, cut in (("a", [0.1234, 0.1235]), ("b", 0.777), ("a", -0.4321)):
        edited = tree.split(table, 0, column, cut=cut)
        assert edited.leaves["rows"][0] == (frame[column] <= np.min(cut)).sum()
        assert edited.candidates(table, 1).equals(edited.candidates(frame, 1))
