"""Recommends songs that share listeners with the songs in a history."""

from typing import Self

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, State, Terms, product_parts, song_terms
from recsys.methods.model import Model
from recsys.methods.nearest import memory_for, nearest_columns
from recsys.methods.weighting import half_life, shrinkage, weigh, weigh_faded, weighting
from recsys.params import choice, slider
from recsys.ranking import SparseProduct
from recsys.runtime.progress import Progress


class ItemItem(Method):
    """Each played song votes for the `neighbours` songs that share most listeners with it.

    >>> len(recsys.ItemItem(neighbours=50, shrinkage=5).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "item-item"
    label = "Item-item"
    colour = "#2f86d6"
    complexity = 2
    idea = (
        "Two songs are similar when the same people play both. "
        "Each song in a history votes for the songs most similar to it."
    )
    formula = (
        r"s(j, i) = \frac{G_{ji}}{(G_{jj} + h)^{a}\,(G_{ii} + h)^{1 - a}},\quad G = X^\top X"
        r"\qquad \mathrm{score}(u, i) = \sum_{j \text{ played}} s(j, i)"
    )
    symbols = (
        "X holds the weighted plays, h is the caution with rare songs, and a the lean to popular "
        "ones."
    )
    reason = "The played songs that point to it"
    likeness = "the cosine of the listeners whom two songs share, with its caution about rare songs"
    presets = {
        "textbook": {
            "weighting": "relative",
            "neighbours": 500,
            "asymmetry": 0.5,
            "shrinkage": 0,
            "combine": "max",
        },
        "textbook-dot": {"similarity": "dot"},
    }
    block_users = 1024
    fits_at_once = 1  # implicit takes much memory, and cannot be stopped once it has begun.

    neighbours: int = slider(
        200,
        1,
        1000,
        # implicit takes 16 bytes per song and neighbour, so the slider stops at 500.
        offers=(1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 400, 500),
        label="Similar songs kept",
        help="How many of its most similar songs each song can vote for.",
    )
    shrinkage: float = shrinkage(
        20.0,
        "Imaginary extra listeners per song, so that one shared listener proves little.",
        only_if=("similarity", "cosine"),
    )
    asymmetry: float = slider(
        0.6,
        0,
        1,
        step=0.05,
        only_if=("similarity", "cosine"),
        label="Lean to popular songs",
        help="0.5 is plain cosine; higher favours popular songs and lower favours rare ones.",
    )
    weighting: str = weighting()
    half_life: float = half_life(refit=False)
    similarity: str = choice(
        "cosine",
        {"cosine": "Cosine", "dot": "Dot product"},
        label="Similarity",
        help="Cosine corrects for how popular two songs are; the dot product does not.",
    )
    combine: str = choice(
        "sum",
        {"sum": "Add them up", "max": "Take the strongest"},
        refit=False,
        label="Votes",
        help="What happens when several played songs point to the same song.",
    )

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        return {"similar": self.similarities(weigh(data.plays, self.weighting))}

    def learn_for(self, data: Dataset, histories: Histories) -> State:
        weights = weigh(data.plays, self.weighting)
        return {"similar": self.similarities(weights, only=histories.plays.indices)}

    def similarities(self, weights: csr_matrix, only: np.ndarray | None = None) -> csr_matrix:
        """Returns the nearest other columns for every column of `weights`, or `only` for some."""
        count = weights.shape[1]
        values = weights.data.astype(np.float64)
        rescale = np.ones(count)
        if self.similarity == "cosine":
            squares = values**2
            size = np.bincount(weights.indices, squares, count) + self.shrinkage * squares.mean()
            # implicit scales both songs alike; rescaling the rows afterwards keeps their order.
            values *= (size ** (self.asymmetry - 1))[weights.indices]
            rescale = size ** (1 - 2 * self.asymmetry)
        return nearest_columns(with_values(weights, values), self.neighbours, rescale, only)

    def score(self, model: Model, histories: Histories) -> SparseProduct:
        votes = weigh_faded(histories, "binary", self.half_life)
        return SparseProduct(votes, model.state["similar"], self.combine)

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        return song_terms(model.data, *product_parts(self.score(model, history), song))

    def similar_songs(self, model: Model, song: int) -> csr_matrix:
        return model.state["similar"][song]

    def all_similar_songs(self, model: Model) -> csr_matrix:
        return model.state["similar"]

    def for_similar_songs(self) -> Self:
        """Returns settings that make similarity symmetric and keep as many as the app lists."""
        return self.with_values({"neighbours": 500, "similarity": "cosine", "asymmetry": 0.5})

    def memory(self, data: Dataset) -> int:
        return memory_for(data, self.neighbours)
