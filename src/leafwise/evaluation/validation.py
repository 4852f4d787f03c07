"""Cross-validation: every fold learns from its own training rows alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from leafwise import progress
from leafwise.engine.problem import Problem, Question, pose
from leafwise.errors import InputError
from leafwise.evaluation.condensed import tree_predictions
from leafwise.evaluation.context import Context, depends_on_each_row
from leafwise.evaluation.plan import Plan, Split
from leafwise.evaluation.result import Validation
from leafwise.models.learner import Learner, predictions_for
from leafwise.models.model import Model
from leafwise.models.policy import Policy, true_probabilities
from leafwise.models.predictions import Predictions
from leafwise.models.tree.editing import Refit, problem_for
from leafwise.models.tree.learner import Tree
from leafwise.models.tree.model import TreeModel
from leafwise.tables.read import Data
from leafwise.threads import parallel_stream


def cross_validate(
    learner: Learner[Model] | TreeModel,
    data: Data,
    target: str | None = None,
    *,
    folds: int | None = None,
    repeats: int = 1,
    holdout: float | None = None,
    seed: int = 0,
    policy: Policy | None = None,
    by: str | None = None,
    **question: Unpack[Question],
) -> Validation:
    """How well the learner predicts rows it has not seen.

    By default there are 10 folds, or one hold-out for a large table. There are never more folds
    than the rarer class can fill. A fitted tree keeps its splits, and only its leaves are refitted.
    """
    plan = Plan(folds, repeats, holdout, seed)
    if isinstance(learner, TreeModel):
        return _validate_leaves(learner, data, target, question, plan, policy, by)
    if not isinstance(learner, Learner) or target is None:
        raise InputError(
            "cross_validate takes a learner, such as lw.Tree(), and a target. "
            "For a model, use evaluate."
        )
    return validate(learner, pose(data, target, **learner.asking(question)), plan, policy, by)


def _validate_leaves(
    tree: TreeModel,
    data: Data,
    target: str | None,
    question: Question,
    plan: Plan,
    policy: Policy | None,
    by: str | None,
) -> Validation:
    if question or target not in (None, tree.schema.target.name):
        raise InputError(
            f"This tree predicts {tree.schema.target.name}, and keeps its own options."
        )
    problem = problem_for(tree, data, tree.needs)
    result = validate(Refit(tree), problem, plan, tree.policy.updated(policy), by)
    method = f"{result.method} of the leaves' values alone"
    if problem.schema.checksums == tree.schema.checksums:
        splits = "hand-made splits" if tree.making.by_hand else "splits"
        method += f": the {splits} saw all these rows, so expect less on new ones"
    return replace(result, method=method)


def validate(
    learner: Learner[Model],
    problem: Problem,
    plan: Plan,
    policy: Policy | None = None,
    by: str | None = None,
) -> Validation:
    return _validate({"": learner}, problem, plan, policy, by, learn=False)[1][""]


def validate_and_learn(
    learners: Mapping[str, Learner[Model]],
    problem: Problem,
    plan: Plan,
    policy: Policy | None,
    by: str | None,
) -> tuple[dict[str, Model], dict[str, Validation]]:
    """Each learner's model of all the rows, and its validation. On each fold they share work."""
    return _validate(learners, problem, plan, policy, by, learn=True)


def _validate(
    learners: Mapping[str, Learner[Model]],
    problem: Problem,
    plan: Plan,
    policy: Policy | None,
    by: str | None,
    *,
    learn: bool,
) -> tuple[dict[str, Model], dict[str, Validation]]:
    target, policy = problem.schema.target, (policy or Policy()).checked(problem.schema.target)
    are_sums = all(isinstance(one, Tree) and not one.is_tuned for one in learners.values())
    needs_rows = by is not None or depends_on_each_row(policy, problem.schema)
    on_all = problem.everyone if are_sums and not needs_rows else None
    splits, method = plan.splits(problem, on_all)
    if problem.everyone and not on_all:
        method += f", all within a sample of {problem.rows.size:,} rows"
    context = Context.of(problem, policy, by, is_condensed=on_all is not None)
    models: dict[str, Model] = {}
    progress.step("Validating")

    def tested(learner: Learner[Any], part: Problem, held: Any) -> Predictions:
        model = learner.learn(part)
        return tree_predictions(model, held) if on_all else predictions_for(model, problem, held)

    def run(split: Split | None) -> list[Predictions]:
        if split is None:
            models.update(
                (name, one.learn(problem).with_policy(policy)) for name, one in learners.items()
            )
            return []
        part = replace(problem, everyone=split[0]) if on_all else problem.on(split[0])
        made = (tested(one, part, split[1]) for one in learners.values())
        return [
            replace(one, estimates=true_probabilities(one.estimates, target, policy.base_rate))
            for one in made
        ]

    folds = []
    for made in filter(None, parallel_stream(run, [None] * learn + splits)):
        folds.append(made)
        progress.step(f"Validating: {len(folds)} of {len(splits)} done")
    validations = {}
    for (name, learner), predictions in zip(
        learners.items(), zip(*folds, strict=True), strict=True
    ):
        repeats = plan.count_repeats(problem)
        result = context.summarize(method + learner.caveat, predictions, repeats, policy.base_rate)
        validations[name] = replace(result, new_entities=context.summarize_new_entities(result))
    return models, validations
