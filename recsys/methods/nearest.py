"""Finds each song's nearest other songs, with the help of `implicit`.

A song with one listener needs no pass over pairs: its similarity to any other is a single product.
On long histories most songs are such, so `implicit` gets only the shared ones.
"""

import numpy as np
from implicit.nearest_neighbours import NearestNeighboursScorer, all_pairs_knn
from scipy.sparse import csr_matrix, vstack

from recsys.data.arrays import keep_entries, row_of_entries
from recsys.dataset import Dataset
from recsys.ranking.compiled import kernel
from recsys.ranking.kernels import PRIORITY, Array, Csr, cut
from recsys.runtime.threads import blocks, in_parallel, threads

BLOCK_SONGS = 8192

Neighbours = tuple[Array, Array]
"""These are scores and columns, a fixed number per song. Unused slots come last and hold 0."""


def nearest_columns(
    weights: csr_matrix, neighbours: int, rescale: np.ndarray, only: np.ndarray | None = None
) -> csr_matrix:
    """Returns each column's largest dot products with other columns, times its `rescale`.

    With `only`, those rows are just the same, and all others are empty.
    """
    count = weights.shape[1]
    listeners = np.bincount(weights.indices, minlength=count)
    # implicit meets a listener's songs from the last to the first. With the rare ones last, which
    # weigh most, it has less to throw out again.
    shared = np.argsort(-listeners, kind="stable")[: np.count_nonzero(listeners > 1)]
    slots = min(neighbours + 1, len(shared))  # implicit counts the song itself.
    is_wanted = np.full(count, only is None)
    if only is not None:
        is_wanted[only] = True
        weights = weights[np.flatnonzero(weights @ is_wanted)]
    among_shared, asked = weights[:, shared].sorted_indices(), np.flatnonzero(is_wanted[shared])
    if only is None and slots:
        found = _every_row(among_shared, slots)
    else:
        found = _some_rows(among_shared, slots, asked)
    places = np.full(count, -1)
    places[shared[asked]] = np.arange(len(asked))

    # From its listeners, a shared song gets their lone songs, and a lone song gets all kinds.
    lone = keep_entries(weights, listeners[weights.indices] == 1)
    offers = _csr(_largest(vstack([lone, weights], format="csr"), neighbours + 1))
    by_song = weights.T.tocsr()
    by_song.indices[np.repeat(listeners == 1, np.diff(by_song.indptr))] += weights.shape[0]
    others = (np.diff(weights.indptr) - 1)[row_of_entries(weights)]
    room = np.minimum(np.bincount(weights.indices, others, count), neighbours) * is_wanted
    starts = np.append(0, np.cumsum(room, dtype=np.int64))
    columns, scores = np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32)
    inputs = (found, places, shared, _csr(by_song), offers, rescale)

    def merge(songs: slice) -> None:
        _merge(songs.start, songs.stop, *inputs, (starts, columns, scores))

    list(in_parallel(merge, blocks(count, BLOCK_SONGS)))
    nearest = csr_matrix((scores, columns, starts), shape=(count, count))
    nearest.eliminate_zeros()
    return nearest


def memory_for(data: Dataset, neighbours: int) -> int:
    songs, shared = len(data.songs), np.count_nonzero(data.listeners > 1)
    return (18 * shared + 8 * songs) * min(neighbours + 1, songs) + 100 * data.plays.nnz


def _every_row(weights: csr_matrix, slots: int) -> Neighbours:
    found = all_pairs_knn(weights, slots, num_threads=threads(), show_progress=False)
    return found.data.reshape(-1, slots), found.col.astype(np.int32, copy=False).reshape(-1, slots)


def _some_rows(weights: csr_matrix, slots: int, songs: np.ndarray) -> Neighbours:
    """Finds some songs' neighbours exactly as `all_pairs_knn` would, ties included."""
    scores, columns = np.zeros((len(songs), slots)), np.zeros((len(songs), slots), np.int32)
    by_song, square = weights[:, songs].T.tocsr(), weights.copy()
    square.resize(max(weights.shape), max(weights.shape))  # It takes the rows for the columns.
    scorer = NearestNeighboursScorer(square)
    for row in range(len(songs)):
        own = (by_song.indptr[row : row + 2], by_song.indices, by_song.data)
        ids, values = scorer.recommend(*own, K=slots, remove_own_likes=False)
        scores[row, : len(ids)], columns[row, : len(ids)] = values, ids
    return scores, columns


def _largest(matrix: csr_matrix, count: int) -> csr_matrix:
    """Keeps the `count` largest entries of each row. Of equal ones, the later stay."""
    rows, keep = row_of_entries(matrix), np.ones(matrix.nnz, dtype=bool)
    crowded = np.flatnonzero(np.diff(matrix.indptr)[rows] > count)
    rising = crowded[np.lexsort((matrix.data[crowded], rows[crowded]))]
    keep[rising] = crowded >= matrix.indptr[rows[crowded] + 1] - count
    return keep_entries(matrix, keep)


def _csr(matrix: csr_matrix) -> Csr:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data


@kernel
def _key(score: float, song: int) -> int:
    """Packs a score and a song into one integer that sorts by score and then by song."""
    return int(np.int64(np.float32(score).view(np.int32))) << 32 | song


@kernel
def _merge(
    first: int,
    end: int,
    found: Neighbours,
    places: Array,
    shared: Array,
    listeners: Csr,
    offers: Csr,
    rescale: Array,
    out: Csr,
) -> None:
    """Write each song's best of what implicit found and what its listeners offer."""
    starts, bits = out[0], out[2].view(np.int32)
    keys = np.empty(len(places), np.int64)  # No song comes twice.
    for song in range(first, end):
        room, count, place = starts[song + 1] - starts[song], 0, places[song]
        if room == 0:
            continue
        for slot in range(found[0].shape[1] if place >= 0 else 0):
            if found[0][place, slot] == 0:
                break
            other = shared[found[1][place, slot]]
            keys[count] = _key(found[0][place, slot] * rescale[song], other)
            count += other != song
        for entry in range(listeners[0][song], listeners[0][song + 1]):
            listener, weight = listeners[1][entry], listeners[2][entry]
            for at in range(offers[0][listener], offers[0][listener + 1]):
                keys[count] = _key(weight * offers[2][at] * rescale[song], offers[1][at])
                count += offers[1][at] != song
        if count > room:
            cut(keys, count, room)
        for at in range(min(count, room)):
            out[1][starts[song] + at], bits[starts[song] + at] = keys[at] & PRIORITY, keys[at] >> 32
