"""Merges factors into taste groups, which are few enough for a person to read."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import keep_entries, membership, scale_rows, with_values
from recsys.methods.weighting import unit_rows

SONGS_COMPARED = 2000
"""Factors are compared on this many of the most played songs."""
SPARSE_GROUPS, LARGEST_COMPARED, REFINEMENTS = 36, 600, 2


def group_factors(songs: np.ndarray, by_popularity: np.ndarray, groups: int) -> np.ndarray:
    """Returns a matrix of factors by at most `groups` groups, with 1 where a factor belongs."""
    if songs.shape[1] == groups:
        return np.eye(groups, dtype=np.float32)
    # Unit vectors whose distances are Hellinger's, which a few hits do not dominate.
    weights = songs[by_popularity[:SONGS_COMPARED]]
    roots = np.sqrt(weights / weights.sum(axis=0))
    labels = _clusters(roots.T @ roots, groups)
    return np.eye(labels.max() + 1, dtype=np.float32)[labels]


def group_sparse_factors(songs: csr_matrix, plays: np.ndarray) -> csr_matrix:
    """Returns the same for factors by songs. The largest form the groups, and the rest join them.

    A factor that shares no song with any group stays outside.
    """
    roots = unit_rows(with_values(songs, np.sqrt(songs.data)))
    largest = roots[np.argsort(-plays, kind="stable")[:LARGEST_COMPARED]]
    centres = membership(_clusters((largest @ largest.T).toarray(), SPARSE_GROUPS)).T @ largest
    for _ in range(REFINEMENTS):
        likeness = roots @ unit_rows(centres.tocsr()).T.toarray()
        nearest = np.unique(likeness.argmax(axis=1), return_inverse=True)[1]
        groups = keep_entries(membership(nearest), likeness.max(axis=1) > 0)
        centres = scale_rows(groups, np.sqrt(plays)).T @ roots
    return groups


def _clusters(cosines: np.ndarray, most: int) -> np.ndarray:
    """Returns a label from 0 for each of some unit vectors, by Ward's method."""
    from scipy.cluster.hierarchy import fcluster, ward

    if len(cosines) <= most:
        return np.arange(len(cosines))
    squares = 2 - 2 * cosines[np.triu_indices(len(cosines), 1)]
    return fcluster(ward(np.sqrt(np.maximum(squares, 0))), most, "maxclust") - 1
