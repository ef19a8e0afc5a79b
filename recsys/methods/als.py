"""Fits alternating least squares for implicit feedback, with `implicit`."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

from recsys.data.arrays import with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.factors import FactorMethod, regularization, vector_length
from recsys.methods.method import State
from recsys.methods.model import Model
from recsys.methods.weighting import half_life, weigh_faded, weighting
from recsys.params import slider
from recsys.runtime.progress import Progress
from recsys.runtime.threads import one_blas_thread, threads


class ALS(FactorMethod):
    """Factorizes the weighted plays by alternating least squares.

    >>> len(recsys.ALS(factors=16).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "als"
    label = "ALS"
    colour = "#8d6fe0"
    complexity = 5
    idea = (
        "Alternating least squares gives every listener and song a short vector, so that their "
        "product is near 1 for played songs and near 0 for the rest. Played songs weigh more."
    )
    formula = (
        r"\min_{p, q} \sum_{u, i} (1 + \alpha x_{ui})\,([y_{ui} > 0] - p_u \cdot q_i)^2"
        r" + \lambda (\lVert p \rVert^2 + \lVert q \rVert^2)"
    )
    symbols = (
        "p and q are the listeners' and the songs' vectors, x the weighted plays, α the weight of"
        " played songs, and λ the regularization."
    )

    factors: int = vector_length(128)
    confidence: float = slider(
        40.0,
        0.1,
        500,
        log=True,
        label="Weight of played songs",
        help="How much more a played song counts than an unplayed one.",
    )
    regularization: float = regularization(130.0, 0.01, 1000)
    iterations: int = slider(
        10, 1, 100, log=True, tune=False, label="Sweeps", help="Passes over the data."
    )
    weighting: str = weighting()
    half_life: float = half_life()

    def weights(self, source: Dataset | Histories) -> csr_matrix:
        return weigh_faded(source, self.weighting, self.half_life)

    def _confidence(self, weights: csr_matrix) -> csr_matrix:
        """Returns each played pair's whole confidence, the 1 included, as implicit wants it."""
        return with_values(weights, 1 + np.float32(self.confidence) * weights.data)

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        with one_blas_thread():
            solver = AlternatingLeastSquares(
                factors=self.factors,
                regularization=self.regularization,
                iterations=self.iterations,
                num_threads=threads(),
                random_state=seed,
            )
            solver.fit(
                self._confidence(self.weights(data)),
                show_progress=False,
                callback=lambda sweep, *_: progress((sweep + 1) / self.iterations),
            )
            songs = solver.item_factors
            return {"users": solver.user_factors, "songs": songs, "gram": songs.T @ songs}

    def _normal_equations(self, model: Model, row: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
        """Returns the linear system for one listener's vector, and its right side song by song."""
        songs = model.state["songs"][row.indices].astype(np.float64)
        base = model.state["gram"] + self.regularization * np.eye(self.factors)
        return base + (songs.T * (row.data - 1)) @ songs, row.data[:, None] * songs

    def fold_in(self, model: Model, weights: csr_matrix) -> np.ndarray:
        users, confidence = np.zeros((weights.shape[0], self.factors)), self._confidence(weights)
        for user in np.flatnonzero(np.diff(weights.indptr)):
            system, right_sides = self._normal_equations(model, confidence[user])
            users[user] = np.linalg.solve(system, right_sides.sum(axis=0))
        return users

    def shares(self, model: Model, history: Histories, song: int) -> np.ndarray:
        """Divides a score among the played songs as in Hu, Koren and Volinsky, 2008, section 5."""
        system, right_sides = self._normal_equations(model, self._confidence(self.weights(history)))
        return right_sides @ np.linalg.solve(system, model.state["songs"][song])

    def memory(self, data: Dataset) -> int:
        return 16 * self.factors * sum(data.plays.shape) + 24 * data.plays.nnz
