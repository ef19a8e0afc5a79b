"""Each song's nearest others, from `implicit`."""

from functools import partial

import numpy as np
from implicit.nearest_neighbours import all_pairs_knn
from scipy.sparse import coo_matrix, csr_matrix, vstack

from recsys.data.arrays import scale_rows
from recsys.data.dataset import Dataset
from recsys.runtime.threads import blocks, in_parallel, threads

TRIM_CELLS = 2**19
"""Places of implicit's table that are trimmed at a time."""


def nearest_columns(weights: csr_matrix, neighbours: int, rescale: np.ndarray) -> csr_matrix:
    """Per column, its largest dot products with other columns, times its `rescale`."""
    count = weights.shape[1]
    slots = min(neighbours + 1, count)  # implicit counts the song itself.
    found = all_pairs_knn(weights, slots, num_threads=threads(), show_progress=False)
    # In blocks, since temporaries of the whole table's size would double the time.
    trim = partial(_neighbours, found, slots, rescale)
    pieces = list(in_parallel(trim, blocks(count, max(TRIM_CELLS // slots, 1))))
    del found, trim
    return vstack(pieces, format="csr")


def memory_for(data: Dataset, neighbours: int) -> int:
    songs = len(data.songs)
    return 26 * songs * min(neighbours + 1, songs) + 40 * data.plays.nnz


def _neighbours(found: coo_matrix, slots: int, rescale: np.ndarray, rows: slice) -> csr_matrix:
    """Some rows of implicit's table, in which each song has `slots` places. Unused ones hold 0."""
    scores, songs = (values.reshape(-1, slots)[rows] for values in (found.data, found.col))
    keep = (scores > 0) & (songs != np.arange(rows.start, rows.stop, dtype=np.int32)[:, None])
    # Where a song was pushed out of its own row, that row has one neighbour too many.
    crowded = np.flatnonzero(keep[:, -1])
    crowded = crowded[keep[crowded].all(axis=1)]
    keep[crowded, scores[crowded].argmin(axis=1)] = False
    kept = np.flatnonzero(keep)
    starts = np.searchsorted(kept, np.arange(len(scores) + 1) * slots)
    table = csr_matrix((scores.take(kept), songs.take(kept), starts), (len(scores), found.shape[1]))
    return scale_rows(table, rescale[rows])
