"""Fits HPF by zero-order collapsed inference (Asuncion et al., arXiv:1205.2662).

Under the paper's updates a pair votes for its own factor through both of its ends, which freezes
rare songs where they began. Here a pair's plays are shared out by what all the other pairs say.
Given their counts, theta and beta are Gamma. So with g the pair's own plays per factor:

    g  ~  E[theta without it] * E[beta without it]
       =  (shape(theta) - g) / rate(theta) * (shape(beta) - g) / rate(beta)

The sums of g per user and per song are the counts from which `gamma.py` updates both sides. The
rates keep the pair, since a zero in its place would count there just the same.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import membership
from recsys.dataset import Dataset
from recsys.methods.hpf.gamma import Block, Priors, Side, in_blocks, places_by_song

BLOCK_CELLS = 2**18
"""A temporary array holds this many numbers, so that it stays in the processor's cache."""
FOLD_IN_SWEEPS = 15
TINY = np.float32(1e-30)


def without(shapes: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Subtracts in place. Even rounded, a sum of positive numbers is no less than one of them."""
    shapes -= own
    return shapes


def share_out(rates: np.ndarray, plays: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Divides each pair's plays among the factors by rate, into `own`. Returns the rates' sums."""
    sums = rates @ np.ones(rates.shape[1], dtype=np.float32)
    if not sums.all():  # Beside a huge play count, rounding has swallowed a prior.
        rates += TINY
        return share_out(rates, plays, own)
    np.multiply(rates, (plays / sums)[:, None], out=own)
    return sums


class ArtistPrior:
    """A song's prior borrows the counts of its artist's other songs, by its share of listeners."""

    def __init__(self, data: Dataset, strength: float) -> None:
        self.artists = data.catalogue.artist_codes
        self.adder = membership(self.artists).T.tocsr()
        shares = data.listeners / np.bincount(self.artists, data.listeners)[self.artists]
        self.pulls = (strength * shares).astype(np.float32)[:, None]

    def with_borrowed(self, by_artist: np.ndarray, block: Block, counts: np.ndarray) -> np.ndarray:
        """Returns some songs' counts plus what they borrow from their artists' other songs."""
        others = without(by_artist.take(self.artists[block.rows], axis=0), counts)
        others *= self.pulls[block.rows]
        others += counts
        return others


class LeaveOneOut:
    """All pairs are updated at once, so the blocks' order and the threads change nothing."""

    check_every = 5

    def __init__(
        self,
        weights: csr_matrix,
        factors: int,
        priors: tuple[Priors, Priors],
        pool: Executor,
        artist_prior: ArtistPrior | None,
    ) -> None:
        self.y, self.size, self.factors = weights.data, weights.shape, factors
        self.priors, self.pool, self.artist_prior = priors, pool, artist_prior
        self.places = places_by_song(weights)
        self.user_blocks = in_blocks(weights, BLOCK_CELLS // factors, row_cost=1)
        self.song_blocks = in_blocks(self.places, 2 * BLOCK_CELLS // factors, row_cost=1)
        self.own = np.empty((weights.nnz, factors), dtype=np.float32)  # g
        self.rates = np.empty(weights.nnz, dtype=np.float32)

    def start(self, rng: np.random.Generator) -> None:
        """Each pair's plays are shared out at random, and users and songs have the same scale."""
        self.users = Side(self.size[0], self.factors, self.priors[0])
        self.songs = Side(self.size[1], self.factors, self.priors[1])
        self.songs.total += np.sqrt(self.y.sum(dtype=np.float64) / self.factors)
        rng.random(out=self.own, dtype=np.float32)
        self._update(lambda block: 1 - self.own[block.entries])

    def sweep(self) -> None:
        theta, beta = self.users.rate_row, self.songs.rate_row
        # Both rates are a column plus a row, so their product is one small matrix product.
        rows = np.stack([np.ones_like(theta), beta, theta, theta * beta])

        def rates_of(block: Block) -> np.ndarray:
            own = self.own[block.entries]
            rates = without(block.spread(self.users.shape), own)
            rates *= without(block.gather(self.songs.shape), own)
            xi, eta = block.spread(self.users.rate_column), block.gather(self.songs.rate_column)
            rates /= np.stack([xi * eta, xi, eta, np.ones_like(xi)]).T @ rows
            return rates

        self._update(rates_of)

    def _update(self, rates_of: Callable[[Block], np.ndarray]) -> None:
        def update_users(block: Block) -> np.ndarray:
            own, plays = self.own[block.entries], self.y[block.entries]
            self.rates[block.entries] = share_out(rates_of(block), plays, own)
            return self.users.update(block.rows, block.adder @ own, self.songs.total)

        self.users.set_total(self.pool.map(update_users, self.user_blocks))
        self.songs.set_total(self._update_songs())

    def _song_counts(self, block: Block) -> np.ndarray:
        return block.adder @ self.own.take(self.places.data[block.entries], axis=0, mode="clip")

    def _update_songs(self) -> Iterator[np.ndarray]:
        blocks = self.song_blocks
        counts = list(self.pool.map(self._song_counts, blocks))
        if self.artist_prior:
            with_borrowed = partial(
                self.artist_prior.with_borrowed, self.artist_prior.adder @ np.vstack(counts)
            )
            counts = list(self.pool.map(with_borrowed, blocks, counts))

        def update(block: Block, own: np.ndarray) -> np.ndarray:
            return self.songs.update(block.rows, own, self.users.total)

        return self.pool.map(update, blocks, counts)

    def fit_to_plays(self) -> float:
        """Returns the leave-one-out log likelihood, without the terms that both solvers share."""
        return float((self.y * np.log(self.rates)).sum(dtype=np.float64))


def fold_in(
    weights: csr_matrix, priors: Priors, songs: np.ndarray, song_total: np.ndarray
) -> tuple[Side, np.ndarray]:
    """Fits new users to the songs' E[beta]. Returns them and their pairs' plays per factor."""
    users = Side(weights.shape[0], songs.shape[1], priors)
    (block,) = in_blocks(weights, weights.nnz + 1, row_cost=0)
    theirs = songs[weights.indices]
    own = np.zeros_like(theirs)
    users.update(block.rows, block.adder @ own, song_total)
    for _ in range(FOLD_IN_SWEEPS):
        rates = without(block.spread(users.shape), own) / block.spread(users.rate(block.rows))
        share_out(rates * theirs, weights.data, own)
        users.update(block.rows, block.adder @ own, song_total)
    return users, own
