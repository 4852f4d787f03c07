"""Reading and typing a file, beside Polars reading it bare."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import numeric_table, race, report

import leafwise as lw


def tables(rows):
    numbers = numeric_table(rows, 19, seed=0).with_columns(pl.exclude("y").round(4))
    whole = (pl.col("^x[0-4]$") * 1000).cast(pl.Int64)
    words = [pl.format("kind {}", (pl.col(f"x{i}") * 3).cast(pl.Int64)) for i in range(5, 11)]
    day = pl.date(2024, 1, 1) + pl.duration(days=(pl.col("x11") * 300).cast(pl.Int64))
    ids = pl.format("C{}", pl.int_range(rows)).alias("x12")
    holed = numbers["x13"].clone().scatter(np.arange(0, rows, 20), None)
    named = [word.alias(f"x{i}") for i, word in enumerate(words, 5)]
    yield "numbers", numbers
    yield "mixed", numbers.with_columns(whole, *named, day.alias("x11"), ids, holed)


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for rows in (1_000_000, 10_000):
            for kind, frame in tables(rows):
                frame.write_csv(path)
                reads = {
                    "leafwise": lambda: lw.read(path).frame.shape,
                    "polars.read_csv": lambda: pl.read_csv(path).shape,
                }
                report(f"Read a CSV of {rows:,} × 20, {kind}", race(reads)[0])
