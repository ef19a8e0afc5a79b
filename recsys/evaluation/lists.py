"""What the top 20s are made of: their variety, their reach, and what methods have in common."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import contains, membership, row_sums
from recsys.dataset import Dataset
from recsys.evaluation.result import Result, Results
from recsys.evaluation.scoring import Scoring

OF_ARTISTS = ("artists_per_list", "largest_artist_share", "crowded_share", "new_artist_share")
CROWDED = 2
"""A list with more songs than this by one artist is crowded."""


def variety(scoring: Scoring, results: Results) -> pd.DataFrame:
    """Returns a row per method, on its lists' artists and on how evenly they show the songs."""
    train, fans = scoring.split.train, _played_artists(scoring)
    rows = [{"method": name, **_variety(train, own.tops, fans)} for name, own in results.items()]
    return pd.DataFrame(rows)


def _played_artists(scoring: Scoring) -> csr_matrix:
    """Returns questions by artists, with an entry where the shown history has the artist."""
    plays = scoring.split.questions.histories(scoring.asked).plays.sign()
    return (plays @ membership(scoring.split.train.catalogue.lead_artist_codes)).sorted_indices()


def _variety(data: Dataset, tops: np.ndarray, fans: csr_matrix) -> dict[str, float]:
    users, places = np.nonzero(tops >= 0)
    songs = tops[users, places]
    figures = dict.fromkeys(OF_ARTISTS, np.nan)
    if data.catalogue.has_artists and len(songs):
        artists = data.catalogue.lead_artist_codes[songs]
        counts = csr_matrix((np.ones(len(songs)), (users, artists)), shape=fans.shape)
        lengths, largest = row_sums(counts), counts.max(axis=1).toarray()[:, 0]
        figures = {
            "artists_per_list": counts.nnz / np.count_nonzero(lengths),
            "largest_artist_share": np.mean(largest[lengths > 0] / lengths[lengths > 0]),
            "crowded_share": np.mean(largest[lengths > 0] > CROWDED),
            "new_artist_share": 1 - contains(fans, users, artists).mean(),
        }
    return figures | {"evenness": evenness(np.bincount(songs, minlength=len(data.songs)))}


def evenness(exposure: np.ndarray) -> float:
    """Returns one minus Gini's coefficient, which is 1 if all songs are shown equally often."""
    shares = np.cumsum(np.sort(exposure)) / max(exposure.sum(), 1)
    return float((2 * shares.sum() - shares[-1]) / len(shares))


def reach(train: Dataset, result: Result) -> dict[str, float]:
    """Returns the share of songs in anyone's top 20, and their mean -log2(share of users)."""
    shown = np.bincount(result.tops.ravel() + 1, minlength=len(train.songs) + 1)[1:]
    bits = np.log2(len(train.users) / train.listeners)
    novelty = (shown * bits).sum() / max(shown.sum(), 1)
    return {"coverage": float(np.mean(shown > 0)), "novelty": float(novelty)}


def contents(scoring: Scoring, results: Results) -> pd.DataFrame:
    """Returns the shares of each method's places that are hits, fill, or by a played artist."""
    artists, fans = scoring.split.train.catalogue.lead_artist_codes, _played_artists(scoring)
    rows = []
    for name, result in results.items():
        lists, places = np.nonzero(result.tops >= 0)
        hits = np.sum((result.ranks > 0) & (result.ranks <= result.tops.shape[1]))
        fill = np.sum(places >= result.scored[lists])
        familiar = contains(fans, lists, artists[result.tops[lists, places]]).sum()
        rows.append((name, *(own / max(len(lists), 1) for own in (hits, fill, familiar))))
    return pd.DataFrame(rows, columns=["method", "hits", "fill", "known_artists"])


def shared_songs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Counts, row by row, the songs that two arrays of lists have in common."""
    both = np.sort(np.hstack([first, second]), axis=1)
    return np.count_nonzero((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0), axis=1)


def overlap(lists: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Returns, for each pair of methods, the mean number of songs that their lists share."""
    rows = [(a, b, shared_songs(lists[a], lists[b]).mean()) for a, b in combinations(lists, 2)]
    return pd.DataFrame(rows, columns=["method", "other", "shared"])
