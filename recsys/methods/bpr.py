"""Fits Bayesian Personalized Ranking, with `implicit`."""

import numpy as np
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.factors import FactorMethod, regularization, vector_length
from recsys.methods.method import State, Terms
from recsys.methods.model import Model
from recsys.methods.weighting import weigh
from recsys.params import slider
from recsys.runtime.progress import Progress


class BPR(FactorMethod):
    """Factorizes the plays so that played songs rank above unplayed ones.

    >>> len(recsys.BPR(factors=16).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "bpr"
    label = "BPR"
    colour = "#5bbfe0"
    complexity = 5
    idea = (
        "Bayesian Personalized Ranking draws a played and an unplayed song again and again, "
        "and nudges the listener's and the songs' vectors until the played one scores higher. "
        "It draws popular songs more often, which cancels popularity out, so that is added back."
    )
    formula = (
        r"\max_{p, q, b} \sum_{u,\, i \text{ played},\, j \text{ not}} "
        r"\ln \sigma\big(p_u \cdot (q_i - q_j) + b_i - b_j\big) - \lambda \lVert p, q, b \rVert^2"
    )
    symbols = (
        "p and q are the listeners' and the songs' vectors, b a song's appeal to anyone, σ the "
        "logistic function, and λ the regularization."
    )

    factors: int = vector_length(64)
    learning_rate: float = slider(
        0.05, 0.001, 0.2, log=True, label="Step size", help="How far each draw moves the vectors."
    )
    regularization: float = regularization(0.03, 0.0001, 0.5)
    iterations: int = slider(100, 1, 500, log=True, label="Sweeps", help="Passes over the data.")
    popularity: float = slider(
        0.5,
        0,
        2,
        step=0.05,
        label="Lean to popular songs",
        help="The fit learns what sets a listener apart from the charts. This adds them back.",
    )

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        solver = BayesianPersonalizedRanking(
            factors=self.factors,
            learning_rate=self.learning_rate,
            regularization=self.regularization,
            iterations=self.iterations,
            num_threads=1,  # Its threads race by design, and a seed must fix the result.
            random_state=seed,
        )
        solver.fit(
            weigh(data.plays, "binary"),
            show_progress=False,
            callback=lambda sweep, *_: progress((sweep + 1) / self.iterations),
        )
        # The last column is a song's bias, against a 1 for every user.
        # implicit draws the unplayed songs by popularity, so its scores leave that out.
        solver.item_factors[:, -1] += self.popularity * np.log(data.listeners)
        length = np.linalg.norm(solver.user_factors[:, :-1], axis=1).mean(keepdims=True)
        return {"users": solver.user_factors, "songs": solver.item_factors, "length": length}

    def fold_in(self, model: Model, weights: csr_matrix) -> np.ndarray:
        """Points a vector of the usual length at the played songs, as implicit has no fold-in."""
        users = weigh(weights, "binary") @ model.state["songs"]
        lengths = np.linalg.norm(users[:, :-1], axis=1, keepdims=True)
        users *= model.state["length"] / np.where(lengths > 0, lengths, 1)
        users[:, -1] = np.diff(weights.indptr) > 0
        return users

    def similarity_factors(self, model: Model) -> np.ndarray:
        return model.state["songs"][:, :-1]

    def shares(self, model: Model, history: Histories, song: int) -> np.ndarray:
        """Divides a score among the played songs as if the listener had been folded in."""
        played = model.state["songs"][history.plays.indices, :-1].astype(np.float64)
        scale = model.state["length"] / (np.linalg.norm(played.sum(axis=0)) or 1)
        return scale * played @ model.state["songs"][song, :-1]

    def general_terms(self, model: Model, history: Histories, song: int) -> Terms:
        bias = float(self.score(model, history).users[0, -1] * model.state["songs"][song, -1])
        label = "Its appeal" if bias > 0 else "Its lack of appeal"
        return [(f"{label} to listeners in general", bias)] if bias else []

    def memory(self, data: Dataset) -> int:
        return 16 * self.factors * sum(data.plays.shape) + 24 * data.plays.nnz
