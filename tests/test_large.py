"""Tables on disk and in Spark give what they give in memory."""

import gzip
import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import psutil
import pytest
from backends import build_backend_params
from polars.testing import assert_frame_equal

import leafwise as lw
from leafwise.tables.read import open_any, open_table

ROWS = 12_000
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It looks in /proc and /dev.")


def make_rows():
    rng = np.random.default_rng(0)
    x, z, plan = rng.integers(0, 40, ROWS), rng.integers(0, 25, ROWS), rng.choice(list("abc"), ROWS)
    signal = (x - 20) / 10 + (plan == "a") * (z - 12) / 6
    left = np.where(signal + rng.logistic(size=ROWS) > 1.5, "yes", "no")
    rows = pl.DataFrame({"x": x, "z": z / 2, "plan": plan, "left": left})
    late = pl.int_range(ROWS) == ROWS - 1  # A sample is unlikely to have it.
    return rows.with_columns(
        spend=signal + rng.normal(size=ROWS),
        plan=pl.when(late).then(pl.lit("rare")).otherwise("plan"),
        x=pl.when(~late).then("x"),
    )


FRAME = make_rows()


@pytest.fixture(autouse=True)
def _files(small_pieces, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    FRAME.write_parquet("rows.parquet")
    FRAME.write_csv("rows.csv")


@pytest.fixture(params=build_backend_params("parquet", "csv", "glob", "database", "spark"))
def table(request):
    if request.param == "spark":
        data = request.getfixturevalue("spark").createDataFrame(FRAME.to_arrow()).coalesce(3)
        table = open_any(data)
    elif request.param == "database":
        lw.write(FRAME, "sqlite:///rows.db", table="rows")
        table = open_any("sqlite:///rows.db", query="SELECT * FROM rows")
    elif request.param == "glob":
        FRAME[:5000].write_csv("part1.csv")
        FRAME[5000:].select(reversed(FRAME.columns)).write_csv("part2.csv")
        table = open_any("part*.csv")
    else:
        table = open_any(f"rows.{request.param}")
    assert len(table) < 3000 < table.height == ROWS
    return table


def written(path):
    return pl.read_parquet(path / "*.parquet" if path.is_dir() else path)


def local(frame):
    return frame if isinstance(frame, pl.DataFrame) else pl.from_arrow(frame.toArrow())


@pytest.mark.parametrize(("target", "other"), [("left", "spend"), ("spend", "left")])
def test_the_same_tree_from_the_same_bins(table, target, other):
    """Every value is a bin edge here, whatever the sample."""
    learner = lw.Tree.cart(max_depth=4, min_leaf=50)
    whole, pieced = (learner.fit(data, target, ignore=other) for data in (FRAME, table))
    assert_frame_equal(pieced.leaves, whole.leaves)
    assert whole.size > 8
    assert_frame_equal(local(pieced.predict(table)), whole.predict(FRAME), check_dtypes=False)


def test_the_same_centers_from_the_same_start(table):
    start = pl.DataFrame({"x": [5, 20, 35], "z": [2.0, 9.0, 4.0]})
    learner = lw.KMeans(init=start, scale="none", tolerance=0)
    whole, pieced = (learner.fit(data, columns=["x", "z"]) for data in (FRAME, table))
    assert_frame_equal(pieced.centers, whole.centers)
    assert pieced.sizes == whole.sizes


def test_ranking_profile_and_evaluation_are_of_all_the_rows(table):
    whole, pieced = (lw.rank(data, "left", ignore="spend").frame for data in (FRAME, table))
    assert_frame_equal(pieced, whole)
    whole, pieced = (lw.profile(data).columns[0] for data in (FRAME, table))
    assert (pieced.blanks, pieced.mean) == (1, pytest.approx(whole.mean))
    for target in ("left", "spend"):
        model = lw.Scorecard().fit(FRAME[:3000], target)
        whole, pieced = (lw.evaluate(model, data) for data in (FRAME, table))
        assert pieced.rows == ROWS
        assert pieced.metrics == pytest.approx(whole.metrics, rel=5e-3)


@pytest.mark.parametrize("top", [None, 70])
def test_the_same_rows_are_acted_on(table, top):
    policy = lw.Policy(contact_cost=5, value=40, success_rate=0.3, top=top)
    model = lw.Tree().fit(FRAME, "left", ignore="spend").with_policy(policy)
    whole, pieced = (lw.action_list(model, data) for data in (open_table(FRAME), table))
    assert (pieced.acted, pieced.left_off, pieced.rows) == (whole.acted, whole.left_off, whole.rows)
    assert pieced.expected_gain == pytest.approx(whole.expected_gain)
    lw.write(pieced.frame, path := Path("list.parquet").absolute())
    chosen = written(path).filter(action="contact")["expected_value"]
    assert chosen.sort().to_list() == whole.frame["expected_value"][: whole.acted].sort().to_list()


@pytest.mark.parametrize("learner", [lw.Scorecard(), lw.Boosted(), lw.Neighbors(k=5)], ids=str)
def test_a_model_of_a_sample_says_so(learner):
    assert "fitted on a sample of 2,000 rows" in " ".join(learner.fit("rows.csv", "left").notes)


def test_a_tree_is_validated_on_rows_it_has_not_seen():
    learner = lw.Tree.cart(max_depth=4)
    whole, pieced = (lw.cross_validate(learner, data, "left") for data in (FRAME, "rows.csv"))
    assert pieced.metrics["auc"] == pytest.approx(whole.metrics["auc"], abs=0.01)
    deep = lw.cross_validate(lw.Tree.cart(), "rows.csv", "left")
    assert deep.metrics["auc"] < whole.metrics["auc"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: ("Report\n\n" + text.replace(",", ";").replace(".", ",")).encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: gzip.compress(text.replace(",b,", ',"two\nlines, ""é""",').encode()),
        lambda text: text.replace(",b,", ",café,").encode("cp1252").rstrip(),
        lambda _: FRAME.write_ndjson().encode(),
        lambda _: json.dumps(FRAME.to_dicts(), indent=1).encode(),
    ],
)
def test_text_in_pieces_is_read_as_it_is_whole(save, tmp_path):
    (tmp_path / "saved.txt").write_bytes(save(FRAME.write_csv()))
    lw.set_memory("1MB")
    pieced = open_any("saved.txt")
    assert pieced.whole is not None
    assert_frame_equal(open_table(pieced).frame, lw.read("saved.txt").frame)


