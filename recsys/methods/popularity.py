"""Recommends the charts, which are one list for everybody."""

import numpy as np

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, State, Terms
from recsys.methods.model import Model
from recsys.params import choice
from recsys.ranking import DenseProduct
from recsys.runtime.progress import Progress


class Popularity(Method):
    """Recommends the songs with the most listeners, or the most plays.

    >>> len(recsys.Popularity(by="plays").fit(data).recommend("demo-007", n=5))
    5
    """

    name = "popularity"
    label = "Popularity"
    colour = "#8a8f98"
    complexity = 0
    idea = (
        "Everybody gets the most popular songs. "
        "It knows nothing about taste, so it is the bar that any other method has to clear."
    )
    formula = (
        r"\mathrm{score}(u, i) = \left|\{v : y_{vi} > 0\}\right| \;\text{ or }\; \sum_v y_{vi}"
    )
    symbols = "y is the play count of song i by listener v."
    reason = "How popular it is"
    presets = {"textbook": {"by": "plays"}}
    block_users = 2048

    by: str = choice(
        "listeners",
        {"listeners": "Listeners", "plays": "Plays"},
        label="Count",
        help="Counting plays lets one devoted fan push a song up the charts.",
    )

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        counts = data.listeners if self.by == "listeners" else data.song_plays
        return {"counts": counts.astype(np.float32)[:, None]}

    def score(self, model: Model, histories: Histories) -> DenseProduct:
        return DenseProduct(np.ones((len(histories.users), 1), np.float32), model.state["counts"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        return [(f"{self.by.capitalize()} in the training data", model.state["counts"][song, 0])]
