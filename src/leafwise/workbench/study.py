"""One piece of work on one table. All of it is on disk, but for a task that is under way."""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

import leafwise as lw
from leafwise.atomic_write import write_text
from leafwise.engine.inputs import Inputs
from leafwise.errors import InputError
from leafwise.files import hash_file, read_bytes
from leafwise.models.model import Model
from leafwise.models.typed_options import learner_named, policy_from
from leafwise.tables.column import DATED
from leafwise.tables.read import open_table
from leafwise.workbench.tasks import Task

BY_HAND = "by-hand"
_STALE_AFTER = {"analysis": ("comparison", "scores")}


class Settings(BaseModel):
    """What the person has chosen, with options as they typed them."""

    data: str
    reading: dict[str, Any] = {}
    ignore: list[str] = []
    keep: list[str] = []
    target: str | None = None
    positive: str | None = None
    task: str | None = None
    group: str | None = None
    time: str | None = None
    gap: int | None = None
    k: int | None = None
    kinds: list[str] = ["tree", "scorecard", "boosted"]
    options: dict[str, dict[str, Any]] = {}
    stakes: dict[str, Any] = {}
    model: str | None = None
    new: str | None = None
    new_as_of: str | None = None
    include_known: bool = False
    force: bool = False
    made_from: str = ""
    """In a result: the digest of the analyzed file, or of the model that scored."""

    @property
    def aim(self) -> tuple[str | None, ...]:
        """Stakes and a tree made by hand hold for as long as this does."""
        return self.target, self.positive, self.task

    @property
    def question(self) -> dict[str, Any]:
        asked: dict[str, Any] = {
            "ignore": [name for name in self.ignore if name != self.target],
            "keep": self.keep,
        }
        if self.target:
            asked |= self.model_dump(include={"positive", "task", "group", "time", "gap"})
        return {name: value for name, value in asked.items() if value}

    @property
    def scoring_options(self) -> dict[str, Any]:
        options = {"as_of": self.new_as_of, "force": self.force}
        return {name: value for name, value in options.items() if value}

    @property
    def policy(self) -> lw.Policy:
        return policy_from(self.stakes)

    def staked(self, model: Any) -> Any:
        """With these stakes in place of any that it was saved with."""
        if not isinstance(model, Model):
            return model
        return replace(model, policy=self.policy.checked(model.schema.target))

    def learner(self, kind: str) -> Any:
        return learner_named(kind, self.options.get(kind, {}))


