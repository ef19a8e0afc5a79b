"""How varied lists are, each by itself and all together."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import contains, row_sums
from recsys.data.dataset import Dataset

OF_ARTISTS = ("artists_per_list", "largest_artist_share", "crowded_share", "new_artist_share")
CROWDED = 2
"""A list with more songs than this by one artist is crowded."""


def variety(data: Dataset, tops: np.ndarray, fans: csr_matrix) -> dict[str, float]:
    """`tops` has a list per row, and `fans` the artists whom each row's listener plays."""
    users, places = np.nonzero(tops >= 0)
    songs = tops[users, places]
    figures = dict.fromkeys(OF_ARTISTS, np.nan)
    if data.catalogue.has_artists and len(songs):
        artists = data.catalogue.artist_codes[songs]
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
    """One minus Gini's coefficient: 1 if all songs are shown equally often."""
    shares = np.cumsum(np.sort(exposure)) / max(exposure.sum(), 1)
    return float((2 * shares.sum() - shares[-1]) / len(shares))
