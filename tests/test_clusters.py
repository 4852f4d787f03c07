import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import leafwise as lw

INCOME_AND_SPENDING = ["Annual Income (k$)", "Spending Score (1-100)"]


def plain_lloyd(x, weight, centers, steps):
    """None if a cluster runs empty, where implementations differ."""
    for step in range(steps + 1):
        squares = ((x[:, None] - centers) ** 2).sum(axis=2)
        labels = squares.argmin(axis=1)
        if len(set(labels)) < len(centers):
            return None
        if step < steps:
            parts = (labels == c for c in range(len(centers)))
            centers = np.array([np.average(x[part], 0, weight[part]) for part in parts])
    return labels, squares.min(axis=1)


def blobs(seed, rows=600, groups=4, width=3, apart=12):
    rng = np.random.default_rng(seed)
    labels = rng.integers(groups, size=rows)
    centers = np.eye(max(groups, width))[:groups, :width] * apart
    return pl.DataFrame(centers[labels] + rng.standard_normal((rows, width))), labels


@given(
    seed=st.integers(0, 10**6),
    rows=st.sampled_from([70, 500, 9000]),
    width=st.sampled_from([1, 3, 13, 20]),
    k=st.sampled_from([1, 2, 5, 9, 66]),
    steps=st.sampled_from([0, 1, 6]),
    shape=st.sampled_from(["plain", "offset", "far groups", "outlier", "tiny"]),
    categories=st.integers(0, 2),
    counted=st.booleans(),
)
def test_equals_a_plain_lloyd(seed, rows, width, k, steps, shape, categories, counted):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, width))
    x += {"offset": 1e6, "far groups": 1e5 * rng.integers(2, size=(rows, 1))}.get(shape, 0)
    x[0] *= 1e9 if shape == "outlier" else 1
    x *= 1e-30 if shape == "tiny" and not categories else 1
    codes = rng.integers(3, size=(categories, rows))
    table = pl.DataFrame(x, orient="row").hstack(
        [pl.Series(f"c{j}", np.array(list("abc"))[column]) for j, column in enumerate(codes)]
    )
    weight = rng.integers(1, 4, rows) if counted else np.ones(rows, int)
    learner = lw.KMeans(init=table[:k], max_iter=steps, tolerance=0, scale=False)
    model = learner.fit(table.with_columns(n=weight), count="n")
    x = np.hstack([x, *(np.eye(3)[column] for column in codes)])
    made = model.predict(table)
    assert np.bincount(made["cluster"], weight)[1:].tolist() == sorted(model.sizes)[::-1]
    assert min(model.sizes) > 0
    if expected := plain_lloyd(x, weight, x[:k], steps):
        assert adjusted_rand_score(expected[0], made["cluster"]) == 1
        assert model.inertia == pytest.approx(expected[1] @ weight, rel=1e-7, abs=0)
        np.testing.assert_allclose(made["distance"], expected[1] ** 0.5, rtol=1e-6, atol=1e-6)


def test_equals_scikit_learn_from_the_same_start_with_the_same_tolerance():
    x = np.random.default_rng(0).standard_normal((30_000, 16)) * 3
    ours = lw.KMeans(init=x[:6], scale=False).fit(pl.DataFrame(x))
    peer = KMeans(6, init=x[:6], n_init=1).fit(x)
    assert (ours.steps, ours.inertia) == (peer.n_iter_, pytest.approx(peer.inertia_))
    by_size = np.argsort(-np.bincount(peer.labels_))
    np.testing.assert_allclose(ours.centers, peer.cluster_centers_[by_size], atol=1e-9)


def test_numbers_go_by_size_on_every_run_and_when_rescoring(tmp_path):
    table = {"x": [1, 2, 3, 4, 50, 51, 52, 200, 201]}
    for seed in range(50):
        lw.set_threads(1 + seed % 2)
        model = lw.KMeans(k=3, seed=seed).fit(table)
        assert model.predict(table)["cluster"].to_list() == [1, 1, 1, 1, 2, 2, 2, 3, 3]
    assert model.centers["x"].to_list() == [2.5, 51, 200.5]
    model.save(tmp_path / "m.json")
    assert lw.load(tmp_path / "m.json").predict({"x": [210, 0]})["cluster"].to_list() == [3, 1]


