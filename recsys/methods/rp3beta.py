"""RP3beta (Paudel, Christoffel, Newell and Bernstein, 2016) is a three-step random walk."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_of_entries, with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, State, Terms, product_parts, song_terms
from recsys.methods.model import Model
from recsys.methods.nearest import memory_for, nearest_columns
from recsys.methods.weighting import weigh
from recsys.params import slider
from recsys.ranking import SparseProduct
from recsys.runtime.progress import Progress


class RP3beta(Method):
    """Recommends where a walk from a played song, through one of its listeners, most often ends.

    >>> len(recsys.RP3beta(beta=0.3).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "rp3beta"
    label = "RP3beta"
    colour = "#7a9a2e"
    complexity = 3
    idea = (
        "Walk at random from the listener to one of their songs, on to someone else who plays it, "
        "and on to one of that person's songs. Recommend where the walk most often ends, "
        "with the hits held back."
    )
    formula = (
        r"\mathrm{score}(u, i) = \frac{1}{d_i^{\beta}} \sum_{j \text{ played}}"
        r"\; \sum_{v \text{ plays } j \text{ and } i} (d_j\, d_v)^{-\alpha}"
    )
    symbols = "d is a song's number of listeners, or a listener's number of songs."
    reason = "The played songs from which walks reach it"
    likeness = "how often a walk through a shared listener leads from one song to the other"
    block_users = 1024
    fits_at_once = 1

    neighbours: int = slider(
        300, 1, 500, log=True, label="Ends kept", help="How many songs each song can lead to."
    )
    alpha: float = slider(
        0.5,
        0,
        2,
        step=0.05,
        most=4,
        label="Trust in narrow paths",
        help="Higher favours walks through rare songs and short histories. 1 is a plain walk.",
    )
    beta: float = slider(
        0.1,
        0,
        1,
        step=0.05,
        most=4,
        label="Brake on hits",
        help="Higher holds back songs with many listeners.",
    )

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        return {"ends": self._ends(data)}

    def learn_for(self, data: Dataset, histories: Histories) -> State:
        return {"ends": self._ends(data, only=histories.plays.indices)}

    def _ends(self, data: Dataset, only: np.ndarray | None = None) -> csr_matrix:
        plays, listeners = data.plays, data.listeners.astype(np.float64)
        # In a dot product of two columns, a listener's half weight meets itself.
        values = (data.history_lengths ** (-self.alpha / 2))[row_of_entries(plays)]
        values *= (listeners**-self.beta)[plays.indices]
        rescale = listeners ** (self.beta - self.alpha)
        return nearest_columns(with_values(plays, values), self.neighbours, rescale, only)

    def score(self, model: Model, histories: Histories) -> SparseProduct:
        return SparseProduct(weigh(histories.plays, "binary"), model.state["ends"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        return song_terms(model.data, *product_parts(self.score(model, history), song))

    def similar_songs(self, model: Model, song: int) -> csr_matrix:
        return model.state["ends"][song]

    def all_similar_songs(self, model: Model) -> csr_matrix:
        return model.state["ends"]

    def memory(self, data: Dataset) -> int:
        return memory_for(data, self.neighbours)
