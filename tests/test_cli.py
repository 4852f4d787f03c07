import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import leafwise as lw

ROOT = Path(__file__).parents[1]
CHURN = ("example:churn", "--target", "churned")


def test_the_main_job(cli):
    done = cli("analyze", *CHURN, "--out", "out")
    assert done.code == 0
    assert "What drives churned = yes" in done.out
    assert "Set aside customer_id (id)" in done.err
    assert {path.stem for path in Path("out").iterdir()} == {
        "report",
        "model",
        "tree",
        "scorecard",
        "boosted",
        "job",
    }


def test_train_show_and_score(cli):
    assert cli("example", "churn").code == 0
    trained = cli("train", "churn.csv", "--target", "churned", "--max-leaves", 4, "--out", "m.json")
    assert cli("show", "m.json").out == trained.out
    assert "4 segments" in trained.out
    assert cli("score", "m.json", "churn.csv", "--out", "scored.csv").code == 0
    given, scored = (Path(name).read_text().splitlines() for name in ("churn.csv", "scored.csv"))
    assert all(after.startswith(before + ",") for before, after in zip(given, scored, strict=True))
    assert cli("score", "m.json", "churn.csv", "--out", "scored.parquet").code == 0
    expected = lw.load("m.json").predict(lw.example())
    assert pl.read_parquet("scored.parquet").select(expected.columns).equals(expected)


@pytest.mark.parametrize("command", [("analyze",), ("rank",), ("train", "--out", "m.json")])
def test_json_results_name_the_positive_class(cli, command):
    result = json.loads(cli(*command, *CHURN, "--json", "--positive", "no").out)
    assert (result["positive"], result["rows"]) == ("no", 3000)


def test_options_reach_the_library(cli):
    options = (
        "--model cart --max-depth 2 --columns age,plan,support_calls --type support_calls=category"
    )
    result = json.loads(
        cli("train", *CHURN, *options.split(), "--threads", 1, "--out", "m", "--json").out
    )
    table = lw.read(lw.example(), types={"support_calls": "category"})
    model = lw.Tree.cart(max_depth=2).fit(
        table, "churned", columns=["age", "plan", "support_calls"]
    )
    assert result["leaves"] == model.leaves.to_dicts()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("analyze example:churn", "--target"),
        ("analyze example:churn --target churnd", "Did you mean 'churned'"),
        ("analyze nowhere.csv --target y", "nowhere.csv"),
        ("analyze . --target y", "directory"),
        ("analyze empty.csv --target y", "empty"),
        ("analyze one.csv --target y", "every row"),
        ("analyze example:churn --target churned --out one.csv", "Cannot write"),
        ("rank example:churn --target churned --measure luck", "luck"),
        ("rank example:churn --target churned --type age", "COL=KIND"),
        ("rank example:churn --target churned --threads 0", "threads"),
        ("train one.csv --target x --out one.csv", "overwrite"),
        ("train example:churn --target churned --out m.json --max-leaves 0", "max_leaves"),
        ("show one.csv", "not a Leafwise model"),
        ("example nothing", "churn"),
        ("analyse", "analyze"),
    ],
)
def test_a_mistake_gets_one_message_and_exit_2(cli, file, arguments, message):
    file("", "empty.csv"), file("x,y\n1,a\n2,a\n", "one.csv")
    done = cli(*arguments.split())
    assert (done.code, done.out) == (2, "")
    [line] = [line for line in done.err.splitlines() if line.startswith("Error: ")]
    assert message in line


def test_users_text_cannot_drive_the_terminal(cli, file):
    path = file("x\x1b[2J,y\n" + "\x1b[31mred[/],a\nplain,b\n" * 20)
    done = cli("analyze", path, "--target", "y")
    assert "\x1b" not in done.out + done.err
    assert r"\x1b[31mred[/]" in done.out


def test_help_loads_nothing_heavy():
    script = "import sys; from leafwise.cli.app import main; main(['analyze', '--help']); "
    script += "print({'numpy', 'polars', 'numba', 'jinja2'} & set(sys.modules))"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "--target" in printed
    assert printed.endswith("set()\n")


def test_kernels_run_where_no_cache_can_be_written():
    script = "import numpy as np; from leafwise.engine.cuts import significant_digits as digits; "
    script += "print(digits(np.array([12.0])))"
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=nowhere
    )
    assert done.stdout == "[2.]\n"
    assert done.stderr.count("Compiling") == 1


@pytest.mark.parametrize(
    ("kind", "option", "learner"),
    [
        ("tree", "pruning", lw.Tree(pruning="none")),
        ("c45", "pruning", lw.Tree.c45(pruning="none")),
        ("tree", "max_leaves", lw.Tree(max_leaves=None)),
        ("knn", "scale", lw.Neighbors(scale="none")),
    ],
)
def test_none_means_the_same_in_the_command_a_job_and_python(cli, kind, option, learner):
    flag = f"--{option.replace('_', '-')}"
    cli(
        "train",
        "example:churn",
        "--target",
        "churned",
        "--model",
        kind,
        flag,
        "none",
        "--out",
        "m.json",
    )
    Path("job.toml").write_text(
        'target = "churned"\ntraining.data = "example:churn"\nnew.data = "example:churn"\n'
        f'output.to = "out.csv"\nmodel = {{kind = "{kind}", {option} = "none"}}\n'
    )
    lw.run("job.toml")
    expected = learner.fit("example:churn", "churned").predict("example:churn")
    assert lw.load("m.json").predict("example:churn").equals(expected)
    assert lw.job_model("job.toml").predict("example:churn").equals(expected)


def test_pruning_none_grows_to_the_leaf_limit():
    assert lw.Tree(pruning="none").fit("example:churn", "churned").size == 16
