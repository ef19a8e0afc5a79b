"""What the factor models share: folding in new listeners, and naming factors."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.methods.inside import top_artists
from recsys.methods.method import Method, Terms
from recsys.methods.model import Model
from recsys.ranking import DenseProduct

NAMED_FACTORS = 7
"""In an explanation. Naming a factor takes a pass over the catalogue."""


class FactorMethod(Method):
    """A method whose state holds `users` and `songs` factor matrices."""

    reason = "The factors that the listener and the song share"
    likeness = "the cosine of two songs' factors"
    block_users = 1024

    def weights(self, source: Dataset | Histories) -> csr_matrix:
        """What the factors are fitted to."""
        return source.plays

    def fold_in(self, model: Model, weights: csr_matrix) -> np.ndarray:
        """Factors for histories that the fit has not seen, with the songs' factors held fixed."""
        raise NotImplementedError

    def score(self, model: Model, histories: Histories) -> DenseProduct:
        users = model.state["users"][histories.users]
        if (new := np.flatnonzero(~histories.as_fitted)).size:
            users[new] = self.fold_in(model, self.weights(histories)[new])
        return DenseProduct(users, model.state["songs"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        scores = self.score(model, history)
        taste = scores.users[0]
        values = taste * scores.songs[song]
        order = np.argsort(-np.abs(values))
        named, others = order[:NAMED_FACTORS], order[NAMED_FACTORS:]
        terms = [(self.factor_name(model, k, taste[k]), float(values[k])) for k in named]
        if len(others):
            terms.append((f"The other {len(others)} factors", float(values[others].sum())))
        return terms

    def similar_songs(self, model: Model, song: int) -> np.ndarray:
        return cosines(model.state["songs"], song)

    def factor_name(self, model: Model, factor: int, sign: float = 1) -> str:
        loadings = model.state["songs"][:, factor] * (-1 if sign < 0 else 1)
        return f"Factor {factor + 1}: {', '.join(top_artists(model.data, loadings, 3))}"


def cosines(factors: np.ndarray, song: int) -> np.ndarray:
    """One row: the cosine of a song's factors with each song's."""
    lengths = np.sqrt(np.einsum("ik,ik->i", factors, factors))
    lengths[lengths == 0] = 1
    return (np.einsum("ik,k->i", factors, factors[song]) / (lengths * lengths[song]))[None]
