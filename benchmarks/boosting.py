"""The booster beside LightGBM, and the whole `analyze` process beside scikit-learn scripts."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lightgbm
from harness import DATA, numeric_table, race, report
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import leafwise as lw


def same_trees(rows):
    train, test = (numeric_table(rows, 20, seed) for seed in (0, 1))
    x, y, new = train.drop("y").to_pandas(), train["y"].to_numpy(), test.drop("y").to_pandas()
    learner = lw.Boosted(trees=100, max_leaves=31, column_share=1)
    peer = lightgbm.LGBMClassifier(n_estimators=100, num_leaves=31, reg_lambda=1, verbose=-1)
    times, models = race(
        {"leafwise": lambda: learner.fit(train, "y"), "LightGBM": lambda: peer.fit(x, y)}, 3
    )
    predicts = {
        "leafwise": lambda: models["leafwise"].predict(test)["probability_1"],
        "LightGBM": lambda: peer.predict_proba(new)[:, 1],
    }
    predict_times, scores = race(predicts, 2)
    areas = {name: f"AUC {roc_auc_score(test['y'], one):.4f}" for name, one in scores.items()}
    report(f"Fit 100 trees of 31 leaves, {rows:,} × 20", times, areas)
    report(f"Predict, {rows:,} × 20", predict_times)


def process(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def telco(folder):
    data, script = DATA / "telco-churn.csv", Path(__file__).with_name("script_by_hand.py")
    runs = {
        "leafwise": process(
            "-m", "leafwise", "analyze", data, "--target", "Churn", "--out", folder
        ),
        "scikit-learn script": process(script, data, folder / "tree.png"),
    }
    report("The whole analysis of Telco", race(runs, 3)[0])


def million(folder):
    table = numeric_table(1_000_000, 20, 0)
    table.write_csv(data := folder / "million.csv")
    ours = process("-m", "leafwise", "analyze", data, "--target", "y", "--out", folder)
    times, start = race({"leafwise": ours}, 2)[0], time.perf_counter()
    DecisionTreeClassifier(max_depth=8).fit(table.drop("y").to_numpy(), table["y"])
    times["scikit-learn, one tree"] = time.perf_counter() - start
    report("The whole analysis of a 1,000,000 × 20 CSV", times)


def main():
    for rows in (1_000_000, 100_000, 5000):
        same_trees(rows)
    with tempfile.TemporaryDirectory() as folder:
        if (DATA / "telco-churn.csv").exists():
            telco(Path(folder))
        million(Path(folder))
