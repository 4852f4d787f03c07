"""Getting scores to where they go, in steps that a killed run leaves to the next.

The scores are staged whole, the store records them as `publishing`, one step puts them in place,
and the store marks them `published`. Until that last mark, the store shows the old ones.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl

from leafwise import progress
from leafwise.errors import InputError
from leafwise.jobs import tables
from leafwise.jobs.file import about
from leafwise.jobs.job import Job, digest
from leafwise.jobs.store import Store
from leafwise.overwrite_guard import check_destination
from leafwise.tables.database.column_types import choose_sql_types
from leafwise.tables.database.connections import connected, parse_table_name, parse_url, public_name
from leafwise.tables.database.lineage import check_not_input_table
from leafwise.tables.database.writing import choose_write_mode, require_scores_table
from leafwise.tables.pieces import Frames
from leafwise.tables.read import is_url
from leafwise.tables.sources.records import parquet_frames
from leafwise.tables.write import write


@dataclass(frozen=True)
class Delivery:
    """It is stored with its run, since the job's settings may have changed by the next."""

    staged: str
    to: str
    """A file; or a database's name, without its secrets."""
    table: str | None

    @classmethod
    def of(cls, job: Job, run: int) -> Self:
        if is_url(job.destination):
            place, table = public_name(parse_url(job.destination)), job.settings.output.table
            return cls(str(_staging(job) / f"{run}.parquet"), place, table)
        staged = _staging(job) / f"{run}-{Path(job.destination).name}"
        return cls(str(staged), str(Path(job.destination).resolve()), None)

    @property
    def as_json(self) -> str:
        return json.dumps(asdict(self))

    def check_room(self, job: Job, frame: pl.DataFrame) -> None:
        """Refuse now what `deliver` would refuse."""
        output = job.settings.output
        with about(job.path, "output"):
            if self.table is None:
                check_destination(self.to, overwrite=output.overwrite)
                if Path(self.to).is_dir():
                    raise InputError(f"{self.to} is a folder. Give the name of a file.")
                return
            url = parse_url(job.destination)
            check_not_input_table(url, self.table)
            with connected(url) as connection:
                table = parse_table_name(connection, self.table)
                types = choose_sql_types(frame)
                mode = choose_write_mode(connection, table, types, replace=output.replace)
                if mode == "replace" and not output.overwrite:
                    require_scores_table(connection, table)

    def stage(self, job: Job, frames: Frames) -> None:
        with about(job.path, "output"):
            write(frames, self.staged)

    def deliver(self, job: Job) -> None:
        """Safe to repeat: a staged file that is gone from its folder has been moved into place."""
        staged, is_moved = Path(self.staged), self.table is None
        with about(job.path, "output"):
            if not (staged.parent if is_moved else staged).exists():
                raise InputError("The scores that were staged are gone.")
            if self.table is not None:
                if self != replace(self.of(job, 0), staged=self.staged):
                    raise InputError("The job no longer writes to that table.")
                like = pl.read_parquet(staged, glob=False, n_rows=0)
                frames = Frames(like, lambda: parquet_frames(staged.name, staged))
                may_drop = job.settings.output.replace
                # `check_room` has passed, and an action list can rightly be empty.
                write(frames, job.destination, table=self.table, replace=may_drop, overwrite=True)
            elif staged.exists():
                try:
                    if Path(self.to).exists():
                        shutil.copymode(self.to, staged)
                    staged.replace(self.to)
                except OSError as error:
                    raise InputError(f"Cannot write {self.to}: {error.strerror}.") from error

    def tidy(self) -> None:
        Path(self.staged).unlink(missing_ok=True)
        with suppress(OSError):
            Path(self.staged).parent.rmdir()


def recover(job: Job, store: Store) -> None:
    """Settle what earlier runs left unfinished. None of them can still be at work."""
    unfinished = store.runs(tables.runs.c.status.in_(("running", "publishing")))
    for run, stored in unfinished.select("run_id", "delivery").rows():
        if stored is None:
            store.mark_interrupted(run, "It was cut short, and published nothing.")
            continue
        delivery = Delivery(**json.loads(stored))
        try:
            delivery.deliver(job)
        except InputError as error:
            store.mark_interrupted(
                run, f"Its scores are stored, but may not have gone out. {error}"
            )
        else:
            store.mark_published(run, "It was cut short, and the next run finished it.")
            progress.tell(f"Finished publishing run {run}, which was cut short.")
        delivery.tidy()
    shutil.rmtree(_staging(job), ignore_errors=True)


def _staging(job: Job) -> Path:
    """On the same disk as a file that is published, so that moving it is one step."""
    beside = job.path if is_url(job.destination) else Path(job.destination).resolve()
    return beside.with_name(f".leafwise-{digest(job.name, beside.name)[:12]}")
