"""Exported SQL, run by real databases, against the product."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from types import SimpleNamespace

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlalchemy as sa
import sqlglot
from awkward import (
    KIND,
    KINDS,
    TARGETS,
    as_text,
    assert_agree,
    model_for,
    models,
    rows_for,
    training,
)
from backends import build_backend_param, build_backend_params

import leafwise as lw
from leafwise.tables.database.connections import parse_url

SERVERS = ["sqlite", "duckdb", "postgres", "mysql"]
SEEDS = {"sqlite": 5, "duckdb": 5, "postgres": 5, "mysql": 2, "spark": 1}
TINY = lw.Tree.cart(min_leaf=1, criterion="entropy")


@pytest.fixture
def engine(request, tmp_path):
    """`load` makes the table t, and `run` gives the names and the rows of a result."""
    name = request.param
    if name == "duckdb":
        connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        connection.execute("SET TimeZone = 'Asia/Tokyo'")

        def load(frame):
            connection.register("loaded", frame.to_arrow())
            connection.execute("CREATE OR REPLACE TABLE t AS SELECT * FROM loaded")

        def run(sql):
            result = connection.execute(sql)
            return [column[0] for column in result.description], result.fetchall()

    elif name == "spark":
        session = request.getfixturevalue("spark")

        def load(frame):
            frame = frame.with_columns(pl.col(pl.Time).dt.to_string("%H:%M:%S%.f"))
            frame.write_parquet(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet")
            session.read.parquet(str(path)).createOrReplaceTempView("t")

        def run(sql):
            result = session.sql(sql)
            return result.columns, list(map(tuple, result.collect()))

    else:
        url = f"sqlite:///{tmp_path}/a.db" if name == "sqlite" else request.getfixturevalue(name)

        def load(frame):
            run("DROP TABLE IF EXISTS t")  # SQLAlchemy misreads MySQL names with line breaks.
            lw.write(frame, url, table="t", replace=True)

        def run(sql):
            with sa.create_engine(parse_url(url), poolclass=sa.NullPool).begin() as connection:
                result = connection.execution_options(no_parameters=True).exec_driver_sql(sql)
                return (
                    (list(result.keys()), list(map(tuple, result))) if result.returns_rows else None
                )

    def check(model, rows, expected=None, **options):
        """With no rows, the table is taken as it stands."""
        if rows is not None:
            load(rows if "id" in rows else rows.with_row_index("id"))
        expected = model.predict(rows) if expected is None else expected
        names, got = run(model.to_sql("t", name, carry="id", **options))
        assert names == ["id", *expected.columns]
        assert_agree([row[1:] for row in sorted(got, key=lambda row: row[0])], expected)

    return SimpleNamespace(name=name, load=load, run=run, check=check)


def on(*names):
    engines = build_backend_params(*names or [*SERVERS, "spark"])
    return pytest.mark.parametrize("engine", engines, indirect=True)


@pytest.mark.parametrize(
    ("engine", "seed"),
    [build_backend_param(n, s) for n, most in SEEDS.items() for s in range(most)],
    indirect=["engine"],
)
def test_every_kind_of_model_agrees_on_awkward_rows(engine, seed):
    for _, model in models(seed):
        engine.check(model, rows_for(model, seed, finite=engine.name == "mysql"))


@on()
@pytest.mark.parametrize("kind", ["cart", "kmeans"])
def test_columns_stored_as_text_agree(engine, kind):
    model = model_for(kind, "amount" if kind == "cart" else None, 3)
    rows = rows_for(model, 3, finite=True)
    if engine.name == "sqlite":  # It reads 17 digits to within a float step, and no closer.
        rows = rows.with_columns(pl.col(pl.Float64).round_sig_figs(12).cast(str).cast(float))
    engine.check(model, as_text(rows))


@pytest.mark.parametrize(
    ("engine", "kind", "target"),
    [build_backend_param(n, "scorecard", target) for n in SERVERS for target in TARGETS]
    + [build_backend_param(n, kind, "two") for n in SERVERS for kind in ("tree", "rules")]
    + [build_backend_param("spark", "scorecard", "three")],
    indirect=["engine"],
)
def test_reasons_and_warnings_are_the_products_own(engine, kind, target):
    model = model_for(kind, target, 1)
    rows = rows_for(model, 1, finite=True)
    # Databases differ in how they spell very long or very large numbers, and fractions of seconds.
    rows = rows.with_columns(
        pl.col(pl.Float64).clip(-1e6, 1e6).round(2).replace(0.0, 0.0),
        pl.col("seen").dt.truncate("1s"),
        pl.time(pl.col("clock").dt.hour(), pl.col("clock").dt.minute()).alias("clock"),
    )
    engine.check(
        model, rows, model.score(rows, force=True)[:, rows.width :], reasons=True, warnings=True
    )


@on(*SERVERS)
@pytest.mark.parametrize(
    ("target", "policy"),
    [
        ("two", lw.Policy(contact_cost=2, value="Spend", success_rate=0.3)),
        ("truth", lw.Policy(contact_cost=2, value=50, success_rate=0.3)),
        ("truth", lw.Policy(costs={(True, False): 5, (False, True): 1})),
        (
            "grade",
            lw.Policy(costs={"0:10": 1, "0:20": 3, "10:0": 2, "10:20": 1, "20:0": 4, "20:10": 2}),
        ),
    ],
)
@pytest.mark.parametrize("kind", ["tree", "scorecard"])
def test_the_expected_value_is_the_action_lists(engine, kind, target, policy):
    model = model_for(kind, target, 1).with_policy(policy)
    rows = rows_for(model, 1, finite=engine.name == "mysql")
    gains = lw.action_list(model, rows, force=True).frame.sort("id")["expected_value"]
    engine.check(model, rows, model.predict(rows).hstack([gains]), expected_value=True)


@on()
@pytest.mark.parametrize(
    ("trained", "scored"),
    [
        ({"x": [19.8, 20.0]}, [19.9, np.nextafter(19.9, 0), np.nextafter(19.9, 99)]),
        ({"calls": [2, 6]}, [2, 3, 4, 5, 6]),
        ({"channel": ["web", "shop"]}, ["web", "kiosk", "shop"]),
        ({"segment": ["Retail, north", "Chef's: own"]}, ["Retail, north", "Chef's: own", "Retail"]),
        ({"zip": ["004", "010"]}, [4, 10, 5, None]),
        ({"zip": ["010", "004"]}, [4.0, 10.0, 4.5]),
        ({"member": ["no", "yes"]}, [True, False, None]),
        ({"member": ["yes", "no"]}, [1.0, 0.0, 2.0]),
        ({"vip": [0, 1]}, [True, False, None]),
        ({"price": ["$5", "$20"]}, ["$7", "$15.5", "11", "#DIV/0!", "soon"]),
        ({"rate": ["1,5", "2,5"]}, ["1,9", "2,1", "3"]),
        ({"rate": ["1,5", "2,5"]}, [1.9, 2.1]),
        ({"price": ["$5", "$2,000"]}, ["$7", "$1,500.50", "1,900", "-$1,000,000"]),
        ({"rate": ["1,5", "2.000,5"]}, ["1,9", "1.900,1", "1.900"]),
        ({"zip": ["004", "010"]}, ["4", "10", "10.0", "04"]),
        (
            {"day": ["25/06/2024", "04/07/2024"]},
            ["05/08/2024", "5/6/2024 10:00", "26/6/2024", "1/12/2024", "2024-06-25"],
        ),
        ({"day": ["06/25/2024", "07/04/2024"]}, ["05/08/2024", "8/5/2024", ""]),
        (
            {"day": [date(2024, 6, 25), date(2024, 7, 4)]},
            [datetime(2024, 6, 25, 23), datetime(2024, 6, 26)],
        ),
        (
            {"at": [datetime(2024, 6, 25, 10, tzinfo=UTC), datetime(2024, 6, 25, 11, tzinfo=UTC)]},
            [
                "2024-06-25T12:00:00+02:00",
                "2024-06-25 08:45:00.5-02:00",
                "2024-06-25T10:45:00Z",
                "2024-06-25 09:15",
            ],
        ),
        ({'a\nb`]"': [1.5, 2.5]}, [1.0, 3.0]),
    ],
)
def test_cases_that_trip_exports(engine, trained, scored):
    [name] = trained
    model = TINY.fit(trained | {"y": ["low", "high"]}, "y", keep=name)
    rows = pl.DataFrame({name: scored})
    assert model.predict(rows)["segment"].n_unique() == 2
    engine.check(model, rows)


@on("duckdb", "postgres")
def test_moments_with_a_zone_follow_the_clock_of_training(engine):
    hours = pl.Series([datetime(2024, 6, 25, hour) for hour in range(24)])
    paris = hours.dt.replace_time_zone("Europe/Paris")
    model = TINY.fit({"at": paris, "y": np.arange(24.0)}, "y")
    engine.check(model, pl.DataFrame({"at": paris.dt.convert_time_zone("America/Lima")}))


@on()
@pytest.mark.parametrize(
    ("trained", "cell"),
    [
        ([1.5, 2000.5], "1,200"),
        (["1/25/2024 1:00 AM", "1/25/2024 1:00 PM"], "1/25/2024 1:00 PM"),
        (["1,5", "2000,5"], "1.200"),
        ([date(2024, 1, 1), date(2025, 1, 1)], "04/07/2024"),
    ],
)
def test_text_that_sql_cannot_read_stops_the_query(engine, trained, cell):
    model = TINY.fit({"x": trained, "y": ["low", "high"]}, "y")
    engine.load(pl.DataFrame({"x": [cell]}))
    with pytest.raises(
        Exception, match=r"(?s)(nvalid|onvert|JSON path|ncorrect|Not a).*(1.200|04/07|PM)"
    ):
        engine.run(model.to_sql("t", engine.name))


@on(*SERVERS)
def test_a_columns_collation_changes_nothing(engine):
    table = lw.read({"k": ["a", "A", "é", "e"], "y": [1.0, 2.0, 3.0, 4.0]}, types={"k": "exact"})
    model, rows = (
        TINY.fit(table, "y"),
        pl.DataFrame({"id": range(5), "k": ["a", "A", "é", "e", "E"]}),
    )
    if engine.name == "postgres":
        engine.run(
            "CREATE COLLATION IF NOT EXISTS nocase "
            "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
        )
    collation = "utf8mb4_0900_ai_ci" if engine.name == "mysql" else "nocase"
    engine.run("DROP TABLE IF EXISTS t")
    engine.run(f"CREATE TABLE t (id INT, k VARCHAR(9) COLLATE {collation})")
    engine.run(f"INSERT INTO t VALUES {', '.join(map(str, rows.rows()))}")
    engine.check(model, None, model.predict(rows))


@on("postgres", "mysql")
def test_a_single_precision_value_on_the_cut_goes_where_it_is_shown_to(engine):
    model = TINY.fit({"x": [0.0, 0.2], "y": ["low", "high"]}, "y")
    engine.run("DROP TABLE IF EXISTS t")
    engine.run("CREATE TABLE t (id INT, x FLOAT4)")
    engine.run("INSERT INTO t VALUES (1, 0.1)")
    engine.check(model, None, model.predict({"x": [0.1]}))


@on("sqlite", "duckdb", "postgres")
def test_large_models_stay_within_the_engines_limits(engine):
    rng = np.random.default_rng(0)
    rows = pl.DataFrame(
        {"x": rng.random(3000), "k": [f"k{n}" for n in rng.integers(400, size=3000)]}
    )
    noise = rows.with_columns(
        y=rng.normal(size=3000), many=rng.integers(130, size=3000).astype(str)
    )
    chain = pl.DataFrame({"x": np.arange(60) / 60, "y": 4.0 ** np.arange(60)})
    for model in (
        TINY.fit(noise, "y", ignore="many"),
        TINY.fit(chain, "y"),
        lw.Boosted(trees=1100, max_leaves=2).fit(noise, "y", columns="x"),
        lw.Boosted(trees=1).fit(noise, "many", ignore="y"),
    ):
        engine.check(model, rows[:300])


@on(*SERVERS)
@pytest.mark.parametrize("learner", [lw.Tree(), lw.Scorecard(), lw.Boosted()])
def test_a_model_that_found_nothing(engine, learner):
    rows = pl.DataFrame({"x": [1.5, 2.5] * 50, "y": ["a", "a", "b", "b"] * 25})
    engine.check(learner.fit(rows, "y"), rows)


@pytest.mark.parametrize("dialect", ["tsql", "snowflake", "bigquery"])
def test_other_dialects_parse_with_every_value_intact(dialect):
    frame, targets = training(1)
    frame = frame.rename({KIND: "Chef's kind"}).with_columns(y=targets["three"])
    for model in (
        *(learner.fit(frame, "y") for learner in (TINY, lw.Scorecard(), lw.Boosted(trees=3))),
        lw.KMeans(k=3).fit(frame),
    ):
        reasons = model.kind in ("tree", "scorecard")
        sql = model.to_sql("crm.t", dialect, reasons=reasons, warnings=True)
        [parsed] = sqlglot.parse(sql, dialect)
        assert parsed.named_selects[: len(model.output_names)] == model.output_names
        texts = {node.name for node in parsed.find_all(sqlglot.exp.Literal, sqlglot.exp.National)}
        assert {kind for kind in KINDS if kind.isprintable() and not {*kind} & {*"\\{"}} <= texts


def test_the_tables_own_spellings_are_used_and_an_absent_column_is_an_error():
    model = TINY.fit({"Segment Size": [1.5, 2.5], "y": ["low", "high"]}, "y")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t AS SELECT 3 AS segment_size, 'mine' AS segment")
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            connection.execute(model.to_sql("t", "sqlite"))
        result = connection.execute(
            model.to_sql("main.t", "sqlite", carry="segment", names=["segment_size"])
        )
        row = dict(
            zip((column[0] for column in result.description), result.fetchone(), strict=True)
        )
    assert (row["segment"], row["prediction"], row["leafwise_segment"]) == ("mine", "high", 2)


@pytest.mark.parametrize(
    ("learner", "name", "options", "message"),
    [
        (lw.Neighbors(k=1), "x", {}, "its training rows"),
        (lw.Boosted(), "x", {"reasons": True}, "trees, rule sets and scorecards only"),
        (TINY, "x", {"expected_value": True}, "needs costs"),
        (TINY, "x", {"dialect": "postgre"}, "Did you mean 'postgres'"),
        (TINY, "x" * 64, {"dialect": "PostgreSQL"}, "63 bytes"),
        (TINY, "a/b", {"dialect": "bigquery"}, "no '/'"),
        (TINY, "${env:HOME}", {"dialect": "spark"}, "Spark allows no"),
    ],
)
def test_what_cannot_be_written_is_refused(learner, name, options, message):
    model = learner.fit({name: [1.5, 2.5] * 9, "y": ["low", "high"] * 9}, "y")
    with pytest.raises(lw.InputError, match=message):
        model.to_sql(**options)