class Study:
    def __init__(self, folder: Path, place_of: Callable[[str], str]) -> None:
        self.folder, self.place_of = folder, place_of
        self.lock = threading.RLock()
        self.task: Task | None = None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def settings(self) -> Settings:
        return stored(Settings, self.folder / "study.json")

    def save(self, settings: Settings) -> None:
        write_text(self.folder / "study.json", settings.model_dump_json(indent=1))

    def change(self, **changes: Any) -> Settings:
        self.save(settings := self.settings.model_copy(update=changes))
        return settings

    def made_with(self, result: str) -> Settings | None:
        """The settings as they were when a result was made, if there is one."""
        path = self.folder / result / "settings.json"
        return stored(Settings, path) if path.exists() else None

    @property
    def analyzed(self) -> Settings:
        if (settings := self.made_with("analysis")) is None:
            raise InputError("There is no analysis yet. Choose what to predict on the Data page.")
        return settings

    @property
    def aim(self) -> tuple[str | None, ...] | None:
        """That of the analysis, if there is one that can be read."""
        try:
            return self.analyzed.aim
        except InputError:
            return None

    def table(self, settings: Settings) -> lw.Table:
        place = self.place_of(settings.data)
        reading = settings.model_dump_json(include={"data", "reading"})
        return _table(place, digest_of(place), reading)

    def model_files(self) -> dict[str, Path]:
        """By kind. One from a comparison takes the place of the analysis's."""
        folders = (self.folder / result / "models" for result in ("analysis", "comparison"))
        files = {path.stem: path for folder in folders for path in sorted(folder.glob("*.json"))}
        if files and (own := self.by_hand_file).exists():
            tree = model_at(own)
            if not {tree.schema.columns[at].name for at in tree.needs} & {*self.analyzed.ignore}:
                files[BY_HAND] = own
        return files

    @property
    def by_hand_file(self) -> Path:
        return self.folder / "trees" / f"{key_of(self.analyzed.aim)}.json"

    @property
    def latest(self) -> Settings:
        """Behind the latest models. What was typed for work that failed has no effect."""
        return self.made_with("comparison") or self.analyzed

    @property
    def scored(self) -> Settings:
        """Its `new` is the file that was last scored with success, if any."""
        return self.made_with("scores") or self.analyzed.model_copy(update={"new": None})

    @property
    def recommended(self) -> str:
        return self.latest.model or ""

    @property
    def chosen(self) -> str:
        """The kind of model that predicts and scores."""
        kind = self.settings.model
        return kind if kind and kind in self.model_files() else self.recommended

    def model(self) -> Any:
        """The chosen one, with the stakes as they now stand."""
        return self.latest.staked(model_at(self.model_files()[self.chosen]))

    def learner(self) -> Any:
        """What the chosen model came from; None if it was made by hand."""
        kind, compared = self.chosen, self.made_with("comparison")
        if kind in (BY_HAND, "kmeans"):
            return None if kind == BY_HAND else lw.KMeans(k=self.model().k)
        return (compared if compared and kind in compared.kinds else self.analyzed).learner(kind)

    def begin(self, result: str, work: Callable[..., None], *arguments: Any) -> None:
        """`work` fills a draft folder, which becomes the result's only if it succeeds."""
        if self.task and self.task.is_running:
            raise InputError("Wait for the work that is under way, or cancel it.")
        draft = self.folder / ".draft"
        shutil.rmtree(draft, ignore_errors=True)

        def finish(succeeded: bool) -> None:
            with self.lock:
                if succeeded and (self.folder / "study.json").exists():
                    self._adopt(draft, result)
                shutil.rmtree(draft, ignore_errors=True)

        self.task = Task(result, work, (draft, *arguments), finish)

    def _adopt(self, draft: Path, result: str) -> None:
        before, old = self.aim, self.folder / ".old"
        old.mkdir(exist_ok=True)
        for name in (*_STALE_AFTER.get(result, ()), result):
            shutil.rmtree(old / name, ignore_errors=True)
            if (self.folder / name).exists():
                (self.folder / name).rename(old / name)
        draft.rename(self.folder / result)
        shutil.rmtree(old)
        if before != self.aim:
            self.change(stakes={}, model=None)


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def digest_of(place: str | Path) -> str:
    """Of a file's content. An example has none."""
    if not Path(place).is_file():
        return ""
    stat = Path(place).stat()
    return _digest(Path(place), (stat.st_mtime_ns, stat.st_ino, stat.st_size))


@lru_cache(maxsize=64)
def _digest(path: Path, stamp: tuple[int, ...]) -> str:
    return hash_file(path)


def as_posed(question: dict[str, Any], schema: Any) -> dict[str, Any]:
    """The question with just a model's columns, and its task and class, settled."""
    settled: dict[str, Any] = {"columns": list(schema.by_name), "ignore": [], "keep": []}
    if target := getattr(schema, "target", None):
        settled["task"] = "classification" if target.classes else "regression"
        settled["positive"] = None if target.positive is None else target.labels[target.positive]
    return question | settled


def keep_raw_dates(question: dict[str, Any], schema: Inputs) -> dict[str, Any]:
    """A date among a model's own columns is one that was kept."""
    return question | {"keep": [column.name for column in schema.columns if column.kind in DATED]}


def stored[Form: BaseModel](form: type[Form], path: Path) -> Form:
    try:
        return form.model_validate_json(read_bytes(path))
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {error.errors()[0]['msg']}.") from None


@lru_cache(maxsize=2)
def _table(place: str, digest: str, settings: str) -> lw.Table:
    return open_table(place, **Settings.model_validate_json(settings).reading)


def model_at(path: Path) -> Any:
    return _model(path, digest_of(path))


@lru_cache(maxsize=8)
def _model(path: Path, digest: str) -> Any:
    return lw.load(path)
