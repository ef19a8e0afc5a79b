"""Reads a file of ready-made lists: user, song, a rank or a score, and perhaps a cut."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import Texts, first_places, positions
from recsys.dates import to_seconds
from recsys.errors import SonglabError
from recsys.formats.answers import Guidance
from recsys.formats.columns.cells import Cells, Coded, batches_of
from recsys.formats.columns.reading import Preview, asking, readings
from recsys.formats.tables.opening import Source
from recsys.formats.tables.table import as_text

type Cut = int | None
"""This is the time at which training ends, or None for lists that do not say."""


@dataclass(frozen=True, eq=False)
class ListRows:
    """Holds the rows of one cut, by user and then in the order of their list."""

    users: Coded
    songs: Coded
    places: np.ndarray
    """These count from 1, whatever numbers the file's ranks or scores have."""


def read_list_rows(source: Source, guidance: Guidance) -> tuple[Preview, dict[Cut, ListRows]]:
    """Returns how the file was understood, and its rows by cut, the earliest first."""
    reading, *others = islice(readings([source], "lists", guidance, []), 2)
    if others:
        raise SonglabError(f"{others[0].table.name} is a second file. One holds a method's lists.")
    with asking(reading.preview):
        parts = [cells.columns for cells in batches_of(reading.table, reading.layout)]
        columns = {role: _whole([part[role] for part in parts]) for role in reading.layout.roles}
        first = reading.layout.first
        cells = Cells(
            reading.table, reading.layout, columns, range(first, first + len(columns["user"]))
        )
        is_blank = np.logical_and.reduce([cells.is_empty(role) for role in columns])
        real = ~(is_blank | cells.repeated_headers())
        if not real.any():
            raise SonglabError(f"{reading.preview.file} is empty.")
        for role in ("user", "song"):
            cells.require(cells.is_empty(role) & real, role)
        keys = _sorting_keys(cells, real)
        by_cut = {cut: _in_order(cells, keys, rows) for cut, rows in _by_cut(cells, real).items()}
    return reading.preview, by_cut


def _whole(parts: list[pa.Array]) -> pa.Array:
    is_alike = len({part.type for part in parts}) == 1
    return pa.chunked_array(parts if is_alike else list(map(as_text, parts))).combine_chunks()


def _sorting_keys(cells: Cells, real: np.ndarray) -> np.ndarray:
    """Returns a number per row, which is lower for a better place."""
    if "rank" in cells.columns:
        return cells.whole_numbers("rank", "rank", real)
    scores = cells.numbers("score", "decimal").astype(np.float64)
    cells.refuse(np.isnan(scores) & real, "score", "score", "is not a number")
    return -scores


def _by_cut(cells: Cells, real: np.ndarray) -> dict[Cut, np.ndarray]:
    """Returns the numbers of each cut's rows. One cut may be spelled in several ways."""
    rows = np.flatnonzero(real)
    if "cut" not in cells.columns:
        return {None: rows}
    cells.require(cells.is_empty("cut") & real, "cut")
    spelled = cells.coded("cut").sorted(rows)
    firsts = rows[first_places(spelled.codes, len(spelled.values))]
    times = [
        to_seconds(text, f"{cells.where(row)}: the cut")
        for text, row in zip(spelled.values.to_pylist(), firsts.tolist(), strict=True)
    ]
    cuts = np.array(times)[spelled.codes]
    return {cut: rows[cuts == cut] for cut in sorted(set(times))}


def _in_order(cells: Cells, keys: np.ndarray, rows: np.ndarray) -> ListRows:
    users, songs = cells.coded("user").sorted(rows), cells.coded("song").sorted(rows)
    order = np.lexsort((keys[rows], users.codes))  # Equal scores keep the file's order.
    by_user = users.codes[order]
    if "rank" in cells.columns:
        repeated = (np.diff(by_user) == 0) & (np.diff(keys[rows[order]]) == 0)
        if repeated.any():
            raise SonglabError(
                f"{cells.where(int(rows[order[1:][repeated]].min()))} repeats a user's rank. "
                "A file holds the lists of one method."
            )
    return ListRows(
        users=Coded(by_user, users.values),
        songs=Coded(songs.codes[order], songs.values),
        places=np.arange(1, len(order) + 1) - np.searchsorted(by_user, by_user),
    )


def without_apostrophe(written: Texts) -> Texts:
    """Returns IDs without the apostrophe that keeps them text in an exported CSV."""
    return pc.replace_substring_regex(written, r"^'([-=+@])", r"\1")


def locate(written: Texts, ids: Texts) -> np.ndarray:
    """Returns each written ID's place among the given ones, also as exported, or -1."""
    found = positions(written, ids)
    return np.where(found >= 0, found, positions(without_apostrophe(written), ids))
