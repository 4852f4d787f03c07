"""Stored models, exports and scores hold no values that they do not need."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import leafwise as lw

RULES = "IF age > 50 THEN y = yes\nELSE y = no\n"


@pytest.fixture
def people():
    """`age` decides the outcome. The other columns are unrelated, and some cells leave notes."""
    rng = np.random.default_rng(0)
    age = rng.integers(18, 80, 400)
    return pl.DataFrame(
        {
            "email": [f"secret{index}@example.com" for index in range(400)],
            "employer": rng.choice(["secret a", "Secret A", "secret b", "secret c"], 400),
            "salary": ["secret", *map(str, 7_654_000 + rng.integers(0, 999, 399))],
            "age": age,
            "y": np.where(age > 50, "yes", "no"),
        }
    )


@pytest.mark.parametrize(
    "learner",
    [lw.Tree(), lw.Scorecard(max_lines=1), lw.Rules(RULES), lw.Neighbors(weigh_columns=True)],
    ids=lambda learner: learner.kind,
)
def test_model_file_omits_values_of_unused_columns(people, learner, tmp_path):
    model = learner.fit(people, "y")
    model.save(path := tmp_path / "m.json")
    assert "secret" not in path.read_text().lower()
    assert lw.load(path).score(people).equals(model.score(people))


def test_exports_omit_values_of_unused_columns(people):
    model = lw.Tree().fit(people, "y")
    for export in (
        model.to_sql(reasons=True, warnings=True),
        model.to_pmml(),
        model.to_rules(),
        model.to_svg(),
    ):
        assert "secret" not in export.lower()


def test_run_store_omits_values_of_unused_columns(cli, people):
    lw.write(people, "rows.csv")
    Path("job.toml").write_text(
        'target = "y"\ntraining = {data = "rows.csv", keep = "age"}\n'
        'new.data = "rows.csv"\noutput.to = "out.csv"\n'
    )
    assert lw.run("job.toml").drift["column_name"].to_list() == ["age", None]
    with closing(sqlite3.connect("runs.db")) as store:
        stored = str(store.execute("SELECT content, baseline FROM leafwise_models").fetchall())
    assert "secret" not in stored.lower()
    assert "7654" not in stored


def test_loaded_tree_can_split_on_a_column_that_it_did_not_use(people, tmp_path):
    model = lw.Tree().fit(people, "y")
    model.save(path := tmp_path / "m.json")
    loaded = lw.load(path)
    assert loaded.candidates(people).equals(model.candidates(people))
    assert str(lw.explain(model, people)).startswith(str(lw.explain(loaded, people)))
    edit = {"at": 1, "column": "employer", "groups": [["secret b"]]}
    assert loaded.split(people, **edit).leaves.equals(model.split(people, **edit).leaves)


def test_neighbor_reasons_name_ids_only_on_request(cli, people):
    lw.write(people, "rows.csv")
    train = ("train", "rows.csv", "--target", "y", "--keep", "age", "--model", "knn", "-k", "1")
    cli(*train, "--out", "m.json")
    reason = lw.load("m.json").score(people[4])["reason"][0]
    assert reason.endswith("Nearest: row 5")
    assert "@" not in Path("m.json").read_text()
    assert "no ids" in cli("score", "m.json", "rows.csv", "--ids", "--out", "s.csv").err
    cli(*train, "--ids", "--out", "m.json")
    reason = lw.load("m.json").score(people[4])["reason"][0]
    assert reason.endswith(f"Nearest: email secret4@example.com ({people['y'][4]})")


def test_released_neighbor_model_hides_its_ids_by_default():
    stored = Path(__file__).with_name("stored") / "v1"
    model = lw.load(stored / "knn.json")
    assert not model.score(stored / "rows.csv")["reason"].str.contains("C000").any()
    assert "customer_id" in model.neighbors(stored / "rows.csv").columns
