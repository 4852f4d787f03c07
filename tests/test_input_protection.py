"""No command replaces one of its inputs, however the input or the output is named."""

import shutil
from pathlib import Path

import duckdb
import pytest
from backends import build_backend_param

import leafwise as lw
from leafwise.cli.app import app

RULES = "IF support_calls > 2 THEN churned = yes\nELSE churned = no\n"
JOB = """target = "churned"
[training]
data = "rows.csv"
[new]
data = "{new}"
[output]
to = "{output}"
"""

# The command, the file that {input} and {output} both name, and the fixture that it copies.
# Readers go by content, so an input can have the name that an output needs.
CASES = [
    ("analyze {input} --target churned --out {directory}", "tree.json", "rows.csv"),
    ("analyze rows.csv --target churned --rules {input} --out {directory}", "tree.json", "a.rules"),
    ("analyze rows.csv --target churned --score {input} --out {directory}",
     "actions.xlsx", "rows.xlsx"),
    ("analyze rows.csv --target churned --score {input} --score-out {output}", "a.csv", "rows.csv"),
    ("analyze {input} --target churned --score rows.csv --score-out {output}", "a.csv", "rows.csv"),
    ("train {input} --target churned --out {output}", "a.csv", "rows.csv"),
    ("train rows.csv --target churned --rules {input} --out {output}", "a.txt", "a.rules"),
    ("compare {input} --target churned --out {output}", "a.csv", "rows.csv"),
    ("evaluate m.json {input} --out {output}", "a.csv", "rows.csv"),
    ("evaluate {input} rows.csv --out {output}", "a.json", "m.json"),
    ("score m.json {input} --out {output}", "a.csv", "rows.csv"),
    ("score m.json {input} --top 5 --out {output}", "a.csv", "rows.csv"),
    ("score {input} rows.csv --out {output}", "a.jsonl", "m.json"),
    ("export {input} --to sql --out {output}", "a.json", "m.json"),
    ("cluster {input} -k 2 --out {directory}", "clusters.csv", "rows.csv"),
    ("cluster rows.csv --columns age --init {input} --out {directory}",
     "clusters.csv", "centers.csv"),
    ("audit a.rules {input} --out {output}", "a.csv", "rows.csv"),
    ("audit {input} --out {output}", "a.txt", "a.rules"),
    ("picture gain {input} --target churned --columns age --out {output}", "a.svg", "rows.csv"),
    ("runs {input} --out {output}", "../job.toml", "job.toml"),
]  # fmt: skip
WRITING_COMMANDS = {case[0].split()[0] for case in CASES} | {"run", "example"}
SPELLINGS = ["same", "absolute", "dots", "home", "symlink", "directory symlink", "hard link"]


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    directory = tmp_path_factory.mktemp("template")
    rows = lw.example().head(60)
    lw.write(rows, directory / "rows.csv")
    lw.write(rows, directory / "rows.xlsx")
    lw.write(rows, f"sqlite:///{directory}/crm.db", table="customers")
    lw.Tree().fit(rows, "churned").save(directory / "m.json")
    (directory / "a.rules").write_text(RULES)
    (directory / "centers.csv").write_text("age\n30\n60\n")
    (directory / "job.toml").write_text(JOB.format(new="rows.csv", output="scores.csv"))
    lw.run(directory / "job.toml")
    return directory


@pytest.fixture
def workspace(template, tmp_path, monkeypatch):
    shutil.copytree(template, tmp_path, dirs_exist_ok=True)
    (tmp_path / "in").mkdir()
    (tmp_path / "link").symlink_to("in")
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


def create_alias(path, spelling):
    """Another name for `path`, with the same last part."""
    if spelling in ("symlink", "hard link"):
        alias = Path("aliases", path.name)
        alias.parent.mkdir(exist_ok=True)
        (alias.symlink_to if spelling == "symlink" else alias.hardlink_to)(path.absolute())
        return alias
    prefixes = {"same": "", "absolute": Path.cwd(), "dots": "in/..", "home": "~"}
    if spelling in prefixes:
        return Path(prefixes[spelling], path)
    return Path("link/..", path) if path.parts[0] != "in" else Path("link", *path.parts[1:])


