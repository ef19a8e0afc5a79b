"""Merges the factors of several restarts, which find many of the same taste groups."""

import numpy as np

SONGS_COMPARED = 2000
"""Factors are compared on this many of the most played songs."""


def group_factors(songs: np.ndarray, by_popularity: np.ndarray, groups: int) -> np.ndarray:
    """Returns a matrix of factors by at most `groups` groups, with 1 where a factor belongs."""
    if songs.shape[1] == groups:
        return np.eye(groups, dtype=np.float32)
    from scipy.cluster.hierarchy import fcluster, ward

    # Unit vectors whose distances are Hellinger's, which a few hits do not dominate.
    weights = songs[by_popularity[:SONGS_COMPARED]]
    roots = np.sqrt(weights / weights.sum(axis=0))
    squares = 2 - 2 * (roots.T @ roots)[np.triu_indices(songs.shape[1], 1)]
    labels = fcluster(ward(np.sqrt(np.maximum(squares, 0))), groups, "maxclust")
    return np.eye(labels.max(), dtype=np.float32)[labels - 1]
