"""A file of ready-made lists: user, rank and song."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import Texts, positions
from recsys.errors import SonglabError
from recsys.formats.answers import Guidance
from recsys.formats.cells import Cells, Coded, batches_of
from recsys.formats.reading import Preview, asking, readings
from recsys.formats.roles import OF_LISTS
from recsys.formats.table import as_text
from recsys.formats.tables import Source


@dataclass(frozen=True, eq=False)
class ListRows:
    """By user, and then in the order of their list."""

    preview: Preview
    users: Coded
    songs: Coded
    places: np.ndarray
    """From 1, whatever numbers the file's ranks have."""


def read_list_rows(source: Source, guidance: Guidance) -> ListRows:
    reading, *others = islice(readings([source], "lists", guidance, []), 2)
    if others:
        raise SonglabError(f"{others[0].table.name} is a second file. One holds a method's lists.")
    with asking(reading.preview):
        parts = [cells.columns for cells in batches_of(reading.table, reading.layout)]
        columns = {role: _whole([part[role] for part in parts]) for role in OF_LISTS}
        first = reading.layout.first
        cells = Cells(
            reading.table, reading.layout, columns, range(first, first + len(columns["user"]))
        )
        return _in_order(cells, reading.preview)


def _whole(parts: list[pa.Array]) -> pa.Array:
    is_alike = len({part.type for part in parts}) == 1
    return pa.chunked_array(parts if is_alike else list(map(as_text, parts))).combine_chunks()


def _in_order(cells: Cells, preview: Preview) -> ListRows:
    is_blank = np.logical_and.reduce([cells.is_empty(role) for role in OF_LISTS])
    real = ~(is_blank | cells.repeated_headers())
    for role in ("user", "song"):
        cells.require(cells.is_empty(role) & real, role)
    ranks, rows = cells.whole_numbers("rank", "rank", real), np.flatnonzero(real)
    if not len(rows):
        raise SonglabError(f"{preview.file} is empty.")
    users, songs = cells.coded("user").sorted(rows), cells.coded("song").sorted(rows)
    slots = (users.codes.astype(np.int64) << 32) | ranks[rows]
    order = np.argsort(slots, kind="stable")
    if (repeated := np.diff(slots[order]) == 0).any():
        raise SonglabError(
            f"{cells.where(int(rows[order[1:][repeated]].min()))} repeats a user's rank. "
            "A file holds the lists of one method."
        )
    by_user = users.codes[order]
    return ListRows(
        preview=preview,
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
