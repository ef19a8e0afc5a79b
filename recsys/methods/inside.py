"""A look inside a fitted model: similar songs and similar listeners."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.ranking import Lists, Ranker, Scores

if TYPE_CHECKING:
    from recsys.methods.model import Model


def similar_songs(model: Model, song: int, n: int) -> Lists:
    shape = (1, len(model.data.songs))
    scores = model.checked(model.method.similar_songs(model, song), shape, "one row of songs")
    itself = csr_matrix(([1], [song], [0, 1]), shape=shape)
    return model.ranker.top(scores, itself, n, fill=False)


def similar_listeners(model: Model, history: Histories, n: int) -> pd.DataFrame:
    shape = (1, len(model.data.users))
    scores = model.checked(model.method.similar_listeners(model, history), shape, "users by users")
    nearest = nearest_users(scores, history, n)
    users = nearest.songs[nearest.present]
    theirs = model.data.plays[users].sign()
    shared = (theirs @ history.plays.sign().T).toarray().ravel()
    return pd.DataFrame(
        {
            "user": model.data.users[users],
            "similarity": nearest.scores[nearest.present],
            "shared_songs": shared,
            "other_songs": np.diff(theirs.indptr) - shared,
        }
    )


def nearest_users(similarity: Scores, histories: Histories, n: int) -> Lists:
    """The `n` most similar training users. Nobody is their own neighbour."""
    count, known = similarity.shape[1], histories.users >= 0
    themselves = csr_matrix(
        (np.ones(known.sum()), histories.users[known], np.append(0, np.cumsum(known))),
        shape=(len(known), count),
    )
    return Ranker.in_order(count).top(similarity, themselves, n, fill=False)
