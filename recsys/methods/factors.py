"""Holds what the factor models share: folding in listeners, and explaining by played songs."""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, Terms, song_terms
from recsys.methods.model import Model
from recsys.params import slider
from recsys.ranking import DenseProduct
from recsys.ranking.tiles import TileIndex


def vector_length(default: int) -> Any:
    """Declares the number of factors."""
    help = "The length of each listener's and song's vector."
    return slider(default, 1, 256, log=True, label="Factors", help=help)


def regularization(default: float, low: float, high: float) -> Any:
    """Declares the penalty on long vectors."""
    help = "Higher keeps the vectors short, which guards against learning noise."
    return slider(default, low, high, log=True, label="Regularization", help=help)


class FactorMethod(Method):
    """This is the base of methods whose state holds `users` and `songs` factor matrices."""

    reason = "The played songs that speak for it, or against it"
    remainder_label: ClassVar[str] = "What cannot be traced to any one song"
    """This labels the part of a score that no played song accounts for."""
    likeness = "the cosine of two songs' factors"
    serves_newcomers = False
    block_users = 1024

    def weights(self, source: Dataset | Histories) -> csr_matrix:
        """Returns the matrix that the factors are fitted to."""
        return source.plays

    def fold_in(self, model: Model, weights: csr_matrix) -> np.ndarray:
        """Returns factors for histories that the fit has not seen, holding the songs' fixed."""
        raise NotImplementedError

    def score(self, model: Model, histories: Histories) -> DenseProduct:
        users = model.state["users"][histories.users]
        if (new := np.flatnonzero(~histories.as_fitted)).size:
            users[new] = self.fold_in(model, self.weights(histories)[new])
        return DenseProduct(users, model.state["songs"])

    def shares(self, model: Model, history: Histories, song: int) -> np.ndarray:
        """Returns what each played song of one history adds to a song's score."""
        raise NotImplementedError

    def general_terms(self, model: Model, history: Histories, song: int) -> Terms:
        """Returns the known parts of a score that do not come from the played songs."""
        return []

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        played = history.plays.indices
        shares = self.shares(model, history, song) if len(played) else np.zeros(0)
        terms = [*song_terms(model.data, played, shares), *self.general_terms(model, history, song)]
        rest = model.pair_score(history, song) - sum(term[1] for term in terms)
        return [*terms, (self.remainder_label, float(rest))] if rest else terms

    def vectors(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        return model.state["users"], model.state["songs"]

    def similarity_factors(self, model: Model) -> np.ndarray:
        """Returns the songs' factors that count when two songs are compared."""
        return model.state["songs"]

    def similar_songs(self, model: Model, song: int) -> np.ndarray:
        factors = self.similarity_factors(model)
        lengths = _lengths(factors)
        return (np.einsum("ik,k->i", factors, factors[song]) / (lengths * lengths[song]))[None]

    def all_similar_songs(self, model: Model) -> DenseProduct:
        factors = self.similarity_factors(model)
        units = factors / _lengths(factors)[:, None]
        return DenseProduct(units, units, TileIndex(is_fixed=True))


def _lengths(factors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ik,ik->i", factors, factors))
    lengths[lengths == 0] = 1
    return lengths
