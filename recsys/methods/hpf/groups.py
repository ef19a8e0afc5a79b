"""Restarts find many of the same taste groups. This tells which are the same."""

import numpy as np

TELLING_SONGS = 2000
"""So many of the most played songs are enough to recognise a factor by."""


def merger(songs: np.ndarray, by_popularity: np.ndarray, groups: int) -> np.ndarray:
    """Factors by at most so many groups, with 1 where a factor belongs to a group."""
    if songs.shape[1] == groups:
        return np.eye(groups, dtype=np.float32)
    from scipy.cluster.hierarchy import fcluster, ward

    # Unit vectors whose distances are Hellinger's, which a few hits do not dominate.
    weights = songs[by_popularity[:TELLING_SONGS]]
    roots = np.sqrt(weights / weights.sum(axis=0))
    squares = 2 - 2 * (roots.T @ roots)[np.triu_indices(songs.shape[1], 1)]
    labels = fcluster(ward(np.sqrt(np.maximum(squares, 0))), groups, "maxclust")
    return np.eye(labels.max(), dtype=np.float32)[labels - 1]
