"""Actions, errors and calibration for each group of a column, such as age band or sex."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leafwise.engine.jit import Floats, Ints, tally
from leafwise.engine.values import as_array
from leafwise.errors import InputError
from leafwise.evaluation.metrics import ratio
from leafwise.models.conditions import Condition, Range
from leafwise.models.predictions import Predictions
from leafwise.models.wording import passing_text, value_text
from leafwise.tables.column import Typed

_MOST_GROUPS = 1000
_MOST_VALUES_UNBANDED = 12
_BANDS = 5


def groups_of(typed: Typed) -> tuple[Ints, list[str]]:
    """Each row's group, and the groups' names. Many different amounts are put in five bands."""
    column = typed.column
    if column.kind in ("id", "text") or len(column.categories) > _MOST_GROUPS:
        raise InputError(
            f"--by needs at most {_MOST_GROUPS:,} groups, and {column.name!r} has too many."
        )
    if column.kind == "category":
        names, groups = list(column.categories), typed.values.to_physical().cast(pl.Int64)
        return groups.fill_null(len(names)).to_numpy(), [*names, "blank"]
    values = as_array(typed).astype(np.float64)
    filled = values[~np.isnan(values)]
    tops = np.unique(filled)
    names = [value_text(top, column) for top in tops[: _MOST_VALUES_UNBANDED + 1].tolist()]
    if len(tops) > _MOST_VALUES_UNBANDED:
        cuts = np.unique(np.quantile(filled, np.arange(1, _BANDS) / _BANDS, method="lower"))
        tops = np.unique(np.append(cuts, np.inf))
        bands = map(Range.between, [-np.inf, *tops.tolist()], tops.tolist(), strict=False)
        names = [passing_text(Condition("", band, False), column) for band in bands]
    return np.searchsorted(tops, values), [*names, "blank"]


def break_down(
    made: Predictions, groups: tuple[Ints, list[str]], positive: int | None, actions: Floats | None
) -> pl.DataFrame:
    """`actions` is indexed [row, predicted class]; without it, the likeliest class is predicted."""
    group, names = groups[0][made.rows], groups[1]

    def mean(values: NDArray[Any], among: NDArray[Any] | float = 1.0) -> Floats:
        weight = made.weight * among
        return ratio(tally(group, weight * values, len(names)), tally(group, weight, len(names)))

    if not made.classes:
        predicted = made.estimates[:, 0]
        figures = {"actual": mean(made.actual), "predicted": mean(predicted)}
        figures["mae"] = mean(np.abs(predicted - made.actual))
    else:
        actions = np.eye(made.classes)[made.called] if actions is None else actions
        wrong = 1 - actions[np.arange(len(group)), made.actual.astype(np.int64)]
        if positive is None:
            right = made.called == made.actual
            figures = {"actual": mean(right), "predicted": mean(made.estimates.max(axis=1))}
        else:
            hit = made.actual == positive
            figures = {"actual": mean(hit), "predicted": mean(made.estimates[:, positive])}
            figures |= {"action_rate": mean(actions[:, positive]), "miss_rate": mean(wrong, hit)}
            figures["false_alarm_rate"] = mean(wrong, ~hit)
        figures["error_rate"] = mean(wrong)
    rows = tally(group, made.weight, len(names))
    return pl.DataFrame({"group": names, "rows": rows, **figures}).filter(pl.col("rows") > 0)
