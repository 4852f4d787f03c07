import json

import numpy as np
import polars as pl
import pytest
from reference import from_counts, mixed_table
from sklearn import metrics as sk

import leafwise as lw
from leafwise.engine.problem import pose
from leafwise.evaluation import plan


def test_folds_are_stratified_and_hold_out_each_row_once():
    rows = pose(from_counts((10, 45), (10, 45)), "y").rows
    folds = list(rows.folds(10, seed=0))
    assert sorted(np.concatenate([held.members for _, held in folds])) == list(range(110))
    for train, held in folds:
        assert np.bincount(rows.outcome[held.members].astype(int)).tolist() == [9, 2]
        assert not set(train.members) & set(held.members)


def test_selection_is_redone_inside_each_fold():
    accuracies = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        frame = pl.DataFrame(rng.integers(0, 2, (60, 500))).with_columns(y=rng.permutation(60) < 30)
        accuracies.append(lw.cross_validate(lw.Tree.cart(), frame, "y").metrics["accuracy"])
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.08)


def test_a_rare_class_gets_fewer_folds_and_an_unbiased_auc():
    result = lw.cross_validate(
        lw.Tree.cart(max_leaves=1), from_counts((2, 48), (3, 47)), "y", folds=10
    )
    assert (result.folds, result.metrics["auc"]) == (5, 0.5)
    assert result.baselines["accuracy"] == 0.95
    assert result.confusion.rows() == [("no", 95, 0), ("yes", 5, 0)]


def test_a_large_table_uses_one_hold_out_and_says_so(monkeypatch):
    monkeypatch.setattr(plan, "HOLD_OUT_ABOVE", 5000)
    frame = mixed_table(0, 8000)
    result = lw.cross_validate(lw.Tree(), frame, "y")
    assert (result.folds, result.rows) == (1, 2000)
    assert "hold-out" in str(result)
    assert lw.cross_validate(lw.Tree(), frame, "y", folds=3).rows == 8000


def test_tiny_tables_work_or_say_why_not():
    assert lw.cross_validate(lw.Tree(), from_counts((1, 1), (0, 2)), "y").rows == 4
    with pytest.raises(lw.InputError, match="at least 4 rows"):
        lw.cross_validate(lw.Tree(), from_counts((1, 1), (0, 1)), "y")


def test_telco_auc(public):
    table = lw.read(public("telco-churn.csv"))
    runs = [lw.cross_validate(lw.Tree(seed=seed), table, "Churn", seed=seed) for seed in range(5)]
    assert np.mean([run.metrics["auc"] for run in runs]) >= 0.825


def test_pure_noise_with_500_columns_evaluates_to_chance():
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(400, 500))).with_columns(y=rng.random(400) < 0.5)
    for learner in (lw.Tree(), lw.Tree.cart(max_depth=[1, 3])):
        low, high = lw.cross_validate(learner, frame, "y", folds=5).intervals["auc"]
        assert low - 0.02 <= 0.5 <= high + 0.02


