"""An analysis in a few sentences."""

import math
from collections.abc import Iterator

from leafwise.analysis.analyze import Analysis
from leafwise.analysis.drivers import Group
from leafwise.analysis.medians import Medians
from leafwise.analysis.ranking import Ranking
from leafwise.engine.target import Target
from leafwise.evaluation.result import Validation
from leafwise.models.outcomes import Outcome
from leafwise.models.tree.model import Node, TreeModel
from leafwise.models.wording import rule_text
from leafwise.views.decisions import decision_findings
from leafwise.views.formats import Finding, amount, goal, level, percent
from leafwise.views.testing import describe_headline, describe_testing
from leafwise.views.verdicts import price_of_reading
from leafwise.words import counted, listing

_NOTABLE_SHARE = 0.01
"""Groups smaller than this make poor examples."""
_MIN_ACCURACY_GAIN = 0.005
_GRADES = ("weakly", "moderately well", "well", "very well")
_GRADE_THRESHOLDS = {"auc": (0.7, 0.8, 0.93), "r2": (0.25, 0.5, 0.8)}


def findings(analysis: Analysis) -> list[Finding]:
    return [*model_findings(analysis), *decision_findings(analysis.validation)]


def model_findings(analysis: Analysis) -> list[Finding]:
    tree, medians = analysis.models["tree"], analysis.medians
    segments = (
        _segments(tree, analysis.validations["tree"], medians)
        if isinstance(tree, TreeModel)
        else ()
    )
    return [
        _overall(analysis.ranking, medians),
        _drivers(analysis.ranking, medians),
        *segments,
        price_of_reading(analysis),
        _performance(analysis.validation, analysis.model.noun),
        *describe_testing(analysis.validation),
    ]


def _overall(ranking: Ranking, medians: Medians | None) -> Finding:
    target, overall = ranking.schema.target, ranking.overall
    rows = counted(overall.rows, "effective row" if ranking.schema.weight else "row")
    if medians is not None:
        return Finding(
            f"{target.name} has a median of {level(medians.overall, target)}",
            f" over {rows}. It is skewed: the average is {level(overall.value, target)}.",
        )
    if overall.about is None:
        return Finding(f"{target.name} averages {level(overall.value, target)}", f" over {rows}.")
    cases = f": {overall.counts[overall.about]:,.0f} of {rows}."
    if target.positive is not None:
        return Finding(f"{percent(overall.value)} have {goal(target)}", cases)
    return Finding(
        f"{target.name} has {len(target.classes)} classes.",
        f" The commonest is {target.labels[overall.about]}, at {percent(overall.value)}{cases}",
    )


def _share_of_class(outcome: Outcome, target: Target) -> str:
    return f"{percent(outcome.value)} have {target.name} = {target.labels[outcome.about or 0]}"


def _drivers(ranking: Ranking, medians: Medians | None) -> Finding:
    leaders, target = ranking.leading_drivers, ranking.schema.target
    if not leaders:
        return Finding(f"No single column says more about {target.name} than chance would.", "")
    best, detail = leaders[0], ""
    groups = [g for g in best.overview if g.outcome.share >= _NOTABLE_SHARE]
    groups = groups if len(groups) > 1 else list(best.overview)
    if target.classes and target.positive is None:
        clearest = max(groups, key=lambda group: group.outcome.value)
        detail = f" Where it is {clearest.label}, {_share_of_class(clearest.outcome, target)}."
    else:
        groups.sort(key=lambda group: group.outcome.value)
        highest, lowest = groups[-1], groups[0]

        def describe_group(group: Group) -> str:
            median = _describe_median(
                medians.by_group.get(group.label) if medians else None, target
            )
            return f"{level(group.outcome.value, target)}{median} where it is {group.label}"

        if level(highest.outcome.value, target) != level(lowest.outcome.value, target):
            what = "rate" if target.classes else "average"
            detail = f" The {what} is {describe_group(highest)}, and {describe_group(lowest)}."
    if others := [driver.column for driver in leaders[1:4]]:
        detail += f" Next {'come' if len(others) > 1 else 'comes'} {listing(others)}."
    return Finding(f"{best.column} is the strongest driver.", detail)


