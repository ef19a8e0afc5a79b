"""Fits and uses an HPF in which every listener and song has a value for every factor.

The model's own updates are in `gamma.py`. They take counts, which `paper.py` and
`leave_one_out.py` each work out in their way. Restarts stand side by side as further factors.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import gammaln

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.factors import FactorMethod
from recsys.methods.hpf import leave_one_out, paper
from recsys.methods.hpf.gamma import Priors, Side
from recsys.methods.hpf.groups import group_factors
from recsys.methods.hpf.settings import REMAINDER, Settings
from recsys.methods.method import Convergence, State
from recsys.methods.model import Model
from recsys.runtime.progress import Progress, stage
from recsys.runtime.threads import blocks, one_blas_thread, threads

EARLY_CHECKS = (1, 3)
"""The fit is also measured after these sweeps, so that its curve shows the steep start."""
FEWEST_SWEEPS, MOST_SWEEPS = 21, 50
ROUNDING = 1e-7
"""In float32, a relative gain this small cannot be told from none."""
WORK_BUDGET = 15 * 10**7
"""The automatic sizes aim to keep played pairs times factors times restarts below this."""
LARGE_PAIRS = 700_000
"""With more played pairs than this, the automatic size is one fit of FEWEST_FACTORS."""
FEWEST_FACTORS, MOST_FACTORS, PAPER_FACTORS = 40, 96, 30
MOST_RESTARTS = 10
USUAL_SHAPES, PAPER_SHAPES = (0.05, 0.012), (0.5, 0.5)
"""The paper's exp(digamma) takes about a half off every count, so it needs broader priors."""

Solver = paper.CoordinateAscent | leave_one_out.LeaveOneOut
Trace = list[tuple[int, float]]


class DenseHPF(Settings, FactorMethod):
    """This is HPF by the paper's updates, or else by leave-one-out updates."""

    remainder_label = REMAINDER

    @property
    def _priors(self) -> tuple[Priors, Priors]:
        return self.priors(*(PAPER_SHAPES if self.inference == "paper" else USUAL_SHAPES))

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
        most = self.iterations or MOST_SWEEPS
        for sweep in range(1, most + 1):
            progress((sweep - 1) / most)
            solver.sweep()
            if sweep % solver.check_every == 0 or sweep in (*EARLY_CHECKS, most):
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
        return Convergence(sweeps.astype(int), values, measure, model.state["converged"], about)

    def memory(self, data: Dataset) -> int:
        rows, pairs = sum(data.plays.shape), data.plays.nnz
        if self.inference == "paper":
            return 24 * self._factors(data) * rows + 40 * pairs
        return (
            4 * self._factors(data) * (pairs + (2 * self._restarts(data) + 4) * rows) + 24 * pairs
        )
