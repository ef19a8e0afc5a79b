"""Judging settings on splits of the training data. The test data is out of its reach."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from recsys.data.arrays import row_of_entries
from recsys.data.dataset import Dataset
from recsys.data.split import Split
from recsys.data.splitter import Splitter
from recsys.errors import SonglabError
from recsys.evaluation import tuning
from recsys.evaluation.result import estimate
from recsys.methods.method import Method
from recsys.params import Value
from recsys.ranking.rules import NO_RULES, Rules
from recsys.runtime.cluster import one_by_one
from recsys.runtime.memory import Key
from recsys.runtime.progress import Progress, silent, stage
from recsys.runtime.store import Store
from recsys.runtime.tasks import Task
from recsys.study.experiment import Experiment

SHARE = 0.2
USERS = 20_000
"""About so many are scored: a sample of large data, or up to MOST_ROUNDS splits of small data."""
MOST_ROUNDS = 3
SCREENING_PAIRS, SCREENING_USERS = 150_000, 2500
"""A screening learns from listeners with about so many pairs, and scores so many of them."""


@dataclass(frozen=True)
class Validation:
    """It hides songs by the rule that set the test data aside."""

    train: Dataset
    seed: int = 0
    k: int = 500
    store: Store = field(default_factory=Store)
    rules: Rules = NO_RULES

    def _splitter(self, number: int) -> Splitter:
        return self.train.splitter.practice(self.train, SHARE, number, self.seed + 1 + number)

    @property
    def key(self) -> Key:
        return (self.train.fingerprint, self._splitter(0), self.k, self.rules.key)

    def split(self, number: int = 0) -> Task[Split]:
        key = ("validation", self.train.fingerprint, self._splitter(0), number)
        return self.store.task("Splitting", key, lambda _: self._splitter(number).split(self.train))

    def experiment(self, split: Split) -> Experiment:
        return Experiment(
            split, self.seed, self.k, USERS, replace(self.store, disk=None), self.rules
        )

    def ap(self, method: Method) -> Task[np.ndarray]:
        """Each validation user's AP, averaged over the splits in which they have a hidden song."""
        rounds = int(np.clip(USERS // len(self.train.users), 1, MOST_ROUNDS))

        def make(progress: Progress) -> np.ndarray:
            aps = []
            for number in range(rounds):
                split = self.split(number).run()
                if len(split.test.users):
                    step = stage(progress, number / rounds, (number + 1) / rounds)
                    result = self.experiment(split).result(method).run(step)
                    users = split.test.users[result.users]
                    aps.append(pd.Series(result.average_precision(self.k), users))
            if not aps:
                raise SonglabError(
                    "There is nothing to evaluate: the training data is too small to hide songs "
                    "from it for validation."
                )
            return pd.concat(aps).groupby(level=0).mean().to_numpy()

        key = ("validate", self.key, method.identity())
        return self.store.task(f"Validating {method.label}", key, make)

    def screened(self, method: Method, progress: Progress = silent) -> np.ndarray:
        """A rough `ap`: of one split, few listeners, and the method's quick settings."""
        split = self._screening_split().run()
        if not len(split.test.users):
            return np.zeros(1)
        quick = method.for_sketch() if method.can("for_sketch") else method
        experiment = replace(self.experiment(split), sample=SCREENING_USERS)
        return experiment.result(quick).run(progress).average_precision(self.k)

    def _screening_split(self) -> Task[Split]:
        train, share = self.train, SCREENING_PAIRS / self.train.plays.nnz
        if share > 0.5:
            return self.split()

        def make(_: Progress) -> Split:
            luck = np.random.default_rng(self.seed).permutation(len(train.users))
            is_chosen = luck < max(share * len(luck), 1)
            return self._splitter(0).split(train.keep(is_chosen[row_of_entries(train.plays)]))

        return self.store.task("Splitting", ("screening", self.key, self.seed), make)

    def sweep(
        self, method: Method, parameter: str, values: Iterable[Value] | None = None
    ) -> list[Task[pd.DataFrame]]:
        """Per value of one parameter, a row with its validation MAP."""
        if not method.applies(parameter):
            raise SonglabError(f"{method.path(parameter)} has no effect under these settings.")
        if values is None:
            values = tuning.sweep_values(method, parameter)
        return [self._point(method.with_values({parameter: value}), parameter) for value in values]

    def _point(self, method: Method, parameter: str) -> Task[pd.DataFrame]:
        def make(progress: Progress) -> pd.DataFrame:
            row = (getattr(method, parameter), *estimate(self.ap(method).run(progress)))
            return pd.DataFrame([row], columns=[parameter, "map", "map_low", "map_high"])

        key = ("sweep", self.key, method.identity(), parameter)
        return self.store.task(f"Validating {method.label}", key, make)

    def search(
        self, start: Method, seconds: float, progress: Progress = silent
    ) -> Iterator[tuning.Trial]:
        def validate(method: Method, step: Progress) -> np.ndarray:
            return self.ap(method).run(step)

        cluster, has_times = self.store.cluster, self.train.has_times
        spread = partial(cluster.map, self.train) if cluster else one_by_one
        return tuning.search(
            start, validate, self.screened, seconds, self.seed, progress, has_times, spread
        )