@pytest.mark.parametrize("ending", ["csv", "csv.gz", "parquet", "jsonl"])
def test_the_commands(cli, ending):
    assert (
        cli("train", "rows.csv", "--target", "left", "--out", "m.json", "--memory", "1MB").code == 0
    )
    for memory in ("1MB", "1GB"):
        where = "--where", "x >= 3 AND plan != 'c'"
        done = cli(
            "score", "m.json", "rows.csv", "--out", f"{memory}.{ending}", "--memory", memory, *where
        )
        assert (
            f"Scored {FRAME.filter(pl.col('x') >= 3, pl.col('plan') != 'c').height:,} rows"
            in done.out
        )
    assert_frame_equal(lw.read(f"1MB.{ending}").frame, lw.read(f"1GB.{ending}").frame)


@pytest.mark.parametrize(
    "source",
    [("--memory", "1MB"), pytest.param(("--spark", "local[2]"), marks=pytest.mark.slow)],
    ids=lambda s: s[0],
)
def test_analyze_cluster_and_score_say_what_was_sampled(cli, source, request, tmp_path):
    if "--spark" in source:
        request.getfixturevalue("spark")
    data = tmp_path / "rows.parquet", "--memory", "1MB", *source[: 2 * ("--spark" in source)]
    out = tmp_path / "out"
    for command in (("analyze", "--target", "left"), ("cluster", "-k", 3)):
        done = cli(command[0], *data, *command[1:], "--out", out, "--overwrite")
        assert (done.code, "of its 12,000 rows" in done.err) == (0, True), done.err
    assert len(written(out / "clusters.parquet")) == ROWS
    assert (out / "job.toml").exists() == ("--spark" not in source)
    done = cli("score", out / "model.json", *data, "--out", out / "scores.parquet", "--json")
    assert json.loads(done.out)["rows"] == ROWS


