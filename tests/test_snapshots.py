"""Every command's text and JSON. After an intended change, run pytest with --snapshot-update."""

import json
import re
import shlex
from pathlib import Path

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

import leafwise as lw
from leafwise.cli.app import app

RULES = "IF support_calls > 2 THEN churned = yes\nIF age > 60 THEN churned = no\n"
JOB = """target = "churned"
id = "customer_id"
training = { data = "churn.csv", ignore = ["joined"] }
new.data = "new.csv"
model = { kind = "cart", max_depth = 2 }
decisions = { top = 20, control = 0.2 }
output.to = "calls.csv"
"""
CAMPAIGN = "--contact-cost 5 --value 200 --success-rate 0.3 --budget 200"
RUN = "run job.toml --as-of 2026-01-05"
RETRAIN = "run job-2.toml --as-of 2026-01-12"

# The last command of each case is recorded, and any others prepare for it.
CASES = {
    "analyze": ["analyze churn.csv --target churned --folds 3"],
    "analyze-amount": ["analyze churn.csv --target months_subscribed --ignore joined --folds 3"],
    "analyze-campaign": [f"analyze churn.csv --target churned --folds 3 {CAMPAIGN}"],
    "audit": ["audit churn.rules churn.csv"],
    "cluster": ["cluster churn.csv -k 3 --describe churned"],
    "compare": ["compare churn.csv --target churned --folds 3"],
    "evaluate": ["evaluate model.json new.csv --by contract"],
    "example": ["example"],
    "explain": ["explain model.json churn.csv"],
    "export-pmml": ["export model.json --to pmml"],
    "export-sql": ["export model.json --to sql --dialect postgres --reasons"],
    "picture": ["picture entropy --out entropy.svg"],
    "profile": ["profile churn.csv"],
    "rank": ["rank churn.csv --target churned"],
    "rank-classes": ["rank churn.csv --target contract"],
    "rollback": [RUN, RETRAIN, "rollback job.toml"],
    "run": [RUN],
    "runs": [RUN, RETRAIN, "runs job.toml"],
    "runs-compared": [RUN, RETRAIN, "runs job.toml 1 2"],
    "score": ["score model.json new.csv --out scores.csv"],
    "score-campaign": [f"score model.json new.csv --out calls.csv {CAMPAIGN}"],
    "show": ["show model.json"],
    "show-rules": ["show model.json --rules"],
    **{
        f"train-{kind}": [f"train churn.csv --target churned --model {kind} --out new.json"]
        for kind in ("tree", "scorecard", "boosted", "knn")
    },
}
TEXT_ONLY_CASES = {"example", "export-pmml", "export-sql", "picture", "rollback", "show-rules"}


class TextSnapshot(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


@pytest.fixture
def run_case(cli):
    rows = lw.example()
    rows[:600].write_csv("churn.csv")
    rows[600:900].write_csv("new.csv")
    lw.Tree.cart(max_depth=2).fit("churn.csv", "churned", ignore="joined").save("model.json")
    Path("churn.rules").write_text(RULES)
    Path("job.toml").write_text(JOB)
    Path("job-2.toml").write_text('name = "job"\n' + JOB.replace("max_depth = 2", "max_depth = 3"))

    def run(name, *options):
        *preparation, command = CASES[name]
        for step in preparation:
            assert cli(*shlex.split(step)).code == 0
        result = cli(*shlex.split(command), *options)
        assert result.code == (3 if name == "audit" else 0), result.err
        text = result.out.replace(str(Path.cwd()), ".")
        return re.sub(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.+:Z]*", "TIMESTAMP", text)

    return run


def test_every_command_has_a_case():
    commands = {name for name in app if not name.startswith("-")}
    assert {steps[-1].split()[0] for steps in CASES.values()} == commands - {"serve"}


@pytest.mark.parametrize("name", CASES)
def test_text(name, run_case, snapshot):
    assert run_case(name) == snapshot(extension_class=TextSnapshot)


@pytest.mark.parametrize("name", [name for name in CASES if name not in TEXT_ONLY_CASES])
def test_json(name, run_case, snapshot):
    # The last digits of a float can differ between processors.
    content = json.loads(
        run_case(name, "--json"),
        parse_float=lambda text: float(f"{round(float(text), 9):.5g}") + 0.0,
    )
    assert json.dumps(content, indent=1) + "\n" == snapshot(extension_class=TextSnapshot)
