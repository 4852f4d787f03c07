"""The JSON Schema of each stored format, as the code implies it. Run it to update docs/schemas."""

import json
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Literal, TypedDict

from pydantic import TypeAdapter

from leafwise.engine.inputs import Inputs
from leafwise.engine.problem import Schema
from leafwise.jobs import drift, publishing, settings
from leafwise.models import storage
from leafwise.models.boosted import model as boosted
from leafwise.models.clusters import model as clusters
from leafwise.models.neighbors import model as neighbors
from leafwise.models.policy import Policy
from leafwise.models.rules import model as rules
from leafwise.models.scorecard import model as scorecard
from leafwise.models.tree import model as tree
from leafwise.workbench import editor, study

SCHEMA_DIRECTORY = Path(__file__).parents[1] / "docs" / "schemas"
PREDICTOR_TYPES = {
    "tree": tree._Stored,
    "scorecard": scorecard._Stored,
    "boosted": boosted._Stored,
    "rules": rules._Stored,
    "knn": neighbors._Stored,
    "kmeans": clusters._Stored,
}


def build_model_file_type(kind):
    fields = {
        "format": Literal[storage.FORMAT],
        "version": Literal[tuple(range(1, storage.VERSION + 1))],
        "kind": Literal[kind],
        **({"schema": Inputs} if kind == "kmeans" else {"schema": Schema, "policy": Policy}),
        "predictor": PREDICTOR_TYPES[kind],
    }
    return TypedDict(kind, fields)


FORMAT_TYPES = {
    "model-file": reduce(or_, map(build_model_file_type, PREDICTOR_TYPES)),
    "job-file": settings.Settings,
    "run-store-baseline": drift.Baseline,
    "run-store-delivery": publishing.Delivery,
    "study": study.Settings,
    "study-steps": editor._Steps,
}


def generate_schema(format_name):
    """Class names and docstrings are left out, so only a change to the format changes it."""
    schema = TypeAdapter(FORMAT_TYPES[format_name]).json_schema()
    definitions = schema.pop("$defs", {})
    pointers = {}

    def inline_definitions(node, pointer):
        if isinstance(node, list):
            return [inline_definitions(item, f"{pointer}/{i}") for i, item in enumerate(node)]
        if not isinstance(node, dict):
            return node
        if (reference := node.get("$ref")) in pointers:
            return node | {"$ref": pointers[reference]}
        if reference:
            pointers[reference] = pointer
            node = definitions[reference.removeprefix("#/$defs/")] | node
        skipped_keys = () if pointer.endswith("/properties") else ("$ref", "title", "description")
        return {
            key: inline_definitions(value, f"{pointer}/{key}")
            for key, value in node.items()
            if key not in skipped_keys
        }

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | inline_definitions(schema, "#")


if __name__ == "__main__":
    for name in FORMAT_TYPES:
        text = json.dumps(generate_schema(name), indent=1)
        (SCHEMA_DIRECTORY / f"{name}.json").write_text(text + "\n")