def test_a_killed_executor_changes_nothing(spark):
    program = Path(__file__).with_name("lose_an_executor.py")
    subprocess.run([sys.executable, program], check=True, timeout=600)
    before, after = (lw.load(f"{when}.json").leaves for when in ("before", "after"))
    assert len(before) > 20
    assert_frame_equal(after, before, check_exact=True)


@on_linux
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "killed"])
@pytest.mark.slow
def test_a_run_that_is_stopped_leaves_no_files(tmp_path, ending):
    (folder := tmp_path / "temporary").mkdir()
    program = (
        "import time; from leafwise.engine.problem import pose; import leafwise as lw;"
        "from leafwise.tables import large; large._FEWEST_SAMPLED = 2000; lw.set_memory('1MB');"
        "problem = pose('rows.csv', 'left'); print(flush=True); time.sleep(600)"
    )
    environment = os.environ | {"TMPDIR": str(folder)}
    with psutil.Popen([sys.executable, "-c", program], env=environment, stdout=-1) as process:
        process.stdout.readline()
        links = map(os.readlink, Path(f"/proc/{process.pid}/fd").iterdir())
        assert any(link.startswith(str(folder)) for link in links)
        process.send_signal(ending)
    assert list(folder.iterdir()) == []


@on_linux
def test_a_full_temporary_folder_is_named(cli, monkeypatch):
    full = SimpleNamespace(TemporaryFile=partial(open, "/dev/full", "r+b"), gettempdir=str)
    monkeypatch.setattr("leafwise.tables.pieces.tempfile", full)
    done = cli("train", "rows.csv", "--target", "left", "--out", "m.json", "--memory", "1MB")
    assert (done.code, "Set TMPDIR" in done.err, Path("m.json").exists()) == (2, True, False)


def test_a_tree_sized_on_the_past_is_as_good_as_in_memory(monkeypatch):
    monkeypatch.setattr("leafwise.models.tree.prune._ONE_FOLD_ABOVE", 1000)
    (timed := FRAME.with_row_index("t")).write_parquet("timed.parquet")
    whole, pieced = (
        lw.cross_validate(
            lw.Tree(lookahead=False), data, "left", time="t", ignore="spend", holdout=0.25
        )
        for data in (timed, "timed.parquet")
    )
    assert pieced.metrics["auc"] == pytest.approx(whole.metrics["auc"], abs=0.02)


def test_a_group_stays_on_one_side_however_it_is_spelt():
    rng, group = np.random.default_rng(0), np.arange(ROWS) % 1500
    rows = pl.DataFrame(
        {"g": group, "x": rng.random(1500)[group], "y": rng.integers(2, size=1500)[group]}
    )
    rows[:6000].write_csv("g1.csv")
    rows[6000:].cast({"g": float}).write_csv("g2.csv")
    assert lw.cross_validate(lw.Tree.cart(), "g?.csv", "y", group="g").metrics["auc"] < 0.58


