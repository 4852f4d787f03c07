"""The workbench's paths, walked in a browser."""

import runpy
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import polars as pl
import pytest
from customers import CAMPAIGN, customers, job_in
from playwright.sync_api import expect

import leafwise as lw
from leafwise.views.formats import percent

MARKUP = "<img src=x onerror=alert(1)>'\"&{{7*7}}"


class Person:
    """Each step waits until the page and any task are at rest."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        page.goto(url)

    def rest(self):
        self.page.wait_for_selector(
            "body:not([aria-busy]):not(:has(.task, .sending))", timeout=180_000
        )

    def click(self, *selectors):
        for selector in selectors:
            self.page.click(selector)
            self.rest()

    def choose(self, selector, value):
        self.page.select_option(selector, value)
        self.rest()

    def fill(self, **texts):
        for name, text in texts.items():
            self.page.fill(f"#{name}", str(text))

    def sees(self, text, within="main"):
        expect(self.page.locator(within)).to_contain_text(text)

    def analyze(self, data, target):
        self.click(".brand", f'button[value="{data}"]')
        self.page.select_option("#target", target)
        self.click("#analyze")

    def download(self, name):
        with self.page.expect_download() as download:
            self.click(f"button[value='{name}']")
        download.value.save_as(name)
        return Path(name)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbench")
    lw.example().write_csv(folder / "churn.csv")
    return folder


@pytest.fixture(scope="module")
def url(serve, folder):
    with serve(folder) as url:
        yield url


@pytest.fixture
def visit(browser, tmp_path, monkeypatch):
    """Fails the test if a page logs anything, opens a dialog or asks for anything elsewhere."""
    monkeypatch.chdir(tmp_path)
    context, events = browser.new_context(viewport={"width": 1366, "height": 800}), []
    context.on("console", lambda message: events.append(message.text))
    context.on("weberror", lambda error: events.append(error.error))
    context.on("dialog", lambda dialog: events.append(dialog.dismiss() or dialog.message))
    context.on("request", lambda sent: "//127.0.0.1:" in sent.url or events.append(sent.url))
    yield lambda url: Person(context.new_page(), url)
    context.close()
    assert events == []


@pytest.fixture
def person(visit, url):
    return visit(url)


@pytest.fixture
def analyst(person, folder):
    """With the churn table analyzed, once for all the tests."""
    if (folder / "leafwise-work/churn/analysis").exists():
        person.click("a[href='/study/churn/analysis']")
    else:
        person.analyze("churn.csv", "churned")
    return person


def test_a_dropped_file_is_profiled_and_corrected(person, folder):
    content = "zip;spend;left\n" + "".join(
        f"{n % 3 + 1000};{n},5;{'ny'[n % 2]}\n" for n in range(60)
    )
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "my table.csv"));
        document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    person.page.evaluate(drop, content)
    person.sees("60 rows · 3 columns")
    person.sees("decimal comma", "#notes")
    assert (folder / "my table.csv").read_text() == content
    person.page.select_option("#target", "left")
    person.choose("#kind-1", "category")
    person.sees("1000 33%")
    person.choose("#use-2", "never")
    expect(person.page.locator("#target")).to_have_value("left")
    person.choose("#kind-3", "number")
    with pytest.raises(lw.InputError) as same:
        lw.read(folder / "my table.csv", types={"left": "number"})
    person.sees(str(same.value), "tbody tr:last-child")
    person.page.reload()
    values = [person.page.input_value(one) for one in ("#kind-1", "#use-2", "#kind-3")]
    assert values == ["category", "never", "category"]


def test_a_file_that_cannot_be_read_is_put_right_in_place(person, folder):
    (folder / "unclear.csv").write_text("a;b\n1.234;x\n2.345;y\n")
    person.click(".brand", "button[value='unclear.csv']")
    person.sees("may have a decimal mark or a thousands separator")
    person.page.select_option("#decimal", ",")
    person.click("#reread")
    person.sees("1234 to 2345")


def test_an_analysis_can_be_cancelled_and_clusters_need_no_target(person):
    person.click("button[value='example:clickstream']")
    person.page.click("#analyze")
    person.click("#cancel")
    person.sees("There is no analysis yet")
    person.click("#tab-data", "#more summary")
    person.fill(k=5000)
    person.page.click("#analyze")
    person.sees("k can be at most")
    person.rest()
    person.click("#tab-data", "#more summary")
    person.fill(k=3)
    person.click("#analyze")
    person.sees("3 clusters in")
    person.click("#tab-case")
    person.sees("Cluster", "[data-test=prediction]")
    person.click("#tab-tree")
    person.sees("A tree needs a target")


def test_the_analysis_and_exploring_it(analyst):
    analyst.sees("What drives churned = yes")
    analyst.click("#tab-explore", "#driver-2")
    second = lw.rank("example:churn", "churned").drivers[1]
    analyst.sees(percent(second.groups[0].outcome.value), ".card")
    for other in ("days since joined", "contract", "age"):
        analyst.choose("#y", other)
        analyst.sees(f"{other} against {second.column}")
        assert analyst.page.locator("[data-test=pair] .mark-symbol path").count() > 1800


def test_working_on_the_tree_by_hand(analyst, folder):
    page, (work, held) = analyst.page, lw.hold_out("example:churn", "churned")

    def shows(tree):
        analyst.sees(f"Segments{tree.size}", "[data-test=held-out]")
        analyst.sees(f"AUC{lw.evaluate(tree, held).metrics['auc']:.3f}", "[data-test=held-out]")

    analyst.click("#tab-tree", "#clear")
    shows(tree := lw.Tree(max_leaves=1).fit(work, "churned"))
    analyst.click("#split-1")
    shows(tree.split(work, 0, tree.candidates(work)["column"][0]))
    analyst.click("[aria-label='Choose how to split on contract']", "#own")
    shows(tree := tree.split(work, 0, "contract", groups=["monthly"]))
    analyst.click("#node-1", "#rows")
    analyst.sees("contract is monthly", "[data-test=panel]")
    analyst.sees(tree.rows(work, 1)["customer_id"][0], "[data-test=rows]")
    analyst.choose("#column", "support_calls")
    analyst.fill(cut="many")
    analyst.click("#own")
    analyst.sees("'many' is not a number", "[data-test=own-split]")
    analyst.fill(cut="1; 2")
    analyst.click("#own")
    shows(cut := tree.split(work, 1, "support_calls", cut=[1, 2]))
    analyst.click("#prune")
    shows(tree)
    page.keyboard.press("Control+z")
    shows(cut)
    analyst.click("#redo", "#undo", "#fold")
    expect(page.locator("[data-node]")).to_have_count(3)
    analyst.click("#fold")
    page.focus("#node-1")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    analyst.sees("Segment 1", "[data-test=panel]")
    analyst.fill(name="Quiet ones")
    analyst.click("#rename", "#node-0", "#grow")
    shows(grown := cut.grow(work, 0, max_leaves=16))
    analyst.sees("Quiet ones", "[data-test=canvas]")

    before = page.locator("#node-0").bounding_box()
    analyst.click("#zoom-in")
    zoomed = page.locator("#node-0").bounding_box()
    page.mouse.move(500, 700)
    page.mouse.down()
    page.mouse.move(560, 660)
    page.mouse.up()
    assert zoomed["width"] == pytest.approx(1.25 * before["width"], rel=0.02)
    assert page.locator("#node-0").bounding_box()["x"] == pytest.approx(zoomed["x"] + 60)
    analyst.click("#use")
    mine = lw.load(analyst.download("model.json"))
    assert mine.leaves["rule"].equals(grown.leaves["rule"])
    assert mine.leaves["rows"].sum() == 3000


def test_models_costs_and_the_threshold(analyst):
    analyst.click("#tab-models", "#kind-boosted", "#kind-cart", "#stakes-campaign")
    analyst.fill(**{"tree-max_leaves": "none at all", "cart-max_depth": 2, "contact_cost": 5})
    analyst.click("#compare")
    analyst.sees("A campaign also needs --value")
    analyst.fill(value=100, success_rate=0.3, budget=500, **{"tree-max_leaves": 4})
    analyst.click("#compare")
    policy = lw.Policy(contact_cost=5, value=100, success_rate=0.3, budget=500)
    tested = lw.cross_validate(lw.Tree(max_leaves=4), "example:churn", "churned", policy=policy)
    analyst.sees(f"tree4 leaves{tested.decisions.profit:,.0f}", "[data-test=comparison] tbody")
    analyst.page.locator("[data-test=threshold] input").fill("0")
    expect(analyst.page.locator("[data-show=missed]")).to_have_text("0")


def test_one_case(analyst, folder):
    analyst.click("#tab-case")
    analyst.choose("#model", "scorecard")
    analyst.page.get_by_label("support_calls").fill("9")
    analyst.page.keyboard.press("Enter")
    case = lw.example().head(1).with_columns(support_calls=9)
    scored = lw.Scorecard().fit(lw.example(), "churned").score(case)
    analyst.sees(percent(scored["probability_yes"][0]), ".headline")
    analyst.sees(scored["reason_1"][0], "[data-test=reasons]")
    expect(analyst.page.locator("[data-test=similar] tbody tr")).to_have_count(5)
    analyst.page.get_by_label("support_calls").fill("lots")
    analyst.click("#predict")
    analyst.sees("'lots' is not a number")


def test_scoring_and_every_download(analyst, tmp_path):
    analyst.click("#tab-models", "#stakes-top")
    analyst.fill(top=25, **{"scorecard-max_lines": 6})
    analyst.click("#compare", "#tab-score")
    analyst.choose("#model", "scorecard")
    lw.example().drop("churned").tail(400).write_csv(new := tmp_path / "new.csv")
    analyst.page.set_input_files("#upload", new)
    expect(analyst.page.locator("[data-test=scored]")).to_contain_text(
        "Ranked 400 rows", timeout=60_000
    )
    calls = pl.read_excel(analyst.download("scores.xlsx"), engine="openpyxl")
    assert calls["action"].to_list() == ["act"] * 25 + ["skip"] * 375
    listed = analyst.download("scores.csv").read_bytes()
    assert "What drives churned" in analyst.download("report.html").read_text()
    model = lw.load(analyst.download("model.json"))
    assert (model.size, analyst.download("model.pmml").read_text()) == (6, model.to_pmml())

    analyst.page.select_option("#dialect", "sqlite")
    lw.write(lw.read(new).frame, "sqlite:///a.db", table="data")
    with closing(sqlite3.connect("a.db")) as connection:
        rows = connection.execute(analyst.download("model.sql").read_text()).fetchall()
    assert [row[-1] for row in rows] == model.predict(new)["points"].to_list()
    for repeat, name in ((lw.run, "job.toml"), (runpy.run_path, "repeat.py")):
        Path("scores.csv").unlink()
        repeat(str(analyst.download(name)))
        assert Path("scores.csv").read_bytes() == listed
    analyst.click("#keep-job", "#run")
    analyst.sees("Act on 25", "[data-test=run]")
    assert pl.read_csv(analyst.download("scores.csv"))["id"].equals(calls["customer_id"])


def test_the_results_dashboard(person, folder):
    job = job_in(folder / "retention", outcomes={"data": "history/*.csv", "after_days": 20})
    job.edit(decisions=CAMPAIGN | {"budget": 300.0, "control": 0.2})
    for month in range(1, 5):
        rows = customers(month, drifted=month == 3)
        job.arrive(rows.with_columns(fee=None) if month == 4 else rows)
        lw.run(job.path, as_of=date(2025, month, 1))
        job.settle(month, rows)
    person.click("#tab-results", "a:has-text('retention')")
    person.sees("fee is blank in 100% of rows", "[data-test=run]")
    for chart in ("drift", "real", "effect"):
        expect(person.page.locator(f"figure[data-test={chart}] svg")).to_be_visible()
    person.sees(lw.job_scores(job.path, 1)["id"][0], "[data-test=best] tbody tr:first-child")
    person.sees("fee is", "[data-test=segments]")
    person.click("#run-3")
    person.sees("fee has drifted", "[data-test=run]")


def test_work_survives_a_restart(visit, serve, tmp_path):
    with serve(tmp_path) as url:
        person = visit(url)
        person.analyze("example:loans", "written_off")
        person.click("#tab-tree", "#clear", "#split-1")
        figures = person.page.inner_text("[data-test=held-out]")
    with serve(tmp_path) as url:
        person = visit(url)
        person.click("a:has-text('predicting written_off')")
        person.sees("What drives written_off")
        person.click("#tab-tree")
        assert person.page.inner_text("[data-test=held-out]") == figures
        person.click("#undo")
        person.sees("Segments1", "[data-test=held-out]")


def test_markup_in_names_and_values_stays_text_and_every_page_fits_a_tablet(person, folder):
    width = 768
    rows = customers(0).rename({"fee": f"fee{MARKUP}", "churned": f"left{MARKUP}"})
    rows.with_columns(pl.col("plan", f"left{MARKUP}") + MARKUP).write_csv(folder / "<b>.csv")
    person.page.set_viewport_size({"width": width, "height": 1024})
    person.page.emulate_media(color_scheme="dark")
    person.analyze("<b>.csv", f"left{MARKUP}")
    steps = {
        "explore": lambda: person.choose("#y", "plan"),
        "score": lambda: person.click("#score"),
    }
    for tab in ("data", "analysis", "explore", "tree", "models", "case", "score"):
        person.click(f"#tab-{tab}")
        steps.get(tab, person.rest)()
        assert MARKUP in person.page.text_content("main")
        assert person.page.locator("main img").count() == 0
        assert person.page.evaluate("document.documentElement.scrollWidth") <= width
    runpy.run_path(str(person.download("repeat.py")))
    assert f"probability_yes{MARKUP}" in lw.read("scores.csv").names


def test_detected_structure_and_the_day_of_new_rows_can_be_overruled(person, folder):
    rows = lw.example().drop("months_subscribed")
    rows.write_csv(folder / "dated.csv")
    rows.head(5).with_columns(joined=date(2031, 1, 1)).write_csv(folder / "later.csv")
    person.analyze("dated.csv", "churned")
    person.sees("tested on random rows")
    person.click("#tab-score")
    person.page.select_option("#data", "later.csv")
    person.click("#score")
    person.sees("cannot be told from its rows")
    person.page.select_option("#data", "later.csv")
    person.fill(as_of="2031-02-01")
    person.click("#score")
    person.sees("Scored 5 rows")
    person.click("#tab-data", "#more summary")
    person.page.select_option("#time", "joined")
    person.fill(gap=30)
    person.click("#analyze")
    person.sees("training on the past by joined with a gap of 30")
