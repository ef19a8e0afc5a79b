"""Running a fitted model against a split."""

import time

import numpy as np

from recsys.data.dataset import Split
from recsys.data.history import Histories
from recsys.errors import SonglabError
from recsys.evaluation.result import Result
from recsys.methods.base import Model
from recsys.ranking import warm_up
from recsys.work import Progress, silent

TOP = 20
"""The list length at which coverage, novelty, overlap and fill are measured."""


def require_held_out(split: Split) -> None:
    if not len(split.test.users):
        raise SonglabError(
            "There is nothing to evaluate: no user has a held-out song. A random split needs "
            "longer histories or a larger share; a test file needs pairs that are not in training."
        )


def measure(
    model: Model, split: Split, users: np.ndarray, depth: int, progress: Progress = silent
) -> Result:
    """Rank the held-out songs of some test users, down to `depth` at least."""
    require_held_out(split)
    warm_up()
    started, depth = time.perf_counter(), max(depth, TOP)
    starts, songs, _ = split.held_out(users)

    def rank(rows: slice, histories: Histories) -> tuple[np.ndarray, ...]:
        edges = starts[rows.start : rows.stop + 1]
        wanted = songs[edges[0] : edges[-1]]
        ranks, lists = model.ranks(histories, edges - edges[0], wanted, depth, TOP)
        return ranks, lists.songs, lists.scored

    parts = model.each_block(split.train_users[users], rank, depth, progress)
    ranks, tops, scored = map(np.concatenate, zip(*parts, strict=True))
    seconds = time.perf_counter() - started
    return Result(users, starts, ranks, tops, scored, model.fit_seconds, seconds)