def read_tree(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def assert_refused(cli, directory, *arguments):
    before = read_tree(directory)
    result = cli(*arguments)
    assert (result.code, "input" in result.err) == (2, True), result.err
    assert read_tree(directory) == before


def test_cases_cover_every_command_with_an_output():
    with_output = {
        name
        for name in app
        if not name.startswith("-") and "--out" in app[name].assemble_argument_collection()
    }
    assert with_output | {"run"} == WRITING_COMMANDS


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(("command", "name", "fixture"), CASES, ids=[case[0] for case in CASES])
def test_output_naming_an_input_is_refused(cli, workspace, command, name, fixture, spelling):
    path = Path("in", name)
    if not path.exists():
        shutil.copy(fixture, path)
    alias = create_alias(path, spelling)
    is_job = command.startswith("runs")  # Its paths start from the name that it is given by.
    pairs = [(path, alias)] if is_job else [(path, alias), (alias, path)]
    for source, output in dict.fromkeys(pairs):
        arguments = command.format(input=source, output=output, directory=output.parent)
        assert_refused(cli, workspace, *arguments.split(), "--overwrite")


@pytest.mark.parametrize("pattern", ["in/*", "~/**/in/*.*", "link/[a-z]*"])
@pytest.mark.parametrize(
    ("command", "name"), [case[:2] for case in CASES if case[2].startswith("rows")]
)
def test_output_matching_an_input_glob_is_refused(cli, workspace, command, name, pattern):
    shutil.copy("rows.csv", Path("in", name))
    arguments = command.format(input=pattern, output=f"in/{name}", directory="in")
    assert_refused(cli, workspace, *arguments.split(), "--overwrite")


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:///in/{}",
        "sqlite:///~/link/{}",
        "sqlite+pysqlite:///in/{}",
        "sqlite:///file:in/{}?uri=true",
    ],
)
@pytest.mark.parametrize(
    ("command", "name"),
    [case[:2] for case in CASES if case[2] == "rows.csv" and "--score {input}" not in case[0]],
)
def test_output_naming_an_input_database_file_is_refused(cli, workspace, command, name, url):
    shutil.copy("crm.db", Path("in", name))
    arguments = command.format(input=url.format(name), output=f"in/{name}", directory="in")
    assert_refused(cli, workspace, *arguments.split(), "--table", "customers", "--overwrite")


