"""Defines the forms in which a method hands over the scores of a block of users."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, issparse, sparray, spmatrix

from recsys.data.arrays import scale_rows
from recsys.errors import SonglabError, expect
from recsys.ranking.tiles import TileIndex


@dataclass(frozen=True, repr=False)
class SparseProduct:
    """Gives scores as `left @ right`, which is never held whole. Only scores above zero rank.

    `left` is sparse, with a row per user. `right` is sparse or dense, with a column per song.

    >>> recsys.SparseProduct(data.plays[:2], np.eye(len(data.songs))).shape == data.plays[:2].shape
    True
    """

    left: csr_matrix
    right: Any
    combine: str = "sum"
    """With "max", a song's largest term stands in place of the sum."""

    def __post_init__(self) -> None:
        expect(self.left, spmatrix | sparray, "A SparseProduct's left", "a sparse matrix")
        expect(self.right, spmatrix | sparray | np.ndarray, "A SparseProduct's right", "a matrix")
        if self.combine not in ("sum", "max"):
            raise SonglabError(f"combine must be sum or max, not '{self.combine}'.")
        _check_fit(self.left.shape, self.right.shape)

    def __repr__(self) -> str:
        return f"<SparseProduct of shape {self.shape}>"

    @property
    def shape(self) -> tuple[int, int]:
        return self.left.shape[0], self.right.shape[1]

    @property
    def has_dense_right(self) -> bool:
        return not issparse(self.right)

    def multiplied(self, users: slice) -> np.ndarray:
        """Returns some users' scores as an array. The right side must be dense."""
        left, right = self.left.tocsr()[users], np.asarray(self.right)
        if self.combine == "sum":
            return left @ right
        terms = (row.data[:, None] * right[row.indices] for row in csr_matrix(left))
        return np.array([own.max(axis=0, initial=0) for own in terms])


@dataclass(frozen=True, repr=False)
class DenseProduct:
    """Gives scores as `users @ songs.T`, which is never multiplied out.

    Every song is ranked, unless a user is all zeros. The ranker keeps an index of `songs`, and
    builds it anew whenever the numbers change.

    >>> recsys.DenseProduct(np.ones((2, 8)), np.ones((500, 8)))
    <DenseProduct of shape (2, 500)>
    """

    users: np.ndarray
    songs: np.ndarray
    index: TileIndex = field(default_factory=TileIndex, compare=False)
    """A model passes its own index here, so that one index serves all its blocks."""
    plus: SparseProduct | None = None
    """These scores are added. Both its sides are sparse, and have no entry below zero."""

    def __post_init__(self) -> None:
        expect(self.users, np.ndarray, "A DenseProduct's users", "a NumPy array")
        expect(self.songs, np.ndarray, "A DenseProduct's songs", "a NumPy array")
        _check_fit(self.users.shape, self.songs.shape[::-1])
        expect(self.plus, SparseProduct | None, "A DenseProduct's plus", "a SparseProduct")
        if (plus := self.plus) and (plus.shape != self.shape or plus.has_dense_right):
            raise SonglabError(f"A DenseProduct's plus must be sparse, of shape {self.shape}.")

    def __repr__(self) -> str:
        return f"<DenseProduct of shape {self.shape}>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.songs)


type Scores = SparseProduct | DenseProduct | spmatrix | sparray | np.ndarray
"""A plain sparse matrix ranks its entries above zero; a plain array ranks every song."""


def rows_of(scores: Scores, users: np.ndarray) -> Scores:
    """Returns the scores of some of the users, whose indices must be rising."""
    if len(users) == np.shape(scores)[0]:
        return scores
    if isinstance(scores, SparseProduct):
        return replace(scores, left=scores.left.tocsr()[users])
    if isinstance(scores, DenseProduct):
        plus = scores.plus and replace(scores.plus, left=scores.plus.left.tocsr()[users])
        return replace(scores, users=scores.users[users], plus=plus)
    return csr_matrix(scores)[users] if issparse(scores) else np.asarray(scores)[users]


def only_for(scores: Scores, is_kept: np.ndarray) -> Scores:
    """Returns the scores with none for some of the users, whose lists are then all fill.

    A plain array ranks every song for everybody, so it stays as it is.
    """
    if isinstance(scores, np.ndarray) or is_kept.all():
        return scores
    if isinstance(scores, DenseProduct):
        plus = scores.plus and replace(scores.plus, left=only_for(scores.plus.left, is_kept))
        return replace(scores, users=scores.users * is_kept[:, None], plus=plus)
    if isinstance(scores, SparseProduct):
        return replace(scores, left=only_for(scores.left, is_kept))
    return scale_rows(csr_matrix(scores), is_kept)


def _check_fit(left: tuple[int, ...], right: tuple[int, ...]) -> None:
    """Refuses shapes that cannot be multiplied, as the ranker's kernels do not check them."""
    if len(left) != 2 or len(right) != 2 or left[1] != right[0]:
        raise SonglabError(f"Matrices of the shapes {left} and {right} cannot be multiplied.")
