"""The column to predict: classes or numbers, and which class is the positive one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.engine.jit import Floats, tally
from leafwise.engine.values import FIRST_CATEGORY, as_array
from leafwise.errors import InputError, suggest
from leafwise.tables.column import Column, Typed
from leafwise.tables.table import Table
from leafwise.words import quoted

Task = Literal["classification", "regression"]
Label = bool | int | float | str

MOST_CLASSES = 1000
_MOST_WHOLE_NUMBERS_AS_CLASSES = 10
_AFFIRMATIVE = {"yes", "y", "true"}
_AFFIRMATIVE_PAIRS = ({"t", "f"}, {"1", "0"}, {"1", "-1"})
_NEAR_EQUAL_SHARE = 0.4


@dataclass(frozen=True)
class Target:
    column: Column
    classes: tuple[Label, ...] = ()
    """In the data's own type and spelling. Empty for a numeric target."""
    positive: int | None = None
    """The position of the class that rates and curves are about."""
    center: float = 0.0
    """Taken off a numeric target before summing, so that squares keep their precision."""
    spread: float = 0.0
    """How widely a numeric target varies, which decides how many digits are worth showing."""
    shares: tuple[float, ...] = ()
    """Of each class among the training rows."""
    against_rest: bool = False
    """Whether the first of two classes stands for all but the positive one."""
    is_positive_uncertain: bool = False
    """Whether the positive class is only the slightly rarer of two."""

    def __post_init__(self) -> None:
        if len(set(self.labels)) < len(self.classes) or len(set(map(type, self.classes))) > 1:
            raise ValueError("the classes repeat, or are of mixed types")
        if self.positive not in (None, *range(len(self.classes))):
            raise ValueError("the positive class is not one of the classes")
        if len(self.shares) != len(self.classes):
            raise ValueError("the classes and their shares do not match")

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(label_text, self.classes))

    @property
    def positive_class(self) -> Label | None:
        return None if self.positive is None else self.classes[self.positive]


def label_text(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)


def type_target(table: Table, name: str, task: Task | None) -> Typed:
    typed = table.typed[name]
    kind = typed.column.kind
    if kind == "id" and task != "classification" and typed.values.dtype.is_numeric():
        return table.typed_as(name, "number")
    if task == "regression":
        return typed if kind == "number" else table.typed_as(name, "number")
    if kind in ("number", "category"):
        return typed
    if task == "classification" and typed.values.dtype != pl.Object:
        return table.typed_as(name, "category")
    what = {"id": "a different value in most rows", "text": "free text"}.get(kind, f"{kind}s")
    raise InputError(
        f"The target {name!r} holds {what}. Choose a column of classes or of numbers, "
        "or add --task classification if each value is a class."
    )


def known_outcomes(typed: Typed) -> pl.Series:
    if typed.values.dtype.is_float():
        return typed.values.is_finite().fill_null(False)
    return typed.values.is_not_null()


def encode_target(
    typed: Typed, is_boolean: bool, weight: Floats | None, task: Task | None, positive: Label | None
) -> tuple[Target, Floats]:
    """The target and each row's outcome. No value may be blank."""
    column, values = typed.column, as_array(typed)
    distinct = _distinct(values, MOST_CLASSES)
    if len(distinct) == 1:
        raise InputError(
            f"The target {column.name!r} is {quoted(typed.values[0])} in every row, so there is "
            "nothing to learn. Add rows with another outcome, or choose another target."
        )
    rows = len(values) if weight is None else weight.sum()
    if task is None and column.kind == "number":
        few = len(distinct) <= min(_MOST_WHOLE_NUMBERS_AS_CLASSES, rows / 3)
        whole = (distinct % 1 == 0).all()
        task = "classification" if len(distinct) == 2 or (few and whole) else "regression"
    if task == "regression":
        if positive is not None:
            raise InputError(
                f"--positive needs classes, but {column.name!r} is a numeric target. "
                "Leave it out, or add --task classification."
            )
        some = slice(None, None, len(values) // 10_000 + 1)
        weights = None if weight is None else weight[some]
        low, center, high = map(
            float,
            np.quantile(values[some], [0.1, 0.5, 0.9], method="inverted_cdf", weights=weights),
        )
        return Target(column, center=center, spread=high - low), np.subtract(
            values, center, dtype=np.float64
        )
    if len(distinct) > MOST_CLASSES:
        raise InputError(
            f"The target {column.name!r} has more than {MOST_CLASSES:,} classes, which is the "
            "limit. Group them into fewer, or use --task regression if they are amounts."
        )
    outcome = values != distinct[0] if len(distinct) == 2 else np.searchsorted(distinct, values)
    classes = distinct.tolist()
    if column.kind == "category":
        classes = [column.categories[code - FIRST_CATEGORY] for code in classes]
        classes = [text == "true" for text in classes] if is_boolean else classes
    elif values.dtype == np.float32:
        classes = [float(str(number)) for number in distinct]
    chosen, against_rest = None, positive is not None and len(classes) > 2
    if positive is not None:
        chosen = find_class(positive, classes, column.name)
        if len(classes) > 2:
            label = label_text(classes[chosen])
            classes, outcome, chosen = [f"not {label}", label], outcome == chosen, 1
    shares = tally(outcome, weight) / rows
    is_uncertain = False
    if chosen is None and len(classes) == 2 and (chosen := _find_affirmative(classes)) is None:
        chosen = int(shares[1] <= shares[0])
        is_uncertain = bool(shares.min() >= _NEAR_EQUAL_SHARE)
    target = Target(
        column,
        tuple(classes),
        chosen,
        shares=tuple(shares.tolist()),
        against_rest=against_rest,
        is_positive_uncertain=is_uncertain,
    )
    return target, outcome.astype(np.float64)


def _distinct(values: NDArray[Any], most: int) -> NDArray[Any]:
    """The sorted distinct values, or only some of them where there are more than `most`."""
    some = np.unique(values[:: len(values) // (4 * most) + 1])
    return (
        some if len(some) > most else np.union1d(some, values[~np.isin(values, some, kind="sort")])
    )


def _find_affirmative(classes: list[Label]) -> int | None:
    """The index of yes, true or 1. In the codes 1 and 2, the 1 means nothing of the kind."""
    texts = [label_text(label).lower().removesuffix(".0") for label in classes]
    words = {"t", "1"} if set(texts) in _AFFIRMATIVE_PAIRS else _AFFIRMATIVE
    return next((index for index, text in enumerate(texts) if text in words), None)


def find_class(wanted: Label, classes: Sequence[Label], name: str) -> int:
    labels = [label_text(label) for label in classes]

    def plain(text: str) -> str:
        return text.strip().casefold().removesuffix(".0")

    for position, label in enumerate(labels):
        if plain(label) == plain(label_text(wanted)):
            return position
    raise InputError(f"The target {name!r} has no class {wanted!r}. {suggest(str(wanted), labels)}")
