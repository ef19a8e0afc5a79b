"""Recommends what many people have played lately."""

import numpy as np

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.ages import by_age
from recsys.methods.method import Method, State, Terms
from recsys.methods.model import Model
from recsys.methods.weighting import half_life, weigh_faded
from recsys.ranking import DenseProduct
from recsys.ranking.fill import HALF_LIFE, recent_listeners
from recsys.runtime.progress import Progress

NO_TIMES = "This data has no times, so nothing fades, and these are the usual charts."


class Trending(Method):
    """Scores a song by its listeners, each of whom fades since they last played it.

    >>> len(recsys.Trending(half_life=7).fit(log).recommend("demo-007", n=5))
    5
    """

    name = "trending"
    label = "Trending"
    colour = "#5f7186"
    complexity = 1
    idea = (
        "Everybody gets what many people have played lately. It knows nothing about taste, "
        "so on a log with times it is the bar that a personal method has to clear."
    )
    formula = r"\mathrm{score}(u, i) = \sum_{v \text{ played } i} 2^{-t_{vi} / h}"
    symbols = "t is the days since listener v last played song i, and h the half-life."
    reason = "Its listeners, by when they last played it"
    needs = "times"
    block_users = 2048

    half_life: float = half_life(HALF_LIFE)

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        return {
            "listeners": recent_listeners(data, self.half_life)[:, None],
            "caveat": "" if data.events else NO_TIMES,
        }

    def score(self, model: Model, histories: Histories) -> DenseProduct:
        everybody = np.ones((len(histories.users), 1), np.float32)
        return DenseProduct(everybody, model.state["listeners"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        data = model.data
        weights = weigh_faded(data, "binary", self.half_life)
        own = np.flatnonzero(weights.indices == song)
        lasts = data.events.take(own).lasts if data.events else None
        return by_age(lasts, weights.data[own], data.now, "listener")
