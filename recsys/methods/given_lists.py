"""Lists that were made elsewhere, ranked and measured like any method's."""

import secrets
from dataclasses import field
from pathlib import PurePath

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import Texts, positions, take_rows
from recsys.data.cells import Cells, Coded
from recsys.data.columns import lists_layout
from recsys.data.dataset import Dataset
from recsys.data.grid import Source, open_grid
from recsys.data.history import Histories
from recsys.errors import SonglabError
from recsys.methods.base import Method, Model, State
from recsys.work import Progress


class GivenLists(Method):
    idea = (
        "These lists came from a file. As for every method, played songs are taken out "
        "and short lists are filled with popular songs."
    )
    reason = "One over its place in the file's list"
    block_users = 1024

    title: str
    file: str
    users: Coded = field(repr=False, compare=False)
    songs: Coded = field(repr=False, compare=False)
    places: np.ndarray = field(repr=False, compare=False)
    token: str = field(default_factory=lambda: secrets.token_hex(8), repr=False)
    """Stands for the content in cache keys, so that one visitor's upload never serves another."""

    def __post_init__(self) -> None:
        for attribute in ("name", "label"):
            object.__setattr__(self, attribute, self.title)

    def identity(self, fit_only: bool = False) -> tuple[object, ...]:
        return ("lists", self.token)

    def learn(self, data: Dataset, seed: int, progress: Progress) -> State:
        users, songs = _locate(self.users, data.users), _locate(self.songs, data.songs)
        known = np.flatnonzero((users >= 0) & (songs >= 0))
        if not len(known):
            raise SonglabError(
                f"No row of {self.title} has a user and a song of the training data."
            )
        # Rows are in list order, and a song that is listed twice keeps its better place.
        pairs = users[known].astype(np.int64) * len(data.songs) + songs[known]
        kept = known[np.unique(pairs, return_index=True)[1]]
        entries = (1 / self.places[kept].astype(np.float32), (users[kept], songs[kept]))
        lists = csr_matrix(entries, shape=data.plays.shape)
        caveat = "Its figures hold only if the lists were made from this split's training data."
        if dropped := len(users) - len(kept):
            caveat += f" {dropped:,} rows were repeats, or had a user or song that it lacks."
        if missing := int(np.sum(np.diff(lists.indptr) == 0)):
            caveat += f" {missing:,} users have no list and get popular fill."
        return {"lists": lists, "caveat": caveat}

    def score(self, model: Model, histories: Histories) -> csr_matrix:
        return take_rows(model.state["lists"], histories.users)


def read_lists(source: Source, title: str = "") -> GivenLists:
    """A table of user, rank and song as a method, called `title` or else after the file."""
    grid = open_grid(source, r"\.csv$")
    cells = Cells(grid, lists_layout(grid))
    for role in ("user", "song"):
        cells.require(cells.columns[role], role)
    ranks, rows = cells.whole_numbers("rank", "rank"), np.flatnonzero(cells.real)
    if not len(rows):
        raise SonglabError(f"{grid.name} is empty.")
    users, songs = cells.columns["user"].sorted(rows), cells.columns["song"].sorted(rows)
    slots = (users.codes.astype(np.int64) << 32) | ranks[rows]
    order = np.argsort(slots, kind="stable")
    if (repeated := np.diff(slots[order]) == 0).any():
        raise SonglabError(
            f"{cells.where(int(rows[order[1:][repeated]].min()))} repeats a user's rank. "
            "A file holds the lists of one method."
        )
    by_user = users.codes[order]
    return GivenLists(
        title=title or PurePath(grid.name).name.split(".")[0] or "lists",
        file=str(source) if isinstance(source, PurePath) else grid.name,
        users=Coded(by_user, users.values),
        songs=Coded(songs.codes[order], songs.values),
        places=np.arange(1, len(order) + 1) - np.searchsorted(by_user, by_user),
    )


def _locate(column: Coded, ids: Texts) -> np.ndarray:
    """Ids as they are, or without the apostrophe that keeps them text in an exported CSV."""
    found = positions(column.values, ids)
    bare = positions(pc.replace_substring_regex(column.values, r"^'([-=+@])", r"\1"), ids)
    return np.where(found >= 0, found, bare)[column.codes]
