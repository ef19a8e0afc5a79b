"""Recommends what the most similar listeners played."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import keep_entries, row_of_entries, scale_rows, with_values
from recsys.data.history import Histories
from recsys.dataset import Dataset
from recsys.errors import SonglabError
from recsys.methods.contract import SongTerm
from recsys.methods.method import Method, State, Terms, product_parts
from recsys.methods.model import Model
from recsys.methods.similar import nearest_users
from recsys.methods.weighting import half_life, unit_rows, weigh_faded, weighting
from recsys.params import choice, slider
from recsys.ranking import Lists, SparseProduct
from recsys.runtime.progress import Progress
from recsys.words import count

# A walk scores a song by its best neighbour. Each neighbour counts STEP times less than the one
# before, and play counts add less than a STEP, so they only order one neighbour's own songs.
STEP = 1.05
LONGEST_WALK = 1700
"""A walk has at most this many steps, as further ones would be too small for float32."""
LARGEST_VOTE = 1e30


class UserUser(Method):
    """The `neighbours` most similar listeners vote for their songs.

    >>> len(recsys.UserUser(neighbours=30).fit(data).recommend("demo-007", n=5))
    5
    """

    name = "user-user"
    label = "User-user"
    colour = "#e08a00"
    complexity = 3
    idea = (
        "Find the listeners whose histories overlap most with this one, and recommend what "
        "they played. The closer a neighbour is, the more their songs count."
    )
    formula = (
        r"\mathrm{sim}(u, v) = \frac{\sum_j w_j\, x_{uj}\, x_{vj}}"
        r"{\lVert x_u \rVert\, \lVert x_v \rVert}\qquad "
        r"\mathrm{score}(u, i) = \sum_{v \in N(u),\; y_{vi} > 0} \mathrm{sim}(u, v)^{q}"
    )
    symbols = (
        "x is a listener's weighted plays, w a song's rarity, N(u) the neighbours, and q the trust "
        "in the closest. A hit counts only for a sample of its listeners."
    )
    reason = "Similar listeners play it. These are the songs that they share with this one"
    presets = {
        "textbook": {
            "weighting": "relative",
            "neighbours": 100,
            "rarity": 0,
            "listeners_per_song": 0,
            "combine": "walk",
        },
        "textbook-dot": {"similarity": "dot"},
    }
    block_users = 1024

    neighbours: int = slider(
        100,
        1,
        1000,
        log=True,
        refit=False,
        label="Neighbours",
        help="How many of the most similar listeners have a say.",
    )
    sharpness: float = slider(
        1.0,
        0,
        5,
        step=0.1,
        most=10,  # Higher powers of a small cosine are zero in float32.
        refit=False,
        only_if=("combine", "vote"),
        label="Trust in the closest",
        help="At 0 all neighbours count alike; higher lets the closest ones dominate.",
    )
    rarity: float = slider(
        2.0,
        0,
        4,
        step=0.1,
        most=4,
        label="Weight of rare songs",
        help="Higher makes a shared hit count less than a shared rare song. At 0 they count alike.",
    )
    listeners_per_song: int = slider(
        100,
        0,
        10_000,
        offers=(0, 50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000),
        zero="all",
        tune=False,
        label="Listeners searched per song",
        help="A song with more leads to a random sample of them, which is quicker. 0 searches all.",
    )
    weighting: str = weighting()
    half_life: float = half_life()
    similarity: str = choice(
        "cosine",
        {"cosine": "Cosine", "dot": "Dot product"},
        label="Similarity",
        help="Cosine corrects for how much two people listen; the dot product does not.",
    )
    combine: str = choice(
        "vote",
        {"vote": "Neighbours vote", "walk": "One neighbour at a time"},
        label="Building the list",
        help="Add up the neighbours' votes, or take each one's songs in turn, closest first.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.combine == "walk" and self.neighbours > LONGEST_WALK:
            raise SonglabError(f"With walk, {self.path('neighbours')} is at most {LONGEST_WALK}.")

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        """Builds only an index. Neighbours are found on demand, so no list waits for the rest."""
        offers = weigh_faded(data, "binary", self.half_life)
        if self.combine == "walk":
            counts = np.unique(data.plays.data)
            level = np.searchsorted(counts, data.plays.data) / len(counts)
            offers = with_values(offers, (1 + 0.9 * (STEP - 1) * level).astype(np.float32))
        profiles = self._profiles(data)
        if self.listeners_per_song:
            profiles = _sampled(profiles, data.listeners, self.listeners_per_song, seed)
        idf = np.log1p(len(data.users) / data.listeners) / np.log1p(len(data.users))
        return {"listeners": scale_rows(profiles.T.tocsr(), idf**self.rarity), "offers": offers}

    def _profiles(self, source: Dataset | Histories) -> csr_matrix:
        weights = weigh_faded(source, self.weighting, self.half_life)
        return unit_rows(weights) if self.similarity == "cosine" else weights

    def nearest(self, model: Model, histories: Histories) -> Lists:
        """Returns each history's neighbours and their similarities."""
        return nearest_users(self.similar_listeners(model, histories), histories, self.neighbours)

    def similar_listeners(self, model: Model, histories: Histories) -> SparseProduct:
        return SparseProduct(self._profiles(histories), model.state["listeners"])

    def score(self, model: Model, histories: Histories) -> SparseProduct:
        nearest, offers = self.nearest(model, histories), model.state["offers"]
        if self.combine == "walk":
            turns = STEP ** -np.arange(nearest.songs.shape[1], dtype=np.float64)
            votes = np.broadcast_to(turns, nearest.songs.shape)
        else:
            votes = nearest.scores.astype(np.float64) ** self.sharpness
            votes /= np.maximum(votes[:, :1] / LARGEST_VOTE, 1)  # Stay inside float32.
        left = nearest.matrix(model.state["listeners"].shape[1], votes.astype(np.float32))
        return SparseProduct(left, offers, "max" if self.combine == "walk" else "sum")

    def explain(self, model: Model, history: Histories, song: int) -> Terms:
        """A neighbour's vote is divided among the shared songs, as their similarity is."""
        scores, profile = self.score(model, history), self._profiles(history)
        neighbours, votes = product_parts(scores, song)
        theirs = model.state["listeners"][profile.indices][:, neighbours].toarray()
        overlap = profile.data[:, None].astype(np.float64) * theirs
        shares = overlap @ (votes / overlap.sum(axis=0))
        label = model.data.catalogue.label
        return [
            SongTerm(f"{label(own)}, with {count(sharers, 'neighbour')}", float(share), int(own))
            for own, share, sharers in zip(
                profile.indices, shares, (theirs > 0).sum(axis=1), strict=True
            )
            if sharers
        ]

    def memory(self, data: Dataset) -> int:
        return 40 * data.plays.nnz


def _sampled(profiles: csr_matrix, listeners: np.ndarray, size: int, seed: int) -> csr_matrix:
    """Returns the profiles with about `size` of the `listeners` of each song that has more.

    Each user draws one number for all their songs. Whoever is kept for a hit is thus kept for
    every rarer song too, and what they share with another listener still adds up.
    """
    draws = np.random.default_rng(seed).random(profiles.shape[0], np.float32)
    chances = (size / listeners).astype(np.float32)
    return keep_entries(profiles, draws[row_of_entries(profiles)] < chances[profiles.indices])
