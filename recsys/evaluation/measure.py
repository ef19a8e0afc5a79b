"""Running a fitted model against a split."""

import time

import numpy as np

from recsys.data.split import Split
from recsys.errors import SonglabError
from recsys.evaluation.result import Result
from recsys.methods.model import Model
from recsys.ranking import warm_up
from recsys.runtime.memory import size_of
from recsys.runtime.progress import Progress, silent

TOP = 20
"""The list length at which coverage, novelty, overlap and fill are measured."""


def require_held_out(split: Split) -> None:
    if not len(split.test.users) and split.cut is not None:
        kind = "a song that was new to them" if split.train.target == "new" else "anything"
        raise SonglabError(
            f"There is nothing to evaluate: after the cut, nobody played {kind}. "
            f"Cut earlier than {split.cut_in_words}."
        )
    if not len(split.test.users):
        raise SonglabError(
            "There is nothing to evaluate: no user has a held-out song. A random split needs "
            "longer histories or a larger share; a test file needs pairs that are not in training."
        )


def require_fitted_on(model: Model, split: Split) -> None:
    """Other data has its songs and users at other indices, or has seen the held-out songs."""
    if model.data.plays_fingerprint != split.train.plays_fingerprint:
        raise SonglabError(
            "This model was fitted on other data than the split's training part. "
            "Fit it on split.train."
        )


def measure(
    model: Model, split: Split, users: np.ndarray, depth: int, progress: Progress = silent
) -> Result:
    """Rank the held-out songs of some test users, down to `depth` at least."""
    require_fitted_on(model, split)
    require_held_out(split)
    warm_up()
    started, depth = time.perf_counter(), max(depth, TOP)
    starts, songs, _ = split.held_out(users)
    ranks, tops, scored = model.held_out_ranks(
        split.train_users[users], starts, songs, depth, TOP, progress, split.test.users[users]
    )
    seconds = time.perf_counter() - started
    return Result(
        users,
        starts,
        ranks,
        tops,
        scored,
        model.fit_seconds,
        seconds,
        depth,
        model.caveat,
        size_of(model.state),
    )
