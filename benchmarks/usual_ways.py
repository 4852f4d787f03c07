"""Each feature as an analyst would do it with other libraries, from a pandas frame.

As a script: FEATURE PEER FOLDER, on the rows.csv and model.pickle there.
Imports are late, so that a script pays only for those that it needs.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

QUERIES = 1000


def inputs(frame):
    x = frame.drop(columns="y")
    return x.astype(dict.fromkeys(x.select_dtypes("str"), "category"))


def labels(frame):
    return frame["y"].astype("category").cat.codes


def codes(frame):
    """For learners that take only numbers."""
    x = inputs(frame)
    return x.assign(**{name: x[name].cat.codes for name in x.select_dtypes("category")})


def points(frame):
    """Scaled, filled and one-hot, with a column's 100 commonest categories."""
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = make_pipeline(StandardScaler(), SimpleImputer())
    categories = OneHotEncoder(sparse_output=False, max_categories=100, dtype=np.float32)
    both = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    return np.ascontiguousarray(both.fit_transform(frame.drop(columns="y")), np.float32)


def describe(frame):
    return frame.describe(include="all"), frame.nunique(), frame.duplicated().sum()


def information(frame):
    """Of ten equal-sized bins, which is far quicker than scikit-learn's own estimate."""
    from sklearn.feature_selection import mutual_info_classif

    def binned(column):
        if column.dtype == "category":
            return column.cat.codes
        return pd.qcut(column, 10, labels=False, duplicates="drop").fillna(-1).astype(int)

    return mutual_info_classif(inputs(frame).apply(binned), labels(frame), discrete_features=True)


def exact_tree():
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(max_depth=8, criterion="entropy")


def lightgbm_of(**options):
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1, **options)


def lightgbm_tree():
    return lightgbm_of(n_estimators=1, max_depth=8, num_leaves=256, min_child_samples=1)


def xgboost_of(**options):
    from xgboost import XGBClassifier

    return XGBClassifier(enable_categorical=True, **options)


def fitting(make, prepare=inputs):
    return lambda frame: make().fit(prepare(frame), labels(frame))


def sized(make, option, prepare):
    """A small tree whose size is chosen on held-out rows, as often as Leafwise holds them out."""

    def fit(frame):
        from sklearn.model_selection import GridSearchCV, ShuffleSplit

        folds = 5 if len(frame) <= 50_000 else ShuffleSplit(1, test_size=0.2)
        search = GridSearchCV(make(), {option: [4, 8, 16]}, cv=folds)
        return search.fit(prepare(frame), labels(frame))

    return fit


def validating(make, prepare):
    def validate(frame):
        from sklearn.model_selection import cross_val_score

        return cross_val_score(make(), prepare(frame), labels(frame), cv=5, scoring="neg_log_loss")

    return validate


def figs(frame):
    from imodels import FIGSClassifier

    return FIGSClassifier(max_rules=30).fit(codes(frame).fillna(0), labels(frame))


def nearest(library):
    def classify(frame):
        peer = __import__(f"{library}.neighbors").neighbors.KNeighborsClassifier(10)
        x = points(frame)
        return peer.fit(x, labels(frame)).predict_proba(x[:QUERIES])

    return classify


def means(library):
    def cluster(frame):
        """As Leafwise does it: ten restarts on a sample, and the best goes on with every row."""
        peer, x = __import__(f"{library}.cluster").cluster.KMeans, points(frame)
        best = peer(8, n_init=10, max_iter=50).fit(x[:: max(1, len(x) // 50_000)])
        return best if len(x) <= 50_000 else peer(8, init=best.cluster_centers_, max_iter=50).fit(x)

    return cluster


def chances(frame, model):
    is_exact = type(model).__name__ == "DecisionTreeClassifier"
    return model.predict_proba((codes if is_exact else inputs)(frame))


def scored(frame, model):
    made = pd.DataFrame(chances(frame, model)).add_prefix("probability_")
    return pd.concat([frame, made], axis=1)


def evaluated(frame, model):
    from sklearn.metrics import confusion_matrix, log_loss, roc_auc_score

    made, y = chances(frame, model), labels(frame)
    area = roc_auc_score(y, made[:, 1] if made.shape[1] == 2 else made, multi_class="ovr")
    return area, log_loss(y, made), confusion_matrix(y, made.argmax(axis=1))


def listed(frame, model):
    ranked = scored(frame, model).sort_values("probability_1", ascending=False)
    return ranked.assign(action=np.where(np.arange(len(ranked)) < 100, "act", "skip"))


def analyzed(frame):
    """A profile, a ranking, and a tree and a booster on the same folds; but no scorecard."""
    from lightgbm import early_stopping
    from sklearn.model_selection import KFold, ShuffleSplit

    x, y = inputs(frame), labels(frame)
    folds = KFold(10, shuffle=True) if len(x) <= 50_000 else ShuffleSplit(1, test_size=0.25)
    for train, test in (*folds.split(x), (np.arange(len(x)), np.arange(1))):
        lightgbm_of(n_estimators=1, num_leaves=16).fit(x.iloc[train], y[train]).predict(
            x.iloc[test]
        )
        some = np.random.default_rng(0).permutation(train)[:100_000]
        held, kept = np.split(some, [len(some) // 5])
        stop = {
            "eval_set": [(x.iloc[held], y[held])],
            "callbacks": [early_stopping(15, verbose=False)],
        }
        lightgbm_of(n_estimators=1000).fit(x.iloc[kept], y[kept], **stop).predict(x.iloc[test])
    return describe(frame), information(frame)


LEARNING = {
    "profile": {"pandas": describe},
    "rank": {"scikit-learn": information},
    "tree": {
        "LightGBM": fitting(lightgbm_tree),
        "XGBoost": fitting(lambda: xgboost_of(n_estimators=1, max_depth=8)),
        "scikit-learn": fitting(exact_tree, codes),
    },
    "sized tree": {
        "LightGBM": sized(lambda: lightgbm_of(n_estimators=1), "num_leaves", inputs),
        "scikit-learn": sized(exact_tree, "max_leaf_nodes", codes),
    },
    "scorecard": {"FIGS": figs},
    "booster": {
        "LightGBM": fitting(lambda: lightgbm_of(n_estimators=30)),
        "XGBoost": fitting(
            lambda: xgboost_of(n_estimators=30, max_leaves=31, max_depth=0, grow_policy="lossguide")
        ),
    },
    "validate": {
        "LightGBM": validating(lightgbm_tree, inputs),
        "scikit-learn": validating(exact_tree, codes),
    },
    "neighbours": {"scikit-learn": nearest("sklearn"), "oneDAL": nearest("sklearnex")},
    "k-means": {"scikit-learn": means("sklearn"), "oneDAL": means("sklearnex")},
    "analyze": {"LightGBM": analyzed},
}


def run_peer(feature, peer, frame):
    """Picklable, for a peer in another process. The fitted model is not sent back."""
    LEARNING[feature][peer](frame)


APPLYING = {"score": scored, "evaluate": evaluated, "action list": listed}

if __name__ == "__main__":
    feature, peer, folder = *sys.argv[1:3], Path(sys.argv[3])
    rows = pd.read_csv(folder / "rows.csv", engine="pyarrow")
    if feature in LEARNING:
        made = LEARNING[feature][peer](rows)
        if feature == "k-means":
            rows.assign(cluster=made.labels_).to_csv(folder / "theirs.csv")
    else:
        result = APPLYING[feature](rows, pickle.loads((folder / f"{peer}.pickle").read_bytes()))
        if isinstance(result, pd.DataFrame):
            result.to_parquet(folder / "theirs.parquet")
