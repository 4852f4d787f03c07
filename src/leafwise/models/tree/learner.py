"""The tree learner's options, and the order of its steps."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np

from leafwise.engine.bins import EXACT_ROWS
from leafwise.engine.counts import node_sums
from leafwise.engine.jit import Floats
from leafwise.engine.problem import Problem
from leafwise.engine.rows import Rows, weight_of
from leafwise.engine.scorer import ENTROPY, GINI, VARIANCE, Scoring
from leafwise.engine.search import Search
from leafwise.engine.splits import Splits
from leafwise.engine.target import Target
from leafwise.engine.textbook import MOST_BRANCHES, IntervalSearch, RatioSearch
from leafwise.errors import (
    InputError,
    require_between,
    require_choice,
    require_known,
    require_truth,
    require_whole,
)
from leafwise.models.boosted.study import Recipe, study_of
from leafwise.models.learner import Learner, Tunable
from leafwise.models.tree.complexity import PruningStep, breaking_prices, pruning_table
from leafwise.models.tree.grow import Fixed, Grown, Limits, best_first, grow
from leafwise.models.tree.lookahead import taught_tree
from leafwise.models.tree.model import Making, TreeModel
from leafwise.models.tree.pessimism import pruned_by_errors
from leafwise.models.tree.prune import Subtrees, held_out_size
from leafwise.models.tree.shrink import shrunk_estimates, toward_teacher

Criterion = Literal["entropy", "gini", "gain-ratio"]
Pruning = Literal["error", "cost-complexity", "none"]

_MOST_LEAVES_TO_SIZE = 1024
_CURVE_SIZES = [2**power for power in range(10)]
_WIDEST_MULTIWAY = 256
_ROUNDING = 0.01
_OVERGROWTH = 2
"""How many times larger than its limit a tree is grown before it is pruned."""
_QUICK_TEACHER = Recipe(rounds=40, learning_rate=0.3)
_ROWS_TO_TEACH, _MOST_LEAVES_TO_TEACH = range(300, 100_001), 64
_NOT_TAUGHT = (
    "lookahead",
    "guarded",
    "criterion",
    "multiway",
    "intervals",
    "pruning",
    "alpha",
    "purity",
    "min_gain",
)
_TEXTBOOK: dict[str, Any] = {"max_leaves": None, "smoothing": 0.0, "guarded": False}


@dataclass(frozen=True, kw_only=True)
class Tree(Learner[TreeModel]):
    """A small tree, sized on held-out rows. `id3`, `c45` and `cart` are the textbook algorithms."""

    kind: ClassVar[str] = "tree"
    takes_all_rows: ClassVar[bool] = True
    max_leaves: Tunable = 16
    max_depth: Tunable = None
    min_leaf: Tunable = None
    """The fewest rows in a leaf. None is 20, or a twentieth of a smaller table."""
    purity: Tunable = None
    """Stop where the commonest class has this share of a node's rows."""
    min_gain: Tunable = 0.0
    """Stop where no split gains this much for each of a node's rows."""
    criterion: Tunable = "entropy"
    """A numeric target is always split by squared error."""
    multiway: Tunable = False
    """One branch for each category, in place of two groups, where there is room for them."""
    intervals: Tunable = False
    """Cut numbers into intervals first, and give each interval and each category a branch."""
    smoothing: Tunable = 4.0
    """The weight, in rows, of a parent's estimate in each child's."""
    guarded: Tunable = True
    """Pool rare categories, prefer round cuts, and choose the size on held-out rows."""
    lookahead: Tunable = True
    """Choose splits by where they lead, on a booster's fitted values."""
    pruning: Tunable = None
    """"error" is C4.5's, "cost-complexity" is CART's, and "none" keeps every split.

    Each replaces held-out sizing.
    """
    confidence: Tunable = 0.25
    """For error pruning. Less prunes more."""
    alpha: Tunable = None
    """The price of a leaf in cost-complexity pruning. None has it cross-validated."""
    seed: int = 0

    @classmethod
    def id3(cls, **options: Tunable) -> Self:
        """A branch for each value, by information gain, with no pruning."""
        return cls._preset(options, min_leaf=1, intervals=True)

    @classmethod
    def c45(cls, **options: Tunable) -> Self:
        """Gain ratio, cuts on numbers, and pruning by estimated errors."""
        return cls._preset(options, min_leaf=2, criterion="gain-ratio", pruning="error")

    @classmethod
    def cart(cls, **options: Tunable) -> Self:
        """The best two-way split each time. It is pruned only if `pruning` or `alpha` is given."""
        return cls._preset(options, min_leaf=1, criterion="gini")

    @classmethod
    def _preset(cls, options: dict[str, Any], **usual: Any) -> Self:
        require_known(options, cls.__dataclass_fields__)
        return cls(**_TEXTBOOK | usual | options)

    def _check(self) -> None:
        for option, least in (("max_leaves", 1), ("max_depth", 0), ("min_leaf", 1), ("seed", 0)):
            if (value := getattr(self, option)) is not None or option == "seed":
                require_whole(option, value, least)
        for option in ("multiway", "intervals", "guarded", "lookahead"):
            require_truth(option, getattr(self, option))
        require_choice("criterion", self.criterion, get_args(Criterion))
        require_choice("pruning", self.pruning or "none", get_args(Pruning))
        require_between("smoothing", self.smoothing, 0)
        require_between("min_gain", self.min_gain, 0)
        require_between("alpha", self.alpha or 0, 0)
        require_between("purity", 1 if self.purity is None else self.purity, 0, 1)
        require_between("confidence", self.confidence, 1e-9, 0.5)
        if self.intervals and self.criterion == "gain-ratio":
            raise InputError("Intervals are ID3's and gain ratio is C4.5's. Choose one of them.")
        if self.confidence != Tree.confidence and self.pruning != "error":
            raise InputError("confidence is for error pruning. Add --pruning error.")
        if self.alpha is not None and self.pruning == "error":
            raise InputError("alpha is for cost-complexity pruning, not for error pruning.")
        if self.guarded and (self.max_leaves or 0) > _MOST_LEAVES_TO_SIZE:
            raise InputError(
                f"max_leaves can be at most {_MOST_LEAVES_TO_SIZE:,}. For larger trees use CART."
            )

    def suits(self, target: Target) -> bool:
        """ID3, C4.5 and purity need classes."""
        one = self._candidates()[0]
        for_classes = (
            one.intervals,
            one.criterion == "gain-ratio",
            one.pruning == "error",
            one.purity,
        )
        return bool(target.classes) or not any(for_classes)

    def models_by_size(self, problem: Problem) -> list[TreeModel]:
        """The stages of one unguarded tree."""
        plain, rows = replace(self._candidates()[0], min_leaf=1, guarded=False), problem.rows
        tree = grow(rows, plain.search(rows), Limits(max_leaves=_CURVE_SIZES[-1]))
        stages = (tree.subtree(best_first(tree, leaves)) for leaves in _CURVE_SIZES)
        return [plain.model(problem, stage.splits, stage.sums) for stage in stages]

    def criterion_for(self, rows: Rows) -> int:
        return (GINI if self.criterion == "gini" else ENTROPY) if rows.classes else VARIANCE

    def search(self, rows: Rows, fixed: Splits | None = None) -> Search:
        criterion = self.criterion_for(rows)
        weight = float(weight_of(node_sums(rows, Splits.none()), rows.classes)[0])
        usual = min(20.0, max(1.0, round(weight) // 20))
        scoring = Scoring(criterion, float(self.min_leaf or usual), MOST_BRANCHES)
        is_padded = ~np.isin(range(len(rows.bins.sizes)), () if fixed is None else fixed.column)
        if self.intervals:
            return IntervalSearch.on(rows, scoring, is_padded)
        if self.criterion == "gain-ratio":
            return RatioSearch(rows.bins, scoring, is_padded, weight)
        branches = (
            min(self.max_leaves or _WIDEST_MULTIWAY, _WIDEST_MULTIWAY) if self.multiway else 2
        )
        scoring = scoring._replace(branches=branches)
        if self.guarded:
            pooled = min(usual, scoring.min_leaf) / 2
            scoring = scoring._replace(min_category=pooled, less_chance=True, rounding=_ROUNDING)
        return Search(rows.bins, scoring)

    def model(
        self, problem: Problem, splits: Splits, sums: Floats, steps: tuple[PruningStep, ...] = ()
    ) -> TreeModel:
        estimates = shrunk_estimates(splits, sums, problem.rows.classes, self.smoothing)
        options = {name: np.asarray(value).item() for name, value in asdict(self).items()}
        estimates += problem.schema.target.center
        return TreeModel(problem.schema, splits, sums, estimates, Making(options, steps))

    def learn_beneath(self, problem: Problem, fixed: Fixed) -> TreeModel:
        rows, target = problem.all_rows, problem.schema.target
        if not self.suits(target):
            raise InputError(
                f"ID3, C4.5 and purity need classes, but {target.name!r} is a numeric target. "
                "Use the default tree or CART, or add --task classification."
            )
        pruning = "cost-complexity" if self.alpha is not None else self.pruning
        sized = self.guarded and pruning is None
        most = max(fixed.leaves, self.max_leaves or _MOST_LEAVES_TO_SIZE)
        limit = _OVERGROWTH * most if sized else self.max_leaves and most
        limits = Limits(self.max_depth, limit, self.purity, self.min_gain)
        search, staying = self.search(rows, fixed.splits), len(fixed.splits.node)
        tree = grow(rows, search, limits, fixed)

        def trial(part: Rows) -> Grown:
            # Intervals must come from the part's own rows. Rounding is not worth its time here.
            own = self.search(part, fixed.splits) if self.intervals else search
            return grow(
                part, replace(own, scoring=own.scoring._replace(rounding=0.0)), limits, fixed
            )

        if sized:
            leaves = held_out_size(
                rows, trial, range(fixed.leaves, most + 1), self.smoothing, self.seed
            )
            tree = tree.subtree(Subtrees.of(tree, most).kept(leaves))
        elif pruning == "error":
            pruned = pruned_by_errors(rows, tree.splits, tree.sums, self.confidence, staying)
            return self.model(problem, *pruned)
        elif pruning == "cost-complexity":
            return self._priced(problem, tree, trial, staying)
        return self.model(problem, tree.splits, tree.sums)

    def _learn(self, problem: Problem) -> TreeModel:
        recipe = _QUICK_TEACHER if problem.rows.size > EXACT_ROWS else Recipe()
        study = (
            study_of(problem, recipe._replace(seed=self.seed)) if self._is_taught(problem) else None
        )
        if study is None or not study.importance.any():  # A balanced table may teach nothing.
            return self.learn_beneath(problem, Fixed())
        scoring = self.search(problem.rows).scoring
        splits, sums, taught = taught_tree(problem, study, scoring, self.max_leaves, self.max_depth)
        model, classes = self.model(problem, splits, sums), problem.rows.classes
        aims = (
            np.column_stack([1 - taught, taught])
            if classes
            else taught[:, None] + problem.schema.target.center
        )
        estimates = toward_teacher(model.node_estimates, aims, sums, classes, self.smoothing)
        return replace(model, node_estimates=estimates)

    def _is_taught(self, problem: Problem) -> bool:
        """Where it pays for its time, and no option asks for another way to split or stop."""
        usual = Tree()
        plain = all(getattr(self, option) == getattr(usual, option) for option in _NOT_TAUGHT)
        small = 1 < (self.max_leaves or 0) <= _MOST_LEAVES_TO_TEACH and self.max_depth != 0
        fits = problem.everyone is None and problem.rows.size in _ROWS_TO_TEACH
        return plain and small and fits and problem.rows.classes <= 2

    def _priced(
        self, problem: Problem, tree: Grown, trial: Callable[[Rows], Grown], fixed: int
    ) -> TreeModel:
        rows = problem.all_rows
        steps = pruning_table(rows, tree, trial, fixed, self.seed) if self.alpha is None else ()
        alpha = next((step.alpha for step in steps if step.chosen), self.alpha or 0.0)
        kept = breaking_prices(tree, rows.classes) > np.float32(alpha)
        tree = tree.subtree(kept | (np.arange(len(kept)) < fixed))
        return self.model(problem, tree.splits, tree.sums, steps)
