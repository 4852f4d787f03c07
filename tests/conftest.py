import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
from backends import SLOW_BACKENDS, build_backend_params
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

import leafwise as lw
from leafwise.cli.app import main
from leafwise.tables.database.connections import parse_url

settings.register_profile(
    "quick",
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")

PUBLIC_DATA = Path(os.environ.get("LEAFWISE_DATA", Path(__file__).parents[2] / "shared" / "data"))
SLOW_FIXTURES = {"browser", "serve", *SLOW_BACKENDS}
"""A test that reaches one of these through `getfixturevalue` needs its own `slow` mark."""


def skip_outside_ci(reason):
    """CI installs every external program, so there a missing one is a failure."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def public():
    """The path of a public data set. Tests that need one skip where it is absent."""

    def find(name):
        if not (PUBLIC_DATA / name).exists():
            pytest.skip(f"{name} is not in LEAFWISE_DATA")
        return PUBLIC_DATA / name

    return find


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("POLARS_MAX_THREADS", raising=False)

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture(autouse=True)
def _every_core():
    yield
    lw.set_threads(None)
    lw.set_memory(None)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def mysql(tmp_path_factory):
    """The URL of a real MySQL server, started on loopback for this test run."""
    if not shutil.which("mysqld"):
        skip_outside_ci("mysqld is not on PATH")
    folder, port = tmp_path_factory.mktemp("mysql"), free_port()
    command = [
        "mysqld",
        "--no-defaults",
        f"--datadir={folder}/data",
        f"--log-error={folder}/log.txt",
    ]
    command += ["--user=root"] * (os.geteuid() == 0)
    subprocess.run([*command, "--initialize-insecure"], check=True)
    (folder / "init.sql").write_text("CREATE DATABASE crm;")
    command += [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
    with subprocess.Popen([*command, "--mysqlx=OFF", f"--init-file={folder}/init.sql"]) as server:
        try:
            while (
                server.poll() is None
                and "ready for connections" not in (folder / "log.txt").read_text()
            ):
                time.sleep(0.1)
            yield f"mysql://root@127.0.0.1:{port}/crm"
        finally:
            server.kill()


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        skip_outside_ci("java is not on PATH")


@pytest.fixture(scope="session")
def spark(tmp_path_factory, java):
    if not find_spec("pyspark"):
        skip_outside_ci("The spark extra is not installed")
    from pyspark import sql

    settings = {
        "spark.master": "local[2]",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    session = sql.SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def postgres():
    """The URL of a real PostgreSQL server, started on loopback for this test run."""
    if not (found := sorted(Path("/usr/lib/postgresql").glob("*/bin"))):
        skip_outside_ci("Debian's PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        port = free_port()
        Path(folder, "password").write_text("s3cr@t-w0rd")
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [found[-1] / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "analyst",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql://analyst:s3cr%40t-w0rd@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def create_empty_database(backend, request, directory):
    """Returns its `backend`, its `url`, and `run` for SQL that bypasses Leafwise."""
    is_file = backend in ("sqlite", "duckdb")
    url = f"{backend}:///{directory}/crm.db" if is_file else request.getfixturevalue(backend)

    def run(*statements):
        engine = sa.create_engine(parse_url(url), poolclass=sa.NullPool)
        with engine.begin() as connection:
            for statement in statements:
                result = connection.exec_driver_sql(statement)
            return [tuple(row) for row in result] if result.returns_rows else None

    resets = {
        "postgres": ["DROP SCHEMA public CASCADE", "CREATE SCHEMA public"],
        "mysql": ["DROP DATABASE crm", "CREATE DATABASE crm"],
    }
    run(*resets.get(backend, ["CREATE TABLE t (n INTEGER)", "DROP TABLE t"]))
    return SimpleNamespace(backend=backend, url=url, run=run)


@pytest.fixture(params=build_backend_params("sqlite", "postgres"))
def database(request, tmp_path):
    """An empty database that can hold a run store."""
    return create_empty_database(request.param, request, tmp_path)


@pytest.fixture(params=build_backend_params("sqlite", "postgres", "mysql", "duckdb"))
def any_database(request, tmp_path):
    return create_empty_database(request.param, request, tmp_path)


@pytest.fixture(params=build_backend_params("postgres", "mysql"))
def server_database(request, tmp_path):
    return create_empty_database(request.param, request, tmp_path)


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        skip_outside_ci("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@contextmanager
def serving(folder, *options):
    """The address that `leafwise serve` prints."""
    command = [sys.executable, "-m", "leafwise", "serve", folder, "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)


@pytest.fixture(scope="session")
def serve():
    return serving


@pytest.fixture
def small_pieces(monkeypatch):
    """So that a table of some thousands of rows is a large one."""
    monkeypatch.setattr("leafwise.tables.large._FEWEST_SAMPLED", 2000)
    monkeypatch.setattr("leafwise.tables.sources.records._CELLS_TO_A_PIECE", 10_000)
    monkeypatch.setattr("leafwise.tables.sources.streams.PIECE_BYTES", 2**16)
    lw.set_memory("1MB")
