"""Writes a log as one CSV file, from which the same plays, times, skips and details are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from recsys.data.arrays import arrow, positions, row_of_entries
from recsys.data.catalogue import DETAILS, Catalogue
from recsys.data.events import Block
from recsys.data.interactions import Interactions
from recsys.formats.columns.cells import Coded

BLOCK_ROWS = 2**18
"""About so many rows are held at a time. A listener's rows are never parted."""


def is_log(data: Interactions) -> bool:
    """Tells whether the data has times, positions or skips, which a file of counts would lose."""
    return data.events is not None or data.skips is not None or data.order is not None


@dataclass(frozen=True)
class _Part:
    """A part holds either the plays or the skips."""

    event: str
    data: Interactions
    users: np.ndarray
    """This has each user's place among the users of both parts, and rises."""

    def rows_per_user(self) -> np.ndarray:
        if (events := self.data.events) is None:
            return self.data.history_lengths
        return np.add.reduceat(
            events.ends - events.starts, self.data.plays.indptr[:-1], dtype=np.int64
        )

    def tables(self, first: int, end: int, details: list[str]) -> Iterator[pa.Table]:
        """Yields the rows of a range of users, who are given by their places and not by id."""
        data, (low, high) = self.data, np.searchsorted(self.users, [first, end])
        plays = data.plays[low:high]
        users = self.users[low:high][row_of_entries(plays)]
        blocks = iter([Block(np.arange(plays.nnz), np.zeros(plays.nnz, np.uint32), plays.data)])
        if data.events:
            blocks = data.events.take(np.arange(*data.plays.indptr[[low, high]])).blocks()
        for block in blocks:
            songs = plays.indices[block.pairs]
            columns = {
                "user": users[block.pairs],
                "song": arrow(data.songs).take(songs),
                "time": block.times.astype(np.int64),
                "event": pa.repeat(self.event, len(songs)),
                "plays": block.counts.astype(np.int32),
            }
            if data.order is not None:
                columns["position"] = data.order[data.plays.indptr[low] + block.pairs]
            for name in details:
                columns[name.removesuffix("s")] = arrow(data.catalogue.columns[name]).take(songs)
            yield pa.table(columns)


def write_log(data: Interactions, stream: IO[bytes]) -> None:
    """Writes user, song, time, event and plays, by user and then by time, and any songs' details.

    It is for programs, so formulas are not guarded. Data without times has no column of them.
    """
    kinds = {"play": data} | ({"skip": data.skips} if data.skips else {})
    ids = pa.concat_arrays([arrow(own.users) for own in kinds.values()])
    users = Coded(np.arange(len(ids)), ids).sorted(slice(None)).values
    parts = [_Part(event, own, positions(own.users, users)) for event, own in kinds.items()]
    details = _known_details(data.catalogue)
    headings = ["user", "song", "time", "event", "plays", *(n.removesuffix("s") for n in details)]
    if data.events is None:
        headings.remove("time")
    if data.order is not None:
        headings.append("position")
    first_heading = "playlist" if data.noun == "playlist" else "user"
    stream.write(",".join([first_heading, *headings[1:]]).encode() + b"\n")
    for first, end in _blocks_of_users(parts, len(users)):
        table = pa.concat_tables(own for part in parts for own in part.tables(first, end, details))
        table = table.sort_by([("user", "ascending"), ("time", "ascending")])
        columns = {name: table[name] for name in headings} | {"user": users.take(table["user"])}
        if data.has_dates:
            columns["time"] = table["time"].cast(pa.timestamp("s", "UTC"))
        text = pa.BufferOutputStream()
        csv.write_csv(pa.table(columns), text, csv.WriteOptions(include_header=False))
        stream.write(text.getvalue())


def _known_details(catalogue: Catalogue) -> list[str]:
    known = {name for name in DETAILS if catalogue.knows(name)}
    if "artists" in known:  # Beside an artist alone, the column `song` would be read as a title.
        known.add("titles")
    return [name for name in DETAILS if name in known]


def _blocks_of_users(parts: list[_Part], users: int) -> Iterator[tuple[int, int]]:
    rows = np.zeros(users, np.int64)
    for part in parts:
        rows[part.users] += part.rows_per_user()
    block_of_user = (np.cumsum(rows) - rows) // BLOCK_ROWS
    return pairwise([*np.flatnonzero(np.diff(block_of_user, prepend=-1)).tolist(), users])
