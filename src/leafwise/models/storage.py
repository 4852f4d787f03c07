"""The model file: versioned JSON that holds the schema and the predictor."""

import json
from typing import Any

import pydantic_core
from pydantic import ValidationError

from leafwise.atomic_write import write_text
from leafwise.engine.inputs import Inputs
from leafwise.engine.problem import Schema
from leafwise.errors import InputError
from leafwise.files import StrPath, read_bytes
from leafwise.models.boosted.model import BoostedModel
from leafwise.models.clusters.model import ClusterModel
from leafwise.models.fitted import Fitted
from leafwise.models.model import Model
from leafwise.models.neighbors.model import NeighborsModel
from leafwise.models.plain import from_plain, to_plain
from leafwise.models.policy import Policy
from leafwise.models.rules.model import RulesModel
from leafwise.models.scorecard.model import ScorecardModel
from leafwise.models.tree.model import TreeModel

FORMAT = "leafwise-model"
VERSION = 2
_KINDS: dict[str, type[Fitted]] = {
    kind.kind: kind
    for kind in (TreeModel, ScorecardModel, BoostedModel, RulesModel, NeighborsModel, ClusterModel)
}


def to_json(model: Fitted) -> str:
    model = model.redact()
    content = {"format": FORMAT, "version": VERSION, "kind": model.kind}
    content["schema"] = to_plain(type(model.schema), model.schema)
    if isinstance(model, Model):
        content["policy"] = to_plain(Policy, model.policy)
    return (
        pydantic_core.to_json(content | {"predictor": model.to_plain()}, indent=1).decode() + "\n"
    )


def save(model: Fitted, path: StrPath, *, overwrite: bool = False) -> None:
    write_text(path, to_json(model), overwrite=overwrite)


def load(path: StrPath) -> Any:
    """Open a saved model of any kind."""
    return from_json(read_bytes(path), str(path))


def from_json(text: str | bytes, path: str) -> Any:
    """`path` is what messages call it."""
    try:
        content: Any = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _damaged(path, "it is not complete JSON") from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not a Leafwise model. Make one with `leafwise train`.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this Leafwise reads up to {VERSION}. "
            "Upgrade Leafwise to open it."
        )
    if version not in range(1, VERSION + 1) or str(content.get("kind")) not in _KINDS:
        raise _damaged(path, "its version or kind is unknown")
    try:
        kind, schema, predictor = (
            _KINDS[content["kind"]],
            *map(content.get, ("schema", "predictor")),
        )
        if not issubclass(kind, Model):
            return kind.from_plain(from_plain(Inputs, schema), predictor)
        model = kind.from_plain(from_plain(Schema, schema), predictor)
        return model.with_policy(from_plain(Policy, content.get("policy")))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "a section"
        raise _damaged(path, f"{where}: {first['msg'].lower()}") from error
    except ValueError as error:
        raise _damaged(path, str(error)) from error


def _damaged(path: StrPath, why: str) -> InputError:
    return InputError(
        f"{path} is damaged or is not a Leafwise model ({why}). Restore a copy, or train it again."
    )
