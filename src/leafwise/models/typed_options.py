"""Learners and policies from options that a person typed, at the command line or in a form."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from leafwise.errors import InputError, require_choice
from leafwise.models.kinds import KINDS
from leafwise.models.learner import Learner
from leafwise.models.model import Model
from leafwise.models.policy import Policy

_OPTIONS_WITH_NONE_CHOICE = ("pruning", "scale")


def learner_named(kind: str, options: Mapping[str, Any], seed: int = 0) -> Learner[Model]:
    """Commas part the values to tune. `monotone` is a list of COL=WAY."""
    require_choice("--model", kind, KINDS)
    for name in sorted(options.keys() - {field.name for field in fields(KINDS[kind])}):
        raise InputError(
            f"--{name.replace('_', '-')} is not an option of --model {kind}. "
            "Leave it out, or choose another model."
        )
    lists = {
        name: resolve_none(name, list(map(parsed, str(given).split(","))))
        for name, given in options.items()
    }
    values = {name: some if len(some) > 1 else some[0] for name, some in lists.items()}
    if "monotone" in options:
        pairs = [pair.rpartition("=") for pair in options["monotone"]]
        if not all(name for name, _, _ in pairs):
            raise InputError("--monotone takes COL=up or COL=down, such as income=down.")
        values["monotone"] = {name.strip(): way.strip().lower() for name, _, way in pairs}
    return replace(KINDS[kind], **values | {"seed": seed})


def policy_from(options: Mapping[str, Any]) -> Policy:
    """`cost` is a list of ACTUAL:PREDICTED=N."""
    costs = {pair: parsed(n) for pair, _, n in (c.rpartition("=") for c in options.get("cost", ()))}
    if "" in costs or any(isinstance(cost, str) for cost in costs.values()):
        raise InputError("--cost takes ACTUAL:PREDICTED=N, such as bad:good=5.")
    values = {
        name: resolve_none(name, parsed(str(given)))
        for name, given in options.items()
        if name != "cost"
    }
    if "value" in values and not isinstance(values["value"], int | float):
        values["value"] = options["value"]
    return Policy(costs=costs, **values)


def resolve_none(option: str, value: Any) -> Any:
    """The command line and TOML have no None, so "none" stands for it unless it is a choice."""
    if isinstance(value, list):
        return [resolve_none(option, element) for element in value]
    if isinstance(value, str) and value.lower() == "none":
        return "none" if option in _OPTIONS_WITH_NONE_CHOICE else None
    return value


def parsed(text: str) -> Any:
    """A number or truth value, if the text is one."""
    with suppress(ValueError):
        return json.loads(text.lower())
    with suppress(ValueError):
        return float(text)
    return text.strip()
