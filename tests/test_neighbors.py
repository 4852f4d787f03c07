import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import mixed_table
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler

import leafwise as lw

METRICS = ("euclidean", "manhattan", "cosine", "gower")


def brute_force(known, new, metric, scale):
    """Every distance in float64, from one-hot columns, as the docs define them."""
    gaps, vectors = [], []
    for name in known.columns:
        both = pl.concat([known[name], new[name]])
        if both.dtype == pl.String:
            both = both.fill_null("(blank)").to_numpy()
            unit = 1.0 if metric in ("euclidean", "cosine") else 0.5
            parts = [(both == level, 0.0, unit) for level in set(both)]
        else:
            both, seen = both.cast(float).to_numpy(), known[name].drop_nulls().to_numpy()
            spread = seen.std() if np.ptp(seen) else 0.0
            step = (spread or 1.0) * known[name].has_nulls()
            width = (np.ptp(seen) if metric == "gower" else spread) or step
            unit = 1 / width if scale or metric == "gower" else 1.0
            filled = np.where(np.isnan(both), seen.mean(), both)
            parts = [(filled, seen.mean() * scale, unit), (np.isnan(both) * step, 0.0, unit)]
        for values, center, unit in parts:
            values = values.astype(float)
            gaps.append((values[len(known) :, None] - values[: len(known)]) * unit)
            vectors.append((values - center) * unit)
    if metric == "cosine":
        vectors = np.array(vectors).T
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return ((vectors[len(known) :, None] - vectors[: len(known)]) ** 2).sum(axis=2) / 2
    if metric == "euclidean":
        return np.sqrt(np.square(gaps).sum(axis=0))
    return np.abs(gaps).sum(axis=0) / (known.width if metric == "gower" else 1)


def awkward(rng, rows, width, shape, categories, blanks):
    x = rng.standard_normal((width, rows))
    x = {
        "plain": x,
        "duplicates": x.round() * 5 + 0.5,
        "offset": x + 1e7,
        "far groups": x + 1e6 * rng.integers(2, size=rows),
        "outliers": x * np.where(rng.random(rows) < 0.02, 1e20, 1),
        "tiny": x * 1e-30,
        "uneven": x * 10.0 ** rng.integers(-4, 5, (width, 1)),
    }[shape]
    columns = [pl.Series(f"x{j}", values) for j, values in enumerate(x)]
    columns += [pl.Series(f"c{j}", rng.choice(list("abcd"), rows)) for j in range(categories)]
    holes = np.flatnonzero(rng.random(rows) < blanks)
    return pl.DataFrame([c.scatter(holes[j % 3 :: 3], None) for j, c in enumerate(columns)])


SHAPES = ("plain", "duplicates", "offset", "far groups", "outliers", "tiny", "uneven")


@pytest.mark.parametrize("metric", METRICS)
@given(
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([40, 65, 300, 700]),
    width=st.sampled_from([2, 3, 13, 24]),
    shape=st.sampled_from(SHAPES),
    categories=st.integers(0, 2),
    blanks=st.sampled_from([0, 0.3]),
    k=st.sampled_from([1, 5, 70]),
    scale=st.booleans(),
)
def test_neighbours_and_votes_equal_brute_force(
    metric, seed, rows, width, shape, categories, blanks, k, scale
):
    rng = np.random.default_rng(seed)
    table = awkward(rng, rows + 70, width, shape, categories, blanks)
    known, new, y = table[:rows], table[rows - 5 :], np.arange(rows) % 3 == 0
    learner = lw.Neighbors(k=k, metric=metric, scale=scale)
    model, k = learner.fit(known.with_columns(y=y), "y"), min(k, rows)
    truth, found = brute_force(known, new, metric, scale), model.neighbors(new)
    nearest = np.sort(truth)[:, :k]
    # Means of values near 1e7 differ in their last digits with the order of adding.
    close = {"rtol": 1e-7, "atol": 1e-12 if metric == "cosine" else 0}
    np.testing.assert_allclose(found["distance"].to_numpy().reshape(-1, k), nearest, **close)
    np.testing.assert_allclose(truth[found["row"], found["neighbor"]], found["distance"], **close)
    reach = nearest[:, -1:]
    voters, maybe = truth <= reach * (1 + 1e-13), truth <= reach * (1 + 1e-6) + close["atol"]
    clear = (voters == maybe).all(axis=1) & ((metric != "cosine") | (shape == "plain"))
    shares = model.predict(new)["probability_true"].to_numpy()
    np.testing.assert_allclose(shares[clear], (voters @ (y * 1.0) / voters.sum(axis=1))[clear])