def _describe_median(median: float | None, target: Target) -> str:
    return "" if median is None else f" (median {level(median, target)})"


def _segments(
    model: TreeModel, validation: Validation, medians: Medians | None
) -> Iterator[Finding]:
    target = model.schema.target
    leaves = [node for node in model.nodes if node.segment and node.outcome.rows]
    if len(leaves) == 1:
        yield Finding(
            "The tree has no splits.", " None that its size limits allow helped on unseen rows."
        )
        return
    if validation.is_near_chance:
        yield Finding("The tree's segments may be luck.", " They did not hold on unseen rows.")
        return

    def who(leaf: Node) -> str:
        rule = rule_text(leaf.rule, model.schema.by_name, most=5)
        return f" among the {counted(leaf.outcome.rows, 'row')} where {rule}."

    if target.classes and target.positive is None:
        largest = max(leaves, key=lambda leaf: leaf.outcome.rows * leaf.outcome.value**4)
        headline = f"In the clearest large segment, {_share_of_class(largest.outcome, target)}"
        yield Finding(headline + ",", who(largest))
        return
    what = "rate" if target.classes else "average"
    for name, sign in (("highest", 1), ("lowest", -1)):
        leaf = max(leaves, key=lambda leaf: (sign * leaf.outcome.value, leaf.outcome.rows))
        median = _describe_median(medians.by_leaf.get(leaf.number) if medians else None, target)
        yield Finding(
            f"The {name} {what} is {level(leaf.outcome.value, target)}{median},", who(leaf)
        )


def _performance(validation: Validation, noun: str) -> Finding:
    figures, baselines, target = validation.metrics, validation.baselines, validation.schema.target
    grade, opening = _grade_model(validation, noun), " On rows that it had not seen,"
    if not target.classes:
        explained = percent(max(0.0, figures["r2"]))
        return Finding(
            grade,
            f"{opening} it explains {explained} of the variation in {target.name} and misses by "
            f"{amount(figures['mae'])} on average, against {amount(baselines['mae'])} for always "
            "guessing the median.",
        )
    accuracy = (
        f"names the right class {figures['accuracy']:.1%} of the time, against "
        f"{baselines['accuracy']:.1%} for always naming the commonest"
    )
    if target.positive is None and validation.decisions is None and _has_accuracy_gain(validation):
        return Finding(grade, f"{opening} it {accuracy}.")
    if math.isnan(figures["auc"]):
        return Finding(grade, " The tested rows hold only one class.")
    if target.positive is None or not validation.beats_chance:
        return Finding(
            grade, f"{opening} its AUC is {describe_headline(validation)}, where 0.5 is guessing."
        )
    detail = (
        f"{opening} its highest-scored fifth holds {percent(figures['top_fifth'])} of all those "
        f"with {goal(target)}."
    )
    # For a rare class, or at a threshold that costs have set, accuracy is beside the point.
    is_telling = validation.decisions is None and _has_accuracy_gain(validation)
    return Finding(grade, f"{detail} It {accuracy}." if is_telling else detail)


def _has_accuracy_gain(validation: Validation) -> bool:
    return validation.metrics["accuracy"] - validation.baselines["accuracy"] >= _MIN_ACCURACY_GAIN


def _grade_model(validation: Validation, noun: str) -> str:
    name = validation.headline_metric
    if not validation.beats_chance:
        if validation.is_near_chance:
            return f"The {noun} predicts no better than guessing."
        return f"It is unclear whether the {noun} predicts better than guessing."
    grade = sum(validation.metrics[name] >= threshold for threshold in _GRADE_THRESHOLDS[name])
    has_many_classes = len(validation.schema.target.classes) > 2
    if has_many_classes and validation.metrics["accuracy"] < 0.6:  # A high AUC can hide mistakes.
        grade = 0
    return f"The {noun} predicts {_GRADES[grade]}."
