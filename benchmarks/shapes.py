"""One depth-8 tree on tables of awkward shapes, and a tree grown to the end."""

import numpy as np
import polars as pl
from harness import numeric_table, race, report
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from trees import peers

import leafwise as lw


def tables():
    rng, plain = np.random.default_rng(0), numeric_table(300_000, 20, 0)
    features = pl.exclude("y")
    yield "20,000 × 2,000", numeric_table(20_000, 2000, 0)
    yield "100,000 × 500", numeric_table(100_000, 500, 0)
    yield "300,000 × 20, sorted", plain.sort("x0")
    blanks = (c.scatter(np.flatnonzero(rng.random(len(c)) < 0.9), None) for c in plain.drop("y"))
    yield "300,000 × 20, 90% blank", pl.DataFrame([*blanks, plain["y"]])
    labels = (features * 3).round().cast(pl.Int64).cast(pl.String).cast(pl.Categorical)
    yield "300,000 × 20, all categories", numeric_table(300_000, 20, 0).with_columns(labels)


def against_boosters(title, frame):
    pandas = frame.to_pandas()
    x, y = pandas.drop(columns="y"), pandas["y"]
    learner = lw.Tree.cart(max_depth=8, criterion="entropy")
    fits = {"leafwise": lambda: learner.fit(pandas, "y")}
    fits |= {name: lambda peer=peer: peer.fit(x, y) for name, peer in peers().items()}
    report(f"Fit a depth-8 tree, {title}", race(fits, rounds=2)[0])


def against_exact_cuts(title, frame, peer, **options):
    x, y = frame.drop("y").to_numpy(), frame["y"].to_numpy()
    fits = {
        "leafwise": lambda: lw.Tree.cart(**options).fit(frame, "y", task=task),
        "scikit-learn tree": lambda: peer(**options).fit(x, y),
    }
    task = "regression" if peer is DecisionTreeRegressor else "classification"
    report(title, race(fits, rounds=2)[0])


def main():
    for title, frame in tables():
        against_boosters(title, frame)
    small, large = numeric_table(20_000, 20, 0), numeric_table(100_000, 20, 0)
    hundred = small.with_columns(y=(pl.col("x0") + pl.col("x1")).rank("ordinal") % 20_000 // 200)
    amounts = small.with_columns(y=pl.col("x0") * pl.col("x1") + pl.col("y"))
    classifier, regressor = DecisionTreeClassifier, DecisionTreeRegressor
    against_exact_cuts("Fit a depth-8 tree, 20,000 × 20", small, classifier, max_depth=8)
    against_exact_cuts("The same, 100 classes", hundred, classifier, max_depth=8)
    against_exact_cuts("Fit a whole regression tree, 20,000 × 20", amounts, regressor)
    against_exact_cuts("Fit a whole tree, 100,000 × 20", large, classifier)
