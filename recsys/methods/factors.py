"""What the factor models share: folding in new listeners, and explaining by played songs."""

from typing import ClassVar

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.methods.contract import Terms
from recsys.methods.method import Method
from recsys.methods.model import Model
from recsys.ranking import DenseProduct
from recsys.ranking.tiles import TileIndex


class FactorMethod(Method):
    """A method whose state holds `users` and `songs` factor matrices."""

    reason = "Because the listener plays these songs"
    rest: ClassVar[str]
    """What the part of a score is that no played song accounts for."""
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

    def shares(self, model: Model, history: Histories, song: int) -> np.ndarray:
        """For one history, what each played song adds to a song's score."""
        raise NotImplementedError

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        played, label = history.plays.indices, model.data.catalogue.label
        shares = self.shares(model, history, song) if len(played) else np.zeros(0)
        terms = [(label(own), float(share)) for own, share in zip(played, shares, strict=True)]
        rest = model.pair_score(history, song) - shares.sum()
        return [*terms, (self.rest, float(rest))] if rest else terms

    def vectors(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        return model.state["users"], model.state["songs"]

    def tastes(self, model: Model) -> np.ndarray:
        """Those of the songs' factors by which two songs are alike."""
        return model.state["songs"]

    def similar_songs(self, model: Model, song: int) -> np.ndarray:
        factors = self.tastes(model)
        lengths = _lengths(factors)
        return (np.einsum("ik,k->i", factors, factors[song]) / (lengths * lengths[song]))[None]

    def all_similar_songs(self, model: Model) -> DenseProduct:
        units = self.tastes(model) / _lengths(self.tastes(model))[:, None]
        return DenseProduct(units, units, TileIndex(is_fixed=True))


def _lengths(factors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.einsum("ik,ik->i", factors, factors))
    lengths[lengths == 0] = 1
    return lengths
