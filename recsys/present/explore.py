"""A look inside fitted models: similar songs, neighbours and taste groups."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.methods.base import Model
from recsys.methods.factors import top_artists
from recsys.methods.hpf import HPF
from recsys.methods.user_user import UserUser
from recsys.present.listener import Song, songs_of
from recsys.present.tables import number
from recsys.ranking import Scores

MOST_SIMILAR = 500


def similar_songs(model: Model, song: int, n: int) -> list[Song]:
    """By an item-item model's similarities, or by the cosine of HPF's song factors."""
    scores: Scores
    if isinstance(model.method, HPF):
        factors = model.state["songs"]
        lengths = np.sqrt(np.einsum("ik,ik->i", factors, factors))
        scores = (np.einsum("ik,k->i", factors, factors[song]) / (lengths * lengths[song]))[None]
    else:
        scores = model.state["similar"][song]
    itself = csr_matrix(([1], [song], [0, 1]), shape=(1, len(model.data.songs)))
    lists = model.ranker.top(scores, itself, n, fill=False)
    found = zip(
        songs_of(model.data, lists.songs[lists.present]), lists.scores[0].tolist(), strict=False
    )
    return [replace(other, score=score, remark=number(score)) for other, score in found]


def neighbours(model: Model, history: Histories) -> pd.DataFrame:
    nearest = cast(UserUser, model.method).nearest(model, history)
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


def taste_groups(model: Model) -> pd.DataFrame:
    """Per HPF factor: its name, its top artists, and its share of all expected listening."""
    songs = model.state["songs"]
    volume = model.state["users"].sum(axis=0, dtype=np.float64) * model.state["song_total"]
    artists = [top_artists(model.data, np.ascontiguousarray(factor), 6) for factor in songs.T]
    return pd.DataFrame(
        {
            "group": np.arange(1, len(artists) + 1),
            "name": [", ".join(names[:2]) for names in artists],
            "top_artists": [", ".join(names) for names in artists],
            "share": volume / volume.sum(),
        }
    )


def taste_mix(model: Model, history: Histories) -> np.ndarray:
    """The share of a listener's expected plays that comes from each HPF factor."""
    volume = model.scores(history).users[0] * model.state["song_total"]
    return volume / volume.sum()
