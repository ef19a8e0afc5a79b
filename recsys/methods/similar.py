"""Turns similarity scores into lists of similar songs and similar listeners."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.ranking import Lists, Ranker, Scores
from recsys.ranking.stage import ranker_for


def nearest_songs(data: Dataset, similarity: Scores, songs: np.ndarray, n: int) -> Lists:
    """Returns the `n` most similar other songs for each of `songs`, given a row of scores each."""
    entries = (np.ones(len(songs)), songs, np.arange(len(songs) + 1))
    themselves = csr_matrix(entries, shape=(len(songs), len(data.songs)))
    return ranker_for(data).top(similarity, themselves, n, fill=False)


def nearest_users(similarity: Scores, histories: Histories, n: int) -> Lists:
    """Returns each history's `n` most similar training users. Nobody is their own neighbour."""
    count, known = similarity.shape[1], histories.users >= 0
    themselves = csr_matrix(
        (np.ones(known.sum()), histories.users[known], np.append(0, np.cumsum(known))),
        shape=(len(known), count),
    )
    return Ranker.in_order(count).top(similarity, themselves, n, fill=False)


def neighbour_table(data: Dataset, similarity: Scores, history: Histories, n: int) -> pd.DataFrame:
    """Returns a row for each of one listener's neighbours, with how many songs the two share."""
    nearest = nearest_users(similarity, history, n)
    users = nearest.songs[nearest.present]
    theirs = data.plays[users].sign()
    shared = (theirs @ history.plays.sign().T).toarray().ravel()
    return pd.DataFrame(
        {
            "user": data.users[users],
            "similarity": nearest.scores[nearest.present],
            "shared_songs": shared,
            "other_songs": np.diff(theirs.indptr) - shared,
        }
    )
