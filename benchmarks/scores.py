"""Every metric and curve, beside scikit-learn's AUC alone."""

import numpy as np
from harness import race, report
from sklearn.metrics import roc_auc_score

import leafwise as lw


def everything(actual, scores, weight):
    result = lw.evaluate_scores(actual, scores, weight=weight)
    curves = result.roc, result.precision_recall, result.gains, result.calibration
    return result.metrics["auc"], sum(map(len, curves))


def compare(rows, kind):
    rng = np.random.default_rng(0)
    scores = rng.beta(2, 5, rows).round(2 if kind == "tied" else 17)
    actual = (rng.random(rows) < scores).astype(np.int64)
    weight = rng.lognormal(size=rows) if kind == "weighted" else None
    contenders = {
        "leafwise": lambda: everything(actual, scores, weight),
        "roc_auc_score": lambda: roc_auc_score(actual, scores, sample_weight=weight),
    }
    report(f"Evaluate {rows:,} {kind} scores", race(contenders, rounds=3)[0])


def main():
    for kind in ("distinct", "tied", "weighted"):
        compare(10_000_000, kind)
    compare(10_000, "distinct")
