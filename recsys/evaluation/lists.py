"""What the top 20s are made of: their variety, their reach, and what methods have in common."""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, contains, membership, positions, row_sums
from recsys.data.unplayed import widened, widened_histories
from recsys.dataset import Dataset
from recsys.evaluation.result import Result, Results
from recsys.evaluation.scoring import Scoring

OF_ARTISTS = ("artists_per_list", "largest_artist_share", "crowded_share", "new_artist_share")
CROWDED = 2
"""A list with more songs than this by one artist is crowded."""


def variety(scoring: Scoring, results: Results) -> pd.DataFrame:
    """Returns a row per method, on its lists' artists and on how evenly they show the songs."""
    rows = [
        {"method": name, **_variety(data, result.tops, fans)}
        for name, result, data, fans in _with_songs(scoring, results)
    ]
    return pd.DataFrame(rows)


def _with_songs(
    scoring: Scoring, results: Results
) -> Iterator[tuple[str, Result, Dataset, csr_matrix]]:
    """Yields each result with the data whose songs it lists, and `_played_artists` in that data."""
    played_artists = cache(partial(_played_artists, scoring))
    for name, result in results.items():
        data = widened(scoring.split.train, result.unplayed)
        yield name, result, data, played_artists(data)


def _played_artists(scoring: Scoring, data: Dataset) -> csr_matrix:
    """Returns questions by artists, with an entry where the shown history has the artist."""
    plays = widened_histories(scoring.split.questions.histories(scoring.asked), data).plays.sign()
    return (plays @ membership(data.catalogue.lead_artist_codes)).sorted_indices()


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
    exposure = np.bincount(songs, minlength=len(data.songs))[_on_offer(data)]
    return figures | {"evenness": evenness(exposure)}


def _on_offer(data: Dataset) -> np.ndarray:
    """Returns the songs that a list may hold."""
    return data.releases if data.target == "releases" else np.arange(len(data.songs))


def evenness(exposure: np.ndarray) -> float:
    """Returns one minus Gini's coefficient, which is 1 if all songs are shown equally often."""
    shares = np.cumsum(np.sort(exposure)) / max(exposure.sum(), 1)
    return float((2 * shares.sum() - shares[-1]) / len(shares))


def reach(train: Dataset, result: Result) -> dict[str, float]:
    """Returns the share of songs in anyone's top 20, and their mean -log2(share of users)."""
    data = widened(train, result.unplayed)
    shown = np.bincount(result.tops.ravel() + 1, minlength=len(data.songs) + 1)[1:]
    bits = np.log2(len(data.users) / np.maximum(data.listeners, 1))
    novelty = (shown * bits).sum() / max(shown.sum(), 1)
    return {"coverage": float(np.mean(shown[_on_offer(train)] > 0)), "novelty": float(novelty)}


def contents(scoring: Scoring, results: Results) -> pd.DataFrame:
    """Returns the shares of each method's places that are hits, fill, or by a played artist."""
    rows = []
    for name, result, data, fans in _with_songs(scoring, results):
        artists = data.catalogue.lead_artist_codes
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


def comparable_tops(train: Dataset, results: Results) -> dict[str, np.ndarray]:
    """Returns each method's top 20s, with a number per song that is the same for all methods."""
    unplayed = {name: arrow(r.unplayed.songs) for name, r in results.items() if r.unplayed}
    tops = {name: result.tops for name, result in results.items()}
    for name, ids in unplayed.items():
        places = len(train.songs) + positions(ids, pa.chunked_array(unplayed.values()))
        numbers = np.concatenate([np.arange(len(train.songs)), places])
        tops[name] = np.where(tops[name] >= 0, numbers[tops[name]], -1)
    return tops


def overlap(lists: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Returns, for each pair of methods, the mean number of songs that their lists share."""
    rows = [(a, b, shared_songs(lists[a], lists[b]).mean()) for a, b in combinations(lists, 2)]
    return pd.DataFrame(rows, columns=["method", "other", "shared"])
