"""The code writes the formats that docs/schemas declares, and stored files conform to them."""

import json
import tomllib
from pathlib import Path

import jsonschema
import pytest
from stored_schemas import FORMAT_TYPES, PREDICTOR_TYPES, SCHEMA_DIRECTORY, generate_schema

from leafwise.models import storage

STORED = Path(__file__).with_name("stored")


def read_schema(format_name):
    return json.loads((SCHEMA_DIRECTORY / f"{format_name}.json").read_text())


@pytest.mark.parametrize("format_name", FORMAT_TYPES)
def test_code_matches_the_declared_schema(format_name):
    assert generate_schema(format_name) == read_schema(format_name)


def test_every_model_kind_has_a_schema():
    assert PREDICTOR_TYPES.keys() == storage._KINDS.keys()


@pytest.mark.parametrize(
    ("format_name", "pattern"),
    [
        ("model-file", "*/*.json"),
        ("job-file", "*/job.toml"),
        ("study", "*/workbench/**/study.json"),
        ("study", "*/workbench/**/settings.json"),
        ("study-steps", "*/workbench/**/steps.json"),
    ],
)
def test_stored_files_conform(format_name, pattern):
    validator = jsonschema.Draft202012Validator(read_schema(format_name))
    paths = list(STORED.glob(pattern))
    assert paths
    for path in paths:
        parse = tomllib.loads if path.suffix == ".toml" else json.loads
        validator.validate(parse(path.read_text()))
    assert not validator.is_valid([])
