"""Fits HPF by the coordinate ascent of Gopalan, Hofman and Blei (arXiv:1311.1704).

A pair's responsibilities go as T * B, with T = exp E[ln theta] and B = exp E[ln beta]. With
R = y / (T . B) on the played pairs, they need no storage:

    U = T * (R B)        S = B * (R' T)

These are the counts from which `gamma.py` updates the users and the songs.
"""

from concurrent.futures import Executor

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import gammaln

from recsys.methods.hpf.gamma import Block, Priors, Side, in_blocks, places_by_song
from recsys.methods.hpf.special import exp_digamma, shape_terms

NOISE = 0.01
"""The start has this much noise. More leaves each rare song stuck in a random factor."""
BLOCK_CELLS = 2**20
"""A block of pairs holds this many numbers, so that it stays in the processor's cache."""
ROW_COST = 4
FOLD_IN_SWEEPS = 50


class GeometricSide(Side):
    """This side also keeps the geometric means: T for users, or B for songs."""

    def __init__(self, pattern: csr_matrix, factors: int, priors: Priors) -> None:
        super().__init__(pattern.shape[0], factors, priors)
        self.blocks = in_blocks(pattern, BLOCK_CELLS // factors, ROW_COST)
        # Each row is divided by exp(log_scale) against underflow. The scale cancels in R.
        self.geometric = np.ones_like(self.shape)
        self.log_scale = np.zeros_like(self.level)
        self.next_geometric = np.empty_like(self.geometric)

    def start(self, rng: np.random.Generator) -> None:
        """Begin near the prior, with a little noise to tell the factors apart."""
        self.geometric += rng.random(self.geometric.shape, dtype=np.float32) * np.float32(NOISE)
        self.total += len(self.level) * self.prior / self.level[0]

    def expected(self, block: Block, theirs: np.ndarray) -> np.ndarray:
        """Returns T . B on a block's played pairs."""
        return np.einsum("nk,nk->n", block.spread(self.geometric), theirs)

    def ascend(
        self, block: Block, ratio: np.ndarray, theirs: np.ndarray, their_total: np.ndarray
    ) -> np.ndarray:
        """Update a block of users from R and B, both per played pair."""
        rows = block.rows
        counts = block.weighted_sums(ratio, theirs)
        counts *= self.geometric[rows]
        total = self.update(rows, counts, their_total)
        numerator, self.log_scale[rows] = exp_digamma(self.shape[rows], self.prior)
        np.divide(numerator, self.rate(rows), out=self.next_geometric[rows])
        return total

    def end_sweep(self) -> None:
        """The new T takes effect only now, since both sides' updates use the one behind R."""
        self.geometric, self.next_geometric = self.next_geometric, self.geometric

    def prior_terms(self, block: Block) -> float:
        """Returns E[ln p] - E[ln q] of theta and xi, simplified for a xi that was just updated."""
        shape, level = self.shape[block.rows], self.level[block.rows].astype(np.float64)
        theta = shape_terms(shape, self.prior) - self.prior * np.log(self.rate(block.rows))
        per_user = (
            self.level_prior * np.log(self.level_prior_rate)
            - gammaln(self.level_prior)
            + gammaln(self.level_shape)
            - shape.shape[1] * gammaln(self.prior)
        )
        xi = per_user - self.level_shape * np.log(self.level_shape / level)
        return float(theta.sum(dtype=np.float64) + xi.sum())


class CoordinateAscent:
    check_every = 10
    """The ELBO is evaluated once in this many sweeps, as it costs about half a sweep."""

    def __init__(
        self, weights: csr_matrix, factors: int, priors: tuple[Priors, Priors], pool: Executor
    ) -> None:
        self.y, self.pool, self.places = weights.data, pool, places_by_song(weights)
        self.users = GeometricSide(weights, factors, priors[0])
        self.songs = GeometricSide(self.places, factors, priors[1])
        self.ratio = np.empty(weights.nnz, dtype=np.float32)

    def start(self, rng: np.random.Generator) -> None:
        self.users.start(rng)
        self.songs.start(rng)

    def sweep(self) -> None:
        # Users first: beta's rate must see the new theta, or the fit oscillates.
        self.users.set_total(self.pool.map(self._update_users, self.users.blocks))
        self.songs.set_total(self.pool.map(self._update_songs, self.songs.blocks))
        self.users.end_sweep()
        self.songs.end_sweep()

    def _update_users(self, block: Block) -> np.ndarray:
        theirs, ratio = block.gather(self.songs.geometric), self.ratio[block.entries]
        np.divide(self.y[block.entries], self.users.expected(block, theirs), out=ratio)
        return self.users.ascend(block, ratio, theirs, self.songs.total)

    def _update_songs(self, block: Block) -> np.ndarray:
        ratio = self.ratio.take(self.places.data[block.entries], mode="clip")
        return self.songs.ascend(block, ratio, block.gather(self.users.geometric), self.users.total)

    def fit_to_plays(self) -> float:
        """Returns the ELBO, without the terms that both solvers share."""
        elbo = sum(self.pool.map(self._log_rates, self.users.blocks))
        for side in (self.users, self.songs):
            elbo += sum(self.pool.map(side.prior_terms, side.blocks))
        return elbo

    def _log_rates(self, block: Block) -> float:
        logs = np.log(self.users.expected(block, block.gather(self.songs.geometric)))
        logs += block.spread(self.users.log_scale)
        logs += block.gather(self.songs.log_scale)
        return float((self.y[block.entries] * logs).sum(dtype=np.float64))


def fold_in(
    weights: csr_matrix, priors: Priors, songs: np.ndarray, song_total: np.ndarray
) -> tuple[Side, np.ndarray]:
    """Fits new users to the songs' B. Returns them and their pairs' plays per factor."""
    users = GeometricSide(weights, songs.shape[1], priors)
    for _ in range(FOLD_IN_SWEEPS):
        for block in users.blocks:
            theirs = block.gather(songs)
            ratio = weights.data[block.entries] / users.expected(block, theirs)
            users.ascend(block, ratio, theirs, song_total)
        users.end_sweep()
    counts = np.vstack([b.spread(users.geometric) * b.gather(songs) for b in users.blocks])
    return users, counts * (weights.data / counts.sum(axis=1))[:, None]
