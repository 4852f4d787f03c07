"""How much of the gap from a plain 16-leaf CART to LightGBM each model closes, on public tables."""

import json
import warnings

import lightgbm
import numpy as np
import pandas as pd
from harness import DATA
from sklearn.model_selection import KFold, train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import leafwise as lw

MOST_ROWS = 30_000
LEFT_OUT = ("mushrooms.csv", "bike-day.csv")


def tables():
    """Each table's name, its columns and its outcome, as 0 and 1 for two classes."""
    for entry in json.loads((DATA / "index.json").read_text()):
        if entry["target"] is None or entry["file"] in LEFT_OUT:
            continue
        table = pd.read_csv(DATA / entry["file"], **entry["read"]).drop(columns=entry["ignore"])
        table = table.dropna(subset=entry["target"]).dropna(axis=1, how="all")
        table = table.sample(min(MOST_ROWS, len(table)), random_state=0).reset_index(drop=True)
        y = table.pop(entry["target"])
        if entry["task"] == "regression":
            yield entry["file"], table, y.to_numpy(float)
        elif y.nunique() == 2:
            yield entry["file"], table, (y == y.iloc[0]).to_numpy()


def dates_as_numbers(x):
    return x.astype(dict.fromkeys(x.select_dtypes("datetime"), "int64"))


def one_hot(x):
    numbers = pd.get_dummies(dates_as_numbers(x), dtype=float).astype(float)
    return numbers.fillna(numbers.median()).to_numpy()


def estimate(model, x, y):
    return model.predict_proba(x)[:, 1] if y.dtype == bool else model.predict(x)


def cart(x, y, train, test):
    kind = DecisionTreeClassifier if y.dtype == bool else DecisionTreeRegressor
    x, model = one_hot(x), kind(max_leaf_nodes=16, min_samples_leaf=20, random_state=0)
    return estimate(model.fit(x[train], y[train]), x[test], y)


def figs(x, y, train, test):
    from imodels import FIGSRegressor  # Its classifier fits the same sums, and then squashes them.

    x = one_hot(x)
    made = FIGSRegressor(max_rules=30).fit(x[train], y[train].astype(float)).predict(x[test])
    return made.clip(0, 1) if y.dtype == bool else made


def lgbm(x, y, train, test):
    kind = lightgbm.LGBMClassifier if y.dtype == bool else lightgbm.LGBMRegressor
    x = dates_as_numbers(x)
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude=["number", "bool"]), "category"))
    x.columns, (fit, held) = (
        range(x.shape[1]),
        train_test_split(train, test_size=0.15, random_state=0),
    )
    model = kind(n_estimators=2000, num_leaves=15, learning_rate=0.06, verbose=-1)
    stop = lightgbm.early_stopping(30, verbose=False)
    model.fit(x.iloc[fit], y[fit], eval_set=[(x.iloc[held], y[held])], callbacks=[stop])
    return estimate(model, x.iloc[test], y)


def ours(learner):
    def run(x, y, train, test):
        task = "classification" if y.dtype == bool else "regression"
        model = learner.fit(x.iloc[train].assign(outcome=y[train]), "outcome", task=task)
        return model.estimates_for(x.iloc[test])[:, -1]

    return run


def held_out(run, x, y):
    made = np.empty(len(y))
    for train, test in KFold(5, shuffle=True, random_state=0).split(x):
        made[test] = run(x, y, train, test)
    return made


def skill(made, y):
    return 1 - np.mean((made - y) ** 2) / y.var()


def miscalibration(made, y):
    """The mean gap between predicted and actual rates, over tenths of the rows."""
    tenths = np.array_split(np.argsort(made, kind="stable"), 10)
    return np.mean([abs(made[rows].mean() - y[rows].mean()) for rows in tenths])


def main():
    warnings.simplefilter("ignore")
    if not (DATA / "index.json").exists():
        return
    runs = {"CART": cart, "FIGS": figs, "LightGBM": lgbm}
    runs |= {
        "tree": ours(lw.Tree()),
        "scorecard": ours(lw.Scorecard()),
        "boosted": ours(lw.Boosted()),
    }
    skills, gaps = {}, {}
    for name, x, y in tables():
        made = {model: held_out(run, x, y) for model, run in runs.items()}
        skills[name] = {model: skill(one, y) for model, one in made.items()}
        if y.dtype == bool:
            gaps[name] = {model: miscalibration(one, y) for model, one in made.items()}
    table = pd.DataFrame(skills).T
    table.loc["mean"] = mean = table.mean()
    table.loc["gap closed"] = (mean - mean["CART"]) / (mean["LightGBM"] - mean["CART"])
    table.loc["miscalibration"] = pd.DataFrame(gaps).T.mean()
    print(f"\nSkill on held-out rows\n{table.round(3).to_string()}")
