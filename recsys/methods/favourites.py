"""Recommends the songs that a listener already plays."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.events import fading
from recsys.data.history import Histories
from recsys.data.uses import WITH_REPEATS
from recsys.dataset import Dataset
from recsys.methods.ages import by_age
from recsys.methods.method import Method, State, Terms
from recsys.methods.model import Model
from recsys.methods.weighting import faded_plays, half_life
from recsys.runtime.progress import Progress

ONLY_REPEATS = "It offers only songs that were played before, so a list of new songs is all fill."


class Favourites(Method):
    """Scores songs by the listener's own plays, which fade with age. It is for the target "all".

    >>> model = recsys.Favourites().fit(log.for_target("all"))
    >>> model.recommend("demo-007", n=1)["song"].isin(log.history("demo-007")["song"]).tolist()
    [True]
    """

    name = "favourites"
    label = "Favourites"
    colour = "#b08a2e"
    complexity = 1
    idea = (
        "Each listener gets the songs that they have played most, and most lately. People repeat "
        "themselves, so where repeats count, this is the bar that any other method has to clear."
    )
    formula = r"\mathrm{score}(u, i) = \sum_{\text{plays of } i \text{ by } u} 2^{-t / h}"
    symbols = "t is a play's age in days, and h the half-life."
    reason = "The listener's own plays of it"
    needs = "repeats"
    block_users = 2048

    half_life: float = half_life(21.0, refit=False)

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        return {"caveat": "" if data.target in WITH_REPEATS else ONLY_REPEATS}

    def score(self, model: Model, histories: Histories) -> csr_matrix:
        return faded_plays(histories, self.half_life)

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        own = np.flatnonzero(history.plays.indices == song)
        if not len(own):
            return []
        if history.events is None or not self.half_life:
            return by_age(None, history.plays.data[own], 0, "play", history.plays.data[own])
        _, times, counts = next(history.events.take(own).blocks())
        values = counts * fading(times, history.now, self.half_life)
        return by_age(times, values, int(history.now), "play", counts)
