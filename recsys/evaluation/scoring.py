"""The one owner of every setting by which methods are fitted and scored."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from recsys.data.uses import USES
from recsys.dataset import Dataset, Split
from recsys.errors import expect, expect_among, whole_number
from recsys.evaluation.metrics import METRICS, heading
from recsys.evaluation.result import Result
from recsys.ranking.rules import NO_RULES, Rules

USUAL_DEPTH = 500
"""Lists are ranked at least this deep, so that one pass serves every usual k."""
LARGE_ROWS = 5_000_000
QUICK_USERS, QUICK_USERS_IF_LARGE = 4000, 1000


@dataclass(frozen=True)
class Scoring:
    """A split, and how lists are scored on it. Fits, scores and backtests are functions of it."""

    split: Split
    seed: int = 0
    k: int = 0
    """The depth scored. 0 is replaced by the depth that suits the split's use."""
    sample: int | None = None
    """How many random listeners are scored, or None for all."""
    rules: Rules = NO_RULES
    """The rules in force, so without any that the training data cannot serve."""
    metric: str = "map"
    """The metric, at depth k, by which methods are ranked, compared and tuned."""

    def __post_init__(self) -> None:
        expect(self.rules, Rules, "rules", "a recsys.Rules")
        expect(self.split, Split, "split", "a Split, from data.split()")
        expect_among(self.metric, METRICS, "metric")
        object.__setattr__(self, "rules", self.rules.served_by(self.split.train.catalogue))
        object.__setattr__(self, "seed", whole_number(self.seed, "seed", least=0))
        k = whole_number(self.k, "k", least=0) or USES[self.split.rule.use].depth
        object.__setattr__(self, "k", k)
        if self.sample is not None:
            object.__setattr__(self, "sample", whole_number(self.sample, "sample"))

    @cached_property
    def asked(self) -> np.ndarray:
        """The indices of the split's questions that are scored."""
        return self.split.questions.sample(self.sample, self.seed)

    @cached_property
    def users(self) -> np.ndarray:
        """The scored listeners, as indices into the test users."""
        return pd.unique(self.split.questions.listeners[self.asked])

    @property
    def history_lengths(self) -> np.ndarray:
        """How many songs each scored listener has in training."""
        return self.split.questions.history_lengths(self.users)

    @property
    def depth(self) -> int:
        """How far down the lists are ranked."""
        return max(self.k, USUAL_DEPTH)

    @property
    def noun(self) -> str:
        """The metric as a sentence names it, such as "hit rate"."""
        return METRICS[self.metric]

    @property
    def title(self) -> str:
        """The metric and its depth as an axis names them, such as "MAP@500"."""
        return f"{heading(self.metric)}@{self.k}"

    def values(self, result: Result) -> np.ndarray:
        """Returns the metric's value for each listener of a result."""
        return result.values(self.metric, self.k)

    def quick(self) -> Self:
        """Returns it on a sample that takes a moment, unless all would take hardly longer."""
        few = QUICK_USERS_IF_LARGE if is_large(self.split.whole) else QUICK_USERS
        scored = min(self.sample or np.inf, len(self.split.test.users))
        return self if scored <= 3 * few else replace(self, sample=few)


def is_large(data: Dataset) -> bool:
    """Tells whether scoring everybody would take minutes."""
    return bool(data.plays.nnz > LARGE_ROWS)
