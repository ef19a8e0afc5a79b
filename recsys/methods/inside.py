"""A look inside a fitted model: similar songs, similar listeners and taste groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.ranking import Lists, Ranker, Scores

if TYPE_CHECKING:
    from recsys.methods.model import Model

STRONGEST_SONGS = 200
"""How many of a factor's songs have a say in its name."""
TOP_ARTISTS, ARTISTS_IN_NAME = 6, 2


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


def taste_groups(model: Model) -> pd.DataFrame:
    def plays_per_group(_: slice, histories: Histories) -> np.ndarray:
        return model.method.taste_mix(model, histories).sum(axis=0, dtype=np.float64)

    weights = model.method.taste_groups(model)
    plays = np.sum(list(model.each_block(np.arange(len(model.data.users)), plays_per_group)), 0)
    artists = [top_artists(model.data, np.ascontiguousarray(own), TOP_ARTISTS) for own in weights.T]
    return pd.DataFrame(
        {
            "group": np.arange(1, len(artists) + 1),
            "name": [", ".join(names[:ARTISTS_IN_NAME]) for names in artists],
            "top_artists": [", ".join(names) for names in artists],
            "share": plays / plays.sum(),
        }
    )


def taste_mix(model: Model, history: Histories) -> np.ndarray:
    """The share of one listener's expected plays that comes from each group."""
    plays = model.method.taste_mix(model, history)[0]
    return plays / (plays.sum() or 1)


def top_artists(data: Dataset, loadings: np.ndarray, count: int) -> list[str]:
    """The artists that carry most of the weight among a factor's strongest songs.

    Where no such song has an artist, the songs stand in for them.
    """
    strongest = np.argpartition(-loadings, min(STRONGEST_SONGS, len(loadings) - 1))[
        :STRONGEST_SONGS
    ]
    strongest = strongest[np.lexsort((strongest, -loadings[strongest]))]
    weight: dict[str, float] = {}
    for artist, loading in zip(data.artists[strongest].tolist(), loadings[strongest], strict=True):
        if artist:
            weight[artist] = weight.get(artist, 0) + float(loading)
    artists = sorted(weight, key=lambda artist: -weight[artist])
    return artists[:count] or [data.catalogue.label(song) for song in strongest[:count]]