def visits(customers=60):
    """Each customer has one outcome and one fingerprint, which a tree can learn by heart."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(customers), 8)
    y, day = rng.random(customers) < 0.5, rng.integers(0, 40, len(who)) + who
    return pl.DataFrame({"who": who, "mark": rng.random(customers)[who], "day": day, "y": y[who]})


def test_a_group_is_never_on_both_sides():
    frame = visits()
    for options in ({}, {"holdout": 0.3}, {"repeats": 2}):
        problem = pose(frame, "y", group="who")
        for train, held in plan.Plan(**options).splits(problem)[0]:
            assert not set(frame["who"][train.members]) & set(frame["who"][held.members])
    honest = lw.cross_validate(lw.Tree.cart(), frame, "y", group="who", ignore="day")
    assert honest.metrics["accuracy"] < 0.7
    assert (
        lw.cross_validate(lw.Tree.cart(), frame, "y", columns="mark", group=False).metrics[
            "accuracy"
        ]
        > 0.95
    )


@pytest.mark.parametrize("group", [None, "who"])
@pytest.mark.parametrize("options", [{}, {"holdout": 0.3}])
def test_folds_by_time_train_on_the_past(options, group):
    frame = visits(200).sample(fraction=1, shuffle=True, seed=0)
    splits, method = plan.Plan(**options).splits(pose(frame, "y", time="day", group=group))
    assert (len(splits), "past" in method) == (1 if options else 5, True)
    for train, held in splits:
        assert frame["day"][train.members].max() < frame["day"][held.members].min()
        assert set(frame["who"][train.members]) & set(frame["who"][held.members])


def test_repeats_count_each_row_once():
    frame = mixed_table(0, 300)
    once, thrice = (lw.cross_validate(lw.Tree(), frame, "y", repeats=n) for n in (1, 3))
    assert (thrice.folds, thrice.rows, thrice.matrix.sum()) == (30, 300, pytest.approx(300))
    assert np.ptp(thrice.intervals["auc"]) == pytest.approx(np.ptp(once.intervals["auc"]), rel=0.2)


def test_a_hold_out_is_stratified_however_rare_the_class():
    result = lw.cross_validate(lw.Tree(), from_counts((4, 96), (4, 96)), "y", holdout=0.25)
    assert result.matrix.sum(axis=1).tolist() == [48, 2]


def test_tuning_picks_the_value_that_predicts_best_and_says_so(cli):
    frame = mixed_table(0, 1500)
    model = lw.Tree.cart(max_leaves=[2, 8, 400]).fit(frame, "y")
    assert model.size == 8
    assert "max_leaves = 8" in model.notes[-1]
    frame.write_csv("t.csv")
    options = "--model cart --max-leaves 2,8,400 --criterion gini,entropy --out m.json"
    assert "max_leaves = 8" in cli("train", "t.csv", "--target", "y", *options.split()).err
    with pytest.raises(lw.InputError, match="max_depth"):
        lw.Tree(max_depth=[3, -1])


def test_tuning_never_sees_the_rows_that_it_is_tested_on(monkeypatch):
    seen, learn = [], lw.Tree._learn
    monkeypatch.setattr(
        lw.Tree, "_learn", lambda self, p: seen.append(p.rows.members) or learn(self, p)
    )
    result = lw.cross_validate(
        lw.Tree.cart(max_depth=[1, 2]), mixed_table(0, 200), "y", holdout=0.25
    )
    assert len(seen) == 11
    assert not set(np.concatenate(seen)) & set(result.predictions[0].rows)


def test_a_saved_model_on_new_rows(cli):
    lw.Tree().fit(mixed_table(0, 2000), "y").save("m.json")
    new = mixed_table(1, 500).with_columns(n=np.arange(500) % 3)
    new.write_csv("new.csv")
    model, options = lw.load("m.json"), ("--count", "n", "--json", "--out", "r.html")
    printed = json.loads(cli("evaluate", "m.json", "new.csv", *options).out)
    scores = model.predict(new)[f"probability_{model.positive}"]
    expected = sk.roc_auc_score(new["y"] == model.positive, scores, sample_weight=new["n"])
    assert printed["metrics"]["auc"] == pytest.approx(expected)
    with pytest.raises(lw.InputError, match="'class 9', a class that the model was not"):
        lw.evaluate(model, new.with_columns(y=pl.lit("class 9")))


@pytest.mark.parametrize("y", [[True, False], [0, 1], [1.0, 2.0, 3.0], [0.5, 7.25, 9.5]])
def test_evaluation_reads_every_kind_of_target(y):
    frame = {"x": list(range(len(y))) * 4, "y": y * 4}
    figures = lw.evaluate(lw.Tree.cart().fit(frame, "y"), frame).metrics
    assert figures.get("accuracy", figures.get("r2")) == 1


def test_a_breakdown_by_a_column_that_the_model_ignores():
    frame = mixed_table(0, 1000)
    model = lw.Tree().fit(frame, "y", ignore=["kind", "amount"])
    scored = model.score(frame).select(
        "kind", hit=pl.col("y") == model.positive, act=pl.col("prediction") == model.positive
    )
    expected = (
        scored.group_by("kind").agg(pl.len(), pl.mean("hit", "act")).sort("kind", nulls_last=True)
    )
    found = lw.evaluate(model, frame, by="kind").breakdown
    assert found["group"].to_list() == [*"abcde", "blank"]
    np.testing.assert_allclose(found.select("rows", "actual", "action_rate"), expected.drop("kind"))
    assert len(lw.cross_validate(lw.Tree(), frame, "y", by="amount").breakdown) == 6


@pytest.mark.parametrize(
    ("tree", "verdict"),
    [(lw.Tree(max_leaves=2), "underfits"), (lw.Tree.cart(), "overfits"), (lw.Tree(), "balanced")],
)
def test_the_fitting_curve_names_the_fault(tree, verdict):
    diagnosis = lw.analyze(mixed_table(0, 3000), "y", learner=tree, folds=2).diagnosis
    assert diagnosis.fit == verdict
    assert diagnosis.fitting["training"][-1] < diagnosis.fitting["held_out"][-1]


@pytest.mark.parametrize(("rows", "verdict"), [(300, "wants more"), (30_000, "enough")])
def test_the_learning_curve_says_whether_more_rows_would_help(rows, verdict):
    assert lw.analyze(mixed_table(0, rows, 0), "y", folds=2).diagnosis.data == verdict


def test_folds_of_one_class_each_are_pooled():
    frame = mixed_table(0, 400).with_columns(
        shop=pl.col("y") + (pl.int_range(400) % 5).cast(pl.String)
    )
    result = lw.cross_validate(lw.Tree(), frame, "y", group="shop")
    assert result.metrics["auc"] == result.counts.areas[0]
    assert result.metrics["average_precision"] < 0.95
    assert lw.compare(frame, "y", group="shop").measure == "brier"


def test_candidates_that_share_rows_do_not_disturb_one_another(monkeypatch):
    def leaves_of_each_candidate(threads):
        found, learn = [], lw.Tree._learn
        lw.set_threads(threads)
        with monkeypatch.context() as patch:
            patch.setattr(lw.Tree, "_learn", lambda s, p: found.append(learn(s, p)) or found[-1])
            lw.Tree.cart(max_depth=[5, 6, 7, 8]).fit(mixed_table(0, 30_000), "y")
        return sorted(model.sums.tobytes() for model in found)

    assert leaves_of_each_candidate(1) == leaves_of_each_candidate(4)


def test_evaluation_tells_how_the_new_rows_were_read(cli, file):
    lw.Tree.cart().fit({"x": [1, 2, 8, 9], "y": list("aabb")}, "y").save("m.json")
    done = cli("evaluate", "m.json", file("June\n\nx,y\n1,a\n2,a\noops,b\n9,b\n8,b\n"))
    assert "Skipped 2 rows above the table" in done.err
    assert "'oops'" in done.err
