"""The main job: drivers, a tree, a scorecard and a booster, and how well each predicts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from leafwise import progress
from leafwise.analysis.dominance import Dominant, find_dominant_columns
from leafwise.analysis.leaks import guarded
from leafwise.analysis.medians import Medians, compute_medians
from leafwise.analysis.profile import ColumnProfile, Profile, profile
from leafwise.analysis.ranking import Ranking
from leafwise.analysis.recommendation import score_models
from leafwise.analysis.result_directory import ResultDirectory
from leafwise.atomic_write import write_text
from leafwise.display import Displayable
from leafwise.engine.exclusions import ExclusionReason
from leafwise.engine.problem import Problem, Question, Schema
from leafwise.engine.target import Label
from leafwise.evaluation.diagnosis import Diagnosis, diagnose
from leafwise.evaluation.plan import Plan
from leafwise.evaluation.result import Validation
from leafwise.evaluation.validation import validate, validate_and_learn
from leafwise.files import StrPath
from leafwise.models.boosted.learner import Boosted
from leafwise.models.learner import Learner
from leafwise.models.model import Model
from leafwise.models.policy import Policy
from leafwise.models.predictions import Predictions
from leafwise.models.rules.learner import Rules
from leafwise.models.sampled import SAMPLE_ROWS, OnASample
from leafwise.models.scorecard.learner import Scorecard
from leafwise.models.tree.learner import Tree
from leafwise.tables.origin import Origin
from leafwise.tables.read import Data, open_any
from leafwise.tables.table import Table


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Displayable):
    profile: Profile
    ranking: Ranking
    models: dict[str, Model]
    """By kind."""
    validations: dict[str, Validation]
    recommended: str
    diagnosis: Diagnosis | None
    """Of the tree."""
    dominant: Dominant | None
    origin: Origin
    medians: Medians | None
    """For a skewed amount."""

    @property
    def model(self) -> Model:
        return self.models[self.recommended]

    @property
    def validation(self) -> Validation:
        return self.validations[self.recommended]

    @property
    def skills(self) -> dict[str, float]:
        return _skills(self.validations)

    @property
    def schema(self) -> Schema:
        return self.model.schema

    @property
    def positive(self) -> Label | None:
        return self.model.positive

    def save(self, folder: StrPath, *, overwrite: bool = False) -> Path:
        """Write report.html, model.json and each kind's own file, all or none.

        Args:
            folder: The output directory.
            overwrite: Replace the results of another source there.

        Returns:
            The report's path.
        """
        directory = ResultDirectory(folder, "analysis", self.schema.source, self.origin, overwrite)
        with directory.replace_results() as path:
            return self.write_files(path)

    def write_files(self, directory: Path) -> Path:
        """For use inside `ResultDirectory.replace_results`. Returns the report's path."""
        progress.step("Writing the report")
        self.model.save(directory / "model.json")
        for kind in ("tree", "scorecard", "boosted"):
            self.models[kind].save(directory / f"{kind}.json")
        write_text(directory / "report.html", self.to_html())
        return directory / "report.html"


def analyze(
    data: Data,
    target: str,
    *,
    learner: Learner[Model] | None = None,
    folds: int | None = None,
    repeats: int = 1,
    holdout: float | None = None,
    seed: int = 0,
    policy: Policy | None = None,
    by: str | None = None,
    **question: Unpack[Question],
) -> Analysis:
    """Set leaks aside, rank the drivers, and fit and validate each model on the same folds.

    A `learner` takes the place of the default one of its kind, and makes the recommended model.
    """
    table, plan = open_any(data), Plan(folds, repeats, holdout, seed)
    problem, ranking = guarded(table, target, learner.asking(question) if learner else question)
    usual = Tree(seed=seed), Scorecard(seed=seed), Boosted(seed=seed)
    learners = {one.kind: one for one in (*usual, learner) if one}
    for kind in ("scorecard", "boosted"):
        learners[kind] = OnASample(learners[kind], seed)
    models, validations = validate_and_learn(learners, problem, plan, policy, by)
    chosen = (
        learner.kind if learner else _recommend_readable(models, validations, problem, plan, policy)
    )
    dominant = None
    if not isinstance(learner, Rules):
        kind = "tree" if len(problem.rows.members) > SAMPLE_ROWS and not learner else chosen
        if names := find_dominant_columns(ranking, models[chosen], validations[chosen]):
            without = validate(learners[kind], problem.without(names), plan, policy)
            dominant = Dominant.from_validations(names, validations[kind], without)
    quick = learners["tree"]
    if isinstance(quick, Tree) and quick.guarded is True and quick.pruning is quick.alpha is None:
        quick = replace(quick, max_leaves=models["tree"].size, alpha=0)  # Greedy, and of that size.
    diagnosis = diagnose(quick, problem, models["tree"], seed)
    medians = compute_medians(problem, ranking, models["tree"])
    columns = _profile_columns(table, problem.schema)
    return Analysis(
        columns, ranking, models, validations, chosen, diagnosis, dominant, table.origin, medians
    )


def _recommend_readable(
    models: Mapping[str, Model],
    validations: Mapping[str, Validation],
    problem: Problem,
    plan: Plan,
    policy: Policy | None,
) -> str:
    """As `compare` does, but the booster only sets the standard. A tree is the easier to read."""
    scores = score_models(validations, problem, plan, policy)
    readable = ["tree", "scorecard"] if models["scorecard"].size else ["tree"]
    recommended = scores.recommend_model([*readable, "boosted"], readable)
    return recommended if recommended in readable else scores.recommend_model(readable, readable)


def _profile_columns(table: Table, schema: Schema) -> Profile:
    """A report names no entity."""
    keys = {
        excluded.column
        for excluded in schema.set_aside
        if excluded.reason == ExclusionReason.ENTITY_KEY
    }
    keys.update(filter(None, [schema.structure.key_column]))
    result = profile(table)
    columns = tuple(
        ColumnProfile(column.column, "id", column.blanks, column.distinct)
        if column.column in keys
        else column
        for column in result.columns
    )
    return replace(result, columns=columns)


def _skills(validations: dict[str, Validation]) -> dict[str, float]:
    return {kind: Predictions.pooled(one.predictions).skill for kind, one in validations.items()}


def train(
    data: Data,
    target: str,
    *,
    learner: Learner[Model] | None = None,
    policy: Policy | None = None,
    **question: Unpack[Question],
) -> Model:
    """Like a learner's `fit`, but columns that give the target away are set aside first."""
    learner = learner or Tree()
    problem, _ = guarded(open_any(data), target, learner.asking(question))
    progress.step("Training")
    return learner.learn(problem).with_policy(policy)
