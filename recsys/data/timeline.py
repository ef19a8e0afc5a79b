"""Puts listeners' plays in order, and tells what each had played before any one of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions, row_of_entries, stretches
from recsys.data.events import Events
from recsys.data.interactions import Interactions

LONGEST_PAUSE = 30 * 60
"""A sitting ends after more than this many seconds without a play."""


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """Holds the plays of the test listeners, in training and after it, by listener and by time.

    Every array has a value per play, and a play is named by its place in them.
    """

    listeners: np.ndarray
    """These are indices into the test users."""
    times: np.ndarray
    counts: np.ndarray
    train_songs: np.ndarray
    """These are indices into the training songs, or -1 for a song that the methods do not know."""
    test_pairs: np.ndarray
    """These are places among the entries of the test plays, or -1 for a training play."""
    previous: np.ndarray
    """This is the listener's last earlier play of the same song, or -1."""
    are_dates: bool

    @classmethod
    def of(cls, train: Interactions, test: Interactions) -> Self:
        rows = positions(test.users, train.users)
        known = np.flatnonzero(rows >= 0)
        lengths = train.history_lengths[rows[known]]
        past = stretches(train.plays.indptr[rows[known]], lengths)
        later = np.arange(test.plays.nnz)
        in_training = positions(test.songs, train.songs)[test.plays.indices]
        size = len(train.songs)
        # Per pair, those of training first. An unknown song is numbered after the known ones.
        listeners = np.append(np.repeat(known, lengths), row_of_entries(test.plays))
        songs = np.where(in_training >= 0, in_training, size + test.plays.indices)
        songs = np.append(train.plays.indices[past], songs)
        blocks = [
            (block.pairs + first, block.times, block.counts)
            for data, entries, first in ((train, past, 0), (test, later, len(past)))
            if data.events
            for block in data.events.take(entries).blocks()
        ]
        nothing = (np.empty(0, np.int32), np.empty(0, np.uint32), np.empty(0, np.int32))
        pairs, times, counts = map(np.concatenate, zip(nothing, *blocks, strict=True))
        order = np.argsort(listeners[pairs] << 32 | times, kind="stable")
        pairs = pairs[order]
        listeners, songs = listeners[pairs], songs[pairs]
        return cls(
            listeners,
            times[order],
            counts[order],
            np.where(songs < size, songs, -1),
            np.maximum(pairs - len(past), -1),
            _previous_of_same(listeners << 32 | songs),
            test.has_dates,
        )

    @cached_property
    def _clock(self) -> np.ndarray:
        """This counts seconds, and leaps from one listener to the next."""
        return self.listeners << 33 | self.times

    @cached_property
    def openings(self) -> np.ndarray:
        """This is the first play of each play's sitting."""
        opens = np.diff(self._clock, prepend=-2 * LONGEST_PAUSE) > LONGEST_PAUSE
        return np.flatnonzero(opens)[np.cumsum(opens) - 1]

    @cached_property
    def _turns(self) -> np.ndarray:
        """This numbers the plays in order. Plays at the same second share a number."""
        return np.cumsum(np.diff(self._clock, prepend=-1) > 0)

    @cached_property
    def steps(self) -> np.ndarray:
        """These test plays go on with a sitting, with a song that is not yet in it.

        A play that shares its second with another has no known order, and is no step.
        """
        goes_on = self.openings < np.arange(len(self.times))
        is_alone = np.bincount(self._turns)[self._turns] == 1
        is_fresh = self.previous < self.openings
        return np.flatnonzero((self.test_pairs >= 0) & goes_on & is_fresh & is_alone)

    def steps_of(self, listener: int) -> np.ndarray:
        return self.steps[self.listeners[self.steps] == listener]

    def numbers(self, steps: np.ndarray) -> np.ndarray:
        """Returns each step's number among all steps of its listener, from 1."""
        firsts = np.searchsorted(self.listeners[self.steps], self.listeners[steps])
        return np.searchsorted(self.steps, steps) - firsts + 1

    def plays_before(self, steps: np.ndarray) -> np.ndarray:
        """Counts the plays of each step's listener before it."""
        return steps - np.searchsorted(self.listeners, self.listeners[steps])

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, np.ndarray, Events]:
        """These are the listener, the song and the events of each pair with a known song."""
        known = np.flatnonzero(self.train_songs >= 0)
        keys = self.listeners[known] << 32 | self.train_songs[known]
        plays = known[np.argsort(keys, kind="stable")]
        starts = np.flatnonzero(self.previous[plays] < 0)
        ends = np.append(starts, len(plays))[1:]
        counts = self.counts[plays] if (self.counts != 1).any() else None
        events = Events(self.times[plays], starts, ends, counts, self.are_dates)
        return self.listeners[plays[starts]], self.train_songs[plays[starts]], events

    def heard_before(self, steps: np.ndarray, width: int) -> tuple[csr_matrix, Events]:
        """Returns the earlier plays as steps by training songs, with their times and no others."""
        listeners, songs, events = self._pairs
        starts = np.searchsorted(listeners, self.listeners[steps])
        lengths = np.searchsorted(listeners, self.listeners[steps], side="right") - starts
        pairs = stretches(starts, lengths)
        events = events.take(pairs).between(None, np.repeat(self.times[steps], lengths))
        heard = np.flatnonzero(events.ends > events.starts)
        events = events.take(heard).compacted()
        edges = np.searchsorted(heard, np.append(0, np.cumsum(lengths)))
        return csr_matrix((events.plays(), songs[pairs[heard]], edges), (len(steps), width)), events

    def sittings(self, steps: np.ndarray, width: int) -> csr_matrix:
        """Returns the sitting before each step, in the form of `Histories.sitting`."""
        lengths = steps - self.openings[steps]
        plays = stretches(self.openings[steps], lengths)
        rows = np.repeat(np.arange(len(steps)), lengths)
        is_kept = self.train_songs[plays] >= 0
        again = np.flatnonzero(self.previous[plays] >= self.openings[plays])
        is_kept[again - (plays - self.previous[plays])[again]] = False  # The later play counts.
        plays, rows = plays[is_kept], rows[is_kept]
        ago = (self._turns[steps[rows]] - self._turns[plays]).astype(np.int32)
        return csr_matrix((ago, (rows, self.train_songs[plays])), (len(steps), width))


def _previous_of_same(keys: np.ndarray) -> np.ndarray:
    """Returns the place at which each key last stood before, or -1."""
    order = np.argsort(keys, kind="stable")
    again = np.flatnonzero(np.diff(keys[order]) == 0)
    previous = np.full(len(keys), -1)
    previous[order[again + 1]] = order[again]
    return previous
