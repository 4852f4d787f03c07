"""Costs echoed back in words, and what a policy earns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from leafwise.analysis.listing import ActionList
from leafwise.engine.target import Target
from leafwise.evaluation.decisions import Decisions
from leafwise.evaluation.result import Validation
from leafwise.models.policy import Policy
from leafwise.views.formats import Finding, goal, money, percent
from leafwise.words import counted, listing

_SLIDER_STOPS = 200


def policy_words(policy: Policy, target: Target) -> list[str]:
    said, labels = [], target.labels
    if policy.costs:
        payoffs = policy.payoffs(target)
        for actual, predicted in np.argwhere(payoffs):
            payoff = float(payoffs[actual, predicted])
            said.append(
                f"Predicting {labels[predicted]} when {target.name} is really {labels[actual]} "
                f"{'earns' if payoff > 0 else 'costs'} {money(abs(payoff))}."
            )
    if policy.is_campaign:
        worth = (
            f"that row's {policy.value}"
            if isinstance(policy.value, str)
            else money(policy.value or 0)
        )
        said.append(
            f"Each contact costs {money(policy.contact_cost or 0)}. It succeeds with "
            f"{100 * (policy.success_rate or 0):.4g}% of the rows that are headed for "
            f"{goal(target)}, and each success is worth {worth}."
        )
    if policy.budget is not None and policy.limit is not None:
        said.append(
            f"The budget of {money(policy.budget)} pays for {counted(policy.limit, 'contact')}."
        )
    if policy.top is not None:
        said.append(f"At most {counted(policy.top, 'row')} can be acted on.")
    if policy.base_rate is not None:
        said.append(f"Probabilities are moved to a true rate of {percent(policy.base_rate)}.")
    return said


def _verb(policy: Policy, target: Target) -> str:
    return (
        f"Predict {target.labels[target.positive or 0]}"
        if policy.costs
        else "Contact"
        if policy.is_campaign
        else "Act"
    )


def decision_findings(validation: Validation) -> list[Finding]:
    if (made := validation.decisions) is None:
        return []
    policy, target, tested = (
        made.policy,
        validation.schema.target,
        counted(made.matrix.sum(), "tested row"),
    )
    if made.period_count > 1:
        tested = f"{counted(made.matrix.sum(), 'row')} of an average period"
    if target.positive is None:
        headline, detail = (
            "Predict the class with the least expected cost.",
            f" On the {tested}, that",
        )
    else:
        acted, right = (
            made.matrix[:, target.positive].sum(),
            made.matrix[target.positive, target.positive],
        )
        rule = (
            "the expected value is above 0"
            if made.threshold is None
            else f"the probability is above {made.threshold:.1%}"
        )
        headline = (
            f"{_verb(policy, target)} where {rule}"
            if policy.has_stakes
            else "Act on the highest scores"
        )
        headline += (
            ", best first, up to the limit."
            if policy.has_stakes and policy.limit is not None
            else "."
        )
        if policy.has_stakes and not acted:
            return (
                [
                    Finding(
                        "Acting does not pay at these costs.",
                        f" None of the {tested} is likely enough to have {goal(target)}.",
                    )
                ]
                if policy.limit != 0
                else []
            )
        detail = f" That picks {acted:,.0f} of the {tested}"
        detail += f", {percent(right / acted)} of them with {goal(target)}." if acted >= 1 else "."
        if not policy.has_stakes:
            return [Finding(headline, detail)]
        detail += " It"
    sign = -1 if policy.costs and max(made.profit, *made.profit_if_always) <= 0 else 1
    others = [f"{money(sign * profit)} for {name}" for name, profit in alternatives(validation)]
    detail += f" would have {'earned' if sign > 0 else 'cost'} {money(sign * made.profit)}, against {listing(others, most=4)}."
    if made.period_count > 1:
        low, high = sorted(sign * extreme(made.period_profits) for extreme in (min, max))
        detail += f" Over the {made.period_count} tested periods, that ran from {money(low)} to {money(high)}."
    if made.break_even is not None:
        detail += f" The campaign breaks even at a success rate of {percent(made.break_even)}."
    return [Finding(headline, detail), *_better_ways(made)]


def _better_ways(made: Decisions) -> Iterator[Finding]:
    if made.policy.limit is None and made.profit < max(made.profit_if_always):
        yield Finding(
            "The model does not pay.", " Treating every row alike would have done better."
        )
    if made.policy.limit is not None and made.curve is not None:
        _, rows, profit = made.curve.filter(made.curve["expected_value"] > 0).row(-1)
        if profit > made.profit + 0.1 * abs(made.profit):
            detail = f" Without it, {rows:,.0f} rows would be worth acting on, for {money(profit - made.profit)} more."
            yield Finding("The limit leaves money on the table.", detail)


def alternatives(validation: Validation) -> list[tuple[str, float]]:
    """What could be done with no policy, and its profit."""
    made, target = validation.decisions, validation.schema.target
    assert made is not None
    if made.policy.is_campaign:
        everyone = made.profit_if_always[target.positive or 0]
        beyond = " (beyond the limit)" if (made.policy.limit or np.inf) < made.matrix.sum() else ""
        return [(f"contacting everyone{beyond}", everyone), ("contacting no one", 0.0)]
    names = (f"always predicting {label}" for label in target.labels)
    always = sorted(zip(names, made.profit_if_always, strict=True), key=lambda pair: -pair[1])
    unlimited = " (with no limit)" * (made.policy.limit is not None)
    return [
        (name + unlimited, profit)
        for name, profit in [("predicting the likeliest class", made.profit_if_likeliest), *always]
    ]


def has_one_threshold(decisions: Decisions) -> bool:
    return decisions.threshold is not None and decisions.policy.limit is None


def slider_data(validation: Validation) -> dict[str, Any]:
    """The figures at each stop of the threshold slider, from the lowest threshold up."""
    counts, made = validation.counts, validation.decisions
    assert counts is not None
    start = 0.5 if made is None or made.threshold is None else made.threshold
    stops = np.unique(np.append(np.linspace(0, 1, _SLIDER_STOPS + 1), start))
    if (
        counts.positives < counts.negatives / 20
    ):  # Rare cases have low scores, which need finer stops.
        stops = np.union1d(stops, np.linspace(0, 0.05, _SLIDER_STOPS // 2 + 1).round(6))
    at = counts.at(np.nextafter(stops, 2))
    found, alarms = counts.found[at], counts.false_alarms[at]
    profits = None
    if made is not None and made.by_threshold is not None:
        profits = made.by_threshold["profit"].to_numpy()[at]
    start_index = int(np.searchsorted(stops, start))
    if made is not None and not has_one_threshold(made):
        # The stop that acts on about as many rows shows the policy's own figures.
        positive = validation.schema.target.positive or 0
        acted = made.matrix[:, positive] * made.period_count
        start_index = int(np.abs(found + alarms - acted.sum()).argmin())
        found[start_index], alarms[start_index] = acted[positive], acted[1 - positive]
        if profits is not None:
            profits[start_index] = made.profit
    return {
        "thresholds": stops.round(6).tolist(),
        "start": start_index,
        "found": found.round(2).tolist(),
        "alarms": alarms.round(2).tolist(),
        "totals": [counts.positives, counts.negatives],
        "profits": None if profits is None else profits.round(2).tolist(),
    }


def action_words(actions: ActionList) -> list[str]:
    target, rows = actions.target, counted(actions.rows, "row")
    did = "Ranked {}, best first." if actions.is_in_memory else "Scored {}."
    said = [did.format(f"{rows} for {goal(target)}"), *policy_words(actions.policy, target)]
    if actions.left_off:
        known = (
            f"already have {goal(target)}"
            if target.positive is not None
            else f"have a known {target.name}"
        )
        said.append(
            f"Left off {counted(actions.left_off, 'row')} that {known} (see --include-known)."
        )
    if actions.acted is not None:
        gain = (
            ""
            if actions.expected_gain is None
            else f", for an expected gain of {money(actions.expected_gain)}"
        )
        which = "the first " * actions.is_in_memory + counted(actions.acted, "row")
        said.append(f"{_verb(actions.policy, target)}: {which}{gain}.")
    if actions.tied:
        how = (
            f"by {actions.policy.value} and then " if isinstance(actions.policy.value, str) else ""
        )
        said.append(
            f"The limit cuts through {actions.tied[0]:,} rows that tie. {actions.tied[1]:,} of them "
            f"were chosen, {how}by a hash of the row and not by file order."
        )
    return said