@pytest.mark.parametrize("votes", ["equal", "distance"])
@pytest.mark.parametrize("metric", METRICS[:3])
def test_predictions_equal_scikit_learn(votes, metric):
    rng = np.random.default_rng(1)
    x = rng.standard_normal((900, 14)) * rng.uniform(1, 100, 14) + 50
    frame, amounts = pl.DataFrame(x), x[:, 0] + x[:, 1]
    scaled = StandardScaler().fit(x[:700]).transform(x)
    options = {"metric": metric, "weights": votes.replace("equal", "uniform")}
    learner = lw.Neighbors(k=7, metric=metric, votes=votes)
    classes = np.digitize(amounts, np.quantile(amounts, [0.3, 0.6]))
    ours = learner.fit(frame.with_columns(y=classes)[:700], "y").predict(frame[700:])
    peer = KNeighborsClassifier(7, **options).fit(scaled[:700], classes[:700])
    np.testing.assert_allclose(ours[:, 1:], peer.predict_proba(scaled[700:]), atol=1e-9)
    ours = learner.fit(frame.with_columns(y=amounts)[:700], "y").predict(frame[700:])
    peer = KNeighborsRegressor(7, **options).fit(scaled[:700], amounts[:700])
    np.testing.assert_allclose(ours["prediction"], peer.predict(scaled[700:]), rtol=1e-9)


@pytest.mark.parametrize("votes", ["equal", "distance"])
def test_all_tied_rows_vote_whatever_the_order_or_the_names(votes):
    table = pl.DataFrame({"age": [30] * 12, "plan": ["basic"] * 12, "y": ["no"] * 5 + ["yes"] * 7})
    learner, keep = lw.Neighbors(k=5, votes=votes), ["age", "plan"]
    for rows in (table, table.reverse()):
        scored = learner.fit(rows, "y", keep=keep).score(table[:1])
        assert scored["probability_yes"][0] == pytest.approx(7 / 12)
        assert scored["reason"][0].startswith("Among the 12 most similar past cases")
    renamed = learner.fit(table.with_columns(pl.col("y").replace("yes", "aye")), "y", keep=keep)
    assert renamed.predict(table[:1])["probability_aye"][0] == pytest.approx(7 / 12)


def test_rows_that_point_the_same_way_tie_by_cosine():
    table = {"a": [0.1, 0.3, 0.7, 5.0], "b": [0.3, 0.9, 2.1, 1.0], "y": list("pqqp")}
    model = lw.Neighbors(k=1, metric="cosine", scale=False).fit(table, "y")
    assert model.predict({"a": [1], "b": [3]})["probability_q"][0] == pytest.approx(2 / 3)


def test_gaps_that_are_equal_on_paper_tie():
    model = lw.Neighbors(k=1).fit({"x": [0.1, 0.3, 9.5], "y": ["a", "b", "a"]}, "y")
    assert model.predict({"x": [0.2]})["probability_a"][0] == 0.5


@pytest.mark.parametrize("classes", [0, 3])
def test_row_order_changes_neither_k_nor_predictions(classes):
    table = mixed_table(3, 5000, classes)
    one, other = (lw.Neighbors().fit(rows, "y") for rows in (table, table.reverse()))
    assert one.k == other.k
    np.testing.assert_allclose(one.errors, other.errors)
    np.testing.assert_allclose(one.estimates_for(table), other.estimates_for(table), atol=1e-12)


@pytest.mark.parametrize("votes", ["equal", "distance"])
def test_leave_one_out_equals_refitting_without_each_row(votes):
    table = mixed_table(5, 40, classes=0, blanks=0).drop("amount")
    errors = lw.Neighbors(scale=False, votes=votes).fit(table, "y").errors_by_k
    for k in (1, 3, 12):
        learner, y = lw.Neighbors(k=k, scale=False, votes=votes), table["y"].to_numpy()
        rest = (pl.concat([table[:i], table[i + 1 :]]) for i in range(40))
        made = [learner.fit(r, "y").predict(table[i])[0, 0] for i, r in enumerate(rest)]
        assert errors[k] == pytest.approx(np.mean((made - y) ** 2) / y.var())


def test_counts_equal_rows_written_out():
    table = mixed_table(2, 60).with_columns(n=pl.int_range(60) % 4 + 1)
    long = table[np.repeat(np.arange(60), table["n"])].drop("n")
    counted, plain = (
        lw.Neighbors().fit(table, "y", count="n", group=False),
        lw.Neighbors().fit(long, "y", group=False),
    )
    np.testing.assert_allclose(counted.errors, plain.errors)
    np.testing.assert_allclose(counted.estimates_for(table), plain.estimates_for(table))


