"""What methods learn from, and what they are scored on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from recsys.data.arrays import positions, take_rows
from recsys.moments import day_and_time

if TYPE_CHECKING:
    from recsys.data.dataset import Dataset


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """What methods learn from, `train`, and what they are scored on, `test`. Each has its own ids.

    >>> data.split(holdout=0.2)  # doctest: +ELLIPSIS
    <Split: ... training rows, ... held out from 300 users>
    """

    whole: Dataset
    """The data that was split."""
    train: Dataset
    test: Dataset
    has_test_file: bool = False
    notes: tuple[str, ...] = ()
    cut: int | None = None
    """Of a split by time, in seconds since 1970: training is all before it."""

    def __repr__(self) -> str:
        return (
            f"<Split: {self.train.plays.nnz:,} training rows, "
            f"{self.test.plays.nnz:,} held out from {len(self.test.users):,} users>"
        )

    @property
    def is_random(self) -> bool:
        return self.cut is None and not self.has_test_file

    @property
    def cut_in_words(self) -> str:
        return "" if self.cut is None else day_and_time(self.cut, self.train.has_dates)

    @cached_property
    def train_users(self) -> np.ndarray:
        """Per test user, their index in the training data, or -1."""
        return positions(self.test.users, self.train.users)

    @cached_property
    def train_songs(self) -> np.ndarray:
        """Per test song, its index in the training data, or -1."""
        return positions(self.test.songs, self.train.songs)

    @cached_property
    def unreachable(self) -> float:
        """The share of held-out songs that nobody played in training."""
        missing = self.train_songs[self.test.plays.indices] < 0
        return float(missing.mean()) if len(missing) else 0.0

    def held_out(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For some test users: row starts, training song indices (or -1) and play counts."""
        rows = take_rows(self.test.plays, users)
        return rows.indptr, self.train_songs[rows.indices], rows.data

    def sample(self, size: int | None, seed: int = 0) -> np.ndarray:
        """Indices of `size` random test users, or of all."""
        total = len(self.test.users)
        if size is None or size >= total:
            return np.arange(total)
        return np.sort(np.random.default_rng(seed).choice(total, size, replace=False))

    def history_lengths(self, users: np.ndarray) -> np.ndarray:
        """For some test users, how many songs they have in training."""
        rows = self.train_users[users]
        return np.where(rows >= 0, self.train.history_lengths[rows], 0)
