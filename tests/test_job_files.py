"""The job file: what writes it, and its mistakes."""

import tomllib
from pathlib import Path

import polars as pl
import pytest
from customers import CAMPAIGN, customers, job_in

import leafwise as lw


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"traget": "x"}, "no key traget. Did you mean 'target'"),
        ({"new": {"dta": "new.csv"}}, "no key new.dta. Did you mean 'data'"),
        ({"new": {"data": "new.csv", "budget": 5}}, r"It belongs under \[decisions\]"),
        ({"new": "new.csv"}, "new is a section"),
        ({"new": None}, r"the section \[new\] is missing"),
        ({"new": {"data": "${NO_SUCH}/a.csv"}}, "new.data: Set the environment variable NO_SUCH"),
        ({"new": {"data": "data\new.csv"}}, "new.data holds an escape.*forward slashes"),
        ({"new": {"data": "nwe.csv"}}, "new.data: .*nwe.csv.*Did you mean 'new.csv'"),
        ({"new": {"data": "new.csv", "delimiter": "::"}}, "new: The delimiter"),
        (
            {"checks": {"blanks": 50}},
            "checks.blanks must be less than or equal to 1 or false, not 50",
        ),
        ({"retrain": {"on_drift": "yes"}}, "retrain.on_drift must be true or false, not 'yes'"),
        ({"model": {"kind": "scorcard"}}, "model.kind: .*Did you mean 'scorecard'"),
        ({"model": {"max_leafs": 3}}, "model: .*Did you mean 'max_leaves'"),
        ({"model": {"max_leaves": 0}}, "model: max_leaves must be"),
        ({"target": None}, "Name a target"),
        ({"model": {"kind": "kmeans"}}, "target: Clusters have none"),
        ({"decisions": {"contact_cost": 5}}, "decisions: A campaign also needs `value`"),
        ({"decisions": {"control": 0.1}}, "no action list"),
        ({"decisions": CAMPAIGN | {"control": 0.1}, "id": None}, "id is missing"),
        ({"output": {"to": "scores.txt"}}, "output.to: .*must end in"),
        ({"output": {"to": "new.csv"}}, "would be read as new.data"),
        ({"output": {"to": "history/scores.csv"}}, "would be read as training.data"),
        ({"store": "sqlite:///shared.db", "name": None}, "give this one a name"),
    ],
)
def test_a_mistake_names_its_key_before_any_work(tmp_path, settings, message):
    job = job_in(tmp_path, **settings)
    with pytest.raises(lw.InputError, match=f"job.toml: .*{message}"):
        lw.run(job.path)
    assert (
        lw.runs(job.path).models.is_empty() if "nwe" in message else not list(tmp_path.glob("*.db"))
    )


def test_broken_toml_gets_its_line(file):
    with pytest.raises(lw.InputError, match=r"line 2.*Windows path"):
        lw.run(file('[new]\ndata = "C:\\data\\a.csv"', "job.toml"))


def test_a_failure_is_on_record(tmp_path):
    job = job_in(tmp_path, target="chruned")
    with pytest.raises(lw.InputError, match="Did you mean 'churned'"):
        lw.run(job.path)
    run = lw.runs(job.path).run(1)
    assert (run.status, "chruned" in run.message) == ("failed", True)


@pytest.mark.parametrize(
    "options",
    [
        [],
        [
            "--model",
            "c45",
            "--min-leaf",
            "30",
            "--pruning",
            "none",
            "--seed",
            "3",
            "--ignore",
            "plan",
        ],
        [
            "--max-lines",
            "4,6",
            "--monotone",
            "calls=up",
            "--missing",
            "calls=0",
            "--where",
            "fee > 20",
        ],
        [
            "--cost",
            "yes:no=5",
            "--cost",
            "no:yes=1",
            "--score",
            "new.csv",
            "--type",
            "calls=category",
        ],
    ],
)
def test_analyze_writes_the_job_that_repeats_it(cli, options):
    customers(0).write_csv("old.csv")
    customers(1).drop("churned").write_csv("new.csv")
    assert cli("analyze", "old.csv", "--target", "churned", "--out", "a/b", *options).code == 0
    assert cli("run", "a/b/job.toml").code == 0
    assert (
        lw.job_model("a/b/job.toml")
        .predict("new.csv")
        .equals(lw.load("a/b/model.json").predict("new.csv"))
    )
    assert ("action" in pl.read_csv("a/b/scores.csv")) == ("--cost" in options)


def test_cluster_writes_the_job_that_repeats_it(cli):
    assert (
        cli(
            "cluster", "example:churn", "--describe", "churned", "--scale", "none", "--out", "c"
        ).code
        == 0
    )
    assert cli("run", "c/job.toml").code == 0
    assert Path("c/scores.csv").read_bytes() == Path("c/clusters.csv").read_bytes()


def test_a_written_job_holds_no_password_and_spares_an_edited_one(cli, postgres, monkeypatch):
    lw.write(customers(0), postgres, table="old", replace=True)
    analyze = ("analyze", postgres, "--table", "old", "--target", "churned", "--out", "a")
    for _ in range(2):
        assert cli(*analyze).code == 0
    job = Path("a/job.toml")
    assert "s3cr" not in job.read_text()
    assert not Path("a/job.new.toml").exists()
    monkeypatch.setenv("LEAFWISE_PASSWORD", "s3cr@t-w0rd")
    assert cli("run", job).code == 0
    job.write_text(edited := job.read_text() + "[retrain]\nevery_days = 7\n")
    assert "stays as it is" in cli(*analyze).err
    assert job.read_text() == edited
    assert tomllib.loads(Path("a/job.new.toml").read_text())["target"] == "churned"
