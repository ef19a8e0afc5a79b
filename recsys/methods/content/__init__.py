"""Recommends by what songs are, not by who played them, so it can score new releases too."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix, identity

from recsys.data.arrays import scale_rows, with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.content.groups import group_vectors
from recsys.methods.content.traits import KINDS, learn_traits, trait_vectors
from recsys.methods.method import Method, State, Terms, song_terms
from recsys.methods.model import Model
from recsys.methods.weighting import half_life, weigh_faded, weighting
from recsys.params import slider
from recsys.ranking import DenseProduct, SparseProduct
from recsys.runtime.progress import Progress, silent, stage
from recsys.runtime.threads import one_blas_thread

NO_CONTENT = "It finds nothing that songs have in common here, so its lists are all fill."
WEIGHTS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


def _weight(default: float, of: str, help: str) -> Any:
    label = f"Weight of {of}"
    return slider(default, 0, 3, offers=WEIGHTS, label=label, help=f"{help} At 0 it is left out.")


class Content(Method):
    """Regresses each listener's plays on the songs' artist, album, year, genre, tags and numbers.

    >>> len(recsys.Content(album=1).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "content"
    label = "Content"
    colour = "#3f9e5a"
    complexity = 4
    idea = (
        "Learn what sets a listener's songs apart from the rest: their artists, albums, years, "
        "genres, tags and sound, as far as the data has them. Then recommend songs that are like "
        "that, even if nobody has played them yet."
    )
    formula = (
        r"\mathrm{score}(u, i) = n_i^{\,p} \sum_{j \text{ played}} x_{uj}\,"
        r"\big(g_j^\top (G^\top G + I)^{-1} g_i + z_j^\top z_i\big)"
    )
    symbols = (
        "x is the weighted plays, g a song's artist and album, G those of all played songs, z a "
        "short vector of its other content, n its listeners or at least 1, and p the lean to "
        "popular songs."
    )
    reason = "The played songs that it is like, or unlike"
    likeness = "artist, album, year, genre, tags and numbers, as far as the data has them"
    needs = "content"
    serves_newcomers = False
    scores_releases = True
    block_users = 1024

    artist: float = _weight(0.3, "the artist", "How much a few songs say about their artist.")
    album: float = _weight(0.3, "the album", "How much a few songs say about their album.")
    year: float = _weight(0.01, "the year", "How much a few songs say about a taste for a time.")
    genre: float = _weight(0.03, "the genre", "How much a few songs say about their genre.")
    tags: float = _weight(0.1, "tags", "How much a few songs say about their tags.")
    numbers: float = _weight(
        0.03, "numbers and vectors", "How much a few songs say about a taste in such values."
    )
    factors: int = slider(
        32,
        1,
        256,
        log=True,
        label="Factors",
        help="Years, genres, tags and numbers are boiled down to at most so many values per song.",
    )
    popularity: float = slider(
        0.5,
        0,
        1,
        step=0.05,
        most=2,
        label="Lean to popular songs",
        help="Higher favours songs with many listeners. It has no effect on new releases.",
    )
    weighting: str = weighting()
    half_life: float = half_life(refit=False)

    @property
    def uses_artists(self) -> bool:
        return bool(self.artist or self.album)

    @one_blas_thread()
    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        weights = {kind: getattr(self, kind) for kind in KINDS}
        state = learn_traits(data, weights, self.factors, seed, stage(progress, 0, 0.4))
        vectors = trait_vectors(data, state, 0, stage(progress, 0.4, 1))
        vectors *= self._leans(data.listeners)[:, None]
        has_content = vectors.size or (self.uses_artists and data.catalogue.has_artists)
        state |= {"vectors": vectors, "caveat": "" if has_content else NO_CONTENT}
        return state | self._learn_groups(data)

    @one_blas_thread()
    def with_songs(self, model: Model, data: Dataset) -> State:
        further = trait_vectors(data, model.state, len(model.data.songs), silent)
        vectors = np.vstack([model.state["vectors"], further])
        return model.state | {"vectors": vectors} | self._learn_groups(data)

    def _learn_groups(self, data: Dataset) -> State:
        groups = group_vectors(data, self.artist, self.album)
        members = scale_rows(groups, self._leans(data.listeners)).T.tocsr()
        return {"groups": groups, "members": members}

    def _leans(self, listeners: np.ndarray) -> np.ndarray:
        """Returns the factors by which songs' scores grow. `vectors` and `members` include them."""
        return np.maximum(listeners, 1).astype(np.float32) ** self.popularity

    def score(self, model: Model, histories: Histories) -> DenseProduct | SparseProduct:
        return self.score_weights(model, weigh_faded(histories, self.weighting, self.half_life))

    def score_weights(self, model: Model, weights: csr_matrix) -> DenseProduct | SparseProduct:
        """Scores every song for each row of weighted songs."""
        state = model.state
        by_groups = SparseProduct(weights @ state["groups"], state["members"])
        if not state["vectors"].size:
            return by_groups
        leans = self._leans(model.data.listeners[weights.indices])
        tastes = with_values(weights, weights.data / leans) @ state["vectors"]
        return DenseProduct(tastes, state["vectors"], model.index.of_part("content"), by_groups)

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        state, weights = model.state, weigh_faded(history, self.weighting, self.half_life)
        played, leans = weights.indices, self._leans(model.data.listeners[weights.indices])
        by_groups = (state["groups"][played] @ state["members"][:, [song]]).toarray().ravel()
        by_traits = state["vectors"][played] @ state["vectors"][song] / leans
        shares = weights.data * (by_groups + by_traits)
        return song_terms(model.data, played[shares != 0], shares[shares != 0])

    def similar_songs(self, model: Model, song: int) -> DenseProduct | SparseProduct:
        alone = csr_matrix(([1], [song], [0, 1]), (1, len(model.data.songs)), dtype=np.float32)
        return self.score_weights(model, alone)

    def all_similar_songs(self, model: Model) -> DenseProduct | SparseProduct:
        return self.score_weights(model, identity(len(model.data.songs), np.float32, "csr"))

    def for_similar_songs(self) -> Self:
        return replace(self, popularity=0)

    def memory(self, data: Dataset) -> int:
        return len(data.songs) * (200 + 16 * self.factors)
