"""Upgrades, signals, limits and files that change while they are read."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

import leafwise as lw

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It uses /dev/full and rlimits.")
COMMAND = [sys.executable, "-m", "leafwise"]


def run_command(*arguments, limit=None, **options):
    def set_limit():
        if limit:
            resource.setrlimit(limit[0], (limit[1], limit[1]))

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([*COMMAND, *arguments], text=True, preexec_fn=set_limit, **options)


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def temporary_directory(cli, tmp_path, monkeypatch):
    (directory := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(directory))
    model = lw.Tree().fit(lw.example(), "churned")
    model.save("m.json")
    model.score(lw.example())  # Compiles here, where no limit applies.
    lw.write(pl.concat([lw.example()] * 20), "rows.csv")
    return directory


def test_changing_a_helper_in_another_file_invalidates_the_kernel_cache(tmp_path):
    source = Path(lw.__file__).parent
    package = shutil.copytree(
        source, tmp_path / "leafwise", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "probe.py").write_text(
        "from leafwise.engine.jit import kernel\nfrom leafwise.probe_value import VALUE\n"
        "@kernel\ndef get_value():\n    return VALUE\n"
    )
    script = "from leafwise.probe import get_value as f; print(f(), len(f.stats.cache_hits))"
    outputs = []
    for value in (1, 1, 22):
        (package / "probe_value.py").write_text(f"VALUE = {value}\n")
        outputs.append(
            subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
        )
    assert outputs == [["1", "0"], ["1", "1"], ["22", "0"]]


TRUNCATE_DURING_READ = """
import os, sys, polars as pl, leafwise as lw
path, function, memory = sys.argv[1:]
original = getattr(pl, function)

def truncate_first(*arguments, **options):
    scan = original(*arguments, **options)
    os.truncate(path, 5000)
    return scan

setattr(pl, function, truncate_first)
lw.set_memory(memory)
try:
    lw.profile(path)
except lw.InputError as error:
    print(error)
"""


@pytest.mark.parametrize("memory", ["10GB", "1MB"])
@pytest.mark.parametrize(
    ("name", "function"), [("a.csv", "read_csv"), ("a.parquet", "scan_parquet")]
)
def test_file_rewritten_during_a_read_gives_a_message(tmp_path, name, function, memory):
    lw.write(pl.DataFrame(np.random.default_rng(0).random((100_000, 8))), tmp_path / name)
    command = [sys.executable, "-c", TRUNCATE_DURING_READ, name, function, memory]
    assert "changed while it was being read" in subprocess.check_output(
        command, cwd=tmp_path, text=True
    )


@pytest.mark.parametrize("name", ["a b%20#?[1].parquet", "a.csv"])
def test_file_rewritten_between_passes_leaves_no_output(tmp_path, small_pieces, name):
    rows = pl.concat([lw.example()] * 5)
    lw.write(rows, tmp_path / name)
    scores = lw.Tree().fit(rows, "churned").scores(tmp_path / name)
    lw.write(rows[:-1], tmp_path / name)
    with pytest.raises(lw.InputError, match="changed while"):
        lw.write(scores, tmp_path / "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def create_workbook(path, dimension=None):
    book = openpyxl.Workbook()
    for row in [("a", "y"), *((index, index % 2) for index in range(50))]:
        book.active.append(row)
    book.active["ZZ900000"].number_format = "0.0"  # Formatting alone takes no room.
    stray = book.create_sheet("Stray")
    stray.append(("a", "y"))
    stray["GF1048576"] = "x"
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(
                name,
                content if dimension is None else re.sub(rb"<dimension[^>]*>", dimension, content),
            )


@pytest.mark.parametrize("dimension", [None, b"", b'<dimension ref="A1:B51"/>'])
def test_far_cell_is_named_and_blocks_only_its_sheet(tmp_path, dimension):
    create_workbook(path := tmp_path / "a.xlsx", dimension)
    assert lw.read(path).frame.shape == (50, 2)
    with pytest.raises(lw.InputError, match="GF1048576"):
        lw.read(path, sheet="Stray")


def test_analysis_is_saved_under_an_address_space_limit(tmp_path):
    arguments = ("analyze", "example:churn", "--target", "churned", "--out", tmp_path)
    result = run_command(*arguments, limit=(resource.RLIMIT_AS, 16 * 2**30))
    assert (result.returncode, "Charts are left out" in result.stderr) == (0, True)
    assert lw.load(tmp_path / "model.json").size > 1
    assert "No chart" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("arguments", [["--help"], ["example"], ["profile", "example:churn"]])
def test_full_standard_output_gives_a_message(arguments):
    with Path("/dev/full").open("w") as full:
        result = run_command(*arguments, stdout=full)
    assert (result.returncode, result.stderr) == (
        2,
        "Error: Cannot write the output: No space left on device.\n",
    )


@pytest.mark.parametrize("module", ["cyclopts", "polars", "numba"])
def test_interrupt_during_an_import_prints_nothing(module):
    script = f"""
import runpy, signal, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
runpy.run_module("leafwise", run_name="__main__")
"""
    command = [sys.executable, "-c", script, "rank", "example:churn", "--target", "churned"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_stopped_write_leaves_no_temporary_file(temporary_directory, stop_signal):
    command = [*COMMAND, "score", "m.json", "rows.csv", "--out", "out/scores.xlsx"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(lambda: any(files for _, _, files in os.walk(temporary_directory)))
        process.send_signal(stop_signal)
        errors = process.communicate()[1]
    assert (process.returncode, "Traceback" in errors) == (128 + stop_signal, False)
    assert (list(temporary_directory.iterdir()), Path("out").exists()) == ([], False)


def test_failed_workbook_leaves_no_temporary_file(temporary_directory):
    arguments = ("score", "m.json", "rows.csv", "--out", "out/scores.xlsx")
    result = run_command(*arguments, limit=(resource.RLIMIT_FSIZE, 100_000))
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert (list(temporary_directory.iterdir()), Path("out").exists()) == ([], False)
