import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn import cluster, datasets, neighbors
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import leafwise as lw
from leafwise import sklearn as ours

FAMILIES = ("Tree", "Scorecard", "Boosted", "Neighbors")
NAMES = [*(family + task for family in FAMILIES for task in ("Classifier", "Regressor")), "KMeans"]


@parametrize_with_checks([getattr(ours, name)() for name in NAMES])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def churn():
    frame = lw.example().to_pandas()
    return frame.drop(columns="churned"), frame["churned"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_frame_with_text_gives_what_the_library_gives(churn, family):
    X, y = churn
    fitted = getattr(ours, f"{family}Classifier")().fit(X, y)
    expected = getattr(lw, family)().fit(lw.example(), "churned", keep="joined").predict(X)
    revived = pickle.loads(pickle.dumps(fitted))
    assert revived.predict(X).tolist() == expected["prediction"].to_list()
    assert revived.predict_proba(X) == pytest.approx(expected[:, 1:3].to_numpy())
    assert fitted.model_.predict(X).equals(expected)
    assert fitted.feature_names_in_.tolist() == list(X)


def test_an_array_of_text_and_numbers_reads_as_its_frame_does(churn):
    X, y = churn
    by_frame, by_array = (
        ours.TreeClassifier().fit(one, y).predict_proba(one) for one in (X, X.to_numpy())
    )
    assert by_array == pytest.approx(by_frame)


def test_labels_that_the_reader_would_merge_or_blank_stay_apart():
    X, y = np.arange(80.0)[:, None] // 20, np.repeat(["a", "A", "N/A", ""], 20)
    assert ours.TreeClassifier().fit(X, y).predict(X).tolist() == y.tolist()


def test_a_pipeline_in_a_parallel_grid_search(churn):
    X, y = churn
    scaled = make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough")
    pipeline = make_pipeline(scaled, ours.TreeClassifier(lookahead=False))
    grid = {"treeclassifier__max_leaves": [2, 8]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3, n_jobs=2).fit(X, y)
    assert search.best_params_ == {"treeclassifier__max_leaves": 8}
    alone = cross_val_score(search.best_estimator_, X, y, scoring="roc_auc", cv=3)
    assert search.best_score_ == pytest.approx(alone.mean())


def test_neighbors_and_clusters_match_scikit_learns_own():
    X, y = datasets.make_regression(300, 4, random_state=0)
    near = ours.NeighborsRegressor(k=5, scale=False).fit(X[:200], y[:200])
    theirs = neighbors.KNeighborsRegressor(5).fit(X[:200], y[:200])
    assert near.predict(X[200:]) == pytest.approx(theirs.predict(X[200:]))
    groups = ours.KMeans(init=X[:3], scale=False, tolerance=0).fit(X)
    theirs = cluster.KMeans(3, init=X[:3], tol=0).fit(X)
    assert groups.cluster_centers_[groups.labels_] == pytest.approx(
        theirs.cluster_centers_[theirs.labels_]
    )
    assert groups.score(X) == pytest.approx(theirs.score(X))


def test_without_scikit_learn_the_error_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import leafwise.sklearn"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert re.search(r'pip install .*"scikit-learn>=', ran.stderr)


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (3, 7)])
def test_the_second_class_is_the_positive_one_and_the_model_can_be_evaluated(churn, labels):
    X, y = churn[0], churn[1].map({"yes": labels[0], "no": labels[1]})
    fitted = ours.TreeClassifier().fit(X, y)
    assert fitted.model_.positive == labels[1]
    tested = lw.evaluate(fitted.model_, X.assign(churned=y))
    assert tested.metrics["accuracy"] == pytest.approx(fitted.score(X, y))
