"""A directory of results is replaced whole, and by default only from the same source.

Other files there, such as a job and its run store, are not part of the results and stay.
The report ends with a manifest, which says what the results were made from.
"""

import hashlib
import json
import os
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from leafwise.atomic_write import write_bytes, write_together
from leafwise.errors import InputError
from leafwise.files import StrPath, from_home, hash_file
from leafwise.input_guard import check_not_input, protect_inputs, record_input_files
from leafwise.tables.origin import Origin

type ResultKind = Literal["analysis", "clusters"]

_REPORT = "report.html"
_MANIFEST_START = b"<!-- leafwise-results "
_MANIFEST_END = b" -->\n"
_COMMON_FILES = (_REPORT, "model.json")
_REQUIRED_FILES = {
    "analysis": (*_COMMON_FILES, "tree.json", "scorecard.json", "boosted.json"),
    "clusters": _COMMON_FILES,
}
_OPTIONAL_FILES = {
    "analysis": ("actions.xlsx", "actions.parquet"),
    "clusters": ("clusters.csv", "clusters.parquet"),
}
_RESULT_FILES = {kind: (*_REQUIRED_FILES[kind], *_OPTIONAL_FILES[kind]) for kind in _REQUIRED_FILES}


@dataclass(frozen=True)
class _Manifest:
    kind: str
    source_digest: str
    file_digests: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ResultDirectory:
    location: StrPath
    kind: ResultKind
    source: str
    origin: Origin
    overwrite: bool = False

    @property
    def path(self) -> Path:
        return from_home(self.location)

    @protect_inputs()
    def check_replaceable(self) -> None:
        record_input_files(*self.origin.files)
        for name in _REQUIRED_FILES[self.kind]:
            check_not_input(self.path / name)
        previous = self._read_manifest()
        if previous is None or self.overwrite:
            return
        if previous.source_digest != self._hash_origin():
            what = "the results of another source"
        elif previous.kind != self.kind:
            what = f"the {previous.kind} of this source"
        else:
            return
        raise InputError(f"{self.location} holds {what}. Choose another --out, or add --overwrite.")

    @contextmanager
    def replace_results(self) -> Iterator[Path]:
        """Commit the files that the block writes, and delete previous results that it does not."""
        with protect_inputs():
            self.check_replaceable()
            previous = self._read_manifest()
            with write_together() as transaction:
                yield self.path
                digests = {
                    name: hash_file(draft)
                    for name in _RESULT_FILES[self.kind]
                    if (draft := transaction.drafts.get((self.path / name).resolve()))
                }
                for path in self._find_stale_files(previous, set(digests)):
                    transaction.delete_on_commit(path)
                source_digest = self._hash_origin()
                manifest = json.dumps(asdict(_Manifest(self.kind, source_digest, digests)))
                report = transaction.drafts[(self.path / _REPORT).resolve()].read_bytes()
                comment = _MANIFEST_START + manifest.encode() + _MANIFEST_END
                write_bytes(self.path / _REPORT, report + comment)

    def _find_stale_files(self, previous: _Manifest | None, written: set[str]) -> Iterator[Path]:
        if previous is None:
            return
        for name in set(_RESULT_FILES[previous.kind]).intersection(previous.file_digests) - written:
            path = self.path / name
            if not path.is_file():
                continue
            if not self.overwrite and hash_file(path) != previous.file_digests[name]:
                raise InputError(
                    f"{path} belongs to the previous results, and may have been edited. "
                    "Move it elsewhere, or add --overwrite to delete it."
                )
            yield path

    def _hash_origin(self) -> str:
        """A relative path survives moving the whole project, and a digest does not disclose it."""
        location = self.origin.location
        if isinstance(location, Path):
            with suppress(ValueError):  # Another drive has no relative path.
                location = Path(os.path.relpath(location, self.path.resolve())).as_posix()
        return hashlib.sha256(
            f"{location}\0{self.origin.selection}".encode(errors="replace")
        ).hexdigest()

    def _read_manifest(self) -> _Manifest | None:
        """None if the directory holds no file that would be replaced."""
        if not any(os.path.isfile(self.path / name) for name in _RESULT_FILES[self.kind]):  # noqa: PTH113
            return None
        with suppress(OSError, ValueError, TypeError):
            comment = (self.path / _REPORT).read_bytes().rpartition(_MANIFEST_START)[2]
            manifest = _Manifest(**json.loads(comment.removesuffix(_MANIFEST_END)))
            if manifest.kind in _RESULT_FILES:
                return manifest
        return self._infer_manifest()

    def _infer_manifest(self) -> _Manifest:
        """For results with no manifest, from the model and the job that stand beside them."""
        kind = self.kind
        source = None
        with suppress(OSError, ValueError, LookupError, TypeError):
            model = json.loads((self.path / "model.json").read_bytes())
            kind = "clusters" if model["kind"] == "kmeans" else "analysis"
            source = model["schema"]["source"]
        is_same_source = source == self.source
        with suppress(OSError, ValueError, LookupError, TypeError):
            data = tomllib.loads((self.path / "job.toml").read_text("utf-8"))["training"]["data"]
            if isinstance(self.origin.location, Path) and "://" not in data:
                is_same_source &= (self.path / from_home(data)).resolve() == self.origin.location
        source_digest = self._hash_origin() if is_same_source else ""
        return _Manifest(kind, source_digest, dict.fromkeys(_RESULT_FILES[kind], ""))
