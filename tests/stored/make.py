"""Store a model of each kind and a run store, for every later version to open.

Run it once for each new format, as `python tests/stored/make.py NAME`. Never change an old folder.
"""

import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

import polars as pl

import leafwise as lw

RULES = """\
IF support_calls >= 3 AND (contract = monthly OR age IS BLANK) THEN churned = yes
ELSE churned = no
"""
JOB = """\
target = "churned"
id = "customer_id"
training.data = "history.csv"
new.data = "new.csv"
outcomes = { data = "outcomes.csv", after_days = 0 }
model = { kind = "cart", max_depth = 2 }
decisions = { top = 20, control = 0.3 }
output.to = "calls.csv"
"""


def models(rows):
    campaign = lw.Policy(contact_cost=5, value="monthly_fee", success_rate=0.5, budget=50)
    yield "tree", lw.Tree(max_leaves=6).fit(rows, "churned").name(1, "Named").with_policy(campaign)
    yield "tree-amount", lw.Tree.cart(max_depth=2, multiway=True).fit(rows, "monthly_fee")
    yield "scorecard", lw.Scorecard(max_lines=5).fit(rows, "churned")
    yield "boosted", lw.Boosted(trees=3).fit(rows, "plan")
    yield "rules", lw.Rules(RULES).fit(rows, "churned")
    yield "knn", lw.Neighbors(k=3).fit(rows[:25], "churned")
    yield "kmeans", lw.KMeans(k=3).fit(rows, ignore="churned")
    yield "kmeans-survey", lw.KMeans().fit(rows, ignore="churned")


def store(folder, rows):
    (folder / "job.toml").write_text(JOB)
    rows[:200].write_csv(folder / "history.csv")
    rows[200:280].drop("churned").write_csv(folder / "new.csv")
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("job.toml", "history.csv", "new.csv"):
            Path(scratch, name).write_bytes((folder / name).read_bytes())
        for month, known in ((1, rows[:0]), (2, rows[200:280])):
            known["customer_id", "churned"].write_csv(Path(scratch, "outcomes.csv"))
            lw.run(Path(scratch, "job.toml"), as_of=date(2026, month, 1))
        with closing(sqlite3.connect(Path(scratch, "runs.db"))) as database:
            dump = "\n".join(database.iterdump()).replace(scratch, "/srv/churn")
    (folder / "runs.sql").write_text(dump + "\n")


if __name__ == "__main__":
    (folder := Path(__file__).with_name(sys.argv[1])).mkdir()
    rows = lw.example()[:600]
    odd = rows[:4].with_columns(contract=pl.lit("weekly"), support_calls=None)
    pl.concat([rows[580:], odd]).write_csv(folder / "rows.csv")
    for name, model in models(rows):
        model.save(folder / f"{name}.json")
        model.score(folder / "rows.csv")[:, rows.width :].write_csv(folder / f"{name}.scores.csv")
    store(folder, rows)
