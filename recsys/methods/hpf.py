"""Hierarchical Poisson Factorization (Gopalan, Hofman and Blei, arXiv:1311.1704).

The fit is the paper's coordinate ascent. With T = exp E[ln theta], B = exp E[ln beta] and
R = y / (T . B) on the played pairs, the responsibilities need no storage:

    shape(theta) = a + T * (R B)      rate(theta) = E[xi]  + sum over songs of E[beta]
    shape(beta)  = c + B * (R' T)     rate(beta)  = E[eta] + sum over users of E[theta]
    E[xi] = (a' + K a) / (a'/b' + sum over factors of E[theta]), and E[eta] likewise

Users and songs obey the same equations, so one function, `update`, serves both. `gamma.py` only
stores the distributions, and has their special functions.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import gammaln

from recsys.data.arrays import with_values
from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.methods.factors import FactorMethod
from recsys.methods.gamma import Block, Side
from recsys.methods.method import Convergence, State
from recsys.methods.model import Model
from recsys.methods.weighting import half_life, weigh_faded, weighting
from recsys.params import slider
from recsys.runtime.progress import Progress
from recsys.runtime.threads import threads

CHECK_EVERY = 10
"""Sweeps between two evaluations of the ELBO, which costs about half a sweep."""
EARLY_CHECKS = (1, 3)
"""So that the curve shows its steep start."""
ROUNDING = 1e-7
"""A relative gain that float32 cannot tell from none."""
FOLD_IN_SWEEPS = 50


def update(
    side: Side, block: Block, ratio: np.ndarray, theirs: np.ndarray, their_total: np.ndarray
) -> np.ndarray:
    """The paper's updates for a block of users: theta, and then xi. For songs, read beta and eta.

    `ratio` is R and `theirs` is B, both per played pair, and `their_total` is the sum of E[beta].
    Returns the block's sum of E[theta].
    """
    rows = block.rows
    shape = block.weighted_sums(ratio, theirs)
    shape *= side.geometric[rows]
    shape += side.prior
    rate = side.set_gamma(rows, shape, side.level[rows], their_total)
    mean = np.divide(shape, rate, out=shape)
    side.level[rows] = side.level_shape / (side.level_prior_rate + np.einsum("nk->n", mean))
    return np.einsum("nk->k", mean)


def _prior(default: float, label: str, help: str, tune: bool = False) -> Any:
    return slider(default, 0.01, 10, log=True, tune=tune, label=label, help=help)


class HPF(FactorMethod):
    """Hierarchical Poisson Factorization into `factors` taste groups.

    >>> len(recsys.HPF(factors=10).fit(data).recommend("demo-007", n=5))
    5
    """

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
    likeness = "the cosine of two songs' mixes of taste groups"
    rest = "Its appeal beyond these songs"
    presets = {"textbook": {"weighting": "raw", "user_shape": 0.3, "song_shape": 0.3}}

    factors: int = slider(
        30, 1, 200, log=True, label="Taste groups", help="How many factors describe the listening."
    )
    iterations: int = slider(
        50,
        1,
        1000,
        log=True,
        tune=False,
        label="Most sweeps",
        help="The fit stops after this many passes over the data, converged or not.",
    )
    tolerance: float = slider(
        1e-5,
        0,
        0.01,
        step=1e-6,
        log=True,
        tune=False,
        label="Stop when gains fall below",
        help="The relative gain in fit per sweep at which to stop early; 0 runs every sweep.",
    )
    weighting: str = weighting()
    half_life: float = half_life()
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

    def weights(self, source: Dataset | Histories) -> csr_matrix:
        return weigh_faded(source, self.weighting, self.half_life)

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        weights, rng = self.weights(data), np.random.default_rng(seed)
        # R' has the entries of R in another order; `transposed` holds each one's place in R.
        transposed = with_values(weights, np.arange(weights.nnz, dtype=np.int32)).T.tocsr()
        users, songs = self._users(weights), self._songs(transposed)
        users.start(rng)
        songs.start(rng)
        y, ratio = weights.data, np.empty(weights.nnz, dtype=np.float32)
        constant = gammaln(y + 1).sum(dtype=np.float64)
        trace: list[tuple[int, float]] = []

        def update_users(block: Block) -> np.ndarray:
            theirs = block.gather(songs.geometric)
            np.divide(y[block.entries], users.expected(block, theirs), out=ratio[block.entries])
            return update(users, block, ratio[block.entries], theirs, songs.total)

        def update_songs(block: Block) -> np.ndarray:
            ratios = ratio.take(transposed.data[block.entries], mode="clip")
            return update(songs, block, ratios, block.gather(users.geometric), users.total)

        def log_likelihood(block: Block) -> float:
            logs = np.log(users.expected(block, block.gather(songs.geometric)))
            logs += users.log_scale[block.rows].repeat(block.lengths)
            logs += block.gather(songs.log_scale)
            return float((y[block.entries] * logs).sum(dtype=np.float64))

        with ThreadPoolExecutor(threads()) as pool:
            for sweep in range(1, self.iterations + 1):
                progress((sweep - 1) / self.iterations)
                # Users first: beta's rate must see the new theta, or the fit oscillates.
                users.set_total(pool.map(update_users, users.blocks))
                songs.set_total(pool.map(update_songs, songs.blocks))
                users.end_sweep()
                songs.end_sweep()
                if sweep % CHECK_EVERY and sweep not in (*EARLY_CHECKS, self.iterations):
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
        """Gains are small and shrinking. They are small too while the factors are still alike."""
        if not self.tolerance or trace[-1][0] <= 2 * CHECK_EVERY:
            return False
        sweeps, elbo = np.transpose(trace[-3:])
        earlier, latest = np.diff(elbo) / np.diff(sweeps) / abs(elbo[-1])
        return bool(latest < self.tolerance and latest <= max(earlier, ROUNDING))

    def _users(self, pattern: csr_matrix) -> Side:
        priors = (self.user_shape, self.activity_shape, self.activity_mean)
        return Side(pattern, self.factors, *priors)

    def _songs(self, pattern: csr_matrix) -> Side:
        priors = (self.song_shape, self.popularity_shape, self.popularity_mean)
        return Side(pattern, self.factors, *priors)

    def fold_in(self, model: Model, weights: csr_matrix) -> np.ndarray:
        return self._folded_in(model, weights).mean()

    def shares(self, model: Model, weights: csr_matrix, song: int) -> np.ndarray:
        """The shape of theta is the prior plus each played song's responsibilities."""
        user = self._folded_in(model, weights)
        parts = user.geometric * model.state["song_geometric"][weights.indices].astype(np.float64)
        parts *= (weights.data / parts.sum(axis=1))[:, None]
        return parts @ (user.mean()[0] / user.shape[0] * model.state["songs"][song])

    def _folded_in(self, model: Model, weights: csr_matrix) -> Side:
        users, total = self._users(weights), model.state["song_total"]
        for _ in range(FOLD_IN_SWEEPS):
            for block in users.blocks:
                theirs = block.gather(model.state["song_geometric"])
                ratio = weights.data[block.entries] / users.expected(block, theirs)
                update(users, block, ratio, theirs, total)
            users.end_sweep()
        return users

    def taste_groups(self, model: Model) -> np.ndarray:
        return model.state["songs"]

    def taste_mix(self, model: Model, histories: Histories) -> np.ndarray:
        return self.score(model, histories).users * model.state["song_total"]

    def convergence(self, model: Model) -> Convergence:
        sweeps, elbo = model.state["elbo"].T
        about = (
            "The ELBO, a lower bound on how well the model explains the data, can only rise. "
            "HPF's scores are expected play counts. They are far below 1 because the fit counts "
            "every unplayed song as a zero. A fit to the played songs alone gives far larger ones."
        )
        measure = "Fit to the training data (ELBO)"
        return Convergence(sweeps.astype(int), elbo, measure, model.state["converged"], about)

    def memory(self, data: Dataset) -> int:
        return 24 * self.factors * sum(data.plays.shape) + 40 * data.plays.nnz
