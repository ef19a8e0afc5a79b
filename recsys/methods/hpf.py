"""Hierarchical Poisson Factorization (Gopalan, Hofman and Blei, arXiv:1311.1704).

The fit is the paper's coordinate ascent. With T = exp E[ln theta], B = exp E[ln beta] and
R = y / (T . B) on the played pairs, the responsibilities need no storage:

    shape(theta) = a + T * (R B)      rate(theta) = E[xi]  + sum over songs of E[beta]
    shape(beta)  = c + B * (R' T)     rate(beta)  = E[eta] + sum over users of E[theta]

Users and songs obey the same equations, so one class, `Side`, serves both.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import gammaln

from recsys.data.arrays import with_values
from recsys.data.dataset import Dataset
from recsys.methods.base import Model, State
from recsys.methods.factors import FactorMethod
from recsys.methods.gamma import exp_digamma, shape_terms
from recsys.methods.weighting import weigh, weighting
from recsys.params import slider
from recsys.work import Progress, threads

CHECK_EVERY = 10
"""Sweeps between two evaluations of the ELBO, which costs about half a sweep."""
FOLD_IN_SWEEPS = 50
NOISE = 0.01
BLOCK_CELLS = 2**17
"""Numbers per temporary array, so that a block's work stays in the processor's cache."""


def _prior(default: float, label: str, help: str, tune: bool = False) -> Any:
    return slider(default, 0.01, 10, log=True, tune=tune, label=label, help=help)


class HPF(FactorMethod):
    name = "hpf"
    label = "HPF"
    colour = "#12a37f"
    idea = (
        "Hierarchical Poisson Factorization explains the play counts by a few taste groups. "
        "Each listener is a mix of groups, each song belongs to groups, and a song scores high "
        "where the two mixes meet. It also learns who listens a lot and which songs are hits."
    )
    formula = (
        r"y_{ui} \sim \mathrm{Poisson}(\theta_u \cdot \beta_i),\quad "
        r"\theta_{uk} \sim \mathrm{Gamma}(a, \xi_u),\quad \beta_{ik} \sim \mathrm{Gamma}(c, \eta_i)"
        r"\qquad \mathrm{score}(u, i) = \mathbb{E}[\theta_u] \cdot \mathbb{E}[\beta_i]"
    )
    symbols = (
        "y is a play count. θ and β are a listener's and a song's weights on the taste groups, "
        "and ξ and η are their overall levels, each with a Gamma prior of its own."
    )
    presets = {"textbook": {"weighting": "raw", "user_shape": 0.3, "song_shape": 0.3}}

    factors: int = slider(
        30, 1, 200, log=True, label="Taste groups", help="How many factors describe the listening."
    )
    iterations: int = slider(
        60,
        1,
        1000,
        log=True,
        tune=False,
        label="Most sweeps",
        help="The fit stops after this many passes over the data, converged or not.",
    )
    tolerance: float = slider(
        1e-4,
        0,
        0.01,
        step=1e-6,
        log=True,
        tune=False,
        label="Stop when gains fall below",
        help="The relative gain in fit per sweep at which to stop early; 0 runs every sweep.",
    )
    weighting: str = weighting()
    user_shape: float = _prior(
        0.5, "Breadth of a taste", "Prior a: lower gives each listener fewer groups.", tune=True
    )
    song_shape: float = _prior(
        0.5, "Breadth of a song", "Prior c: lower puts each song in fewer groups.", tune=True
    )
    activity_shape: float = _prior(
        0.3, "Likeness of listeners' activity", "Prior a': higher expects all to listen as much."
    )
    activity_mean: float = _prior(
        1.0, "Damping of listeners' activity", "Prior b': higher expects smaller listener factors."
    )
    popularity_shape: float = _prior(
        0.3, "Likeness of songs' popularity", "Prior c': higher expects all to be as popular."
    )
    popularity_mean: float = _prior(
        1.0, "Damping of songs' popularity", "Prior d': higher expects smaller song factors."
    )

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        weights, rng = weigh(data.plays, self.weighting), np.random.default_rng(seed)
        # R' has the entries of R in another order; `transposed` holds each one's place in R.
        transposed = with_values(weights, np.arange(weights.nnz, dtype=np.int32)).T.tocsr()
        users, songs = self._users(weights), self._songs(transposed)
        users.start(rng)
        songs.start(rng)
        ratio = np.empty(weights.nnz, dtype=np.float32)
        constant = gammaln(weights.data + 1).sum(dtype=np.float64)
        trace: list[tuple[int, float]] = []

        def update_users(block: Block) -> np.ndarray:
            expected = users.expected(block, songs.geometric)
            np.divide(weights.data[block.entries], expected, out=ratio[block.entries])
            return users.update(block, ratio[block.entries], songs.geometric, songs.total)

        def update_songs(block: Block) -> np.ndarray:
            ratios = ratio.take(transposed.data[block.entries], mode="clip")
            return songs.update(block, ratios, users.previous, users.total)

        def log_likelihood(block: Block) -> float:
            logs = np.log(users.expected(block, songs.geometric))
            logs += users.log_scale[block.rows].repeat(block.lengths)
            logs += songs.log_scale[block.pattern.indices]
            return float((weights.data[block.entries] * logs).sum(dtype=np.float64))

        with ThreadPoolExecutor(threads()) as pool:
            for sweep in range(1, self.iterations + 1):
                progress((sweep - 1) / self.iterations)
                # Users first: beta's rate must see the new theta, or the fit oscillates.
                users.advance(list(pool.map(update_users, users.blocks)))
                songs.advance(list(pool.map(update_songs, songs.blocks)))
                if sweep % CHECK_EVERY and sweep not in (1, 3, self.iterations):
                    continue
                elbo = sum(pool.map(log_likelihood, users.blocks)) - constant
                elbo -= float(users.total @ songs.total)  # The unplayed pairs count as zeros.
                for side in (users, songs):
                    elbo += sum(pool.map(side.prior_terms, side.blocks))
                trace.append((sweep, elbo))
                if self._converged(trace):
                    break
        return {
            "users": users.mean(),
            "songs": songs.mean(),
            "song_geometric": songs.geometric,
            "song_total": songs.total,
            "elbo": np.array(trace),
            "converged": self._converged(trace),
        }

    def _converged(self, trace: list[tuple[int, float]]) -> bool:
        # The first sweeps gain little too, while the factors are still alike.
        if not self.tolerance or trace[-1][0] <= 2 * CHECK_EVERY:
            return False
        (then, before), (now, after) = trace[-2:]
        return after - before < self.tolerance * abs(before) * (now - then)

    def _users(self, pattern: csr_matrix) -> "Side":
        priors = (self.user_shape, self.activity_shape, self.activity_mean)
        return Side(pattern, self.factors, *priors)

    def _songs(self, pattern: csr_matrix) -> "Side":
        priors = (self.song_shape, self.popularity_shape, self.popularity_mean)
        return Side(pattern, self.factors, *priors)

    def fold_in(self, model: Model, plays: csr_matrix) -> np.ndarray:
        weights, state = weigh(plays, self.weighting), model.state
        users = self._users(weights)
        for _ in range(FOLD_IN_SWEEPS):
            totals = []
            for block in users.blocks:
                ratio = weights.data[block.entries] / users.expected(block, state["song_geometric"])
                totals.append(
                    users.update(block, ratio, state["song_geometric"], state["song_total"])
                )
            users.advance(totals)
        return users.mean()

    def memory(self, data: Dataset) -> int:
        return 24 * self.factors * sum(data.plays.shape) + 40 * data.plays.nnz


@dataclass(frozen=True)
class Block:
    """Some consecutive rows of a side, and their played pairs."""

    rows: slice
    entries: slice
    lengths: np.ndarray
    pattern: csr_matrix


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
        self.previous = np.empty_like(self.geometric)
        self.total = np.zeros(factors)  # The sum of E[theta] over all users.
        self.blocks = _blocks(pattern, factors)

    def start(self, rng: np.random.Generator) -> None:
        """Begin near the prior, with a little noise to tell the factors apart."""
        self.geometric += rng.random(self.geometric.shape, dtype=np.float32) * np.float32(NOISE)
        self.total += len(self.level) * self.prior / self.level[0]

    def expected(self, block: Block, other: np.ndarray) -> np.ndarray:
        """T . B on a block's played pairs."""
        own = self.geometric[block.rows].repeat(block.lengths, axis=0)
        return np.einsum("nk,nk->n", own, other.take(block.pattern.indices, axis=0, mode="clip"))

    def update(
        self, block: Block, ratio: np.ndarray, other: np.ndarray, other_total: np.ndarray
    ) -> np.ndarray:
        """Update theta and then xi for a block. Returns the block's sum of E[theta]."""
        rows = block.rows
        block.pattern.data = ratio
        shape = np.multiply(block.pattern @ other, self.geometric[rows], out=self.shape[rows])
        shape += self.prior
        self.rate_column[rows], self.rate_row = self.level[rows], other_total.astype(np.float32)
        rate = self._rate(rows)
        geometric, self.log_scale[rows] = exp_digamma(shape, self.prior)
        np.divide(geometric, rate, out=self.previous[rows])
        mean = np.divide(shape, rate, out=rate)
        self.level[rows] = self.level_shape / (self.level_prior_rate + np.einsum("nk->n", mean))
        return np.einsum("nk->k", mean)

    def advance(self, totals: list[np.ndarray]) -> None:
        """End a half-sweep. The T that R was computed from stays on hand as `previous`."""
        self.geometric, self.previous = self.previous, self.geometric
        self.total = np.sum(totals, axis=0, dtype=np.float64)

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
    return [
        Block(slice(a, b), slice(starts[a], starts[b]), np.diff(starts[a : b + 1]), pattern[a:b])
        for a, b in pairwise(edges)
    ]
