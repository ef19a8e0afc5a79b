"""The forms in which a method hands over the scores of a block of users."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, sparray, spmatrix


@dataclass(frozen=True)
class SparseProduct:
    """`left @ right`, never multiplied out. Songs that score above zero are ranked."""

    left: csr_matrix
    right: csr_matrix
    combine: str = "sum"
    """With "max", a song's largest term stands in place of the sum."""


@dataclass(frozen=True)
class DenseProduct:
    """`users @ songs.T`, never multiplied out. Every song is ranked, unless a user is all zeros.

    Pass the same `songs` array on every call: the ranker keeps an index of it.
    """

    users: np.ndarray
    songs: np.ndarray


Scores = SparseProduct | DenseProduct | spmatrix | sparray | np.ndarray
"""A plain sparse matrix ranks its entries above zero; a plain array ranks every song."""
