"""What the factor models share: folding in new listeners, and naming factors."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.methods.base import Method, Model, Terms
from recsys.ranking import DenseProduct


class FactorMethod(Method):
    """A method whose state holds `users` and `songs` factor matrices."""

    reason = "The factors that the listener and the song share"
    block_users = 1024

    def fold_in(self, model: Model, plays: csr_matrix) -> np.ndarray:
        """Factors for histories that the fit has not seen, with the songs' factors held fixed."""
        raise NotImplementedError

    def score(self, model: Model, histories: Histories) -> DenseProduct:
        users = model.state["users"][histories.users]
        if (new := np.flatnonzero(~histories.as_fitted)).size:
            users[new] = self.fold_in(model, histories.plays[new])
        return DenseProduct(users, model.state["songs"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        scores = self.score(model, history)
        taste = scores.users[0]
        values = taste * scores.songs[song]
        # Naming a factor takes a pass over the catalogue, so only the largest terms get one.
        order = np.argsort(-np.abs(values))
        terms = [(self.factor_name(model, k, taste[k]), float(values[k])) for k in order[:7]]
        if len(order) > 7:
            terms.append((f"The other {len(order) - 7} factors", float(values[order[7:]].sum())))
        return terms

    def factor_name(self, model: Model, factor: int, sign: float = 1) -> str:
        loadings = model.state["songs"][:, factor] * (-1 if sign < 0 else 1)
        return f"Factor {factor + 1}: {', '.join(top_artists(model.data, loadings, 3))}"


def top_artists(data: Dataset, loadings: np.ndarray, count: int) -> list[str]:
    """The artists that carry most of the weight among a factor's strongest songs.

    Where no such song has an artist, the songs stand in for them.
    """
    strongest = np.argpartition(-loadings, min(200, len(loadings) - 1))[:200]
    strongest = strongest[np.lexsort((strongest, -loadings[strongest]))]
    weight: dict[str, float] = {}
    for artist, loading in zip(data.artists[strongest].tolist(), loadings[strongest], strict=True):
        if artist:
            weight[artist] = weight.get(artist, 0) + float(loading)
    artists = sorted(weight, key=lambda artist: -weight[artist])
    return artists[:count] or [data.song_label(song) for song in strongest[:count]]
