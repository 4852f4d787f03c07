"""Reading a job file, and naming the key of any mistake in it."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from leafwise.errors import InputError, suggest
from leafwise.files import read_bytes
from leafwise.jobs.settings import SECTIONS, Settings
from leafwise.tables.options import ReadOptions
from leafwise.tables.sources.decoding import as_utf8
from leafwise.words import listing, quoted, without_password

_PLACES = ("data", "to", "url", "file", "rules")
_BACKSLASH = r"For a Windows path use forward slashes, or single quotes: 'C:\data\new.csv'."


def read_settings(path: Path) -> Settings:
    text = as_utf8(path.name, read_bytes(path), ReadOptions()).decode()
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}. {_hint(error, text)}") from None
    try:
        settings = Settings.model_validate(content)
    except ValidationError as error:
        raise InputError(without_password(f"{path.name}: {_explained(error.errors())}")) from None
    for section, keys in content.items():
        for key in (key for key in _PLACES if isinstance(keys, dict) and key in keys):
            if re.search(r"[\x00-\x1f]", str(keys[key])):  # As "data\new.csv" would.
                raise InputError(f"{path.name}: {section}.{key} holds an escape. {_BACKSLASH}")
    return settings


@contextmanager
def about(path: Path, key: str) -> Iterator[None]:
    """Any mistake inside is put down to this key."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path.name}: {key}: {as_keys(str(error))}") from None


def as_keys(message: str) -> str:
    """With a job's keys in place of the command line's options."""
    renamed = {"out_table": "table", "type": "types", "cost": "costs"}

    def key(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return f"`{renamed.get(name, name)}`"

    return re.sub(r"(?<![\w'])--([a-z][a-z-]+)", key, message)


def _hint(error: Exception, text: str) -> str:
    found = re.search(r"line (\d+)", str(error))
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    if "\\" in line:
        return _BACKSLASH
    return 'Write key = "text" with straight quotes, key = 0.5, or key = true.'


def _explained(errors: list[ErrorDetails]) -> str:
    # A misspelt key is also a missing one, and is the better to report.
    first = min(errors, key=lambda error: error["type"] != "extra_forbidden")
    place = [str(part) for part in first["loc"]]
    section = place[0] if len(place) > 1 and place[0] in SECTIONS else ""
    name = place[bool(section)]
    key = f"{section}.{name}" if section else name
    if first["type"] == "extra_forbidden":
        return f"there is no key {key}. {_meant(section, name)}"
    if first["type"] == "missing" and key == "outcomes.after_days":
        return f"{key} is missing. Say how many days after scoring an outcome is settled."
    if first["type"] == "missing":
        return f"the section [{key}] is missing." if key in SECTIONS else f"{key} is missing."
    if first["type"] == "model_type":
        return f"{key} is a section. Write [{key}] on a line, with its keys below."
    wanted = (_wanted(error) for error in errors if error["loc"][:2] == first["loc"][:2])
    return (
        f"{key} must be {listing(list(dict.fromkeys(wanted)), 'or')}, not {_shown(first['input'])}."
    )


def _meant(section: str, name: str) -> str:
    homes = [home for home, kind in SECTIONS.items() if name in kind.model_fields]
    if homes:
        places = [f"under [{home}]" if home else "at the top, before any section" for home in homes]
        return f"It belongs {listing(places, 'or')}."
    return suggest(name.replace("-", "_"), SECTIONS[section].model_fields)


def _wanted(error: ErrorDetails) -> str:
    plain = {"a valid boolean": "true or false", "a valid string": "text in quotes"}
    plain |= {
        "a valid integer": "a whole number",
        "a valid dictionary": "a table",
        "False": "false",
    }
    said = re.sub(r"^\w+ should (be )?", "", error["msg"])
    return plain.get(said, said.replace("valid ", ""))


def _shown(value: Any) -> str:
    return quoted(value) if isinstance(value, str) else str(value).lower()[:40]
