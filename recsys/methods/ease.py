"""EASE (Steck, 2019) regresses each song on all the others, in closed form."""

import numpy as np
from scipy.linalg import inv
from scipy.sparse import csr_matrix

from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, State, Terms, song_terms
from recsys.methods.model import Model
from recsys.methods.weighting import weigh
from recsys.params import slider
from recsys.runtime.progress import Progress
from recsys.runtime.threads import blocks, one_blas_thread

BLOCK_SONGS = 512


class EASE(Method):
    """Learns a linear model from the played songs to each of the `songs` most popular ones.

    >>> len(recsys.EASE(regularization=50).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "ease"
    label = "EASE"
    colour = "#c2569b"
    complexity = 4
    idea = (
        "Learn one weight for every pair of songs, so that the rest of a history predicts each "
        "song in it. Songs that always come together share the credit, and do not count twice."
    )
    formula = (
        r"P = (X^\top X + \lambda I)^{-1},\quad B_{ji} = -P_{ji} / P_{ii},\quad B_{ii} = 0"
        r"\qquad \mathrm{score}(u, i) = \sum_{j \text{ played}} B_{ji}"
    )
    symbols = "X says who played what, and λ is the regularization."
    reason = "The played songs that speak for it, or against it"
    block_users = 512
    fits_at_once = 1

    songs: int = slider(
        6000,
        100,
        20_000,
        log=True,
        tune=False,
        label="Songs covered",
        help="Only so many of the most popular. Memory grows with its square, and time its cube.",
    )
    regularization: float = slider(
        200.0,
        1,
        10_000,
        log=True,
        least=0.01,
        label="Regularization",
        help="Higher keeps the weights small, which guards against learning noise.",
    )

    @one_blas_thread()
    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        covered = np.sort(data.by_popularity[: self.songs])
        played = weigh(data.plays, "binary")[:, covered]
        by_song, gram = played.T.tocsr(), np.empty((len(covered),) * 2, dtype=np.float32)
        for rows in blocks(len(covered), BLOCK_SONGS):
            progress(0.2 * rows.start / len(covered))
            gram[rows] = (by_song[rows] @ played).toarray()
        gram[np.diag_indices_from(gram)] += self.regularization
        weights = inv(gram.T, overwrite_a=True, check_finite=False).T  # .T spares LAPACK a copy.
        weights /= -weights.diagonal()
        np.fill_diagonal(weights, 0)
        caveat = f"It covers the {len(covered):,} most popular of {len(data.songs):,} songs."
        return {
            "covered": covered,
            "weights": np.ascontiguousarray(weights),
            "caveat": caveat if len(covered) < len(data.songs) else "",
        }

    def score(self, model: Model, histories: Histories) -> csr_matrix:
        covered = model.state["covered"]
        scores = weigh(histories.plays, "binary")[:, covered] @ model.state["weights"]
        starts = np.arange(len(scores) + 1) * len(covered)
        entries = (scores.ravel(), np.tile(covered, len(scores)), starts)
        return csr_matrix(entries, shape=histories.plays.shape)

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        covered = model.state["covered"]
        if song not in covered:
            return []
        weights = model.state["weights"][:, np.searchsorted(covered, song)]
        played = np.isin(covered, history.plays.indices) & (weights != 0)
        return song_terms(model.data, covered[played], weights[played])

    def memory(self, data: Dataset) -> int:
        return 8 * min(self.songs, len(data.songs)) ** 2 + 30 * data.plays.nnz
