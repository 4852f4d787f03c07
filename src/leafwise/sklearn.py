"""The learners as scikit-learn estimators. The fitted Leafwise model is `model_`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

import leafwise as lw
from leafwise.engine.jit import Floats
from leafwise.errors import missing_extra
from leafwise.models.learner import Learner
from leafwise.tables.column import DATED, Column
from leafwise.tables.sources.frames import to_polars

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(missing_extra("leafwise.sklearn", "sklearn")) from error

# scikit-learn reads the parameters from __init__, and gives its own repr.
parameters = dataclass(kw_only=True, repr=False, eq=False)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _options(self) -> dict[str, Any]:
        options: dict[str, Any] = self.get_params()
        seed = options.pop("random_state")
        is_random = isinstance(seed, np.random.RandomState)
        return options | {"seed": seed.randint(2**31) if is_random else seed or 0}

    def _frame(self, X: Any, *, reset: bool) -> pl.DataFrame:
        """Columns go by position, as they do for every estimator."""
        if not reset:
            check_is_fitted(self)
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            frame = to_polars(X)
        else:
            cells = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
            validate_data(self, cells, reset=reset, skip_check_array=True)
            frame = to_polars(cells)
        if reset:
            self._columns = frame.columns
        return frame.rename(dict(zip(frame.columns, self._columns, strict=True)))

    def _training(
        self, frame: pl.DataFrame, sample_weight: Any, **more: pl.Series
    ) -> tuple[lw.Table, dict[str, Any]]:
        """The table, and the names in it of the weights and of `more`."""
        if sample_weight is not None:
            weights = _weights(sample_weight, len(frame))
            more["weight" if (weights % 1).any() else "count"] = pl.Series("sample_weight", weights)
        longest = max(map(len, frame.columns))
        names = {role: own.name + "_" * longest * (own.name in frame) for role, own in more.items()}
        numbers = [column.name for column in frame if column.dtype.is_numeric()]
        table = lw.read(frame.hstack([values.alias(names[role]) for role, values in more.items()]))
        # An age depends on the day of the whole table, and here no row may depend on another.
        dates = [name for name in frame.columns if table.typed[name].column.kind in DATED]
        return table, names | {"keep": [*numbers, *dates]}


class _Supervised(_Estimator):
    def _learner(self) -> Learner[Any]:
        raise NotImplementedError

    def _fit(self, X: Any, y: NDArray[Any], sample_weight: Any, name: Any, **asked: Any) -> Self:
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        table, question = self._training(
            frame, sample_weight, target=pl.Series(str(name or "target"), y)
        )
        self.model_ = self._learner().fit(table, group=False, **asked, **question)
        return self

    def _estimates(self, X: Any) -> Floats:
        frame = self._frame(X, reset=False)
        return np.asarray(self.model_.estimates_for(frame))


def _weights(given: Any, rows: int) -> Floats:
    weights = np.asarray(1.0 if given is None else given, np.float64)
    if weights.shape not in ((), (rows,)) or not (weights >= 0).all() or not weights.any():
        raise lw.InputError("sample_weight needs a weight of 0 or more for each row, not all zero.")
    return np.broadcast_to(weights, rows)


def _outcomes(y: Any, dtype: Any) -> NDArray[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = check_array(y, ensure_2d=False, dtype=dtype, input_name="y")
    return np.asarray(column_or_1d(y, warn=True))


class _Classifier(ClassifierMixin, _Supervised):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        name = getattr(y, "name", None)
        check_classification_targets(y := _outcomes(y, None))
        self.classes_, positions = np.unique(y, return_inverse=True)
        if len(np.unique(positions[_weights(sample_weight, len(y)) > 0])) == 1:
            raise lw.InputError("y holds only one class, so there is nothing to learn.")
        positive = 1 if len(self.classes_) == 2 else None
        self._fit(X, positions, sample_weight, name, task="classification", positive=positive)
        schema = self.model_.schema
        self._learned = list(schema.target.classes)  # A class may have had no weight.
        labels = self.classes_[self._learned].tolist()
        target = replace(schema.target, classes=tuple(labels))
        is_named = isinstance(labels[0], str | bool)
        column = Column(target.name, "category", categories=target.labels, exact=True)
        target = replace(target, column=column if is_named else Column(target.name, "number"))
        self.model_ = replace(self.model_, schema=replace(schema, target=target))
        return self

    def predict_proba(self, X: Any) -> Floats:
        estimates = self._estimates(X)
        chances = np.zeros((len(estimates), len(self.classes_)))
        chances[:, self._learned] = estimates
        return chances

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class _Regressor(RegressorMixin, _Supervised):  # type: ignore[misc]
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        name = getattr(y, "name", None)
        if len(y := _outcomes(y, np.float64)) == 1:
            raise lw.InputError("There is nothing to learn from 1 sample.")
        return self._fit(X, y, sample_weight, name, task="regression")

    def predict(self, X: Any) -> Floats:
        return self._estimates(X)[:, 0]


@parameters
class _Tree(_Supervised):
    max_leaves: int | None = lw.Tree.max_leaves
    max_depth: int | None = None
    min_leaf: int | None = None
    criterion: str = lw.Tree.criterion
    multiway: bool = lw.Tree.multiway
    smoothing: float = lw.Tree.smoothing
    guarded: bool = lw.Tree.guarded
    lookahead: bool = lw.Tree.lookahead
    pruning: str | None = None
    alpha: float | None = None
    random_state: Any = None

    def _learner(self) -> lw.Tree:
        return lw.Tree(**self._options())


@parameters
class _Scorecard(_Supervised):
    max_lines: int = lw.Scorecard.max_lines
    monotone: Mapping[str, str] | None = None
    random_state: Any = None

    def _learner(self) -> lw.Scorecard:
        options = self._options()
        return lw.Scorecard(monotone=options.pop("monotone") or {}, **options)


@parameters
class _Boosted(_Supervised):
    trees: int | None = None
    learning_rate: float | None = None
    max_leaves: int | None = None
    min_leaf: int | None = None
    column_share: float | None = None
    random_state: Any = None

    def _learner(self) -> lw.Boosted:
        return lw.Boosted(**self._options())


@parameters
class _Neighbors(_Supervised):
    k: int | None = None
    metric: str = lw.Neighbors.metric
    scale: bool | str = lw.Neighbors.scale
    votes: str = lw.Neighbors.votes
    weigh_columns: bool = lw.Neighbors.weigh_columns
    random_state: Any = None

    def _learner(self) -> lw.Neighbors:
        return lw.Neighbors(**self._options())


class TreeClassifier(_Classifier, _Tree):
    """`lw.Tree` for classes."""


class TreeRegressor(_Regressor, _Tree):
    """`lw.Tree` for amounts."""


class ScorecardClassifier(_Classifier, _Scorecard):
    """`lw.Scorecard` for classes."""


class ScorecardRegressor(_Regressor, _Scorecard):
    """`lw.Scorecard` for amounts."""


class BoostedClassifier(_Classifier, _Boosted):
    """`lw.Boosted` for classes."""


class BoostedRegressor(_Regressor, _Boosted):
    """`lw.Boosted` for amounts."""


class NeighborsClassifier(_Classifier, _Neighbors):
    """`lw.Neighbors` for classes."""


class NeighborsRegressor(_Regressor, _Neighbors):
    """`lw.Neighbors` for amounts."""


@parameters
class KMeans(ClusterMixin, _Estimator):  # type: ignore[misc]
    """`lw.KMeans`, with its clusters counted from 0."""

    k: int | None = None
    init: Any = lw.KMeans.init
    restarts: int = lw.KMeans.restarts
    max_iter: int = lw.KMeans.max_iter
    tolerance: float = lw.KMeans.tolerance
    scale: bool | str = lw.KMeans.scale
    random_state: Any = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        if len(frame := self._frame(X, reset=True)) == 1:
            raise lw.InputError("There is nothing to learn from 1 sample.")
        table, selection = self._training(frame, sample_weight)
        self.model_ = model = lw.KMeans(**self._options()).fit(table, **selection)
        self.labels_, self.cluster_centers_ = self._nearest(frame)[0], model.centers.to_numpy()
        self.inertia_, self.n_iter_ = model.inertia, model.steps
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._nearest(self._frame(X, reset=False))[0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the sum of squared distances, so that more is better."""
        distances = self._nearest(frame := self._frame(X, reset=False))[1]
        return -float(distances**2 @ _weights(sample_weight, len(frame)))

    def _nearest(self, frame: pl.DataFrame) -> tuple[NDArray[Any], Floats]:
        return self.model_.nearest(self.model_.arrays_for(frame), len(frame))
