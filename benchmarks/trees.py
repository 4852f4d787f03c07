"""One depth-8 tree, fitted and applied, beside the histogram boosters' single tree."""

import lightgbm
import numpy as np
import xgboost
from harness import numeric_table, race, report
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

import leafwise as lw


def peers():
    return {
        "LightGBM": lightgbm.LGBMClassifier(
            n_estimators=1, max_depth=8, num_leaves=256, min_child_samples=1, verbose=-1
        ),
        "XGBoost": xgboost.XGBClassifier(n_estimators=1, max_depth=8, enable_categorical=True),
        "scikit-learn histogram": HistGradientBoostingClassifier(
            max_iter=1, max_depth=8, max_leaf_nodes=None, min_samples_leaf=1, early_stopping=False
        ),
    }


def compare(rows, dtype):
    """Leafwise is timed on Polars and on pandas frames, and the slower of the two counts."""
    train, test = (numeric_table(rows, 20, seed, dtype) for seed in (0, 1))
    frames = {
        "leafwise, Polars": (train, test),
        "leafwise, pandas": (train.to_pandas(), test.to_pandas()),
    }
    x, y, new = train.drop("y").to_pandas(), train["y"].to_numpy(), test.drop("y").to_pandas()
    learner = lw.Tree.cart(max_depth=8, criterion="entropy")

    fits = {name: lambda f=pair[0]: learner.fit(f, target="y") for name, pair in frames.items()}
    fits |= {name: lambda peer=peer: peer.fit(x, y) for name, peer in peers().items()}
    fit_times, models = race(fits)
    predicts = {
        name: lambda m=models[name], f=pair[1]: m.predict(f)["probability_1"]
        for name, pair in frames.items()
    }
    predicts |= {name: lambda m=models[name]: m.predict_proba(new)[:, 1] for name in peers()}
    predict_times, scores = race(predicts)

    shape = f"{rows:,} × 20 {np.dtype(dtype).name}"
    areas = {name: f"AUC {roc_auc_score(test['y'], score):.4f}" for name, score in scores.items()}
    report(f"Fit a depth-8 tree, {shape}", fit_times, areas)
    report(f"Predict, {shape}", predict_times)


def main():
    compare(1_000_000, np.float64)
    compare(1_000_000, np.float32)
    for rows in (100_000, 20_000, 1_000):
        compare(rows, np.float64)
