"""Groups of options that mean the same on every command. Nothing heavy is imported here."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

import leafwise as lw
from leafwise.files import from_home
from leafwise.tables.origin import Origin

if TYPE_CHECKING:
    from leafwise.tables.table import Table

Repeatable = Annotated[tuple[str, ...], Parameter(allow_leading_hyphen=True)]
Overwrite = Annotated[
    bool, Parameter(help="Replace earlier output that would otherwise be refused. Never an input.")
]


def _group(title: str, place: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=place))


def _given(options: Any) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if value not in (None, ())}


def column_names(table: Table, *given: str) -> list[str]:
    """Each text is a column's name, or several with commas between."""
    lists = ([text] if text in table.cells.columns else text.split(",") for text in given)
    return [name for names in lists for name in names if name.strip()]


@_group("What to learn from", 1)
@dataclass(frozen=True, kw_only=True)
class Selecting:
    ignore: Repeatable = ()
    """Leave this column out. May be repeated."""
    keep: Repeatable = ()
    """Use this column even if it would be set aside. May be repeated."""
    columns: str | None = None
    """Use only these columns: A,B,C."""
    count: str | None = None
    """A column that says how many times each row occurs."""
    weight: str | None = None
    """A column of survey weights."""

    def arguments(self, table: Table) -> dict[str, Any]:
        lists = {"ignore": self.ignore, "keep": self.keep, "columns": (self.columns or "",)}
        return _given(self) | {name: column_names(table, *given) for name, given in lists.items()}


@dataclass(frozen=True, kw_only=True)
class _Target:
    target: str
    """The column to predict."""
    positive: str | None = None
    """The class that rates are about. By default yes, true or 1, or else the rarer of two."""
    task: Literal["classification", "regression"] | None = None
    """Predict classes or amounts. By default, whichever the target suggests."""
    group: str | None = None
    """Keep rows with one value of this column on one side. By default it is detected; or none."""
    time: str | None = None
    """Test on later periods of this column. By default it is detected; or none."""
    gap: float | None = None
    """The days that an outcome takes to settle. Training ends this long before each test period."""
    id: str | None = None
    """The column that names the customer or other entity. By default it is detected."""


@dataclass(frozen=True, kw_only=True)
class Question(Selecting, _Target):
    """In this order, so that --target heads the list."""


@_group("The model", 2)
@dataclass(frozen=True)
class Learning:
    model: str | None = None
    """tree (the default), scorecard, boosted, id3, c45, cart or knn."""
    rules: Path | None = None
    """Use the rules in this file, and learn only how often each is right."""
    max_leaves: str | None = None
    """The most segments: 16 for tree, and no limit for cart. Several, as 4,8,16, are tuned."""
    max_depth: str | None = None
    """The most splits from the root to a leaf."""
    min_leaf: str | None = None
    """The fewest rows in a segment: up to 20 for tree, and 1 for cart."""
    criterion: str | None = None
    """How splits of classes are scored: entropy for tree, and gini for cart."""
    multiway: bool | None = None
    """Give each category a branch of its own."""
    smoothing: str | None = None
    """How many rows' worth of its parent's estimate a leaf takes: 4 for tree, and 0 for cart."""
    purity: str | None = None
    """Stop splitting where the commonest class has this share, such as 0.95."""
    min_gain: str | None = None
    """Stop splitting where no split gains this much."""
    pruning: str | None = None
    """error (the default for c45), cost-complexity or none. By default, tree uses held-out rows."""
    confidence: str | None = None
    """For error pruning; 0.25 by default. Less prunes more."""
    alpha: str | None = None
    """The price of a leaf in cost-complexity pruning. By default, it is cross-validated."""
    max_lines: str | None = None
    """For scorecard: the most lines; 30 by default."""
    monotone: Repeatable = ()
    """For scorecard: COL=up or COL=down, for a column to push only one way. May be repeated."""
    trees: str | None = None
    """For boosted: how many. By default, it stops when held-out rows gain no more."""
    learning_rate: str | None = None
    """For boosted: how much of each tree is added; 0.1 by default."""
    column_share: str | None = None
    """For boosted: the chance that a column is tried at a node; 0.5 by default."""
    k: Annotated[str | None, Parameter(alias="-k")] = None
    """For knn: how many neighbours vote. By default, leave-one-out chooses."""
    metric: str | None = None
    """For knn: euclidean (the default), manhattan, cosine or gower."""
    scale: str | None = None
    """For knn: auto (the default), standard, range or none."""
    votes: str | None = None
    """For knn: equal (the default), or distance for nearer rows to count for more."""
    weigh_columns: bool | None = None
    """For knn: make each column count by what it says about the target."""
    ids: bool | None = None
    """For knn: store the training rows' ids, and name the nearest cases by them in reasons."""

    def learner(self, seed: int) -> Any:
        """None if no option is given."""
        from leafwise.models.typed_options import learner_named

        options = _given(self)
        if self.rules is not None:
            if self != Learning(rules=self.rules):
                raise lw.InputError(
                    "--rules is the whole model. Leave the other model options out."
                )
            return lw.Rules(self.rules)
        if not options:
            return None
        of_scorecards = options.keys() <= {"max_lines", "monotone"}
        kind = options.pop("model", "scorecard" if of_scorecards else "tree")
        return learner_named(kind, options, seed)


