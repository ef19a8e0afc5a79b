"""A look inside a fitted model: similar songs, similar listeners, and its vectors."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix, identity

from recsys.data.arrays import index
from recsys.data.history import Histories
from recsys.errors import SonglabError
from recsys.ranking import Lists, Ranker, Scores
from recsys.ranking.scores import rows_of
from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks, in_parallel

if TYPE_CHECKING:
    from recsys.methods.model import Model

BLOCK_SONGS = 2048


def similar_songs(model: Model, song: int, n: int) -> Lists:
    shape = (1, len(model.data.songs))
    scores = model.checked(model.method.similar_songs(model, song), shape, "one row of songs")
    itself = csr_matrix(([1], [song], [0, 1]), shape=shape)
    return model.ranker.top(scores, itself, n, fill=False)


def similar_table(model: Model, n: int, progress: Progress) -> Iterator[pd.DataFrame]:
    """Every song's most similar others, in parts."""
    method, songs = model.method, model.data.songs
    if not method.can("similar_songs"):
        raise SonglabError(f"The method {method.name} has no similar songs.")
    every = method.all_similar_songs(model) if method.can("all_similar_songs") else None

    def lists_of(own: np.ndarray) -> Lists:
        if every is None:
            parts = [astuple(similar_songs(model, song, n)) for song in own.tolist()]
            return Lists(*map(np.concatenate, zip(*parts, strict=True)))
        itself = identity(len(songs), dtype=bool, format="csr")[own]
        return model.ranker.top(rows_of(every, own), itself, n, fill=False)

    def tabulate(rows: slice) -> pd.DataFrame:
        table = model.table(lists_of(np.arange(rows.start, rows.stop))).drop(columns="source")
        table = table.rename(columns={"song": "similar"})
        table.insert(0, "song", songs.array.take(rows.start + table.pop("row").to_numpy()))
        return table

    return in_parallel(tabulate, blocks(len(songs), BLOCK_SONGS), progress)


def vector_table(model: Model) -> Iterator[pd.DataFrame]:
    sides = zip(
        ("user", "song"),
        (model.data.users, model.data.songs),
        model.method.vectors(model),
        strict=True,
    )
    return (
        pd.DataFrame({"kind": kind, "id": index(ids[rows]), "vector": list(vectors[rows])})
        for kind, ids, vectors in sides
        for rows in blocks(len(ids), 16 * BLOCK_SONGS)
    )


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