def test_one_piece_need_not_look_like_the_whole():
    at = pl.int_range(ROWS)
    day = (pl.date(2024, 1, 1) + pl.duration(days=at // 600)).dt.to_string("%d/%m/%Y")
    sparse = pl.when(at < 5).then(pl.lit("pending")).when(at > 5000).then(at.cast(str))
    FRAME.with_columns(day=day, sparse=sparse, id=at + 1).write_csv("odd.csv")
    assert lw.Tree.cart(max_depth=2).fit("odd.csv", "left", time="day").schema.rows == ROWS
    assert open_any("odd.csv", where="id > 7000").height == 5000
    late = FRAME[9000:].with_columns(note=pl.lit("late"))
    Path("late.jsonl").write_text(FRAME[:9000].write_ndjson() + late.write_ndjson())
    assert lw.profile("late.jsonl").frame.filter(column="note")["blanks"].item() == 9000


def test_a_mistake_far_down_is_placed_in_the_file():
    lines = FRAME.write_csv().splitlines()
    lines[9000] += ",one too many"
    Path("bad.csv").write_text("\n".join(lines))
    for read in (lw.read, open_any):
        with pytest.raises(lw.InputError, match="Row 9,001 of bad"):
            read("bad.csv")


def test_testing_on_the_training_rows_is_noticed():
    assert "the very rows" in lw.evaluate(lw.Tree().fit("rows.csv", "left"), "rows.csv").method


def test_spark_refuses_files_whose_columns_differ(cli, spark, tmp_path):
    FRAME[:5000].write_csv("part1.csv")
    FRAME[5000:].select("z", "x", "plan", "left", "spend").write_csv("part2.csv")
    done = cli("profile", tmp_path / "part*.csv", "--spark", "local[2]")
    assert (done.code, "header" in done.err) == (2, True), done.err


def test_a_short_list_from_spark_goes_to_the_clusters_files(cli, spark, tmp_path):
    lw.Tree().fit(FRAME, "left").save("m.json")
    out = (tmp_path / "top.parquet").as_uri()
    done = cli(
        "score",
        "m.json",
        tmp_path / "rows.parquet",
        "--spark",
        "local[2]",
        "--top",
        9,
        "--out",
        out,
    )
    assert f"Wrote the actions to {out}" in done.err
    assert written(tmp_path / "top.parquet")["action"].to_list().count("act") == 9


def test_without_spark_the_error_names_the_extra():
    code = "import sys; sys.modules['pyarrow'] = None; from leafwise.cli.app import main; "
    code += "sys.exit(main())"
    command = sys.executable, "-c", code, "profile", "rows.csv", "--spark", "local"
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, '"pyspark>=' in done.stderr) == (2, True)


def test_the_sample_is_of_rows_that_have_an_outcome():
    few = FRAME.with_columns(left=pl.when(pl.int_range(ROWS) % 20 == 0).then("left"))
    few.write_csv("few.csv")
    model = lw.Scorecard().fit("few.csv", "left")
    assert (model.schema.rows, "Left out 11,400 rows with no left." in model.notes) == (600, True)
    assert lw.evaluate(model, "few.csv", by="plan").rows == 600


def test_a_class_that_the_sample_lacks_can_be_the_positive_one():
    rare = pl.when(pl.int_range(ROWS) == ROWS - 2).then(pl.lit("fraud")).otherwise("left")
    FRAME.with_columns(left=rare).write_csv("rare.csv")
    assert "fraud" not in open_any("rare.csv").raw["left"]
    model = lw.Tree.cart(max_depth=2).fit("rare.csv", "left", positive="fraud")
    assert model.leaves["rows_fraud"].sum() == 1
    assert "every row of the rarest left, 1 in all" in " ".join(model.notes)


def test_effective_rows_are_those_of_all_the_weights():
    heavy = FRAME.with_columns(w=1 + 40.0 * (pl.int_range(ROWS) % 3001 == 7))
    heavy.write_csv("heavy.csv")
    learner = lw.Tree.cart(max_depth=1)
    whole, pieced = (learner.fit(data, "left", weight="w") for data in (heavy, "heavy.csv"))
    assert_frame_equal(pieced.leaves["rows", "low"], whole.leaves["rows", "low"], rel_tol=0.05)
    assert pieced.leaves["rows"].sum() == pytest.approx(
        heavy["w"].sum() ** 2 / (heavy["w"] ** 2).sum()
    )
    whole, pieced = (lw.evaluate(whole, data).intervals["auc"] for data in (heavy, "heavy.csv"))
    # In memory the weights' effect is measured row by row; in pieces it is Kish's approximation.
    assert np.ptp(pieced) == pytest.approx(np.ptp(whole), rel=0.15)
    assert np.mean(pieced) == pytest.approx(np.mean(whole), abs=1e-3)


def test_a_class_that_only_looks_blank_is_kept():
    FRAME.with_columns(pl.col("left").replace("no", "Nat")).write_csv("names.csv")
    assert lw.Tree.cart(max_depth=1).fit("names.csv", "left").schema.rows == ROWS
