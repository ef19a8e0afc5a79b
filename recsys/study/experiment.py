"""One split, and the tasks that fit methods on it and measure them against it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from recsys.data.split import Split
from recsys.data.splitter import Splitter
from recsys.errors import SonglabError, expect_among
from recsys.evaluation.checks import Checks, check_scores
from recsys.evaluation.comparison import Comparison, Contender
from recsys.evaluation.examples import worth_a_look
from recsys.evaluation.listener import Listener
from recsys.evaluation.measure import measure
from recsys.evaluation.radio import radio_hits, steps_of
from recsys.evaluation.result import Result
from recsys.evaluation.sketch import Sketch, sketch
from recsys.methods.given_lists import GivenLists
from recsys.methods.method import PRESETS, Method
from recsys.methods.model import Model
from recsys.methods.popularity import Popularity
from recsys.methods.taste import TasteGroups, taste_groups
from recsys.methods.user_user import UserUser
from recsys.moments import day, stamp
from recsys.ranking.rules import NO_RULES, Rules
from recsys.runtime.memory import Key
from recsys.runtime.progress import Progress, silent, stage
from recsys.runtime.store import Store
from recsys.runtime.tasks import Task, run_all
from recsys.study.fits import Fit, first_fit, fitting, fitting_for

T = TypeVar("T")

USUAL_DEPTH = 500
"""Lists are ranked at least this deep, so that one pass serves every usual k."""
FIT_SHARE = 0.7
"""Of the progress of work that starts with a fit."""
CHECKED_USERS = 20_000
LARGE_ROWS = 5_000_000
ESTIMATE_USERS, ESTIMATE_USERS_IF_LARGE = 4000, 1000
OPENING_USERS, OPENING_USERS_IF_LARGE = 1000, 200
SEEDS = 2**32
RULE_STEPS = {"per_artist": (1, 2, 3, 5, 0), "mainstream": (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0)}


def key_of(contenders: Sequence[Contender]) -> Key:
    return tuple((c.name, c.label, c.colour, c.method.identity()) for c in contenders)


@dataclass(frozen=True)
class Experiment:
    split: Split
    seed: int = 0
    k: int = 500
    sample: int | None = None
    """How many random users to score, or None for all."""
    store: Store = field(default_factory=Store)
    rules: Rules = NO_RULES

    @property
    def users(self) -> np.ndarray:
        return self.split.sample(self.sample, self.seed)

    @property
    def key(self) -> Key:
        train, test = self.split.train, self.split.test
        scored = min(self.sample or len(test.users), len(test.users))
        return (train.fingerprint, test.fingerprint, self.seed, scored, self.rules.key)

    @property
    def is_large(self) -> bool:
        return bool(self.split.whole.plays.nnz > LARGE_ROWS)

    @property
    def estimate(self) -> Self:
        """On a sample that takes a moment, unless the scored users take hardly longer."""
        if min(self.sample or np.inf, len(self.split.test.users)) <= 3 * self._estimate_users:
            return self
        return replace(self, sample=self._estimate_users)

    @property
    def unruled(self) -> Self:
        return replace(self, rules=NO_RULES)

    @property
    def _estimate_users(self) -> int:
        return ESTIMATE_USERS_IF_LARGE if self.is_large else ESTIMATE_USERS

    def fit(self, method: Method) -> Task[Fit]:
        return fitting(method, self.split.train, self.seed, self.store)

    def fit_for(self, method: Method, listener: Listener) -> Task[Fit]:
        return fitting_for(method, self.split.train, listener.history, self.store)

    def model(self, method: Method, progress: Progress = silent) -> Model:
        return self.fit(method).run(progress).model(method, self.split.train, self.rules)

    def _with_model(
        self, verb: str, method: Method, key: Key, work: Callable[[Model, Progress], T]
    ) -> Task[T]:
        def make(progress: Progress) -> T:
            share = 0.0 if self.fit(method).peek() else FIT_SHARE
            model = self.model(method, stage(progress, 0, share))
            return work(model, stage(progress, share, 1))

        whole_key = (verb, self.key, method.identity(), *key)
        return self.store.task(f"{verb} {method.label}", whole_key, make)

    def result(self, method: Method) -> Task[Result]:
        depth = max(self.k, USUAL_DEPTH)

        def score(model: Model, progress: Progress) -> Result:
            return measure(model, self.split, self.users, depth, progress)

        return self._with_model("Scoring", method, (depth,), score)

    def early_result(self, method: Method) -> Task[Result]:
        """Of a fit that is still running. Its own task must be wanted too."""
        train = self.split.train

        def score(progress: Progress) -> Result:
            fit = first_fit(method, train, self.seed, self.store, progress)
            model = fit.model(method, train, self.rules)
            return measure(model, self.split, self.users, self.k, progress)

        key = ("early", self.key, method.identity(), self.k)
        return self.store.task(f"Scoring {method.label}", key, score)

    def checks(self, method: Method, matched: bool = False) -> Task[Checks]:
        """On all the scored users, or on a sample of them if they are very many."""

        def check(model: Model, progress: Progress) -> Checks:
            users = self.split.sample(min(self.sample or CHECKED_USERS, CHECKED_USERS), self.seed)
            return check_scores(model, self.split, users, matched, self.seed, progress)

        return self.unruled._with_model("Checking", method, (matched,), check)

    def taste_groups(self, method: Method) -> Task[TasteGroups]:
        return self.unruled._with_model(
            "Looking into", method, (), lambda model, _: taste_groups(model)
        )

    def sketch(self, method: Method, listener: Listener, n: int) -> Task[Sketch]:
        who = (listener.id, *listener.plays.items(), listener.history.is_radio)
        key = ("sketch", self.key, method.identity(), who, n)
        make = partial(sketch, method, listener, self.rules, n)
        return self.store.task(f"Sketching {method.label}", key, make)

    def radio(self, method: Method) -> Task[np.ndarray]:
        def play(model: Model, progress: Progress) -> np.ndarray:
            key = ("steps", self.split.whole.fingerprint, self.unruled.key)
            steps = self.store.task("", key, lambda _: steps_of(self.split, self.seed))
            return radio_hits(model, steps.run(), progress)

        return self._with_model("Trying the radio of", method, (), play)

    def results(
        self, contenders: Sequence[Contender], progress: Progress = silent
    ) -> dict[str, Result]:
        results = run_all([self.result(c.method) for c in contenders], progress)
        return {c.name: result for c, result in zip(contenders, results, strict=True)}

    def _maps(
        self, label: str, contenders: Sequence[Contender], **tags: object
    ) -> Task[pd.DataFrame]:
        def make(progress: Progress) -> pd.DataFrame:
            results = self.results(contenders, progress)
            return Comparison(self.split, list(contenders), results, self.k).maps().assign(**tags)

        key = ("maps", self.key, self.k, key_of(contenders), *tags.items())
        return self.store.task(label, key, make)

    def presets(self, contenders: Sequence[Contender]) -> list[Task[pd.DataFrame]]:
        """Per preset, the methods' MAPs under it, whatever their own settings are."""
        tasks = []
        for preset, title in PRESETS.items():
            variants = [replace(c, method=c.method.preset(preset)) for c in contenders]
            tasks.append(self._maps(f"Scoring the preset {title}", variants, preset=preset))
        return tasks

    def tightening(self, contenders: Sequence[Contender], rule: str) -> list[Task[pd.DataFrame]]:
        """Per step of one rule, the methods' MAPs and the variety of their lists."""
        expect_among(rule, RULE_STEPS, "rule")
        values = dict.fromkeys([*RULE_STEPS[rule], getattr(self.rules, rule)])
        steps = [replace(self, rules=self.rules.with_values({rule: value})) for value in values]
        return [step._variety(contenders, rule) for step in steps]

    def _variety(self, contenders: Sequence[Contender], rule: str) -> Task[pd.DataFrame]:
        def make(progress: Progress) -> pd.DataFrame:
            results = self.results(contenders, progress)
            comparison = Comparison(self.split, list(contenders), results, self.k)
            table = comparison.maps().merge(comparison.variety(), on="method")
            return table.assign(**{rule: getattr(self.rules, rule)})

        key = ("variety", self.key, self.k, key_of(contenders), rule)
        return self.store.task("Tightening the rule", key, make)

    def can_repeat(self, method: Method) -> bool:
        """Lists made elsewhere hold for one split alone."""
        return not (self.split.is_random and isinstance(method, GivenLists))

    def repeats(self, contenders: Sequence[Contender], count: int) -> list[Task[pd.DataFrame]]:
        """The methods' MAPs with this seed and the next ones, for the split and the fits alike."""
        return self._spread("Repeating", partial(self._repeat, contenders), range(count))

    def _spread(
        self, label: str, task_of: Callable[[T], Task[pd.DataFrame]], items: Sequence[T]
    ) -> list[Task[pd.DataFrame]]:
        """A task per item. With a cluster, one task that has its workers run them all."""
        tasks = list(map(task_of, items))
        if (cluster := self.store.cluster) is None:
            return tasks

        def run(item: T, progress: Progress) -> pd.DataFrame:
            return task_of(item).run(progress)

        def make(progress: Progress) -> pd.DataFrame:
            return pd.concat(cluster.map(self.split, run, items, progress), ignore_index=True)

        key = ("spread", *(task.key for task in tasks))
        return [self.store.task(f"{label} on the cluster", key, make)]

    def _repeat(self, contenders: Sequence[Contender], step: int) -> Task[pd.DataFrame]:
        splitter, seed = self.split.train.splitter, (self.seed + step) % SEEDS
        label = f"Repeating with seed {seed}"

        def make(progress: Progress) -> pd.DataFrame:
            split = self.split
            if step and split.is_random:
                split = replace(splitter, seed=(splitter.seed + step) % SEEDS).split(split.whole)
            again = replace(self, split=split, seed=seed)
            return again._maps(label, contenders, seed=seed).run(progress)

        key = ("repeat", self.key, self.split.whole.fingerprint, splitter, self.k, step)
        return self.store.task(label, (*key, key_of(contenders)), make)

    def can_backtest(self, method: Method) -> bool:
        return not isinstance(method, GivenLists)

    def windows(self, number: int) -> Task[list[Splitter]]:
        splitter = self.split.train.splitter
        key = ("windows", self.key, self.split.whole.fingerprint, splitter, number)
        return self.store.task("Choosing cuts", key, lambda _: splitter.windows(self.split, number))

    def backtest(
        self, contenders: Sequence[Contender], windows: Sequence[Splitter]
    ) -> list[Task[pd.DataFrame]]:
        """The methods' MAPs in each of `windows`, fitted on all before it."""
        return self._spread("Backtesting", partial(self._window, contenders), windows)

    def _window(self, contenders: Sequence[Contender], window: Splitter) -> Task[pd.DataFrame]:
        whole, cut = self.split.whole, window.cut or 0
        label = f"Cutting at {day(cut, whole.has_dates)}"
        edges = {"cut": stamp(cut), "until": stamp(window.until or whole.now + 1)}

        def make(progress: Progress) -> pd.DataFrame:
            again = replace(self, split=window.split(whole))
            return again._maps(label, contenders, **edges).run(progress)

        key = ("backtest", self.key, whole.fingerprint, window, self.k, key_of(contenders))
        return self.store.task(label, key, make)

    def backtests(
        self,
        contenders: Sequence[Contender],
        number: int,
        wait: Callable[[Task[Any]], Any] = Task.run,
    ) -> pd.DataFrame:
        """At so many cuts. Lists made elsewhere are left out."""
        if not (lineup := [c for c in contenders if self.can_backtest(c.method)]):
            raise SonglabError("Give at least one method to backtest.")
        tasks = self.backtest(lineup, wait(self.windows(number)))
        return pd.concat(map(wait, tasks), ignore_index=True)

    def user_to_show(self, method: Method) -> Task[str]:
        """A scored user for whom this method does visibly better than the baseline."""

        def choose(progress: Progress) -> str:
            own, baseline = run_all([self.result(method), self.result(Popularity())], progress)
            return worth_a_look(self.split, own, baseline)

        return self.store.task("Choosing a listener", ("show", self.key, method.identity()), choose)

    def opening_user(self) -> Task[str]:
        """Judged on a few users by a method that needs no fit, so that no list has to wait."""
        train = self.split.train
        few = replace(
            self.unruled, sample=OPENING_USERS_IF_LARGE if self.is_large else OPENING_USERS, k=1
        )
        key = ("opening", few.key)

        def choose(progress: Progress) -> str:
            if not len(self.split.test.users):
                return str(train.users[train.in_file_order[0]])
            judging = few.user_to_show(UserUser())
            return str(self.store.kept(key, lambda: {"user": judging.run(progress)})["user"])

        return self.store.task("Choosing a listener", key, choose)
