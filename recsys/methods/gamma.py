"""The Gamma distributions of one side of HPF, users or songs, held in cache-sized blocks.

The special functions are float32 array arithmetic: SciPy's digamma and log-gamma would take
several times as long as all the rest of a sweep.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import gammaln

NOISE = 0.01
"""Of the start. More leaves each rare song stuck in a random factor."""
BLOCK_CELLS = 2**18
"""Numbers per temporary array, so that a block's work stays in the processor's cache."""
SMALLEST_EXPONENT = -25.0
"""Keeps the product of two results, each divided by a rate, a normal float32."""
FRACTION_SHIFT, FRACTION_SCALE = 1.0235, 4.3713
"""The last two constants of the continued fraction in `exp_digamma`."""


@dataclass(frozen=True)
class Block:
    """Some consecutive rows of a side, and their played pairs."""

    rows: slice
    entries: slice
    lengths: np.ndarray
    others: np.ndarray
    """Per pair, its row on the other side."""
    adder: csr_matrix
    """Rows by pairs: a weighted sum over each row's pairs."""

    def gather(self, values: np.ndarray) -> np.ndarray:
        """The other side's values per pair. One plain copy hides the memory's latency best."""
        return values.take(self.others, axis=0, mode="clip")

    def weighted_sums(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Per row, the sum over its pairs of each pair's weight times its values."""
        self.adder.data = weights
        return self.adder @ values


class Side:
    """The variational Gamma distributions of theta and xi, or of beta and eta.

    Comments use the users' symbols.
    """

    def __init__(
        self, pattern: csr_matrix, factors: int, prior: float, level_prior: float, level_mean: float
    ) -> None:
        count = pattern.shape[0]
        self.prior = prior  # a
        self.level_prior, self.level_prior_rate = level_prior, level_prior / level_mean  # a', a'/b'
        self.level_shape = level_prior + factors * prior
        self.level = np.full(count, level_mean, dtype=np.float32)  # E[xi]
        self.shape = np.ones((count, factors), dtype=np.float32)
        # The rate of theta is a column plus a row, so it is kept as those two.
        self.rate_column = np.ones(count, dtype=np.float32)
        self.rate_row = np.zeros(factors, dtype=np.float32)
        # T, with each row divided by exp(log_scale) against underflow. The scale cancels in R.
        self.geometric = np.ones((count, factors), dtype=np.float32)
        self.log_scale = np.zeros(count, dtype=np.float32)
        self.next_geometric = np.empty_like(self.geometric)
        self.total = np.zeros(factors)  # The sum of E[theta] over all users.
        self.blocks = _blocks(pattern, factors)

    def start(self, rng: np.random.Generator) -> None:
        """Begin near the prior, with a little noise to tell the factors apart."""
        self.geometric += rng.random(self.geometric.shape, dtype=np.float32) * np.float32(NOISE)
        self.total += len(self.level) * self.prior / self.level[0]

    def expected(self, block: Block, theirs: np.ndarray) -> np.ndarray:
        """T . B on a block's played pairs."""
        own = self.geometric[block.rows].repeat(block.lengths, axis=0)
        return np.einsum("nk,nk->n", own, theirs)

    def set_gamma(
        self, rows: slice, shape: np.ndarray, rate_column: np.ndarray, rate_row: np.ndarray
    ) -> np.ndarray:
        """Keep some rows' new shape and rate, and the T that follows. Returns the rate."""
        self.shape[rows] = shape
        self.rate_column[rows], self.rate_row = rate_column, rate_row.astype(np.float32)
        rate = self._rate(rows)
        numerator, self.log_scale[rows] = exp_digamma(shape, self.prior)
        np.divide(numerator, rate, out=self.next_geometric[rows])
        return rate

    def set_total(self, block_totals: Iterable[np.ndarray]) -> None:
        self.total = np.sum(list(block_totals), axis=0, dtype=np.float64)

    def end_sweep(self) -> None:
        """The new T takes effect only now, since both sides' updates use the one behind R."""
        self.geometric, self.next_geometric = self.next_geometric, self.geometric

    def _rate(self, rows: slice) -> np.ndarray:
        return self.rate_column[rows, None] + self.rate_row

    def mean(self) -> np.ndarray:
        return self.shape / self._rate(slice(None))

    def prior_terms(self, block: Block) -> float:
        """E[ln p] - E[ln q] of theta and xi, simplified for a xi that has just been updated."""
        shape, level = self.shape[block.rows], self.level[block.rows].astype(np.float64)
        theta = shape_terms(shape, self.prior) - self.prior * np.log(self._rate(block.rows))
        per_user = (
            self.level_prior * np.log(self.level_prior_rate)
            - gammaln(self.level_prior)
            + gammaln(self.level_shape)
            - shape.shape[1] * gammaln(self.prior)
        )
        xi = per_user - self.level_shape * np.log(self.level_shape / level)
        return float(theta.sum(dtype=np.float64) + xi.sum())


def _blocks(pattern: csr_matrix, factors: int) -> list[Block]:
    """Cut by work and not by thread count, so that sums, and the fit, are the same anywhere."""
    starts, count = pattern.indptr, pattern.shape[0]
    work = (starts / 4 + np.arange(count + 1)) * factors // BLOCK_CELLS
    edges = np.unique([0, *np.flatnonzero(np.diff(work)) + 1, count])
    counting = np.arange(np.diff(starts[edges]).max(), dtype=np.int32)
    blocks = []
    for first, end in pairwise(edges):
        own, entries = starts[first : end + 1] - starts[first], slice(starts[first], starts[end])
        adder = csr_matrix(
            (pattern.data[entries], counting[: own[-1]], own), (end - first, own[-1])
        )
        blocks.append(
            Block(slice(first, end), entries, np.diff(own), pattern.indices[entries], adder)
        )
    return blocks


def exp_digamma(x: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray | float]:
    """exp(digamma(x)) to a relative 2e-4, for x >= `least`, and the log of each row's divisor.

    It is exp(-1 / x) times exp(digamma(x + 1)), and the latter is close to a continued fraction
    whose last two constants make it exact at x = 0 and x = 1. Rows are divided by a common factor
    only if x can be so small that they would underflow.
    """
    value = x + np.float32(FRACTION_SHIFT)
    np.divide(np.float32(FRACTION_SCALE / 24), value, out=value)
    half_up = x + np.float32(0.5)
    value += half_up
    np.divide(np.float32(1 / 24), value, out=value)
    value += half_up
    exponent = np.divide(np.float32(-1), x, out=half_up)
    log_scale: np.ndarray | float = 0.0
    if -1 / least < SMALLEST_EXPONENT:
        log_scale = largest = exponent.max(axis=1)
        np.maximum(exponent - largest[:, None], SMALLEST_EXPONENT, out=exponent)
    value *= np.exp(exponent, out=exponent)
    return value, log_scale


def shape_terms(x: np.ndarray, prior: float) -> np.ndarray:
    """(prior - x) digamma(x) + ln Gamma(x) + x: a Gamma shape's part in the ELBO.

    Stirling's series at x + 2, with the terms that grow like x ln x cancelled by hand.
    """
    y, product = x + 2, x * (x + 1)
    inverse = 1 / y
    square = inverse * inverse
    digamma_rest = -0.5 * inverse - square * (1 / 12 - square / 120) - (x + x + 1) / product
    gamma_rest = inverse * (1 / 12 - square / 360) - np.log(product)
    constant = float(0.5 * np.log(2 * np.pi) - 2)
    return (prior + 1.5) * np.log(y) + (prior - x) * digamma_rest + gamma_rest + constant