def test_threads_change_nothing_on_a_large_table():
    table, _ = blobs(0, rows=60_000, apart=2)
    results = []
    for threads in (1, 2):
        lw.set_threads(threads)
        results.append(lw.KMeans(k=5, restarts=2).fit(table).to_plain())
    assert results[0] == results[1]


def test_no_cluster_is_empty():
    model = lw.KMeans(init=[[0], [0], [1e9]], scale=False).fit({"x": [0.5, 1.5, 10.5, 20.5]})
    assert (model.sizes, model.centers["x"].to_list()) == ([2, 1, 1], [1, 10.5, 20.5])
    with pytest.raises(lw.InputError, match="Ask for 2 at most"):
        lw.KMeans(k=3).fit({"x": [0.1, 0.7] * 9})


def test_a_row_midway_is_counted_where_it_is_scored():
    table = {"x": [0, 2, 3, 3, 3]}
    model = lw.KMeans(init=[[1], [3]], scale=False, max_iter=0).fit(table)
    assert np.bincount(model.predict(table)["cluster"])[1:].tolist() == model.sizes == [4, 1]


def test_the_mall_gives_its_five_groups_unprompted(public):
    result = lw.cluster(public("mall-customers.csv"), columns=INCOME_AND_SPENDING)
    assert result.model.sizes == [81, 39, 35, 23, 22]
    x = lw.read(public("mall-customers.csv")).frame[INCOME_AND_SPENDING].to_numpy()
    expected = silhouette_score((x - x.mean(0)) / x.std(0), result.frame["cluster"])
    assert result.model.survey.silhouette == pytest.approx(expected)
    assert result.model.survey.structure == "groups"
    assert result.clusters.select(pl.min("precision", "recall")).min_horizontal()[0] > 0.9


@pytest.mark.parametrize("k", [None, 3, 5])
def test_skewed_spending_gives_no_cluster_of_outliers(public, k):
    result = lw.cluster(public("wholesale-customers.csv"), k, ignore="Region", describe="Channel")
    assert min(result.model.sizes) > 40
    assert result.model.survey.structure != "noise"
    channel = result.profile.filter(column="Channel", value="2")["mean"]
    assert channel.min() < 0.05 < 0.7 < channel.max()


def test_columns_that_repeat_one_fact_do_not_drown_the_rest():
    rng = np.random.default_rng(0)
    size, group = rng.standard_normal(800), rng.integers(2, size=800)
    repeats = {f"size_{j}": size * (j + 1) + rng.normal(0, 0.05, 800) for j in range(6)}
    table = repeats | {"habit": group * 8 + rng.standard_normal(800)}
    tamed, plain = (lw.KMeans(k=2, scale=s).fit(table).predict(table) for s in (True, "standard"))
    assert adjusted_rand_score(group, tamed["cluster"]) == 1
    assert adjusted_rand_score(group, plain["cluster"]) < 0.1


@pytest.mark.parametrize("rows", [80, 700])
@pytest.mark.parametrize("width", [1, 2, 8])
@pytest.mark.parametrize("noise", ["random", "standard_normal", "lognormal", "exponential"])
def test_noise_is_called_noise(rows, width, noise):
    x = getattr(np.random.default_rng(rows + width), noise)(size=(rows, width))
    model = lw.KMeans().fit(pl.DataFrame(x, orient="row"))
    assert "no more structure than noise would" in str(model)


def test_one_slanted_cloud_is_told_from_groups():
    rng = np.random.default_rng(0)
    cloud = rng.standard_normal((700, 1)) + 0.7 * rng.standard_normal((700, 5))
    assert lw.KMeans().fit(pl.DataFrame(cloud)).survey.structure == "gradual"
    letters = pl.DataFrame(rng.choice(list("abc"), (700, 5)))
    assert lw.KMeans().fit(letters).survey.structure == "noise"


@pytest.mark.parametrize(("groups", "width"), [(2, 1), (3, 2), (6, 8), (13, 13)])
def test_real_groups_are_found_and_counted(groups, width):
    table, labels = blobs(groups, 900, groups, width)
    model = lw.KMeans().fit(table)
    assert (model.k, model.survey.structure) == (groups, "groups")
    assert adjusted_rand_score(labels, model.predict(table)["cluster"]) == 1