def test_a_group_does_not_vote_on_its_own_rows_when_k_is_chosen():
    rng = np.random.default_rng(0)
    people = pl.DataFrame({"x": rng.random(150), "y": rng.random(150) < 0.5, "who": range(150)})
    visits = pl.concat([people] * 4)
    assert lw.Neighbors().fit(visits, "y", ignore="who", group=False).k == 1
    assert lw.Neighbors().fit(visits, "y", group="who").k >= 20


def test_weights_by_gain_keep_useless_columns_from_drowning_a_good_one():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.standard_normal((400, 100))).with_columns(y=pl.nth(0) > 0)
    plain, weighed = (
        lw.cross_validate(lw.Neighbors(k=9, weigh_columns=on), table, "y", folds=4)
        for on in (False, True)
    )
    assert plain.metrics["accuracy"] < 0.75 < 0.95 < weighed.metrics["accuracy"]


def test_weighing_columns_inside_each_fold_finds_nothing_in_noise():
    def accuracy(seed):
        rng = np.random.default_rng(seed)
        table = pl.DataFrame(rng.integers(2, size=(60, 500))).with_columns(y=np.arange(60) % 2)
        learner = lw.Neighbors(k=5, weigh_columns=True)
        return lw.cross_validate(learner, table, "y", folds=10).metrics["accuracy"]

    assert np.mean([accuracy(seed) for seed in range(4)]) == pytest.approx(0.5, abs=0.1)


def test_dates_and_thousands_of_categories_are_measured():
    rows = 12_000
    days = [date(2024, 1, 1) + timedelta(n % 300) for n in range(rows)]
    shops = [f"shop {n % 3000}" for n in range(rows)]
    table = pl.DataFrame({"day": days, "shop": shops, "y": [n % 3000 < 9 for n in range(rows)]})
    model = lw.Neighbors(k=1, scale=False).fit(table, "y", keep=["day", "shop"])
    assert model.kept.points.values.nbytes + model.kept.points.codes.nbytes == 12 * rows
    new = {"day": [date(2023, 12, 29)] * 2, "shop": ["shop 0", "new"]}
    assert model.neighbors(new)["distance"].to_list() == pytest.approx([3, 11**0.5])
    assert "was not seen in training" in model.score(new)["warning"][1]


def test_a_prediction_names_its_cases_and_a_saved_model_says_what_it_holds(cli):
    done = cli(
        "train",
        "example:churn",
        "--target",
        "churned",
        "--model",
        "knn",
        "--ids",
        "--keep",
        "joined",
        "--out",
        "m.json",
    )
    assert "holds 3,000 training rows, each with its customer_id" in done.err
    model, table = lw.load("m.json"), lw.example()
    assert model.predict(table).equals(
        lw.Neighbors().fit(table, "churned", keep="joined").predict(table)
    )
    assert (
        f"Nearest: customer_id C00008 ({table['churned'][7]})" in model.score(table[7])["reason"][0]
    )
    assert model.neighbors(table[7]).row(0) == (0, 1, 7, 0.0, "C00008", table["churned"][7])
    assert model.cases.drop("neighbor").equals(
        table.cast({"age": float, "months_subscribed": float, "support_calls": float})
    )
    assert model.score(table[:0]).height == model.neighbors(table[:0]).height == 0


@pytest.mark.parametrize(
    "damage",
    [{"k": 0}, {"outcome": [0, 7]}, {"columns": [[2, 99]]}, {"rows": []}, {"weight": [1, -1]}],
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    lw.Neighbors(k=1).fit({"x": ["a", "b"], "y": ["p", "q"]}, "y").save(path := tmp_path / "m")
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content | {"predictor": content["predictor"] | damage}))
    with pytest.raises(lw.InputError, match="damaged"):
        lw.load(path)


def test_an_option_of_another_model_is_refused(cli):
    done = cli("train", "example:churn", "--target", "churned", "-k", 3, "--out", "m.json")
    assert (done.code, "--k is not an option of --model tree" in done.err) == (2, True)


@pytest.mark.parametrize("classes", [0, 2])
def test_evaluating_on_the_training_rows_says_so(classes):
    table = mixed_table(0, 300, classes)
    model = lw.Neighbors(k=1).fit(table[:150], "y")
    assert "the very rows that it was trained on" in lw.evaluate(model, table[:150]).method
    assert lw.evaluate(model, table[150:]).method == "testing on the table"
