"""Songs that share listeners with the songs in a history."""

from functools import partial
from typing import Self

import numpy as np
from implicit.nearest_neighbours import all_pairs_knn
from scipy.sparse import coo_matrix, csr_matrix, vstack

from recsys.data.arrays import scale_rows, with_values
from recsys.data.dataset import Dataset
from recsys.data.history import Histories
from recsys.methods.method import Method, State, Terms, product_terms
from recsys.methods.model import Model
from recsys.methods.weighting import half_life, weigh, weigh_faded, weighting
from recsys.params import choice, slider
from recsys.ranking import SparseProduct
from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks, in_parallel, threads

TRIM_CELLS = 2**19
"""Places of implicit's table that are trimmed at a time."""


class ItemItem(Method):
    """Each played song votes for the `neighbours` songs that share most listeners with it.

    >>> len(recsys.ItemItem(neighbours=50, shrinkage=5).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "item-item"
    label = "Item-item"
    colour = "#2f86d6"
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
    shrinkage: float = slider(
        20.0,
        0,
        500,
        step=1,
        log=True,
        only_if=("similarity", "cosine"),
        label="Caution with rare songs",
        help="Imaginary extra listeners per song, so that one shared listener proves little.",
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

    def similarities(self, weights: csr_matrix) -> csr_matrix:
        """Per column of `weights`, its nearest other columns."""
        count = weights.shape[1]
        values = weights.data.astype(np.float64)
        rescale = np.ones(count)
        if self.similarity == "cosine":
            squares = values**2
            size = np.bincount(weights.indices, squares, count) + self.shrinkage * squares.mean()
            # implicit scales both songs alike; rescaling the rows afterwards keeps their order.
            values *= (size ** (self.asymmetry - 1))[weights.indices]
            rescale = size ** (1 - 2 * self.asymmetry)
        slots = min(self.neighbours + 1, count)  # implicit counts the song itself.
        found = all_pairs_knn(
            with_values(weights, values), slots, num_threads=threads(), show_progress=False
        )
        # In blocks, since temporaries of the whole table's size would double the time.
        trim = partial(_neighbours, found, slots, rescale)
        pieces = list(in_parallel(trim, blocks(count, max(TRIM_CELLS // slots, 1))))
        del found, trim
        return vstack(pieces, format="csr")

    def score(self, model: Model, histories: Histories) -> SparseProduct:
        votes = weigh_faded(histories, "binary", self.half_life)
        return SparseProduct(votes, model.state["similar"], self.combine)

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        return product_terms(self.score(model, history), song, model.data.catalogue.label)

    def similar_songs(self, model: Model, song: int) -> csr_matrix:
        return model.state["similar"][song]

    def for_similar_songs(self) -> Self:
        """The same both ways, and as many as the app lists."""
        return self.with_values({"neighbours": 500, "similarity": "cosine", "asymmetry": 0.5})

    def memory(self, data: Dataset) -> int:
        songs = len(data.songs)
        return 26 * songs * min(self.neighbours + 1, songs) + 40 * data.plays.nnz


def _neighbours(found: coo_matrix, slots: int, rescale: np.ndarray, rows: slice) -> csr_matrix:
    """Some rows of implicit's table, in which each song has `slots` places. Unused ones hold 0."""
    scores, songs = (values.reshape(-1, slots)[rows] for values in (found.data, found.col))
    keep = (scores > 0) & (songs != np.arange(rows.start, rows.stop, dtype=np.int32)[:, None])
    # Where a song was pushed out of its own row, that row has one neighbour too many.
    crowded = np.flatnonzero(keep[:, -1])
    crowded = crowded[keep[crowded].all(axis=1)]
    keep[crowded, scores[crowded].argmin(axis=1)] = False
    kept = np.flatnonzero(keep)
    starts = np.searchsorted(kept, np.arange(len(scores) + 1) * slots)
    table = csr_matrix((scores.take(kept), songs.take(kept), starts), (len(scores), found.shape[1]))
    return scale_rows(table, rescale[rows])
