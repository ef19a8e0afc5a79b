"""A file of ready-made lists: user, rank and song."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from recsys.data.arrays import Texts, positions
from recsys.errors import SonglabError
from recsys.formats.cells import Cells, Coded
from recsys.formats.columns import lists_layout
from recsys.formats.grid import Source, open_grid


@dataclass(frozen=True, eq=False)
class ListRows:
    """By user, and then in the order of their list."""

    file: str
    users: Coded
    songs: Coded
    places: np.ndarray
    """From 1, whatever numbers the file's ranks have."""


def read_list_rows(source: Source) -> ListRows:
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
    return ListRows(
        file=grid.name,
        users=Coded(by_user, users.values),
        songs=Coded(songs.codes[order], songs.values),
        places=np.arange(1, len(order) + 1) - np.searchsorted(by_user, by_user),
    )


def without_apostrophe(written: Texts) -> Texts:
    """Ids without the apostrophe that keeps them text in an exported CSV."""
    return pc.replace_substring_regex(written, r"^'([-=+@])", r"\1")


def locate(written: Texts, ids: Texts) -> np.ndarray:
    """Where each id of a file stands among the given ones, as written or as exported, or -1."""
    found = positions(written, ids)
    return np.where(found >= 0, found, positions(without_apostrophe(written), ids))
