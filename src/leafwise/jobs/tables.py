"""The run store's tables, and the steps that bring an older store up to date."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Date, DateTime, Double, Integer, Text

from leafwise.errors import InputError
from leafwise.tables.database.connections import public_name

_all = sa.MetaData()


def _table(name: str, /, **columns: Any) -> sa.Table:
    """One whose rows each belong to a run."""
    own = (Column(column, kind) for column, kind in columns.items())
    return sa.Table(f"leafwise_{name}", _all, Column("run_id", Integer, index=True), *own)


def _by_row(name: str, /, **columns: Any) -> sa.Table:
    keys = (
        Column(key, Integer, primary_key=True, autoincrement=False)
        for key in ("run_id", "position")
    )
    own = (Column(column, kind) for column, kind in columns.items())
    return sa.Table(f"leafwise_{name}", _all, *keys, *own, sqlite_with_rowid=False)


schema = sa.Table("leafwise_schema", _all, Column("version", Integer, nullable=False))
jobs = sa.Table(
    "leafwise_jobs",
    _all,
    Column("job", Text, primary_key=True),
    Column("model", Integer),
    Column("scores_run", Integer),
)
runs = sa.Table(
    "leafwise_runs",
    _all,
    Column("run_id", Integer, primary_key=True),
    Column("job", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("as_of", Date, nullable=False),
    Column("started_at", DateTime, nullable=False),
    Column("finished_at", DateTime),
    Column("settings", Text, nullable=False),
    Column("fingerprint", Text),
    Column("outcomes_fingerprint", Text),
    Column("scoring_key", Text),
    Column("delivery", Text),
    Column("model", Integer),
    Column("scores_run", Integer),
    Column("row_count", BigInteger),
    Column("acted", BigInteger),
    Column("withheld", BigInteger),
    Column("message", Text),
)
models = _table(
    "models",
    job=Text,
    model=Integer,
    kind=Text,
    promoted=Boolean,
    verdict=Text,
    row_count=BigInteger,
    recipe=Text,
    fingerprint=Text,
    content=Text,
    baseline=Text,
    seen_by=Text,
    seen_column=Text,
    seen=sa.LargeBinary,
)
models.append_constraint(sa.UniqueConstraint("job", "model"))
metrics = _table(
    "metrics", model=Integer, scope=Text, name=Text, value=Double, low=Double, high=Double
)
drift = _table(
    "drift",
    model=Integer,
    column_name=Text,
    used=Boolean,
    psi=Double,
    blanks=Double,
    training_blanks=Double,
    unseen=Double,
    scale=Double,
)
alerts = _table("alerts", kind=Text, column_name=Text, stops=Boolean, message=Text)
segments = _table(
    "segments", segment=Integer, name=Text, rule=Text, row_count=BigInteger, mean_score=Double
)
scores = _by_row(
    "scores",
    id=Text,
    prediction=Text,
    score=Double,
    segment=Integer,
    action=Text,
    treated=Boolean,
    expected_value=Double,
    known=Boolean,
    reason=Text,
    warning=Text,
)
outcomes = _by_row("outcomes", outcome=Text, actual=Double)

_CURRENT_SCORES = """
CREATE VIEW leafwise_current_scores AS
SELECT jobs.job, scores.run_id, scores.position, scores.id, scores.prediction, scores.score,
  scores.segment, segments.name AS segment_name, scores.action, scores.expected_value,
  COALESCE(scores.reason, segments.rule) AS reason, scores.warning
FROM leafwise_jobs AS jobs
JOIN leafwise_scores AS scores ON scores.run_id = jobs.scores_run
LEFT JOIN leafwise_segments AS segments
  ON segments.run_id = scores.run_id AND segments.segment = scores.segment
"""
MIGRATIONS: list[Callable[[sa.Connection], object]] = []
"""The first takes a store from version 1 to 2, and so on. A new store needs none of them."""


def version_of(connection: sa.Connection) -> int | None:
    """None where there is no store yet."""
    if not sa.inspect(connection).has_table(schema.name):
        return None
    version: int = connection.execute(schema.select()).scalar_one()
    if version > latest_version():
        raise InputError(
            f"The run store in {public_name(connection.engine.url)} has version {version}, and "
            f"this Leafwise reads up to {latest_version()}. Upgrade Leafwise to open it."
        )
    return version


def latest_version() -> int:
    return 1 + len(MIGRATIONS)


def bring_up_to_date(connection: sa.Connection) -> None:
    """Within the caller's transaction, so that a store is never half migrated."""
    if (version := version_of(connection)) is None:
        _all.create_all(connection)
        connection.exec_driver_sql(_CURRENT_SCORES)
        connection.execute(schema.insert().values(version=latest_version()))
        return
    for migrate in MIGRATIONS[version - 1 :]:
        migrate(connection)
    connection.execute(schema.update().values(version=latest_version()))
