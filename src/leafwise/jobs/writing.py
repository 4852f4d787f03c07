"""Writing the job that repeats an analysis."""

import os
import zlib
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import tomli_w

from leafwise import progress
from leafwise.atomic_write import write_text
from leafwise.examples import PREFIX
from leafwise.files import from_home
from leafwise.models.clusters.learner import KMeans
from leafwise.models.fitted import Fitted
from leafwise.models.kinds import KINDS
from leafwise.models.model import Model
from leafwise.models.rules.learner import Rules
from leafwise.tables.read import is_url
from leafwise.words import without_password

PASSWORD = "LEAFWISE_PASSWORD"
_MARK = "# Written by Leafwise ({:08x}). Once you edit this file, it is never written over.\n"
_GUIDE = """\
# Run it with `leafwise run`. Paths start from this folder. Point new.data at each batch of
# rows to score, and training.data at rows whose outcome is known.

"""


def job_text(
    folder: Path,
    model: Fitted,
    learner: Any,
    training: Mapping[str, Any],
    new: Mapping[str, Any],
    output: str | None = None,
    *,
    include_known: bool = False,
) -> str:
    """`training` and `new` hold `data` and its options. With no learner, it uses model.json."""
    policy = asdict(model.policy) if isinstance(model, Model) else {}
    settings = {
        "name": folder.resolve().name or None,
        "target": model.schema.target.name if isinstance(model, Model) else None,
        "id": training.get("id") or model.schema.id_column,
        "training": {
            **training,
            "target": None,
            "id": None,
            "data": _place(training["data"], folder),
        },
        "new": {**new, "data": _place(new["data"], folder)},
        "model": {"file": "model.json"} if learner is None else _options(learner, folder),
        "decisions": policy | {"include_known": include_known or None},
        "output": {"to": _place(output, folder) if output else "scores.csv"},
    }
    return _GUIDE + tomli_w.dumps(_filled(settings))


def write_job(folder: Path, body: str) -> Path:
    path = folder / "job.toml"
    if has_edited_job(folder):
        progress.tell(f"{path} has been edited, so it stays as it is.")
        path = folder / "job.new.toml"
    write_text(path, _MARK.format(zlib.crc32(body.encode())) + body)
    return path


def has_edited_job(folder: Path) -> bool:
    if not (path := folder / "job.toml").exists():
        return False
    mark, _, body = path.read_bytes().decode(errors="replace").partition("\n")
    return mark + "\n" != _MARK.format(zlib.crc32(body.encode()))


def options_of(learner: Any) -> dict[str, Any]:
    """The nearest `kind`, and the options that differ from its own."""

    def differing(kind: str, usual: Any) -> dict[str, Any]:
        values = {field.name: getattr(learner, field.name) for field in fields(usual)}
        return {"kind": kind} | {
            n: value for n, value in values.items() if value != getattr(usual, n)
        }

    kinds = {**KINDS, "kmeans": KMeans()}.items()
    return min(
        (differing(kind, usual) for kind, usual in kinds if type(usual) is type(learner)), key=len
    )


def _options(learner: Any, folder: Path) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, tuple):
            return list(map(plain, value))
        if isinstance(value, Path):
            return _place(str(value), folder)
        return "none" if value is None else value

    if isinstance(learner, Rules):
        return {"rules": _place(str(learner.source), folder)}
    return {name: plain(value) for name, value in options_of(learner).items()}


def _place(given: str, folder: Path) -> str:
    """As seen from the job's folder, and with no password."""
    if given.startswith("sqlite:///"):
        return "sqlite:///" + _place(given.removeprefix("sqlite:///"), folder)
    if is_url(given):
        if (masked := without_password(given)) != given:
            progress.tell(f"The job takes the database's password from the variable {PASSWORD}.")
        return masked.replace("***", f"${{{PASSWORD}}}")
    path = from_home(given)
    if given.startswith(PREFIX) or path.is_absolute():
        return given
    return Path(os.path.relpath(path.absolute(), folder.resolve())).as_posix()


def _filled(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    filled = {key: _filled(one) for key, one in value.items()}
    return {key: one for key, one in filled.items() if one not in (None, (), [], {})}
