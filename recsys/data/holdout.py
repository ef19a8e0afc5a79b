"""Choosing the rows to hide."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_of_entries
from recsys.errors import SonglabError


def choose(plays: csr_matrix, share: float, seed: int, by: str = "user") -> np.ndarray:
    """Flag the entries to hold out. The file's row order has no say in it."""
    if not 0 < share < 1:
        raise SonglabError(f"The held-out share must be above 0 and below 1, not {share}.")
    if by not in ("user", "row"):
        raise SonglabError(f"A split is by 'user' or by 'row', not by '{by}'.")
    draw = np.random.default_rng(seed).permutation(plays.nnz)
    if by == "row":
        return draw < min(int(share * plays.nnz + 0.5), plays.nnz - 1)
    lengths = np.diff(plays.indptr)
    hidden = np.minimum((share * lengths + 0.5).astype(np.int64), lengths - 1)
    # Sorting by (user, draw) lines each user's entries up at random; the first few are hidden.
    draw += row_of_entries(plays).astype(np.int64) << 32
    first_kept = np.sort(draw)[plays.indptr[:-1] + hidden]
    return draw < np.repeat(first_kept, lengths)
