"""What earlier versions stored still opens whole. The scripts in `stored/` made these files."""

import json
import shutil
import sqlite3
import tomllib
from contextlib import closing
from datetime import date
from pathlib import Path

import httpx
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import leafwise as lw
from leafwise.jobs.job import Job
from leafwise.jobs.tables import latest_version
from leafwise.models import storage

STORED = Path(__file__).with_name("stored")
MODELS = sorted(STORED.glob("*/*.json"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_gives_the_scores_that_it_gave(path):
    model = lw.load(path)
    if path == STORED / "v1" / "knn.json":  # Its stored reasons name ids.
        model = model.with_ids()
    scored = model.score(path.with_name("rows.csv"))
    before = pl.read_csv(path.with_suffix(".scores.csv"), schema_overrides=scored.schema)
    assert_frame_equal(scored[before.columns], before, rel_tol=1e-9)


def test_every_kind_and_the_latest_formats_are_stored():
    latest = [path for path in MODELS if f'"version": {storage.VERSION},' in path.read_text()]
    assert {lw.load(path).kind for path in latest} == set(storage._KINDS)
    line = f'INSERT INTO "leafwise_schema" VALUES({latest_version()});'
    assert any(line in path.read_text() for path in STORED.glob("*/runs.sql"))


@pytest.mark.parametrize("dump", sorted(STORED.glob("*/runs.sql")), ids=lambda p: p.parent.name)
def test_a_stored_job_goes_on_from_where_it_was(dump, tmp_path):
    job = shutil.copytree(dump.parent, tmp_path / "job") / "job.toml"
    with closing(sqlite3.connect(job.with_name("runs.db"))) as database:
        database.executescript(dump.read_text())
    history, scores = lw.runs(job), lw.job_scores(job)
    assert history.frame["status"].to_list() == ["published"] * 2
    assert (len(scores), scores["treated"].sum(), len(history.performance)) == (80, 20, 1)
    assert "with 0 rows that it has not seen" in lw.run(job, retrain=True).message
    run = lw.run(job, as_of=date(2026, 3, 1))
    assert (run.status, run.model, run.drift["psi"].to_list()) == (
        "published",
        1,
        pytest.approx(history.run(1).drift.filter("used")["psi"].to_list()),
    )
    again = lw.job_scores(job).join(scores, "id")
    assert again["score"].equals(again["score_right"], check_names=False)


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_predictor_and_policy_survive_a_round_trip(path):
    original = json.loads(path.read_text())
    saved = json.loads(storage.to_json(lw.load(path)))
    assert saved.get("policy") == original.get("policy")
    assert saved["predictor"].items() >= original["predictor"].items()
    assert saved == original or original["version"] < storage.VERSION


@pytest.mark.parametrize("job", tomllib.loads((STORED / "v1" / "recipes.toml").read_text())["jobs"])
def test_recipe_hash_is_unchanged(job, tmp_path):
    """Another hash would retrain every job."""
    required = (
        'target = "churned"\ntraining.data = "a.csv"\nnew.data = "b.csv"\noutput.to = "c.csv"\n'
    )
    (tmp_path / "job.toml").write_text(required + job["settings"])
    (tmp_path / "a.rules").write_text("ELSE churned = no\n")
    assert Job.at(tmp_path / "job.toml").recipe == job["recipe"]


@pytest.mark.parametrize("source", sorted(STORED.glob("*/workbench")), ids=lambda p: p.parent.name)
def test_stored_study_opens_with_its_edited_tree(source, serve, tmp_path):
    directory = shutil.copytree(source, tmp_path / "workbench")
    scores_path = directory / "leafwise-work" / "churn" / "scores" / "scores.parquet"
    expected_scores = pl.read_parquet(scores_path)
    with serve(directory) as url, httpx.Client(trust_env=False, timeout=120) as client:
        client.get(url)
        client.base_url = url.partition("/?")[0] + "/study/churn"

        def get_page(name, **query):
            return client.get(name, params=query).raise_for_status().text

        for name in ("data", "analysis", "explore", "models", "case", "score"):
            assert "have changed since" not in get_page(name)
        assert "Named by hand" in get_page("tree")
        [steps_path] = directory.glob("**/steps.json")
        [folded_key] = json.loads(steps_path.read_text())["folded"]
        assert "Unfold" in get_page("tree", node=folded_key)
        assert "go" in client.post("tree", data={"do": "undo", "node": folded_key}).json()
        assert "Named by hand" not in get_page("tree")
        scores_path.unlink()
        client.post("score", data={"data": "churn.csv"})
        while client.get("task").json():
            pass
    assert_frame_equal(pl.read_parquet(scores_path), expected_scores)
