"""Holds the Gamma distributions of users and songs, and the updates that both solvers share.

With U the plays of a user that each factor is responsible for:

    shape(theta) = a + U        rate(theta) = E[xi] + sum over songs of E[beta]
    E[xi] = (a' + K a) / (a'/b' + sum over factors of E[theta])

Songs obey the same equations, with beta, eta and c, so one class serves both sides.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import with_values


class Priors(NamedTuple):
    """Holds the priors of one side: a, a' and b' for users, or c, c' and d' for songs."""

    shape: float
    level_shape: float
    level_mean: float


@dataclass(frozen=True)
class Block:
    """Holds some consecutive rows of a side, and their played pairs."""

    rows: slice
    entries: slice
    lengths: np.ndarray
    others: np.ndarray
    """This is each pair's row on the other side."""
    adder: csr_matrix
    """Multiplying by this matrix of rows by pairs sums over each row's pairs."""

    def gather(self, values: np.ndarray) -> np.ndarray:
        """Returns the other side's values per pair. One plain copy hides memory latency best."""
        return values.take(self.others, axis=0, mode="clip")

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Returns this side's values, repeated for each pair of their row."""
        return values[self.rows].repeat(self.lengths, axis=0)

    def weighted_sums(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Returns for each row the sum over its pairs of weight times values."""
        self.adder.data = weights
        return self.adder @ values


class Side:
    """Holds the Gamma distributions of theta and xi for users, or of beta and eta for songs."""

    def __init__(self, count: int, factors: int, priors: Priors) -> None:
        self.prior = priors.shape  # a
        self.level_prior = priors.level_shape  # a'
        self.level_prior_rate = priors.level_shape / priors.level_mean  # a'/b'
        self.level_shape = priors.level_shape + factors * priors.shape
        self.level = np.full(count, priors.level_mean, dtype=np.float32)  # E[xi]
        self.shape = np.ones((count, factors), dtype=np.float32)
        # The rate of theta is a column plus a row, so it is kept as those two.
        self.rate_column = np.ones(count, dtype=np.float32)
        self.rate_row = np.zeros(factors, dtype=np.float32)
        self.total = np.zeros(factors)  # The sum of E[theta] over all users.

    def update(self, rows: slice, counts: np.ndarray, their_total: np.ndarray) -> np.ndarray:
        """Updates theta and xi from U and the sum of E[beta]. Returns the rows' summed E[theta]."""
        shape = np.add(counts, np.float32(self.prior), out=self.shape[rows])
        self.rate_column[rows], self.rate_row = self.level[rows], their_total.astype(np.float32)
        mean = np.divide(shape, self.rate(rows), out=counts)
        self.level[rows] = self.level_shape / (self.level_prior_rate + np.einsum("nk->n", mean))
        return np.einsum("nk->k", mean)

    def set_total(self, block_totals: Iterable[np.ndarray]) -> None:
        self.total = np.sum(list(block_totals), axis=0, dtype=np.float64)

    def rate(self, rows: slice) -> np.ndarray:
        return self.rate_column[rows, None] + self.rate_row

    def mean(self) -> np.ndarray:
        return self.shape / self.rate(slice(None))


def places_by_song(weights: csr_matrix) -> csr_matrix:
    """Returns a matrix of songs by users that holds each pair's place among the entries."""
    return with_values(weights, np.arange(weights.nnz, dtype=np.int32)).T.tocsr()


def in_blocks(pattern: csr_matrix, pairs: int, row_cost: int) -> list[Block]:
    """Cuts the rows into blocks of about `pairs` pairs, where a row adds `row_cost` to that.

    They are cut by work and not by thread count, so that sums, and the fit, are the same anywhere.
    """
    starts, count = pattern.indptr, pattern.shape[0]
    work = (starts + row_cost * np.arange(count + 1)) // max(pairs, 1)
    edges = np.unique([0, *np.flatnonzero(np.diff(work)) + 1, count])
    counting = np.arange(np.diff(starts[edges]).max(), dtype=np.int32)
    ones = np.ones(len(counting), dtype=np.float32)
    blocks = []
    for first, end in pairwise(edges):
        own, entries = starts[first : end + 1] - starts[first], slice(starts[first], starts[end])
        adder = csr_matrix((ones[: own[-1]], counting[: own[-1]], own), (end - first, own[-1]))
        blocks.append(
            Block(slice(first, end), entries, np.diff(own), pattern.indices[entries], adder)
        )
    return blocks