@_group("The clusters", 2)
@dataclass(frozen=True)
class Grouping:
    k: Annotated[int | None, Parameter(alias="-k")] = None
    """How many clusters. By default, the silhouette chooses."""
    scale: str | None = None
    """auto (the default) also tames skew and repeated columns. Or standard, range or none."""
    init: str | None = None
    """k-means++ (the default), random, or a file of starting centers."""
    restarts: int | None = None
    """How many starts to try; 10 by default."""
    max_iter: int | None = None
    """The most steps from each start; 300 by default."""
    tolerance: float | None = None
    """Stop once the centers move this little; 0.0001 by default."""

    def learner(self, seed: int) -> lw.KMeans:
        options = _given(self)
        if self.init is not None and from_home(self.init).exists():
            options["init"] = Path(self.init)
        return lw.KMeans(seed=seed, **options)


@_group("SQL", 2)
@dataclass(frozen=True)
class Querying:
    dialect: str | None = None
    """duckdb (the default), sqlite, postgres, mysql, sqlserver, snowflake, bigquery or spark."""
    table: str | None = None
    """The table to score, as NAME or SCHEMA.NAME; by default, data."""
    carry: Repeatable = ()
    """Return this column too, such as an id. May be repeated."""
    names: str | None = None
    """The table's spellings of columns, where case or spaces differ from training: A,B,C."""
    reasons: bool | None = None
    """Add the reasons of a tree, rule set or scorecard."""
    expected_value: bool | None = None
    """Add what acting on each row is expected to gain."""
    warnings: bool | None = None
    """Add a warning for rows that hold something training never saw."""

    def arguments(self) -> dict[str, Any]:
        return _given(self) | {"names": self.names.split(",") if self.names else ()}


@_group("Validation", 3)
@dataclass(frozen=True)
class Folding:
    folds: int | None = None
    """The number of folds. By default 10, or one hold-out for a large table."""
    repeats: int | None = None
    """Repeat the validation on new folds this many times."""
    holdout: float | None = None
    """Test on this share of the rows, in place of folds."""
    by: str | None = None
    """Break actions, errors and calibration down by this column."""

    def arguments(self) -> dict[str, Any]:
        return _given(self)


@_group("Decisions", 4)
@dataclass(frozen=True)
class Deciding:
    cost: Repeatable = ()
    """ACTUAL:PREDICTED=N, the cost of one kind of prediction. A benefit is negative."""
    contact_cost: float | None = None
    """What it costs to contact one row."""
    value: str | None = None
    """What one success is worth: a number, or a column."""
    success_rate: float | None = None
    """The share of contacts with positive cases that succeed, such as 0.3."""
    budget: float | None = None
    """The most to spend on contacts."""
    top: int | None = None
    """The most rows to act on."""
    base_rate: float | None = None
    """The true share of the positive class, if the training rows were sampled by class."""

    def policy(self) -> lw.Policy:
        from leafwise.models.typed_options import policy_from

        return policy_from(_given(self))


@_group("Reading the data", 5)
@dataclass(frozen=True)
class Reading:
    where: str | None = None
    """Use only some rows: 'tenure <= 6 AND Contract IN ("One year", "Two year")'."""
    type: Repeatable = ()
    """COL=KIND, where KIND is number, category, exact, date, datetime, time, id or text."""
    missing: Repeatable = ()
    """A text or number that means blank; as COL=TEXT, in one column only. May be repeated."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    date_format: str | None = None
    """The format of dates, such as %d/%m/%Y."""
    delimiter: str | None = None
    """The character between fields."""
    encoding: str | None = None
    """For text that is not UTF-8, UTF-16 or Windows-1252."""
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    """Whether the first row holds the columns' names."""
    names: str | None = None
    """The columns' names, in order: A,B,C."""
    skip: int | None = None
    """How many rows stand above the table."""
    all_rows: bool | None = None
    """Keep rows that look like units, totals, footnotes or repeats of the header."""
    sheet: str | None = None
    """The name or number of a workbook's sheet."""
    table: str | None = None
    """The table to read, when DATA is a database URL."""
    query: str | None = None
    """The SELECT to read, when DATA is a database URL."""
    as_of: date | None = None
    """The day that the rows describe, as 2025-06-30, which ages and recencies count to."""

    spark: str | None = None
    """A Spark master, such as yarn or sc://host, to read DATA from: a path or a table's name."""

    def open(self, data: str, **more: Any) -> Table:
        from leafwise.tables.options import ReadOptions
        from leafwise.tables.read import open_any

        if self.spark is None:
            return open_any(data, **self.arguments(), **more)
        from leafwise.tables.spark import spark_frame

        frame = spark_frame(self.spark, data, ReadOptions(**self.arguments()))
        return replace(open_any(frame, **self.arguments(), **more), origin=Origin(data))

    def arguments(self) -> dict[str, Any]:
        options, types = _given(self), {}
        options.pop("spark", None)
        for pair in options.pop("type", ()):
            name, equals, kind = pair.rpartition("=")
            if not equals:
                raise lw.InputError(f"--type takes COL=KIND, such as zip=category, not {pair!r}.")
            types[name] = kind.strip().lower()
        if self.names:
            options["names"] = self.names.split(",")
        return options | {"types": types}


@_group("Running", 6)
@dataclass(frozen=True)
class Running:
    seed: int = 0
    """Seeds the choice of held-out rows, and of starting centers."""
    json: bool = False
    """Print the result as JSON."""
    threads: int | None = None
    """How many threads to use. By default, one for each core."""
    memory: str | None = None
    """A table that would need more, such as 4GB, is read in pieces. By default, half there is."""


SELECTING, LEARNING, GROUPING, FOLDING = Selecting(), Learning(), Grouping(), Folding()
QUERYING, DECIDING, READING, RUNNING = Querying(), Deciding(), Reading(), Running()
