"""Fits Hierarchical Poisson Factorization (Gopalan, Hofman and Blei, arXiv:1311.1704).

The model's own updates are in `gamma.py`. They take counts, which `paper.py` and
`leave_one_out.py` each work out in their way. Restarts stand side by side as further factors.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import gammaln

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.factors import FactorMethod
from recsys.methods.hpf import leave_one_out, paper
from recsys.methods.hpf.gamma import Priors, Side
from recsys.methods.hpf.groups import group_factors
from recsys.methods.method import Convergence, State
from recsys.methods.model import Model
from recsys.methods.weighting import half_life, weigh_faded, weighting
from recsys.params import choice, slider
from recsys.runtime.progress import Progress, stage
from recsys.runtime.threads import blocks, one_blas_thread, threads

EARLY_CHECKS = (1, 3)
"""The fit is also measured after these sweeps, so that its curve shows the steep start."""
FEWEST_SWEEPS = 21
ROUNDING = 1e-7
"""In float32, a relative gain this small cannot be told from none."""
WORK_BUDGET = 15 * 10**7
"""The automatic sizes aim to keep played pairs times factors times restarts below this."""
LARGE_PAIRS = 700_000
"""With more played pairs than this, the automatic size is one fit of FEWEST_FACTORS."""
FEWEST_FACTORS, MOST_FACTORS, PAPER_FACTORS = 40, 96, 30
MOST_RESTARTS = 10
SCREENING_SWEEPS = 30
USUAL_SHAPES = {"leave-one-out": (0.05, 0.012), "paper": (0.5, 0.5)}
"""The paper's exp(digamma) takes about a half off every count, so it needs broader priors."""
LEAVING_OUT = ("inference", "leave-one-out")

Solver = paper.CoordinateAscent | leave_one_out.LeaveOneOut
Trace = list[tuple[int, float]]


def _shape(label: str, help: str, side: int) -> Any:
    ours, papers = (USUAL_SHAPES[inference][side] for inference in ("leave-one-out", "paper"))
    help = f"{help} 0 is automatic: {ours}, or {papers} under the paper's updates."
    return slider(0.0, 0, 10, step=0.005, log=True, zero="Automatic", label=label, help=help)


def _prior(default: float, label: str, help: str) -> Any:
    return slider(default, 0.01, 10, log=True, tune=False, label=label, help=help)


