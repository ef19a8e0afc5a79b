"""A split as a set of questions. Metrics, tuning, backtests and advice see nothing else of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import index, positions, take_rows
from recsys.data.history import Histories
from recsys.data.interactions import Interactions


class Wanted(NamedTuple):
    """The right answers to some questions, one question after the other."""

    starts: np.ndarray
    """Question q's answers stand at the places from `starts[q]` up to `starts[q + 1]`."""
    songs: np.ndarray
    """Indices into the training songs, or -1 for a song that nobody played in training."""
    plays: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Questions[Data: Interactions]:
    """Each question has a listener, a history that is shown, and the songs that are wanted.

    Here every test listener has one question: their training history is shown, and their test
    songs are wanted. Another way of asking overrides `listeners`, `wanted` and `histories`.
    """

    train: Data
    test: Data
    notes: tuple[str, ...] = ()
    cut: int | None = None
    """The time at which the training data ends, if it was cut by time."""

    @cached_property
    def listeners(self) -> np.ndarray:
        """Each question's listener, as an index into the test users. It never falls."""
        return np.arange(len(self.test.users))

    @property
    def wanted(self) -> csr_matrix:
        """The plays of the wanted songs, with a row per question and a column per test song."""
        return self.test.plays

    def histories(self, questions: np.ndarray) -> Histories:
        """Returns what a method is shown, which also says which songs it may not offer."""
        users = self.listeners[questions]
        return Histories.of(self.train, self.train_users[users], self.test.users[users])

    def wanted_by(self, questions: np.ndarray) -> Wanted:
        rows = take_rows(self.wanted, questions)
        return Wanted(rows.indptr, self.train_songs[rows.indices], rows.data)

    def sample(self, listeners: int | None, seed: int = 0) -> np.ndarray:
        """Returns all the questions of so many random listeners or, with None, of everybody."""
        total = len(self.test.users)
        if listeners is None or listeners >= total:
            return np.arange(len(self.listeners))
        chosen = np.random.default_rng(seed).choice(total, listeners, replace=False)
        return np.flatnonzero(np.isin(self.listeners, chosen))

    @cached_property
    def train_users(self) -> np.ndarray:
        """Each test user's index in the training data, or -1."""
        return positions(self.test.users, self.train.users)

    @cached_property
    def train_songs(self) -> np.ndarray:
        """Each test song's index in the training data, or -1."""
        return positions(self.test.songs, self.train.songs)

    @cached_property
    def unreachable(self) -> float:
        """The share of the wanted songs that nobody played in training."""
        songs = self.train_songs[self.wanted.indices]
        missing = (songs < 0) | (self.train.listeners[songs] == 0)
        return float(missing.mean()) if len(missing) else 0.0

    def history_of(self, user: str) -> Histories:
        """Returns what a method is shown of one listener, who need not be among those asked."""
        return Histories.of(self.train, np.array([self.train.find_user(user)]), index([user]))

    def first_songs(self, user: str) -> list[tuple[str, int]]:
        """Returns the label and the training index, or -1, of each song that is given, in order."""
        return []

    def known_plays(self, users: np.ndarray) -> csr_matrix:
        """Returns the plays of some test users that the methods know of."""
        return take_rows(self.train.plays, self.train_users[users])

    def history_lengths(self, users: np.ndarray) -> np.ndarray:
        """Returns how many songs some test users have in training."""
        rows = self.train_users[users]
        return np.where(rows >= 0, self.train.history_lengths[rows], 0)
