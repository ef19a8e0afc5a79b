"""Turns a song's year, genre, tags and numbers, which are called its traits, into a short vector.

All that is learned here comes from played songs, and goes by the names of tags and numbers. So it
holds for any song that comes out later.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, index, membership, positions, row_sums, take_rows
from recsys.data.names import folded
from recsys.dataset import Dataset
from recsys.methods.contract import State
from recsys.methods.weighting import unit_rows, weigh
from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks

KINDS = ("year", "genre", "tags", "numbers")
MOST_SONGS, MOST_USERS = 50_000, 50_000
"""The vectors are learned from at most so many of the most popular songs, and of the listeners."""
MOST_LABELS, LEAST_SONGS = 1000, 2
"""So many of the commonest years, genres and tags count, each if at least so many songs have it."""
MOST_DEVIATIONS = 5
"""A number counts as at most this many standard deviations from the mean."""
LEADING = 16
"""On average, this many of the directions that listeners keep to most get their full weight."""
LEAST_AGREEMENT = 1e-6
BLOCK_ROWS = 8192


@dataclass(frozen=True)
class Column:
    """Holds one kind of trait for all songs."""

    values: np.ndarray | csr_matrix
    names: pd.Index
    rows: np.ndarray
    """This is each song's row of `values`, or -1."""

    def table(self, songs: np.ndarray, names: pd.Index) -> np.ndarray:
        """Returns these songs by these names, with NaN for what is unknown."""
        rows, places = self.rows[songs], positions(names, self.names)
        is_found = places >= 0
        table = np.zeros((len(songs), len(names)), dtype=np.float32)
        if isinstance(self.values, csr_matrix):
            own = unit_rows(take_rows(self.values, rows)[:, places[is_found]])
            table[:, is_found] = own.toarray()
            table[row_sums(own) == 0] = np.nan
        else:
            table[:] = np.nan
            table[np.ix_(rows >= 0, is_found)] = self.values[rows[rows >= 0]][:, places[is_found]]
        return table

    def common_names(self, songs: np.ndarray) -> pd.Index:
        """Returns the names that enough of these songs have a value for."""
        rows = self.rows[songs]
        own = self.values[rows[rows >= 0]]
        if not isinstance(own, csr_matrix):
            return self.names[np.isfinite(own).sum(axis=0) >= LEAST_SONGS]
        counts = pd.Series(np.bincount(own.indices, minlength=len(self.names)), self.names)
        return counts[counts >= LEAST_SONGS].sort_index().nlargest(MOST_LABELS).index


def _column(data: Dataset, kind: str) -> Column | None:
    if kind in ("year", "genre"):
        if not data.catalogue.knows(f"{kind}s"):
            return None
        texts = arrow(data.catalogue.columns[f"{kind}s"]).dictionary_encode()
        labels = folded(texts.dictionary)
        names = pc.unique(labels)
        rows = np.where(pc.equal(labels, ""), -1, positions(labels, names))
        return Column(membership(np.arange(len(names))), index(names), rows[texts.indices])
    if (features := data.features) is None:
        return None
    rows = features.rows_of(data.songs)
    if kind == "tags":
        return Column(features.tags, features.tag_names, rows)
    # The values of a vector share its name, so each also gets its place.
    names = features.number_names.to_series()
    places = names.groupby(level=0).cumcount()
    keys = [f"{name}\t{place}" for name, place in zip(names, places, strict=True)]
    return Column(features.numbers, index(keys), rows)


def _standardised(table: np.ndarray, state: State, kind: str) -> np.ndarray:
    """Centres and scales a table in place. What is unknown becomes the mean, so it says nothing."""
    table -= state[f"{kind}.mean"]
    table[~np.isfinite(table)] = 0
    table /= state[f"{kind}.spread"]
    return np.clip(table, -MOST_DEVIATIONS, MOST_DEVIATIONS, out=table)


