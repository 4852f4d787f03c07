"""The docs are whole, and every example in them works."""

import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

import leafwise as lw
from leafwise.cli.app import app
from leafwise.jobs.job import Job

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
CRM = "postgresql://analyst@db/crm"


def test_every_command_and_option_is_documented(cli):
    manual = "".join(page.read_text() for page in PAGES)
    for command in (name for name in app if not name.startswith("-")):
        assert f"leafwise {command}" in manual
        for option in set(re.findall(r"--[a-z-]+", cli(command, "--help").out)):
            assert option in manual


def test_every_link_leads_somewhere_and_the_readme_leads_to_every_page():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (linked := page.parent / path if path else page).exists(), (page, path)
            assert not anchor or anchor in anchors(linked), (page, anchor)
    assert all(f"{page.name})" in PAGES[0].read_text() for page in PAGES[1:])


def lay_out(page, request):
    """What the page takes for granted, and what stands in for its servers."""
    rows, text, places = lw.example(), page.read_text(), {}
    if "example churn" not in text:
        rows.write_csv("churn.csv")
    rows.write_parquet("events/1.parquet", mkdir=True)
    risk = pl.col("written_off").replace({"yes": "bad", "no": "good"})
    lw.example("loans").select("balance", "age", risk=risk).write_csv("loans.csv")
    lw.Tree.cart(max_depth=2).fit(rows, "churned").save("model.json")
    if f"{CRM} " in text:
        places[CRM] = request.getfixturevalue("postgres")
        lw.write(rows, places[CRM], table="customers", replace=True)
        lw.write(
            pl.DataFrame({"prediction": [""], "warning": [""]}),
            places[CRM],
            table="scores",
            replace=True,
        )
        places["--in-database"] = "--in-database --replace"
    if "--spark yarn" in text:
        rows.write_parquet("customers.parquet")
        spark, here = request.getfixturevalue("spark"), Path.cwd().as_uri()
        spark.read.parquet(f"{here}/customers.parquet").createOrReplaceTempView("customers")
        places |= {"yarn": "local[2]", "hdfs:///crm": here, "crm.customers": "customers"}
    return places


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_work(page, cli, request):
    places, names, printed = lay_out(page, request), {}, ""
    for kind, block in BLOCK.findall(page.read_text()):
        if kind == "sh":
            for command in re.findall(r"^(?:uv run )?leafwise (?!serve)([^#\n]*)", block, re.M):
                for place, stand_in in places.items():
                    command = command.replace(place, stand_in)
                done = cli(*shlex.split(command))
                assert done.code == 0, done.err
                printed += done.out
        elif kind == "output":
            assert " ".join(block.split()) in " ".join(printed.split())
        elif kind == "python":
            exec(block, names)
        elif kind == "toml":
            path = Path(name[1] if (name := re.match(r"# (\S+)", block)) else "job.toml")
            path.write_text(block)
            assert Job.at(path).policy.decides
        elif kind == "rules":
            assert lw.audit(block).verdict == "clean"
        elif kind == "where":
            cells = {"tenure": [3, 3], "Contract": ["One year", "Monthly"], "Total charges": [1, 2]}
            assert len(lw.read(cells, where=block.strip())) == 1
        else:
            assert kind == "sql"
            with closing(sqlite3.connect(":memory:")) as store:
                store.executescript((ROOT / "tests/stored/v1/runs.sql").read_text())
                assert store.execute(block).description
