"""A scorecard as rows of text, for the terminal and the page alike."""

from leafwise.models.scorecard.model import POINTS_TO_DOUBLE, ScorecardModel
from leafwise.views.formats import goal, percent

_EXTREME = 0.005
"""The table stops where probabilities are this close to 0 or 1."""


def points_text(points: float, *, signed: bool = True) -> str:
    return f"{points:{'+' * signed},.15g}" if points or not signed else ""


def instructions(model: ScorecardModel) -> str:
    target = model.schema.target
    if len(model.start) > 1:
        return f"For each class, take its starting points and add those of every line that fits. The highest total wins, and {POINTS_TO_DOUBLE} points more make a class twice as likely."
    start = f"Start at {points_text(model.start[0], signed=False)}, and add the points of every line that fits."
    if model.limits is None:
        return f"{start} Then look up the total: {POINTS_TO_DOUBLE} points more double the odds of {goal(target)}."
    low, high = (points_text(limit, signed=False) for limit in model.limits)
    return (
        f"{start} The total is the predicted {target.name}, but never under {low} or over {high}."
    )


def chance_rows(model: ScorecardModel) -> list[list[str]]:
    """With a header: a row for each ten totals. Empty unless there are two classes."""
    if (table := model.table) is None:
        return []
    chances = dict(table.rows())
    shown = [
        total for total, chance in chances.items() if _EXTREME <= chance <= 1 - _EXTREME
    ] or list(chances)
    rows = [["total", *(f"+{unit}" for unit in range(10))]]
    for ten in range(min(shown) // 10 * 10, max(shown) + 1, 10):
        rows.append(
            [str(ten), *(f"{chances[t]:.1%}" if t in chances else "" for t in range(ten, ten + 10))]
        )
    return rows


def how_to_look_up(model: ScorecardModel) -> str:
    chances = [] if model.table is None else model.table["probability"].to_list()
    is_cut = any(not _EXTREME <= chance <= 1 - _EXTREME for chance in chances)
    beyond = f" A total beyond the table is within {percent(_EXTREME)} of 0% or 100%." * is_cut
    return (
        f"Find the row at or below the total, and go across by the rest: -23 is -30 and +7.{beyond}"
    )
