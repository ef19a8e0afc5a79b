"""Holds when one person's plays were, and lays those times under a history that was edited."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions
from recsys.data.events import Events
from recsys.data.interactions import Interactions


@dataclass(frozen=True)
class PlayTimes:
    """Lists one person's plays as a song id, a time and a count each. It compares by value."""

    songs: tuple[str, ...] = field(repr=False)
    times: tuple[int, ...] = field(repr=False)
    counts: tuple[int, ...] = field(repr=False)
    last: int
    """This is the time of their last play, even if that was of a song which is not listed."""
    are_dates: bool

    @classmethod
    def of(cls, events: Events, songs: np.ndarray, ids: pd.Index) -> Self:
        """Takes events with each pair's place among `ids`. A pair with -1 is left out."""
        names, times, counts = list[str](), list[int](), list[int]()
        for block in events.take(songs >= 0).blocks():
            names += ids[songs[songs >= 0][block.pairs]].tolist()
            times += block.times.tolist()
            counts += block.counts.tolist()
        return cls(tuple(names), tuple(times), tuple(counts), events.span[1], events.are_dates)

    def now_beside(self, data: Interactions) -> int:
        """Returns the time from which these plays' ages count back.

        That is the end of the data, unless they go on beyond it or follow another clock.
        """
        return max(self.last, data.now) if self.are_dates == data.has_dates else self.last

    def events_for(self, row: csr_matrix, ids: pd.Index, now: int) -> tuple[Events, np.ndarray]:
        """Returns the events of one history, and flags its songs that have a play added `now`.

        A song keeps its times unless it has lost plays. Every other play has just happened.
        """
        pairs = positions(list(self.songs), ids[row.indices])
        times, counts = np.array(self.times, np.uint32), np.array(self.counts, np.int64)
        known = np.bincount(pairs[pairs >= 0], counts[pairs >= 0], row.nnz).astype(np.int64)
        known[known > row.data] = 0
        is_kept, is_added = np.isin(pairs, np.flatnonzero(known)), known < row.data
        pairs = np.append(pairs[is_kept], np.flatnonzero(is_added))
        times = np.append(times[is_kept], np.full(is_added.sum(), now, np.uint32))
        counts = np.append(counts[is_kept], (row.data - known)[is_added]).astype(np.int32)
        order, lengths = np.lexsort((times, pairs)), np.bincount(pairs, minlength=row.nnz)
        ends = np.cumsum(lengths)
        return Events(times[order], ends - lengths, ends, counts[order], self.are_dates), is_added