def learn_traits(
    data: Dataset, weights: Mapping[str, float], factors: int, seed: int, progress: Progress
) -> State:
    """Returns for each kind of trait its names, their scales and their projection onto vectors."""
    played = np.count_nonzero(data.listeners)
    songs = np.sort(data.by_popularity[: min(played, MOST_SONGS)])
    state: State = {}
    tables, gains = {}, []
    for kind in KINDS:
        column = _column(data, kind) if weights[kind] else None
        if column is None or not len(names := column.common_names(songs)):
            continue
        table, gain = column.table(songs, names), np.full(len(names), np.sqrt(weights[kind]))
        spread = np.ones(len(names))
        if kind == "numbers":
            spread = np.nanstd(table, axis=0, dtype=np.float64)
            vectors = pd.factorize(names.str.replace(r"\t\d+$", "", regex=True))[0]
            gain /= np.sqrt(np.bincount(vectors)[vectors])  # A vector counts as one number.
        state |= {
            f"{kind}.names": names,
            f"{kind}.mean": np.nanmean(table, axis=0, dtype=np.float64).astype(np.float32),
            f"{kind}.spread": np.where(spread > 0, spread, 1).astype(np.float32),
        }
        tables[kind] = _standardised(table, state, kind)
        gains.append(gain.astype(np.float32))
    if not tables:
        return state
    progress(0.3)
    gain, traits = np.concatenate(gains), np.hstack(list(tables.values()))
    traits *= gain
    users = np.sort(np.random.default_rng(seed).permutation(len(data.users))[:MOST_USERS])
    plays = weigh(data.plays[users][:, songs], "binary")
    projection = gain[:, None] * _directions(traits, plays, played / len(songs), factors)
    edges = np.cumsum([table.shape[1] for table in tables.values()])[:-1]
    for kind, own in zip(tables, np.split(projection.astype(np.float32), edges), strict=True):
        state[f"{kind}.projection"] = own
    return state


def _directions(traits: np.ndarray, plays: csr_matrix, stands_for: float, most: int) -> np.ndarray:
    """Returns traits by factors, whose product with its transpose takes the place of (FᵀF + I)⁻¹.

    Of that inverse, it keeps the directions in which one listener's songs agree with each other,
    and weighs each by the root of that agreement. Each song stands for so many played ones.
    """
    values, axes = np.linalg.eigh((traits.T @ traits).astype(np.float64))
    whitening = axes / np.sqrt(stands_for * np.maximum(values, 0) + 1)
    histories = unit_rows(plays)
    # A song always agrees with itself, so those pairs are taken out.
    own = np.bincount(histories.indices, histories.data**2, len(traits)).astype(np.float32)
    agreement = -((traits.T * own) @ traits).astype(np.float64)
    for users in blocks(histories.shape[0], BLOCK_ROWS):
        tastes = histories[users] @ traits
        agreement += tastes.T @ tastes
    values, axes = np.linalg.eigh(whitening.T @ agreement @ whitening)
    values, axes = values[::-1], axes[:, ::-1]
    kept = min(np.count_nonzero(values > LEAST_AGREEMENT), most)
    if not kept:
        return whitening[:, :0]
    weights = np.sqrt(values[:kept] / values[: min(kept, LEADING)].mean())
    return whitening @ axes[:, :kept] * np.sqrt(weights)


def trait_vectors(data: Dataset, state: State, first: int, progress: Progress) -> np.ndarray:
    """Returns a vector for each song from the index `first` on."""
    kinds = [kind for kind in KINDS if f"{kind}.projection" in state]
    width = state[f"{kinds[0]}.projection"].shape[1] if kinds else 0
    songs = np.arange(first, len(data.songs))
    vectors = np.zeros((len(songs), width), dtype=np.float32)
    for done, kind in enumerate(kinds):
        if (column := _column(data, kind)) is None:
            continue
        for rows in blocks(len(songs), BLOCK_ROWS):
            progress((done + rows.start / len(songs)) / len(kinds))
            table = _standardised(column.table(songs[rows], state[f"{kind}.names"]), state, kind)
            vectors[rows] += table @ state[f"{kind}.projection"]
    return vectors
