"""k-means and neighbour search in scikit-learn's API. `library` is "sklearn" or "sklearnex"."""

from importlib import import_module

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def convert_frames(*frames):
    return [frame.to_numpy(order="c") for frame in frames]


def encode_frames(training, *others):
    """Impute, scale and one-hot encode, as fitted on `training`."""
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False, dtype=np.float32)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=categories
    )
    matrices = [encoder.fit_transform(training), *map(encoder.transform, others)]
    return [np.ascontiguousarray(matrix, np.float32) for matrix in matrices]


def compute_inertia(library, prepare, frame, options):
    return import_module(f"{library}.cluster").KMeans(**options).fit(*prepare(frame)).inertia_


def find_neighbors(library, prepare, training, queries, algorithm):
    estimator = import_module(f"{library}.neighbors").NearestNeighbors
    points, query_points = prepare(training, queries)
    index = estimator(n_neighbors=10, algorithm=algorithm, n_jobs=-1).fit(points)
    return index.kneighbors(query_points)[1]
