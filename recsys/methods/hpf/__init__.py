"""Hierarchical Poisson Factorization (Gopalan, Hofman and Blei, arXiv:1311.1704).

This file picks the way of fitting, and hands every call on to it. `sparse.py` has the way for
thousands of factors, and `dense.py` those for up to a few hundred.
"""

from typing import Self

import numpy as np

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.contract import Vectors
from recsys.methods.hpf.dense import DenseHPF
from recsys.methods.hpf.settings import DENSE_FACTORS, Settings
from recsys.methods.hpf.sparse import SparseHPF
from recsys.methods.method import Convergence, State, Terms
from recsys.methods.model import Model
from recsys.ranking import Scores
from recsys.runtime.progress import Progress

SMALL_PAIRS = 100_000
"""Up to this many played pairs, a hundred factors are enough, and leave-one-out fits them best."""
SCREENING_SWEEPS = 30
SMALL_SCORES = (
    " HPF's scores are expected play counts. They are far below 1 because the fit counts "
    "every unplayed song as a zero. A fit to the played songs alone gives far larger ones."
)


class HPF(Settings):
    """Explains the plays by `factors` patterns, with Hierarchical Poisson Factorization.

    >>> len(recsys.HPF(factors=10).fit(data).recommend("demo-007", n=5))
    5
    """

    label = "HPF"
    colour = "#12a37f"
    complexity = 6
    idea = (
        "Hierarchical Poisson Factorization explains the play counts by patterns of taste. "
        "Each listener is a mix of patterns, each song belongs to some, and a song scores high "
        "where the two mixes meet. It also learns who listens a lot and which songs are hits."
    )
    formula = (
        r"y_{ui} \sim \mathrm{Poisson}(\theta_u \cdot \beta_i),\quad "
        r"\theta_{uk} \sim \mathrm{Gamma}(a, \xi_u),\quad \beta_{ik} \sim \mathrm{Gamma}(c, \eta_i)"
        r"\qquad \mathrm{score}(u, i) = \mathbb{E}[\theta_u] \cdot \mathbb{E}[\beta_i]"
    )
    symbols = (
        "y is a play count. θ and β are a listener's and a song's weights on the patterns, "
        "and ξ and η are their overall levels, each with a Gamma prior of its own."
    )
    likeness = (
        "the cosine of two songs' mixes of factors, on large data with caution about rare songs"
    )
    reason = "The played songs that point to it"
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

    def _samples(self, data: Dataset) -> bool:
        """Tells whether the fit to this data is by sampling."""
        if self.inference != "automatic":
            return self.inference == "sampling"
        return self.factors > DENSE_FACTORS if self.factors else data.plays.nnz > SMALL_PAIRS

    def _way(self, samples: bool) -> DenseHPF | SparseHPF:
        return (SparseHPF if samples else DenseHPF)().with_values(self.values())

    def _way_of(self, model: Model) -> DenseHPF | SparseHPF:
        """Returns the way that made a model. A stored one keeps it, whatever is automatic now."""
        return self._way(samples="shares" in model.state)

    def for_sketch(self) -> Self:
        if self.inference in ("automatic", "sampling"):
            return self.with_values({"restarts": 2})
        sweeps = min(self.iterations or SCREENING_SWEEPS, SCREENING_SWEEPS)
        return self.with_values({"restarts": 1, "iterations": sweeps})

    def memory(self, data: Dataset) -> int:
        return self._way(self._samples(data)).memory(data)

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        return self._way(self._samples(data)).learn(data, seed, progress)

    def score(self, model: Model, histories: Histories) -> Scores:
        return self._way_of(model).score(model, histories)

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        return self._way_of(model).explain(model, history, song)

    def vectors(self, model: Model) -> tuple[Vectors, Vectors]:
        return self._way_of(model).vectors(model)

    def similar_songs(self, model: Model, song: int) -> Scores:
        return self._way_of(model).similar_songs(model, song)

    def all_similar_songs(self, model: Model) -> Scores:
        return self._way_of(model).all_similar_songs(model)

    def taste_groups(self, model: Model) -> np.ndarray:
        return self._way_of(model).taste_groups(model)

    def taste_mix(self, model: Model, histories: Histories) -> np.ndarray:
        return self._way_of(model).taste_mix(model, histories)

    def convergence(self, model: Model) -> Convergence:
        found = self._way_of(model).convergence(model)
        return found._replace(about=found.about + SMALL_SCORES)
