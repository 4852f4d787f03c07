"""A job: its settings, with their places, learner and policy worked out."""

import glob
import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from operator import add
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from leafwise.engine.inputs import Selection
from leafwise.engine.problem import Question
from leafwise.errors import InputError, require_choice, require_known, suggest
from leafwise.examples import PREFIX
from leafwise.files import StrPath, from_home, read_bytes
from leafwise.input_guard import DatabaseInput, record_input_files
from leafwise.jobs.file import about, read_settings
from leafwise.jobs.settings import Settings, Source
from leafwise.models.clusters.learner import KMeans
from leafwise.models.fitted import Fitted
from leafwise.models.kinds import KINDS
from leafwise.models.learner import Learner
from leafwise.models.model import Model
from leafwise.models.policy import Policy
from leafwise.models.rules.learner import Rules
from leafwise.models.storage import load
from leafwise.models.typed_options import resolve_none
from leafwise.tables.database.lineage import record_source
from leafwise.tables.large import fold
from leafwise.tables.names import plain_name
from leafwise.tables.options import Layout, ReadOptions
from leafwise.tables.read import is_url, open_any
from leafwise.tables.sources.files import matching_files
from leafwise.tables.table import Table
from leafwise.tables.write import writer_for
from leafwise.words import without_password


@dataclass(frozen=True)
class Job:
    path: Path
    settings: Settings

    @classmethod
    def at(cls, path: StrPath) -> Self:
        path = from_home(path).absolute()
        return cls(path, read_settings(path))

    @property
    def name(self) -> str:
        return self.settings.name or self.path.stem

    @cached_property
    def store_url(self) -> str:
        with about(self.path, "store.url"):
            url = self._place(self.settings.store.url)
            if not re.match(r"sqlite:///.|postgres", url):
                raise InputError("Give sqlite:///FILE or postgresql://user@host/database.")
            if self.settings.name is None and "url" in self.settings.store.model_fields_set:
                raise InputError('Jobs can share a store, so give this one a name: name = "churn".')
        return url

    @cached_property
    def destination(self) -> str:
        with about(self.path, "output.to"):
            if not is_url(place := self._place(self.settings.output.to)):
                writer_for(place)
        return place

    @cached_property
    def maker(self) -> Learner[Model] | KMeans | Fitted:
        """A learner, or a saved model to use as it is."""
        options, has_target = dict(self.settings.model), self.settings.target is not None
        for key, made in (("file", load), ("rules", Rules)):
            if key in options:
                with about(self.path, f"model.{key}"):
                    if len(options) > 1:
                        raise InputError("This is the whole model. Leave the other keys out.")
                    return made(Path(self._place(str(options[key]))))
        with about(self.path, "model.kind"):
            if "kind" not in options and not has_target:
                raise InputError('Name a target at the top of the file, or set this to "kmeans".')
            require_choice("It", kind := options.pop("kind", "tree"), (*KINDS, "kmeans"))
        usual = KMeans() if kind == "kmeans" else KINDS[kind]
        options = {name: resolve_none(name, value) for name, value in options.items()}
        if isinstance(init := options.get("init"), str) and "." in init:
            options["init"] = Path(self._place(init))
        with about(self.path, "model"):
            require_known(options, [field.name for field in fields(usual)])
            return replace(usual, **options)

    @cached_property
    def policy(self) -> Policy:
        with about(self.path, "decisions"):
            policy = Policy(**self.settings.decisions.given(field.name for field in fields(Policy)))
            if "file" not in self.settings.model:  # A saved model may hold the rest.
                policy.require_complete()
        return policy

    @property
    def question(self) -> dict[str, Any]:
        return self.settings.training.given(Question.__annotations__.keys() - {"as_of"})

    @cached_property
    def recipe(self) -> str:
        """Changes when the user asks for another model, though not for other rows."""
        settings, files = self.settings, self.settings.model.keys() & {"file", "rules"}
        read = settings.training.given(("types", "missing"))
        asked = digest(plain_name(settings.target or ""), settings.model, self.question, read)
        return digest(asked, *(_digest_of(self._place(settings.model[key])) for key in files))

    @property
    def as_json(self) -> str:
        """With no secrets."""
        return json.dumps(_masked(self.settings.model_dump(exclude_unset=True)), default=str)

    @property
    def places(self) -> list[str]:
        """Every file and database that a run may read or write."""
        sections = (
            name for name in ("training", "new", "outcomes") if getattr(self.settings, name)
        )
        named = (self.settings.model.get(key) for key in ("file", "rules", "init"))
        files = (self._place(name) for name in named if isinstance(name, str))
        return [*map(self.source_of, sections), *files, self.destination, self.store_url]

    def record_inputs(self) -> None:
        """Protect every file and table that the job names, whether or not a run reads it."""
        for section in ("training", "new", "outcomes"):
            if (source := getattr(self.settings, section)) is None:
                continue
            with suppress(InputError):  # Only a run needs the source's environment variables.
                location = self.source_of(section)
                if is_url(location):
                    record_source(DatabaseInput(location, source.table, source.query))
                else:
                    record_input_files(*matching_files(location))
        for key in self.settings.model.keys() & {"file", "rules", "init"}:
            with suppress(InputError):
                record_input_files(Path(self._place(str(self.settings.model[key]))))

    def open(self, section: str, like: Layout | None = None) -> Table:
        source: Source = getattr(self.settings, section)
        with about(self.path, section):
            return open_any(self.source_of(section), **source.reading, like=like or Layout())

    def source_of(self, section: str) -> str:
        with about(self.path, f"{section}.data"):
            return self._place(getattr(self.settings, section).data, may_match=True)

    def fingerprint(self, section: str, table: Table) -> str:
        """Of the cells, in whatever order the rows came, and of how they are to be read."""
        content = fold(table, lambda piece, _: int(piece.row_hashes().sum()), add) % 2**64
        reading = getattr(self.settings, section).given(("missing", "decimal", "date_format"))
        return digest(sorted(table.names), content, reading)

    def check(self) -> None:
        """Find every mistake that can be found without reading any rows."""
        settings, _ = self.settings, (self.store_url, self.policy)
        clusters = not isinstance(self.maker, Learner | Model)
        asks_a_class = self.question.keys() - Selection.__annotations__.keys()
        mistakes = {
            "target: Clusters have none. Leave it out.": clusters and settings.target,
            "target is missing.": not clusters and not settings.target,
            "training: Clusters take no positive, task, group or time.": clusters and asks_a_class,
            "decisions: Clusters have no target to decide on.": clusters
            and self.policy != Policy(),
            "outcomes: Clusters have no target to check.": clusters and settings.outcomes,
            "id is missing, and outcomes are joined by it.": settings.outcomes and not settings.id,
            "id is missing, and the control group is drawn by it.": settings.decisions.control
            and not settings.id,
            "decisions.control: There is no action list. Give costs, a campaign or top.": (
                settings.decisions.control and not self.decides
            ),
            'output.names: Give names by number, such as 1 = "Loyal".': not all(
                re.fullmatch("[0-9]+", number) for number in settings.output.names
            ),
            "output.names: Only clusters keep their numbers.": settings.output.names
            and not clusters,
        }
        for message in filter(mistakes.get, mistakes):
            raise InputError(f"{self.path.name}: {message}")
        for section in ("training", "new", "outcomes"):
            if (source := getattr(settings, section)) is not None:
                with about(self.path, section):
                    ReadOptions(**source.reading)
                self._refuse_overwriting(section, source)

    def require_new_files(self) -> None:
        with about(self.path, "new.data"):
            _require_files(self.source_of("new"))

    @property
    def decides(self) -> bool:
        return self.policy.decides or (isinstance(self.maker, Model) and self.maker.policy.decides)

    def _refuse_overwriting(self, section: str, source: Source) -> None:
        place, output = self.source_of(section), self.settings.output
        if is_url(place) or is_url(self.destination):
            is_same = (place, source.table) == (self.destination, output.table)
        else:
            written = Path(self.destination).resolve()
            is_same = written == Path(place).resolve() or written.match(str(Path(place).resolve()))
        if is_same:
            raise InputError(
                f"{self.path.name}: output.to would be read as {section}.data. Write it elsewhere."
            )

    def _place(self, text: str, *, may_match: bool = False) -> str:
        """With ${NAME} from the environment, and any relative path from the job's folder."""
        in_url, folder = is_url(text), self.path.parent

        def value(variable: re.Match[str]) -> str:
            if variable[1] not in os.environ:
                raise InputError(f"Set the environment variable {variable[1]}.")
            is_credential = in_url and (
                "@" in text[variable.end() :] or "?" in text[: variable.start()]
            )
            return quote(os.environ[variable[1]], "") if is_credential else os.environ[variable[1]]

        text = re.sub(r"\$\{(\w+)\}", value, text)
        if text.startswith("sqlite:///"):
            is_relative = not Path(file := text.removeprefix("sqlite:///")).is_absolute()
            return f"sqlite:///{quote(str(folder), '/: ')}/{file}" if is_relative else text
        if is_url(text) or text.startswith(PREFIX):
            return text
        path = from_home(text)
        is_pattern = may_match and glob.escape(text) != text and not (folder / path).exists()
        return str(Path(glob.escape(str(folder))) / path if is_pattern else folder / path)


def _require_files(place: str) -> None:
    if is_url(place) or place.startswith(PREFIX) or any(map(Path.exists, matching_files(place))):
        return
    path = Path(place)
    hint = suggest(path.name, (other.name for other in path.parent.glob("*.*")))
    raise InputError(f"No file matches {without_password(place)}. {hint}".strip())


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def _digest_of(path: StrPath) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(one) for key, one in value.items()}
    if not isinstance(value, str):
        return value
    is_secret = (
        without_password(plain := re.sub(r"\$\{\w+\}", "", value)).replace("***", "") != plain
    )
    return without_password(value) if is_secret else value