class HPF(FactorMethod):
    """Explains the plays by `factors` taste groups, with Hierarchical Poisson Factorization.

    >>> len(recsys.HPF(factors=10).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "hpf"
    label = "HPF"
    colour = "#12a37f"
    complexity = 6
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
    reason = "The played songs that point to it"
    remainder_label = "Its appeal beyond these songs"
    presets = {
        "textbook": {
            "inference": "paper",
            "factors": 30,
            "tolerance": 1e-5,
            "weighting": "raw",
            "user_shape": 0.3,
            "song_shape": 0.3,
        }
    }

    inference: str = choice(
        "leave-one-out",
        {"leave-one-out": "Leave-one-out", "paper": "As in the paper"},
        tune=False,
        label="Way of fitting",
        help="Leave-one-out judges each play by all the others, which suits rarely played songs.",
    )
    restarts: int = slider(
        0,
        0,
        32,
        most=1000,
        zero="Automatic",
        tune=False,
        only_if=LEAVING_OUT,
        label="Restarts",
        help="Fits from different random starts, which are averaged. 0 is automatic: "
        f"{MOST_RESTARTS} on small data, and down to 1 on large.",
    )
    artist_weight: float = slider(
        1.0,
        0,
        5,
        step=0.25,
        only_if=LEAVING_OUT,
        label="Pull of the artist",
        help="How far a song leans to the taste groups of its artist's other songs.",
    )
    factors: int = slider(
        0,
        0,
        200,
        log=True,
        zero="Automatic",
        label="Taste groups",
        help=f"How many factors describe the listening. 0 is automatic: {MOST_FACTORS}, or "
        f"{FEWEST_FACTORS} on large data, or {PAPER_FACTORS} under the paper's updates.",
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
        2e-3,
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
    user_shape: float = _shape(
        "Breadth of a taste", "Prior a: lower gives each listener fewer groups.", side=0
    )
    song_shape: float = _shape(
        "Breadth of a song", "Prior c: lower puts each song in fewer groups.", side=1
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

    @property
    def _priors(self) -> tuple[Priors, Priors]:
        user, song = USUAL_SHAPES[self.inference]
        return (
            Priors(self.user_shape or user, self.activity_shape, self.activity_mean),
            Priors(self.song_shape or song, self.popularity_shape, self.popularity_mean),
        )

    def _factors(self, data: Dataset) -> int:
        if self.inference == "paper":
            return self.factors or PAPER_FACTORS
        return self.factors or (FEWEST_FACTORS if data.plays.nnz > LARGE_PAIRS else MOST_FACTORS)

    def _restarts(self, data: Dataset) -> int:
        if self.inference == "paper":
            return 1
        affordable = WORK_BUDGET // (self._factors(data) * data.plays.nnz)
        most = 1 if data.plays.nnz > LARGE_PAIRS else MOST_RESTARTS
        return self.restarts or int(np.clip(affordable, 1, most))

    @property
    def uses_artists(self) -> bool:
        return self.inference != "paper" and self.artist_weight > 0

    def for_sketch(self) -> Self:
        sweeps = min(self.iterations, SCREENING_SWEEPS)
        return self.with_values({"restarts": 1, "iterations": sweeps})

    def _solver(self, data: Dataset, pool: Executor) -> Solver:
        common = (self.weights(data), self._factors(data), self._priors, pool)
        if self.inference == "paper":
            return paper.CoordinateAscent(*common)
        borrows = self.uses_artists and data.catalogue.has_artists
        artist_prior = leave_one_out.ArtistPrior(data, self.artist_weight) if borrows else None
        return leave_one_out.LeaveOneOut(*common, artist_prior)

    @one_blas_thread()
    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        rng, restarts = np.random.default_rng(seed), self._restarts(data)
        factors = self._factors(data)
        width = restarts * factors
        users, songs = (np.empty((count, width), np.float32) for count in data.plays.shape)
        totals = np.empty(width)
        traces: list[Trace] = []
        with ThreadPoolExecutor(threads()) as pool:
            solver = self._solver(data, pool)
            for done, own in enumerate(blocks(width, factors)):
                solver.start(rng)
                step = stage(progress, done / restarts, (done + 1) / restarts)
                traces.append(self._run(solver, step))
                users[:, own], songs[:, own] = solver.users.mean() / restarts, solver.songs.mean()
                totals[own] = solver.songs.total
        state: State = {
            "users": users,
            "songs": songs,
            "song_total": totals,
            "groups": group_factors(songs, data.by_popularity, factors),
            "trace": np.array(traces[0]),
            "converged": self._converged(traces[0]),
        }
        if isinstance(solver, paper.CoordinateAscent):
            state["song_geometric"] = solver.songs.geometric
        return state

    def _run(self, solver: Solver, progress: Progress) -> Trace:
        """Sweeps until the fit converges or the sweeps run out, and returns how it improved."""
        trace: Trace = []
        constant = gammaln(solver.y + 1).sum(dtype=np.float64)
        for sweep in range(1, self.iterations + 1):
            progress((sweep - 1) / self.iterations)
            solver.sweep()
            if sweep % solver.check_every == 0 or sweep in (*EARLY_CHECKS, self.iterations):
                # Unplayed pairs count as zeros.
                expected = float(solver.users.total @ solver.songs.total)
                trace.append((sweep, solver.fit_to_plays() - expected - constant))
                if self._converged(trace):
                    break
        return trace

    def _converged(self, trace: Trace) -> bool:
        """Returns whether gains are small and shrinking. Early on they are small, but growing."""
        if not self.tolerance or trace[-1][0] < FEWEST_SWEEPS:
            return False
        sweeps, values = np.transpose(trace)
        gains = np.diff(values) / np.diff(sweeps) / abs(values[-1])
        is_past_peak = gains[-1] <= gains[-2] and gains.max() > self.tolerance
        return bool(gains[-1] < self.tolerance and (is_past_peak or abs(gains[-1]) <= ROUNDING))

    def _folded_in(self, model: Model, weights: csr_matrix) -> Iterator[tuple[Side, np.ndarray]]:
        """Yields for each restart the new users, and each played pair's plays per factor."""
        state, priors = model.state, self._priors[0]
        if self.inference == "paper":
            yield paper.fold_in(weights, priors, state["song_geometric"], state["song_total"])
            return
        for own in blocks(len(state["song_total"]), self._factors(model.data)):
            songs, total = state["songs"][:, own], state["song_total"][own]
            yield leave_one_out.fold_in(weights, priors, songs, total)

    def fold_in(self, model: Model, weights: csr_matrix) -> np.ndarray:
        means = [users.mean() for users, _ in self._folded_in(model, weights)]
        return np.hstack(means) / len(means)

    def shares(self, model: Model, history: Histories, song: int) -> np.ndarray:
        """Divides a score among the played songs by what each adds to the shape of theta."""
        folded = self._folded_in(model, self.weights(history))
        parts = np.hstack([own / (own.sum(axis=0) + users.prior) for users, own in folded])
        by_factor = self.score(model, history).users[0] * model.state["songs"][song]
        return parts.astype(np.float64) @ by_factor

    def taste_groups(self, model: Model) -> np.ndarray:
        state = model.state
        return state["songs"] @ (state["groups"] * state["users"].sum(axis=0)[:, None])

    def taste_mix(self, model: Model, histories: Histories) -> np.ndarray:
        state = model.state
        return self.score(model, histories).users * state["song_total"] @ state["groups"]

    def convergence(self, model: Model) -> Convergence:
        sweeps, values = model.state["trace"].T
        measure = "Fit to the training data (ELBO)"
        about = "The ELBO, a lower bound on how well the model explains the data, can only rise."
        if self.inference != "paper":
            measure = "Fit to plays left out (log likelihood)"
            about = "The curve is how well the first restart foresees each play from all others."
        about += (
            " HPF's scores are expected play counts. They are far below 1 because the fit counts "
            "every unplayed song as a zero. A fit to the played songs alone gives far larger ones."
        )
        return Convergence(sweeps.astype(int), values, measure, model.state["converged"], about)

    def memory(self, data: Dataset) -> int:
        rows, pairs = sum(data.plays.shape), data.plays.nnz
        if self.inference == "paper":
            return 24 * self._factors(data) * rows + 40 * pairs
        return (
            4 * self._factors(data) * (pairs + (2 * self._restarts(data) + 4) * rows) + 24 * pairs
        )
