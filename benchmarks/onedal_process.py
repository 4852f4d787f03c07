"""Runs the oneDAL peer in a Python 3.14 process: scikit-learn-intelex cannot be imported on 3.15.

As a script, this is the worker. It reads pickled calls from standard input and times each one.
"""

import pickle
import platform
import subprocess
import sys
import time
import warnings
from functools import cache
from importlib.metadata import version

from harness import TimedResult

IS_SUPPORTED = (sys.platform, platform.machine()) == ("linux", "x86_64")
_SHARED_PACKAGES = ("numpy", "pandas", "polars", "pyarrow", "scikit-learn")


@cache
def find_interpreter():
    """The worker's Python. Shared packages have the same versions, so that pickles load."""
    packages = ["scikit-learn-intelex", *(f"{name}=={version(name)}" for name in _SHARED_PACKAGES)]
    directory = f"{sys.prefix}/onedal"
    subprocess.run(["uv", "venv", "-q", "--allow-existing", "-p", "3.14", directory], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", directory, *packages], check=True)
    return f"{directory}/bin/python"


@cache
def _start_worker():
    command = [find_interpreter(), __file__]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def bind_remote_call(function, *arguments):
    """A contender for `race`. The transfer of arguments and results is not timed."""

    def call():
        worker = _start_worker()
        pickle.dump((function, arguments), worker.stdin)
        worker.stdin.flush()
        return pickle.load(worker.stdout)

    return call


def serve_calls():
    import sklearnex  # noqa: F401  Imported here so that no call is timed with it.

    warnings.simplefilter("ignore")
    while sys.stdin.buffer.peek(1):
        function, arguments = pickle.load(sys.stdin.buffer)
        start = time.perf_counter()
        value = function(*arguments)
        pickle.dump(TimedResult(time.perf_counter() - start, value), sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    serve_calls()
