"""Comparisons and diagnoses in words."""

from leafwise.analysis.analyze import Analysis
from leafwise.analysis.compare import Comparison
from leafwise.evaluation.diagnosis import Diagnosis
from leafwise.views.formats import Finding
from leafwise.views.metrics import metric_name, metric_text
from leafwise.views.testing import describe_testing
from leafwise.words import counted, listing

_MIN_COMPARABLE_SKILL = 0.05


def fitting_verdict(diagnosis: Diagnosis) -> Finding:
    unit = diagnosis.size_unit[diagnosis.best_size != 1]
    best = f" On held-out rows the error is least near {diagnosis.best_size:,} {unit}, and this one has {diagnosis.size:,}."
    return {
        "underfits": Finding("The tree underfits.", best + " A larger one would predict better, and be harder to read."),
        "overfits": Finding("The tree overfits.", best + " A smaller one would predict better."),
        "balanced": Finding("The tree neither underfits nor overfits.", " No other size does clearly better on held-out rows."),
    }[diagnosis.fit]  # fmt: skip


def learning_verdict(diagnosis: Diagnosis) -> Finding:
    return {
        "wants more": Finding("The tree wants more data.", " Its held-out error still fell with the last doubling of the rows."),
        "overfits": Finding("The tree overfits.", " It does far better on its training rows, and more rows are not closing the gap."),
        "enough": Finding("More rows would help little.", " The held-out error has levelled off, so look to new columns or a richer model."),
    }[diagnosis.data]  # fmt: skip


def recommendation(comparison: Comparison) -> list[Finding]:
    chosen, best, measure = comparison.recommended, comparison.best, metric_name(comparison.measure)
    measure = measure if measure.isupper() else measure.lower()
    worse = [one.name for one in comparison.contenders if one.clearly_worse]
    if chosen == best:
        detail = f" It has the best {measure}, and no simpler model comes close."
        detail = (
            f" It is the simplest, and has the best {measure}."
            if comparison.contenders[0].name == best
            else detail
        )
    else:
        detail = (
            f" It is simpler than {best}, whose {measure} is the best, but not by more than chance."
        )
    if worse:
        detail += f" Clearly worse: {listing(worse)}."
    crossings = [
        Finding(
            f"The ROC curves of {strict} and {loose} cross.",
            f" {strict} is better if you act on few rows, and {loose} if you act on many.",
        )
        for strict, loose in comparison.crossings
    ]
    testing = describe_testing(
        next(c.validation for c in comparison.contenders if c.name == chosen)
    )
    if not comparison.beats_guessing:
        advice = " Look for more rows or other columns."
        return [Finding("No model does better than guessing.", advice), *testing]
    return [Finding(f"Use {chosen}.", detail), *crossings, *testing]


def comparison_rows(comparison: Comparison) -> list[list[str]]:
    """With a header."""
    measure, first = comparison.measure, comparison.contenders[0].validation
    keys = [
        key
        for key in ("auc", "accuracy", "brier", "r2", "mae")
        if key in first.metrics and key != measure
    ]
    found = [
        [
            "Model",
            "Size",
            metric_name(measure),
            "Behind the best",
            "95% interval",
            *map(metric_name, keys),
        ]
    ]
    for one in comparison.contenders:
        score, behind, low, high = (
            metric_text(measure, x) for x in (one.score, one.behind, one.low, one.high)
        )
        gap = ["", ""] if one.name == comparison.best else [behind, f"{low} to {high}"]
        others = (metric_text(key, one.validation.metrics[key]) for key in keys)
        found.append(
            [one.name, f"{one.size:,} {one.size_unit[one.size != 1]}", score, *gap, *others]
        )
    return found


def price_of_reading(analysis: Analysis) -> Finding:
    """What each readable model gives up, in one sentence."""
    skills, validations = analysis.skills, analysis.validations
    if not any(validation.beats_chance for validation in validations.values()):
        is_flat = all(validation.is_near_chance for validation in validations.values())
        detail = (
            ""
            if is_flat
            else " The figures look better than that, but vary too much to rule out luck."
        )
        return Finding("No model is clearly better than guessing, not even a booster.", detail)
    basis = ", going by profit" if _is_judged_by_profit(analysis) else ""
    advice = (
        f"Use the {analysis.model.noun}{basis}."
        if analysis.validation.beats_chance
        else "The pattern is faint."
    )
    if not skills["boosted"] > _MIN_COMPARABLE_SKILL:  # As for any rare outcome.
        name = analysis.validation.headline_metric
        scorecard, tree, booster = (
            metric_text(name, validations[kind].metrics[name])
            for kind in ("scorecard", "tree", "boosted")
        )
        detail = f" The {metric_name(name)} is {scorecard} for the scorecard, {tree} for the tree and {booster} for a booster, which no one can read."
        return Finding(advice, detail)

    def price(kind: str) -> str:
        lost = 1 - skills[kind] / skills["boosted"]
        return "nothing" if lost < 0.005 else "all" if lost >= 1 else f"{lost:.0%}"

    return Finding(
        advice,
        f" Of the predictive skill of a booster, which no one can read, the scorecard gives up {price('scorecard')} and the tree {price('tree')}.",
    )


def model_rows(analysis: Analysis) -> list[list[str]]:
    """With a header."""
    keys = [key for key in ("auc", "accuracy", "mae") if key in analysis.validation.metrics]
    profit_keys = ["profit"] if _is_judged_by_profit(analysis) else []
    rows, skills = (
        [["Model", "Size", "Skill", *map(metric_name, keys + profit_keys)]],
        analysis.skills,
    )
    for kind, model in analysis.models.items():
        validation = analysis.validations[kind]
        figures = [metric_text(key, validation.metrics[key]) for key in keys]
        if profit_keys and validation.decisions:
            figures.append(metric_text("profit", validation.decisions.profit))
        rows.append(
            [kind, counted(model.size, *model.size_unit), metric_text("r2", skills[kind]), *figures]
        )
    return rows


def _is_judged_by_profit(analysis: Analysis) -> bool:
    decisions = analysis.validation.decisions
    return decisions is not None and decisions.policy.has_stakes
