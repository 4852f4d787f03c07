"""Timing contenders side by side, and the tables they are timed on."""

import os
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

DATA = Path(os.environ.get("LEAFWISE_DATA", Path(__file__).parents[2] / "shared" / "data"))


class TimedResult(NamedTuple):
    """Returned by a contender that runs, and is timed, in another process."""

    seconds: float
    value: object


def race(contenders, rounds=5):
    """The best time and the last result of each. Rounds interleave, so noise hits all alike."""
    times, results = dict.fromkeys(contenders, np.inf), {}
    for _ in range(rounds):
        for name, run in contenders.items():
            time.sleep(0.05)  # OpenMP threads spin for a moment after a peer's call.
            start = time.perf_counter()
            result = run()
            if not isinstance(result, TimedResult):
                result = TimedResult(time.perf_counter() - start, result)
            results[name] = result.value
            times[name] = min(times[name], result.seconds)
    return times, results


def report(title, times, remarks=None):
    """Print each time, and how many times as fast as the fastest peer Leafwise is."""
    print(f"\n{title}")
    for name, seconds in times.items():
        print(f"  {name:<26}{seconds:9.3f} s   {(remarks or {}).get(name, '')}")
    peers = [seconds for name, seconds in times.items() if not name.startswith("leafwise")]
    ours = max(seconds for name, seconds in times.items() if name.startswith("leafwise"))
    print(f"  ratio to the fastest peer {min(peers) / ours:9.2f}×", flush=True)


def numeric_table(rows, columns, seed, dtype=np.float64):
    """Normal columns, and a noisy yes/no outcome of sums and products of the first eight."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((columns, rows)).astype(dtype)
    odds = x[0] - 0.8 * x[1] + x[2] * x[3] + np.abs(x[4]) + 0.5 * x[5:8].sum(axis=0) - 1
    y = (rng.random(rows) < 1 / (1 + np.exp(-odds))).astype(np.int64)
    return pl.DataFrame({f"x{i}": values for i, values in enumerate(x)} | {"y": y})
