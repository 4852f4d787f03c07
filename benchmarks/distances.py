"""k-means and nearest neighbours, from a frame, beside scikit-learn, oneDAL, FAISS and pykdtree."""

import json
import warnings
from functools import partial

import faiss
import numpy as np
import onedal_process
import pandas as pd
import polars as pl
from distance_peers import compute_inertia, convert_frames, encode_frames, find_neighbors
from harness import DATA, race, report
from pykdtree.kdtree import KDTree

import leafwise as lw

STEPS = 50


def bind_peers(function, *arguments):
    contenders = {"scikit-learn": partial(function, "sklearn", *arguments)}
    if onedal_process.IS_SUPPORTED:
        contenders["oneDAL"] = onedal_process.bind_remote_call(function, "sklearnex", *arguments)
    return contenders


def cloud(rows, columns, dtype, seed=0, groups=0):
    """Normal noise, or overlapping normal groups."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    if groups:
        x += np.random.default_rng(9).standard_normal((groups, columns))[
            rng.integers(groups, size=rows)
        ]
    return pl.DataFrame({f"x{j}": x[:, j].astype(dtype) for j in range(columns)})


def matrix(frame):
    return frame.to_numpy(order="c")


def faiss_centers(x, start, steps):
    means = faiss.Kmeans(x.shape[1], len(start), niter=steps, max_points_per_centroid=len(x))
    x = x.astype(np.float32, copy=False)
    means.train(x, init_centroids=start.astype(np.float32))
    return float(means.index.search(x, 1)[0].sum(dtype=np.float64))


def kmeans(rows, columns, k, dtype, groups=0):
    frame = cloud(rows, columns, dtype, groups=groups)
    start = matrix(frame.head(k))
    learner = lw.KMeans(init=start, max_iter=STEPS, tolerance=0, scale=False)
    steps = learner.fit(frame).steps
    runs = {"leafwise": lambda: learner.fit(frame).inertia}
    options = {"n_clusters": k, "init": start, "n_init": 1, "max_iter": steps, "tol": 0}
    runs |= bind_peers(compute_inertia, convert_frames, frame, options)
    runs["FAISS"] = lambda: faiss_centers(matrix(frame), start, steps)
    times, inertias = race(runs, rounds=3)
    shape = f"{rows:,} × {columns} {np.dtype(dtype).name}{', in groups' * bool(groups)}"
    remarks = {name: f"inertia {inertia:.6g}" for name, inertia in inertias.items()}
    report(f"k-means, k = {k}, {steps} steps, {shape}", times, remarks)


def bind_searches(prepare, training, queries):
    def search_faiss():
        points, query_points = prepare(training, queries)
        index = faiss.IndexFlatL2(points.shape[1])
        index.add(points.astype(np.float32, copy=False))
        return index.search(query_points.astype(np.float32, copy=False), 10)[1]

    return {"FAISS": search_faiss} | bind_peers(find_neighbors, prepare, training, queries, "brute")


def nearest(rows, queries, columns, dtype):
    known, new = cloud(rows, columns, dtype), cloud(queries, columns, dtype, seed=1)
    labelled, learner = known.with_columns(y=pl.col("x0") > 0), lw.Neighbors(k=10, scale=False)
    runs = {"leafwise": lambda: learner.fit(labelled, "y").neighbors(new)["neighbor"].to_numpy()}
    if columns > 8 or rows < 10_000:
        runs |= bind_searches(convert_frames, known, new)
    if columns <= 8:
        runs["pykdtree"] = lambda: KDTree(matrix(known)).query(matrix(new), 10)[1]
        tree_searches = bind_peers(find_neighbors, convert_frames, known, new, "kd_tree")
        runs |= {f"{name}, k-d tree": search for name, search in tree_searches.items()}
    times, found = race(runs, rounds=3 if columns > 8 else 7)
    same = {name: np.mean(one.ravel() == found["leafwise"]) for name, one in found.items()}
    shape = f"{queries:,} among {rows:,} × {columns} {np.dtype(dtype).name}"
    report(
        f"10 nearest, {shape}",
        times,
        {name: f"{share:.2%} the same" for name, share in same.items()},
    )


def real(name):
    """The peers' time includes filling, scaling and one-hot encoding, since they need it."""
    entry = next(
        one for one in json.loads((DATA / "index.json").read_text()) if one["file"] == name
    )
    table = pd.read_csv(DATA / name, **entry["read"]).drop(columns=entry["ignore"])
    target, new = entry["target"], table.iloc[::5]
    known = table.drop(new.index)
    x = known.drop(columns=target)
    runs = {"leafwise": lambda: lw.Neighbors(k=10).fit(known, target).neighbors(new)}
    runs |= bind_searches(encode_frames, x, new)
    report(f"10 nearest, {name}", race(runs, rounds=3)[0])
    runs = {"leafwise": lambda: lw.KMeans(k=8, scale="standard").fit(x).inertia}
    options = {"n_clusters": 8, "n_init": 10, "random_state": 0}
    runs |= bind_peers(compute_inertia, encode_frames, x, options)
    times, inertias = race(runs, rounds=3)
    report(
        f"k-means, k = 8, 10 restarts, {name}",
        times,
        {n: f"inertia {i:.6g}" for n, i in inertias.items()},
    )


def main():
    warnings.simplefilter("ignore")
    for dtype in (np.float32, np.float64):
        kmeans(1_000_000, 16, 8, dtype)
        kmeans(200_000, 32, 64, dtype)
        for columns in (4, 16, 64):
            nearest(100_000, 10_000, columns, dtype)
    kmeans(1_000_000, 16, 8, np.float32, groups=12)
    kmeans(2000, 10, 5, np.float64, groups=5)
    nearest(2000, 500, 10, np.float64)
    for name in ("telco-churn.csv", "adult.data", "ames-housing.txt", "california-housing.csv"):
        if (DATA / name).exists():
            real(name)