def test_streamed_input_is_protected(cli, workspace, small_pieces):
    lw.write(lw.example(), "large.csv")
    assert_refused(
        cli, workspace, "score", "m.json", "large.*", "--out", "large.csv", "--memory", "1MB"
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", ["runs.db", "rows.csv"])
def test_runs_does_not_replace_the_store_or_the_data(cli, workspace, name, spelling):
    output = create_alias(Path(name), spelling)
    assert_refused(
        cli, workspace, "runs", "job.toml", "--model", "1", "--out", output, "--overwrite"
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("new", ["in/a.csv", "link/*.csv"])
def test_job_output_naming_an_input_is_refused(cli, workspace, new, spelling):
    source = Path(shutil.copy("rows.csv", "in/a.csv"))
    Path("job.toml").write_text(JOB.format(new=new, output=create_alias(source, spelling)))
    assert cli("run", "job.toml").code == 2
    assert source.read_bytes() == Path("rows.csv").read_bytes()


def get_other_url(database):
    if database.backend in ("sqlite", "duckdb"):
        return f"{database.backend}:///in/../crm.db"
    return database.url.replace("127.0.0.1", "localhost")


@pytest.mark.parametrize(
    "source",
    [
        ("--table", "earlier"),
        ("--table", "outer_view"),
        ("--query", "SELECT * FROM earlier -- all of them"),
        ("--query", "WITH a AS (SELECT * FROM outer_view) SELECT * FROM a"),
    ],
)
def test_output_table_that_is_an_input_is_refused(cli, template, any_database, source):
    Path("in").mkdir()
    model, url = template / "m.json", any_database.url
    lw.write(lw.load(model).score(lw.example().head(60)), url, table="earlier")
    any_database.run("CREATE VIEW inner_view AS SELECT * FROM earlier")
    any_database.run("CREATE VIEW outer_view AS SELECT * FROM inner_view")
    before = any_database.run("SELECT * FROM earlier")
    schema = {"postgres": "public", "mysql": "crm"}.get(any_database.backend, "main")
    modes = [("--out", url), ("--out", get_other_url(any_database))]
    modes += [] if any_database.backend == "duckdb" else [("--in-database",)]
    for mode in modes:
        for table in ("earlier", f"{schema}.earlier"):
            output = (*mode, "--out-table", table, "--replace", "--overwrite")
            result = cli("score", model, url, *source, *output)
            assert (result.code, "is an input" in result.err) == (2, True), result.err
    assert any_database.run("SELECT * FROM earlier") == before
    assert cli("score", model, url, *source, "--out", url).code == 0


def test_same_table_name_in_another_database_is_allowed(cli, workspace):
    output = ("--out", "sqlite:///other.db", "--out-table", "customers", "--replace")
    for _ in range(2):
        assert cli("score", "m.json", "sqlite:///crm.db", "--table", "customers", *output).code == 0


@pytest.mark.parametrize("table", ["customers", "leafwise_scores"])
def test_job_does_not_replace_its_source_or_store_table(cli, database, table):
    Path("in").mkdir()
    lw.write(lw.example().head(60), database.url, table="customers")
    Path("job.toml").write_text(f"""name = "a"
target = "churned"
training = {{data = "example:churn"}}
new = {{data = "{database.url}", query = "SELECT * FROM customers"}}
store = {{url = "{database.url}"}}
output = {{to = "{get_other_url(database)}", table = "{table}", replace = true, overwrite = true}}
""")
    result = cli("run", "job.toml")
    assert (result.code, "is an input" in result.err) == (2, True)
    assert lw.read(database.url, table="customers").raw.shape == (60, lw.example().width)


def test_spark_does_not_replace_its_input_directory(cli, workspace, spark):
    lw.write(lw.example().head(60), "rows.parquet/part.parquet")
    source = workspace / "rows.parquet"
    arguments = ("score", "m.json", source, "--spark", "local[2]", "--out", source, "--replace")
    assert_refused(cli, workspace, *arguments)
    assert_refused(cli, workspace, *arguments, "--top", "5")


def test_python_results_do_not_replace_their_source(workspace):
    source = Path(shutil.copy(workspace / "rows.csv", workspace / "model.json"))
    for result in (lw.analyze(source, "churned"), lw.cluster(lw.read(source), k=2)):
        with pytest.raises(lw.InputError, match="overwrite the input"):
            result.save(workspace, overwrite=True)
    assert source.read_bytes() == (workspace / "rows.csv").read_bytes()


def test_model_does_not_replace_a_data_file(workspace):
    source = workspace / "rows.csv"
    content = source.read_bytes()
    with pytest.raises(lw.InputError, match="is a data file"):
        lw.train(source, "churned").save(source)
    assert source.read_bytes() == content


@pytest.mark.parametrize(
    "source",
    [
        ("--query", "SELECT * FROM 'rows.csv'"),
        ("--query", "SELECT * FROM read_csv('row*.csv')"),
        ("--table", "rows_view"),
    ],
)
def test_file_that_duckdb_reads_is_an_input(cli, workspace, source):
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("CREATE VIEW rows_view AS SELECT * FROM 'rows.csv'")
    content = (workspace / "rows.csv").read_bytes()
    result = cli("score", "m.json", "duckdb:///shop.duckdb", *source, "--out", "rows.csv")
    assert "overwrite the input" in result.err
    assert (workspace / "rows.csv").read_bytes() == content


@pytest.mark.parametrize(
    ("any_database", "definition"),
    [
        build_backend_param(
            "postgres",
            "FUNCTION list_customers() RETURNS SETOF customers LANGUAGE sql "
            "AS $$ SELECT * FROM customers $$",
        ),
        ("duckdb", "MACRO list_customers() AS TABLE SELECT * FROM customers"),
    ],
    indirect=["any_database"],
)
def test_table_that_a_function_reads_is_an_input(cli, template, any_database, definition):
    lw.write(lw.example().head(60), any_database.url, table="customers")
    any_database.run(f"CREATE {definition}")
    source = any_database.url, "--query", "SELECT * FROM list_customers()"
    output = "--out", any_database.url, "--out-table", "customers", "--replace", "--overwrite"
    result = cli("score", template / "m.json", *source, *output)
    assert "is an input" in result.err
    assert len(any_database.run("SELECT * FROM customers")[0]) == lw.example().width
