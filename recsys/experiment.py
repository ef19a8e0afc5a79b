"""Data, a split and settings to results, cached: what the app, the CLI and the report all call."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from recsys.cache import Disk, Memory, Task
from recsys.cache.disk import Record
from recsys.data.arrays import positions, row_of_entries
from recsys.data.dataset import Dataset, Split
from recsys.errors import SonglabError
from recsys.evaluation import tuning
from recsys.evaluation.checks import Checks, check_scores
from recsys.evaluation.comparison import Comparison, Contender, line_up
from recsys.evaluation.measure import measure
from recsys.evaluation.result import Result
from recsys.methods.base import Method, Model, State
from recsys.methods.registry import BUILT_IN
from recsys.settings import Protocol
from recsys.sources import SHARED, Loaded, Sources
from recsys.work import Progress, silent, stage, turn

T = TypeVar("T")

VALIDATION_USERS = 20_000
"""Tuning scores about this many users: a sample of large data, or several splits of small data."""
CHECKED_USERS = 20_000
_fitting: dict[type[Method], threading.Semaphore] = {}


@dataclass(frozen=True, eq=False)
class Fit:
    """A model without its data, so that caching it does not keep the data alive."""

    state: State
    seconds: float


@dataclass(frozen=True)
class Store:
    """Where results are kept. Those of a private scope never reach the disk or another scope."""

    memory: Memory = field(default_factory=lambda: Memory(0))
    disk: Disk | None = None
    scope: str = SHARED

    def task(self, label: str, key: tuple[Hashable, ...], make: Callable[[Progress], T]) -> Task[T]:
        return Task(self.memory, (self.scope, *key), label, make)

    def kept(self, key: tuple[Hashable, ...], make: Callable[[], Record]) -> Record:
        """A record that outlives the process, if the scope may reach the disk."""
        return self.disk.get(key, make) if self.disk and self.scope == SHARED else make()

    def open(self, sources: Sources) -> Task[Loaded]:
        return sources.open(self.memory, self.disk)

    def fit(self, method: Method, data: Dataset, seed: int) -> Task[Fit]:
        key = ("fit", data.fingerprint, seed, method.identity(fit_only=True))

        def make(progress: Progress) -> Fit:
            def learn() -> Record:
                gate = _fitting.setdefault(type(method), threading.Semaphore(method.fits_at_once))
                with turn(gate, progress):
                    progress(0)
                    model = method.fit(data, seed, progress)
                return {**model.state, "#seconds": model.fit_seconds}

            # A plug-in's code is not part of the cache's version, nor need its state be arrays.
            state = self.kept(key, learn) if type(method) in BUILT_IN else learn()
            return Fit(state, state.pop("#seconds"))

        return self.task(f"Fitting {method.label}", key, make)

    def model(self, method: Method, data: Dataset, seed: int, progress: Progress = silent) -> Model:
        fit = self.fit(method, data, seed).run(progress)
        return Model(method, data, fit.state, fit.seconds)

    def filtered(self, loaded: Loaded, protocol: Protocol) -> Task[Loaded]:
        def make(progress: Progress) -> Loaded:
            if max(protocol.filters) == 1:
                return loaded
            data, test = loaded.data.filter(*protocol.filters), loaded.test
            if test is not None:  # Users whom the filters removed are not scored either.
                known = positions(test.users, loaded.data.users) >= 0
                removed = known & (positions(test.users, data.users) < 0)
                test = test.keep(~removed[row_of_entries(test.plays)])
            return Loaded(data, test)

        return self.task("Filtering", ("filter", loaded.key, protocol.filters), make)

    def split(self, loaded: Loaded, protocol: Protocol) -> Task[Split]:
        how = () if loaded.test else (protocol.holdout, protocol.seed, protocol.split_by)

        def make(progress: Progress) -> Split:
            return loaded.data.split(
                protocol.holdout,
                protocol.seed,
                by=protocol.split_by,
                repeats_only=protocol.score_on == "repeats",
                test=loaded.test,
            )

        return self.task("Splitting", ("split", loaded.key, how, protocol.score_on), make)


@dataclass(frozen=True)
class Experiment:
    """One split, to fit methods on and measure them against."""

    split: Split
    seed: int = 0
    k: int = 500
    sample: int | None = None
    """How many random users to score, or None for all."""
    store: Store = field(default_factory=Store)

    @property
    def users(self) -> np.ndarray:
        return self.split.sample(self.sample, self.seed)

    @property
    def key(self) -> tuple[Hashable, ...]:
        train, test = self.split.train, self.split.test
        scored = min(self.sample or len(test.users), len(test.users))
        return (train.fingerprint, test.fingerprint, self.seed, scored)

    def fit(self, method: Method) -> Task[Fit]:
        return self.store.fit(method, self.split.train, self.seed)

    def model(self, method: Method, progress: Progress = silent) -> Model:
        return self.store.model(method, self.split.train, self.seed, progress)

    def _with_model(
        self, method: Method, work: Callable[[Model, Progress], T]
    ) -> Callable[[Progress], T]:
        def make(progress: Progress) -> T:
            fitting = 0.0 if self.fit(method).peek() else 0.7
            model = self.model(method, stage(progress, 0, fitting))
            return work(model, stage(progress, fitting, 1))

        return make

    def result(self, method: Method) -> Task[Result]:
        depth = max(self.k, 500)  # One pass then serves every smaller k.
        make = self._with_model(method, lambda m, p: measure(m, self.split, self.users, depth, p))
        key = ("result", self.key, depth, method.identity())
        return self.store.task(f"Scoring {method.label}", key, make)

    def checks(self, method: Method, matched: bool = False) -> Task[Checks]:
        """On all the scored users, or on a sample of them if they are very many."""

        def check(model: Model, progress: Progress) -> Checks:
            users = self.split.sample(min(self.sample or CHECKED_USERS, CHECKED_USERS), self.seed)
            return check_scores(model, self.split, users, matched, self.seed, progress)

        make = self._with_model(method, check)
        key = ("checks", self.key, matched, method.identity())
        return self.store.task(f"Checking {method.label}", key, make)

    def compare(self, contenders: list[Contender], progress: Progress = silent) -> Comparison:
        share = 1 / len(contenders)
        results = {
            c.name: self.result(c.method).run(stage(progress, at * share, (at + 1) * share))
            for at, c in enumerate(contenders)
        }
        return Comparison(self.split, contenders, results, self.k)


@dataclass(frozen=True)
class Validation:
    """Splits of the training data to tune on. The test data is out of its reach."""

    train: Dataset
    seed: int = 0
    k: int = 500
    store: Store = field(default_factory=Store)

    @property
    def key(self) -> tuple[Hashable, ...]:
        return (self.train.fingerprint, self.seed, self.k)

    def split(self, number: int = 0) -> Task[Split]:
        key = ("validation", self.train.fingerprint, self.seed, number)
        seed = self.seed + 1 + number
        return self.store.task("Splitting", key, lambda _: self.train.split(0.2, seed))

    def experiment(self, split: Split) -> Experiment:
        return Experiment(
            split, self.seed, self.k, VALIDATION_USERS, replace(self.store, disk=None)
        )

    def ap(self, method: Method) -> Task[np.ndarray]:
        """Each validation user's AP, averaged over the splits."""
        rounds = int(np.clip(VALIDATION_USERS // len(self.train.users), 1, 3))

        def make(progress: Progress) -> np.ndarray:
            aps = []
            for number in range(rounds):
                task = self.experiment(self.split(number).run()).result(method)
                result = task.run(stage(progress, number / rounds, (number + 1) / rounds))
                aps.append(result.average_precision(self.k))
            return np.mean(aps, axis=0)

        key = ("validate", self.key, method.identity())
        return self.store.task(f"Validating {method.label}", key, make)

    def search(
        self, start: Method, seconds: float, progress: Progress = silent
    ) -> Iterator[tuning.Trial]:
        if not seconds > 0:
            raise SonglabError(f"Tuning needs a time above 0 seconds, not {seconds}.")
        return tuning.search(start, lambda m, p: self.ap(m).run(p), seconds, self.seed, progress)


def evaluate(
    split: Split, methods: Iterable[Method], k: int = 500, seed: int = 0, sample: int | None = None
) -> Comparison:
    """Fit each method on the training part and score it on every test user, or on a sample."""
    protocol, contenders = Protocol(k=k, seed=seed), line_up(methods)
    if not contenders:
        raise SonglabError("Give at least one method to evaluate.")
    return Experiment(split, protocol.seed, protocol.k, sample).compare(contenders)


def tune(train: Dataset, start: Method, seconds: float = 60, k: int = 500, seed: int = 0) -> Method:
    """The best settings found in the time, judged on splits of `train` alone."""
    validation = Validation(train, seed, k, Store(Memory()))
    return tuning.best(list(validation.search(start, seconds))).method
