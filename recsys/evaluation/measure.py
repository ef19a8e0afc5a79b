"""Running a fitted model against a split."""

import time

import numpy as np

from recsys.data.dataset import Split
from recsys.data.history import Histories
from recsys.errors import SonglabError
from recsys.evaluation.result import Result
from recsys.methods.base import Model
from recsys.ranking import Lists
from recsys.work import Progress, silent


def require_held_out(split: Split) -> None:
    if not len(split.test.users):
        raise SonglabError(
            "There is nothing to evaluate: no user has a held-out song. A random split needs "
            "longer histories or a larger share; a test file needs pairs that are not in training."
        )


def measure(
    model: Model, split: Split, users: np.ndarray, depth: int, progress: Progress = silent
) -> Result:
    """Rank the held-out songs of some test users, down to `depth`."""
    require_held_out(split)
    started = time.perf_counter()
    starts, songs, _ = split.held_out(users)

    def rank(rows: slice, histories: Histories) -> np.ndarray:
        edges = starts[rows.start : rows.stop + 1]
        return model.ranks(histories, edges - edges[0], songs[edges[0] : edges[-1]], depth)

    ranks = np.concatenate(list(model.each_block(split.train_users[users], rank, depth, progress)))
    return Result(users, starts, ranks, model.fit_seconds, time.perf_counter() - started)


def top_lists(
    model: Model, split: Split, users: np.ndarray, n: int, progress: Progress = silent
) -> Lists:
    """The lists of some test users."""
    require_held_out(split)
    rows = split.train_users[users]
    parts = list(model.each_block(rows, lambda _, block: model.top(block, n), n, progress))
    return Lists(*(np.concatenate([vars(p)[name] for p in parts]) for name in vars(parts[0])))