def test_the_command_writes_rows_a_model_and_a_report_that_agree(cli):
    options = ("-k", 4, "--describe", "churned", "--out", "out", "--json")
    result = json.loads(cli("cluster", "example:churn", *options).out)
    rows = pl.read_csv("out/clusters.csv", try_parse_dates=True)
    assert rows.select(lw.example().columns).equals(lw.example())
    means = rows.group_by("cluster").agg(
        pl.len(), pl.mean("age"), (pl.col("churned") == "yes").mean()
    )
    for cluster, size, age, churned in means.rows():
        assert result["sizes"][cluster - 1] == size
        assert result["centers"][cluster - 1]["age"] == pytest.approx(age)
        shares = pl.DataFrame(result["profile"]).filter(cluster=cluster, value="yes", used=False)
        assert shares["mean"].item() == pytest.approx(churned)
    assert "churned" not in result["centers"][0]
    assert cli("score", "out/model.json", "example:churn", "--out", "again.csv").code == 0
    assert Path("again.csv").read_text() == Path("out/clusters.csv").read_text()
    assert "4 clusters" in cli("show", "out/model.json").out
    for command in ("evaluate", "score --top 5 --out x.csv"):
        done = cli(*command.split(), "out/model.json", "example:churn")
        assert (done.code, "Clusters predict no target" in done.err) == (2, True)


def test_thousands_of_categories_keep_the_model_small():
    rows = np.arange(40_000)
    table = {"x": rows % 2 * 9 + np.sin(rows), "shop": [f"s{n}" for n in rows // 5]}
    assert lw.KMeans(k=2, restarts=1).fit(table).positions.shares.shape == (2, 1001)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "at least 1"),
        ({"scale": "big"}, "scale cannot be"),
        ({"init": [[1, 2]]}, "a value for each"),
        ({"k": 3, "init": [[1], [2]]}, "init has 2 centers"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(lw.InputError, match=message):
        lw.KMeans(**options).fit({"x": [1.5, 2.5, 9.5]})


@pytest.mark.parametrize("init", ["k-means++", [[0], [9], [1e19]], [[0], [9], [10]]])
def test_a_huge_value_costs_the_other_centers_no_digits(init):
    table = {"x": [0.5, 1.5, 2.5, 10.5, 11.5, 12.5, 1e18]}
    model = lw.KMeans(k=3, init=init, scale=False, tolerance=0).fit(table)
    assert (model.centers["x"].to_list(), model.inertia) == ([1.5, 11.5, 1e18], 4)


def test_heavy_rows_that_leave_a_cluster_leave_no_trace():
    table = {"x": [0.5, -4, 4, -5, 5], "w": [1e-17, 1, 1, 1, 1]}
    model = lw.KMeans(init=[[0], [-9], [9]], scale=False).fit(table, weight="w")
    assert model.centers["x"].to_list() == pytest.approx([-4.5, 4.5, 0.5])


def test_one_heavy_survey_weight_does_not_shrink_the_sample():
    table, _ = blobs(0, groups=3)
    weights = np.append(600, np.ones(599))
    assert lw.KMeans().fit(table.with_columns(w=weights), weight="w").k == 3


@pytest.mark.parametrize("shape", ["blanks", "heavy tails", "small"])
def test_noise_of_awkward_shapes_is_still_noise(shape):
    rng = np.random.default_rng(1)
    x = {
        "blanks": np.where(rng.random((900, 2)) < [0.3, 0], np.nan, rng.standard_normal((900, 2))),
        "heavy tails": rng.laplace(size=(900, 2)),
        "small": rng.standard_normal((30, 2)),
    }[shape]
    assert lw.KMeans().fit(pl.DataFrame(x, orient="row")).survey.structure == "noise"


def test_codes_for_unknown_and_extreme_values_are_pointed_out():
    table, _ = blobs(0)
    spoilt = table.with_columns(table[:, 0].scatter(range(30), -999), table[:, 1].scatter(99, 1e6))
    text = str(lw.cluster(spoilt, 4))
    assert "Is -999 a code for unknown?" in text
    assert "Extreme values in column_0 and column_1" in text
