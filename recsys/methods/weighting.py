"""Play counts to weights."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_sums, scale_rows, with_values
from recsys.params import choice

WEIGHTINGS = {
    "binary": "Played or not",
    "log": "Log of plays",
    "raw": "Play count",
    "relative": "Share of the user's plays",
}


def weighting(default: str = "binary") -> Any:
    """The parameter that most methods share."""
    return choice(
        default,
        WEIGHTINGS,
        label="Weight of a play",
        help="How much more a song counts when it is played again and again.",
    )


def weigh(plays: csr_matrix, how: str) -> csr_matrix:
    if how == "binary":
        return with_values(plays, np.ones(plays.nnz, dtype=np.float32))
    if how == "relative":
        return scale_rows(plays, 1 / np.maximum(row_sums(plays), 1))
    counts = plays.data.astype(np.float32)
    return with_values(plays, np.log1p(counts) if how == "log" else counts)


def unit_rows(weights: csr_matrix) -> csr_matrix:
    """Rows scaled to length 1, so that their dot products are cosines."""
    lengths = np.sqrt(row_sums(weights, np.square(weights.data, dtype=np.float64)))
    return scale_rows(weights, 1 / np.where(lengths > 0, lengths, 1))
