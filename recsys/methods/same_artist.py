"""Recommends more songs by the artists that a listener already plays."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import membership
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.method import Method, State, Terms, product_terms
from recsys.methods.model import Model
from recsys.methods.weighting import shrinkage, weigh, weighting
from recsys.ranking import SparseProduct
from recsys.runtime.progress import Progress, silent
from recsys.words import count

NO_ARTISTS = "There are no artists with several songs here, so its lists are all fill."


class SameArtist(Method):
    """Recommends the best-known songs of the artists in a history. It needs song names.

    >>> len(recsys.SameArtist(shrinkage=5).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "same-artist"
    label = "Same artist"
    colour = "#d277ad"
    complexity = 1
    idea = (
        "Recommend the best-known songs of the artists that the listener already plays. "
        "The more of an artist's songs they play, the more that artist counts."
    )
    formula = (
        r"\mathrm{score}(u, i) = \Big(\sum_{j \in A(i)} x_{uj}\Big)\,"
        r"\frac{n_i}{h + \sum_{j \in A(i)} n_j}"
    )
    symbols = (
        "A(i) is the songs by the artist of song i, x the weighted plays, n a song's listeners, "
        "and h the caution with rare artists. A new release has the artist's mean n above the line."
    )
    reason = "The artist behind it"
    needs = "artists"
    scores_releases = True
    block_users = 1024

    shrinkage: float = shrinkage(
        10.0,
        "Imaginary extra listeners per artist, which mostly holds back obscure ones.",
        "artists",
    )
    weighting: str = weighting()

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        return {
            "artists": membership(data.catalogue.artist_codes),
            "songs": audience_shares(data, data.catalogue.artist_codes, self.shrinkage),
            "caveat": "" if data.catalogue.has_artists else NO_ARTISTS,
        }

    def with_songs(self, model: Model, data: Dataset) -> State:
        return self.learn(data, model.seed, silent)  # It only counts, which gives the same again.

    def score(self, model: Model, histories: Histories) -> SparseProduct:
        per_artist = weigh(histories.plays, self.weighting) @ model.state["artists"]
        return SparseProduct(per_artist, model.state["songs"])

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        data = model.data
        songs = data.catalogue.artist_codes == data.catalogue.artist_codes[song]
        played = np.sum(songs[history.plays.indices])
        fans = int(np.count_nonzero(data.plays @ songs.astype(np.float32)))
        label = f"{data.artists[song]}: {played} in the history"
        if data.listeners[song]:
            listeners = f"{data.listeners[song]:,} of their {count(fans, 'listener')}"
            label += f"; this song is played by {listeners}"
        return product_terms(self.score(model, history), song, lambda _: label)


def audience_shares(data: Dataset, groups: np.ndarray, shrinkage: float) -> csr_matrix:
    """Returns each song's share of its group's listeners, as groups by songs.

    A new release counts as having the mean listeners of its group's played songs.
    """
    is_played, totals = data.listeners > 0, np.bincount(groups, data.listeners)[groups]
    means = totals / np.maximum(np.bincount(groups, is_played)[groups], 1)
    shares = np.where(is_played, data.listeners, means) / (np.maximum(totals, 1) + shrinkage)
    return membership(groups, shares).T.tocsr()
