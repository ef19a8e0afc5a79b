"""Learns and gathers the signals that draw more out of a history of only a few songs."""

import numpy as np
from scipy.sparse import csr_matrix, vstack

from recsys.data.arrays import membership, row_of_entries, with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.methods.blend.reading import Products, Signals, read
from recsys.methods.method import State
from recsys.methods.similar import nearest_users
from recsys.methods.weighting import unit_rows, weigh
from recsys.ranking import Ranker, SparseProduct

NEIGHBOURS, CLOSEST = 200, 20
"""So many similar listeners vote, and the closest of them lead on to further ones."""
PASSAGE, PASSAGES = 30, 400
"""Playlists are cut into passages of so many songs, and so many passages vote."""


def learn_first_songs(data: Dataset) -> State:
    played = weigh(data.plays, "binary")
    state: State = {"played": played} | _tastes("songs", played)
    if data.catalogue.has_artists:
        by_artist = membership(data.catalogue.artist_codes)
        state |= {"by_artist": by_artist} | _tastes("artists", played @ by_artist)
    if data.order is not None:
        passages = vstack([_passages(data, data.order + shift) for shift in (0, PASSAGE // 2)])
        state |= {"passages": passages.tocsr(), "in_passages": passages.T.tocsr()}
    return state


def _tastes(kind: str, counts: csr_matrix) -> State:
    """Returns each listener's songs or artists as a unit vector, in which rare ones weigh more."""
    audience = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = np.log((counts.shape[0] + 1) / np.maximum(audience, 1)).astype(np.float32)
    tastes = _taste(counts, rarity)
    return {f"{kind}.rarity": rarity, f"{kind}.tastes": tastes, f"{kind}.fans": tastes.T.tocsr()}


def _taste(counts: csr_matrix, rarity: np.ndarray) -> csr_matrix:
    return unit_rows(with_values(counts, np.log1p(counts.data) * rarity[counts.indices]))


def _passages(data: Dataset, order: np.ndarray) -> csr_matrix:
    """Returns passages by songs."""
    keys = row_of_entries(data.plays).astype(np.int64) << 32 | order // PASSAGE
    rows = np.unique(keys, return_inverse=True)[1]
    return csr_matrix((np.ones(len(rows), np.float32), (rows, data.plays.indices)))


def first_products(state: State, histories: Histories) -> Products:
    played, users = weigh(histories.plays, "binary"), state["played"].shape[0]

    def neighbours(kind: str, tastes: csr_matrix, most: int, power: int) -> csr_matrix:
        found = nearest_users(SparseProduct(tastes, state[f"{kind}.fans"]), histories, most)
        return found.matrix(users, found.scores**power)

    tastes = {"songs": _taste(played, state["songs.rarity"])}
    if "by_artist" in state:
        tastes["artists"] = _taste(played @ state["by_artist"], state["artists.rarity"])
    products: Products = {}
    for kind, own in tastes.items():
        shared = unit_rows(neighbours(kind, own, CLOSEST, 2) @ state[f"{kind}.tastes"])
        votes = {
            f"by {kind}": neighbours(kind, own, NEIGHBOURS, 2),
            f"further, by {kind}": neighbours(kind, shared, NEIGHBOURS, 3),
        }
        products |= {("user-user", n): SparseProduct(v, state["played"]) for n, v in votes.items()}
    if (passages := state.get("passages")) is not None:
        count = passages.shape[0]
        overlap = SparseProduct(tastes["songs"], state["in_passages"])
        near = Ranker.in_order(count).top(
            overlap, csr_matrix((played.shape[0], count)), PASSAGES, fill=False
        )
        products["item-item", "nearby"] = SparseProduct(
            near.matrix(count, near.scores**2), passages
        )
    return products


def first_facts(state: State, products: Products, songs: np.ndarray) -> Signals:
    """Tells how much the similar listeners like each candidate's artist."""
    if "by_artist" not in state:
        return {}
    artists, signals = state["by_artist"].indices.take(songs), {}
    for name in ("by songs", "by artists"):
        votes = products["user-user", name]
        assert isinstance(votes, SparseProduct)
        liking = SparseProduct(unit_rows(votes.left), state["artists.tastes"])
        signals["similar artists", name] = read(liking, artists)
    return signals
