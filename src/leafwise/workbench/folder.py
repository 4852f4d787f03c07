"""The workbench's folder: its tables, studies and jobs. Nothing outside it is touched."""

import os
import re
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any, Self

from leafwise.errors import InputError, require_choice
from leafwise.examples import EXAMPLES, PREFIX
from leafwise.files import DATA_SUFFIXES
from leafwise.words import listing, quoted
from leafwise.workbench.study import Settings, Study
from leafwise.workbench.tasks import Task

WORK = "leafwise-work"
TABLES = (*DATA_SUFFIXES, ".txt", ".data", ".gz")
_MOST_FILES = 500
_DEEPEST = 3


def slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text))[:50]


def numbered(stem: str) -> Iterator[str]:
    return (f"{stem}-{number}" if number > 1 else stem for number in count(1))


class Folder:
    def __init__(self, path: Path, upload_limit: int) -> None:
        self.path, self.upload_limit = path, upload_limit
        self._studies: dict[str, Study] = {}
        self.job_task: Task | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        for task in filter(None, (self.job_task, *(one.task for one in self._studies.values()))):
            task.cancel()

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.path)

    def file(self, name: str) -> Path:
        if "\0" in name or not self.holds(path := self.path / name) or not os.path.isfile(path):  # noqa: PTH113
            raise InputError(f"There is no file {quoted(name, 200)} in the workbench's folder.")
        return path

    def place_of(self, data: str) -> str:
        """What to read for a file's name or an example's."""
        if data.startswith(PREFIX):
            require_choice("The example", data.removeprefix(PREFIX), EXAMPLES)
            return data
        return str(self.file(data))

    def tables(self) -> list[str]:
        return [name for name in self._files(TABLES) if not name.startswith(f"{WORK}/")]

    def jobs(self) -> list[str]:
        names = self._files((".toml",))
        return [
            name
            for name in names
            if re.search(
                rb"(?m)^\s*(\[\s*training\s*\]|training\s*[.=])", self.file(name).read_bytes()
            )
        ]

    def name_for_upload(self, given: str) -> Path:
        """Beside the other tables, and never in place of one."""
        name = (
            re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", given)
            .lstrip(". ")
            .encode()[-200:]
            .decode(errors="ignore")
        )
        if not name.lower().endswith(TABLES):
            raise InputError(
                f"{quoted(given)} is not a table. Its name must end in {listing(TABLES, 'or')}."
            )
        stem, dot, ending = name.partition(".")
        names = (f"{stem}{f' ({number})' * (number > 1)}{dot}{ending}" for number in count(1))
        return next(self.path / one for one in names if not os.path.lexists(self.path / one))

    def studies(self) -> list[Study]:
        """The latest first."""
        files = filter(self.holds, (self.path / WORK).glob("*/study.json"))
        return [
            self.study(file.parent.name)
            for file in sorted(files, key=lambda file: -file.stat().st_mtime)
        ]

    def study(self, name: str) -> Study:
        folder = self.file(f"{WORK}/{name}/study.json").parent
        return self._studies.setdefault(name, Study(folder, self.place_of))

    def check_links(self, study: Study) -> None:
        for folder, folders, files in os.walk(study.folder):
            for path in (Path(folder, name) for name in (*folders, *files)):
                if path.is_symlink():
                    raise InputError(f"{path} is a link. A study must hold its own files.")

    def start(self, data: str) -> Study:
        self.place_of(data)
        names = numbered(slug(Path(data.removeprefix(PREFIX)).stem) or "table")
        folder = next(
            self.path / WORK / name
            for name in names
            if not os.path.lexists(self.path / WORK / name)
        )
        if not self.holds(folder):
            raise InputError(f"{WORK} leads out of the workbench's folder.")
        Study(folder, self.place_of).save(Settings(data=data))
        return self.study(folder.name)

    def _files(self, endings: tuple[str, ...]) -> list[str]:
        def beneath(folder: Path, depth: int) -> Iterator[Path]:
            entries = sorted(
                path for path in folder.glob("*") if not path.name.startswith((".", "~$"))
            )
            yield from (
                path
                for path in entries
                if path.name.lower().endswith(endings) and path.is_file() and self.holds(path)
            )
            for path in entries if depth else ():
                if path.is_dir() and not path.is_symlink() and not (path / "pyvenv.cfg").exists():
                    yield from beneath(path, depth - 1)

        found = islice(beneath(self.path, _DEEPEST), _MOST_FILES)
        return [path.relative_to(self.path).as_posix() for path in found]
