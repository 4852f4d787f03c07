"""Every feature, from Python and as a command, on many sizes and shapes, beside its fastest peer.

TABLES and FEATURES in the environment, as lists with semicolons, choose some.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import onedal_process
import polars as pl
import usual_ways
from harness import numeric_table, race

import leafwise as lw

CART = lw.Tree.cart(max_depth=8, criterion="entropy")
AS_CART = "--model cart --max-depth 8 --criterion entropy"
TRAIN = "train rows.csv --target y --out ours.json"
SCORE = "score model.json rows.csv --out ours.parquet"
OURS = {
    "profile": (lambda rows, _: lw.profile(rows), "profile rows.csv"),
    "rank": (lambda rows, _: lw.rank(rows, "y"), "rank rows.csv --target y"),
    "tree": (lambda rows, _: CART.fit(rows, "y"), f"{TRAIN} {AS_CART}"),
    "sized tree": (lambda rows, _: lw.Tree().fit(rows, "y"), TRAIN),
    "scorecard": (lambda rows, _: lw.Scorecard().fit(rows, "y"), f"{TRAIN} --model scorecard"),
    "booster": (
        lambda rows, _: lw.Boosted(trees=30, max_leaves=31, column_share=1).fit(rows, "y"),
        f"{TRAIN} --model boosted --trees 30 --max-leaves 31 --column-share 1",
    ),
    "validate": (lambda rows, _: lw.cross_validate(CART, rows, "y", folds=5), None),
    "neighbours": (
        lambda rows, _: lw.Neighbors(k=10).fit(rows, "y").predict(rows[: usual_ways.QUERIES]),
        None,
    ),
    "k-means": (
        lambda rows, _: lw.KMeans(k=8, max_iter=50).fit(rows, ignore="y"),
        "cluster rows.csv -k 8 --max-iter 50 --ignore y --out out",
    ),
    "analyze": (lambda rows, _: lw.analyze(rows, "y"), "analyze rows.csv --target y --out out"),
    "score": (lambda rows, model: model.score(rows), SCORE),
    "evaluate": (lambda rows, model: lw.evaluate(model, rows), "evaluate model.json rows.csv"),
    "action list": (
        lambda rows, model: lw.action_list(
            model, rows, policy=lw.Policy(top=100), include_known=True
        ),
        f"{SCORE} --top 100 --include-known",
    ),
}
MOST_CELLS = {"scikit-learn": 1e6, "FIGS": 1e6}
"""Beyond these, exact trees take minutes, and are never the fastest."""


def as_labels(columns, kinds):
    """Equal-sized bins, named in no order."""
    level = (columns.rank("ordinal") - 1).cast(pl.UInt64) * kinds // pl.len()
    return ("k" + (level * 7919 % kinds).cast(pl.String) + "x").name.keep()


def mixed(rows, columns=20):
    """A quarter of the columns are text with 8 categories, and a twentieth of one is blank."""
    frame = numeric_table(rows, columns, 7).with_columns(pl.exclude("y").round(3))
    text = as_labels(pl.nth(range(1, columns, 4)), 8)
    return frame.with_columns(text, x2=pl.when(pl.col("x19") < 1.645).then("x2"))


def mostly_blank():
    rng = np.random.default_rng(0)
    return mixed(100_000).with_columns(
        pl.when(pl.Series(rng.random(100_000) < 0.1)).then(f"x{at}") for at in range(20)
    )


TABLES = {
    "1,000": lambda: mixed(1000),
    "100,000": lambda: mixed(100_000),
    "5,000,000": lambda: mixed(5_000_000),
    "2,000 columns": lambda: mixed(2000, 2000),
    "100 classes": lambda: mixed(10_000).with_columns(
        as_labels(pl.col("x0") + pl.col("x4") * pl.col("x3") + pl.col("y"), 100).alias("y")
    ),
    "50,000 categories": lambda: mixed(200_000).with_columns(as_labels(pl.col("x0"), 50_000)),
    "90% blank": mostly_blank,
    "all text": lambda: numeric_table(100_000, 20, 7).with_columns(as_labels(pl.exclude("y"), 30)),
    "sorted": lambda: mixed(100_000).sort("y", "x0"),
}


def chosen(variable, names):
    return os.environ[variable].split(";") if variable in os.environ else list(names)


def timed(contenders):
    """Quick work gets more rounds."""
    times = race(contenders, 1)[0]
    if (total := sum(times.values())) < 5:
        again = race(contenders, 1 if total > 1 else 4)[0]
        times = {name: min(times[name], again[name]) for name in times}
    return times


def process(folder, *arguments, interpreter=sys.executable):
    command = [interpreter, *map(str, arguments)]
    return lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True)


def cell(times):
    ours, peer = times.pop("leafwise"), min(times, key=times.get, default=None)
    against = f"{times[peer]:8.3f} s {peer:<13}{times[peer] / ours:6.2f}×" if peer else ""
    return f"{ours:8.3f} s {against:<31}", peer


def on_table(frame, folder):
    rows, features = frame.to_pandas(), chosen("FEATURES", OURS)
    frame.write_csv(folder / "rows.csv")

    def feasible(feature, peers):
        is_exact = feature in ("tree", "sized tree", "validate", "scorecard")
        return {
            n: p for n, p in peers.items() if not is_exact or rows.size <= MOST_CELLS.get(n, 1e18)
        }

    (model := CART.fit(rows, "y")).save(folder / "model.json")
    fitted = {
        name: fit(rows) for name, fit in feasible("tree", usual_ways.LEARNING["tree"]).items()
    }
    for name, peer in fitted.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(peer))
    for feature in features:
        if feature == "action list" and model.positive is None:
            continue
        work, command = OURS[feature]
        if apply := usual_ways.APPLYING.get(feature):
            peers = {name: partial(apply, model=peer) for name, peer in fitted.items()}
        else:
            peers = feasible(feature, usual_ways.LEARNING[feature])
        runs = {name: partial(peer, rows) for name, peer in peers.items()}
        if runs.pop("oneDAL", None) and onedal_process.IS_SUPPORTED:
            runs["oneDAL"] = onedal_process.bind_remote_call(
                usual_ways.run_peer, feature, "oneDAL", rows
            )
        line, peer = cell(timed({"leafwise": partial(work, rows, model)} | runs))
        if command:
            python = onedal_process.find_interpreter() if peer == "oneDAL" else sys.executable
            script = usual_ways.__file__, feature, peer, folder
            runs = {peer: process(folder, *script, interpreter=python)} if peer else {}
            ours = process(folder, "-m", "leafwise", *command.split())
            line += " | " + cell(timed({"leafwise": ours} | runs))[0]
        print(f"  {feature:<12}{line}", flush=True)


def main():
    warnings.simplefilter("ignore")
    for name in chosen("TABLES", TABLES):
        print(f"\n{name}: from a pandas frame | as a process, from CSV", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            on_table(TABLES[name](), Path(folder))
