"""Whole processes: help, the first run with its compile, and the runs after it."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = Path(sys.executable).with_name("leafwise")


def seconds(*arguments, **environment):
    start = time.perf_counter()
    subprocess.run(
        [COMMAND, *arguments], check=True, capture_output=True, env=os.environ | environment
    )
    return time.perf_counter() - start


def main():
    print("\nWhole processes")
    print(f"  {'leafwise --help':<26}{min(seconds('--help') for _ in range(10)):9.3f} s")
    with tempfile.TemporaryDirectory() as folder:
        job = ("analyze", "example:churn", "--target", "churned", "--out", folder)
        for run in ("first", "second"):
            print(f"  {f'analyze, {run} run':<26}{seconds(*job, NUMBA_CACHE_DIR=folder):9.3f} s")
