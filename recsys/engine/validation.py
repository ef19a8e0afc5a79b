"""Judging settings on splits of the training data. The test data is out of its reach.

A validation is a `Scoring` whose split is the first inner split of the training data.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from recsys.data.arrays import row_of_entries
from recsys.dataset import Dataset, Split
from recsys.engine.scoring import result_of
from recsys.errors import SonglabError
from recsys.evaluation import tuning
from recsys.evaluation.result import estimate
from recsys.evaluation.scoring import Scoring
from recsys.methods.method import Method
from recsys.params import Value
from recsys.runtime.cluster import one_by_one
from recsys.runtime.progress import Progress, silent
from recsys.runtime.tasks import Store, Task, Work, task

SHARE = 0.2
USERS = 20_000
"""About so many are scored: a sample of large data, or up to MOST_ROUNDS splits of small data."""
MOST_ROUNDS = 3
SCREENING_PAIRS, SCREENING_USERS = 150_000, 2500
"""A screening learns from listeners with about so many pairs, and scores so many of them."""


@task("Splitting")
def inner_split(work: Work, train: Dataset, seed: int, number: int = 0) -> Split:
    """Hides songs from the training data, by the rule that set the test data aside."""
    return train.inner_split(SHARE, number, seed + 1 + number)


@task("Validating {method.label}")
def validating(work: Work, validation: Scoring, method: Method) -> np.ndarray:
    """Gives each listener's metric, averaged over the inner splits that hide a song of theirs."""
    work, train = replace(work, store=replace(work.store, disk=None)), validation.split.whole
    rounds = int(np.clip(USERS // len(train.users), 1, MOST_ROUNDS))
    rows = []
    for number in range(rounds):
        step = work.stage(number / rounds, (number + 1) / rounds)
        split = step.run(inner_split(train, validation.seed, number))
        if len(split.test.users):
            result = step.run(result_of(replace(validation, split=split), method))
            users = split.test.users[result.users]
            rows.append(pd.Series(validation.values(result), users))
    if not rows:
        raise SonglabError(
            "There is nothing to evaluate: the training data is too small to hide songs "
            "from it for validation."
        )
    return pd.concat(rows).groupby(level=0).mean().to_numpy()


@task("Screening {method.label}")
def screening(work: Work, validation: Scoring, method: Method) -> np.ndarray:
    """Gives rough values: on one split, for few listeners, and with quick settings."""
    work, split = replace(work, store=replace(work.store, disk=None)), validation.split
    if split.whole.plays.nnz >= 2 * SCREENING_PAIRS:
        split = work.run(_smaller_split(split.whole, validation.seed))
    if not len(split.test.users):
        return np.zeros(1)
    quick = method.for_sketch() if method.can("for_sketch") else method
    scoring = replace(validation, split=split, sample=SCREENING_USERS)
    return validation.values(work.run(result_of(scoring, quick)))


@task("Splitting")
def _smaller_split(work: Work, train: Dataset, seed: int) -> Split:
    luck = np.random.default_rng(seed).permutation(len(train.users))
    is_chosen = luck < max(SCREENING_PAIRS / train.plays.nnz * len(luck), 1)
    return train.keep(is_chosen[row_of_entries(train.plays)]).inner_split(SHARE, 0, seed + 1)


def sweep(
    validation: Scoring, method: Method, parameter: str, values: Iterable[Value] | None = None
) -> list[Task[pd.DataFrame]]:
    """Returns a task for each value of one parameter, which gives a row with its metric."""
    if not method.applies(parameter):
        raise SonglabError(f"{method.path(parameter)} has no effect under these settings.")
    values = tuning.sweep_values(method, parameter) if values is None else values
    return [_point(validation, method.with_values({parameter: own}), parameter) for own in values]


@task("Validating {method.label}")
def _point(work: Work, validation: Scoring, method: Method, parameter: str) -> pd.DataFrame:
    row = (getattr(method, parameter), *estimate(work.run(validating(validation, method))))
    return pd.DataFrame([row], columns=["setting", "value", "low", "high"])


def search(
    store: Store, validation: Scoring, start: Method, seconds: float, progress: Progress = silent
) -> Iterator[tuning.Trial]:
    """Yields auto-tune's trials as they end."""

    def validate(method: Method, step: Progress) -> np.ndarray:
        return store.run(validating(validation, method), step)

    def screen(method: Method, step: Progress) -> np.ndarray:
        return store.run(screening(validation, method), step)

    split, seed = validation.split, validation.seed
    spread = partial(store.cluster.map, split) if store.cluster else one_by_one
    has_times = split.whole.has_times
    trials = tuning.search(
        start, validate, screen, seconds, seed, progress, has_times, spread, split.rule.target
    )
    return (replace(trial, metric=validation.metric) for trial in trials)
