"""Dividing data into what methods learn from and what they are scored on."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import contains, positions, row_of_entries, take_rows
from recsys.errors import SonglabError, expect, expect_among, whole_number
from recsys.words import count

if TYPE_CHECKING:
    from recsys.data.dataset import Dataset


@dataclass(frozen=True)
class Splitter:
    """The rule of a split. It serves the test split, validation and the blend's inner splits."""

    share: float = 0.2
    seed: int = 0
    by: str = "user"
    repeats_only: bool = False

    def __post_init__(self) -> None:
        expect(self.share, Real, "holdout", "a share, such as 0.2")
        if not 0 < self.share < 1:
            raise SonglabError(f"The held-out share must be above 0 and below 1, not {self.share}.")
        whole_number(self.seed, "seed", least=0)
        expect_among(self.by, ("user", "row"), "split by")

    def split(self, data: Dataset) -> Split:
        hidden = self._choose(data.plays)
        train, test = data.keep(~hidden), data.keep(hidden)
        if data.passed:  # A song that was also played must stay within reach.
            train = replace(train, passed=data.passed.keep(~data.passed.shared_with(test)))
        return self._scored(data, train, test, [], has_test_file=False)

    def against(self, train: Dataset, test: Dataset) -> Split:
        """Hide nothing, and score against other data."""
        users, songs = positions(test.users, train.users), positions(test.songs, train.songs)
        if len(users) and users.max() < 0:
            raise _nothing_shared("listener", test.users[0], train.users[0])
        if len(songs) and songs.max() < 0:
            raise _nothing_shared("song", test.songs[0], train.songs[0])
        notes = []
        if (strangers := int(np.sum(users < 0))) > len(users) / 2:
            notes.append(
                f"{strangers:,} of the test file's {count(len(users), 'listener')} have no "
                "training plays. If that is a surprise, check that the ids are spelled alike."
            )
        seen = contains(train.plays, users[row_of_entries(test.plays)], songs[test.plays.indices])
        if seen.any():
            notes.append(f"Dropped {seen.sum():,} test pairs that are also in training.")
            test = test.keep(~seen)
        return self._scored(train, train, test, notes, has_test_file=True)

    def _scored(
        self, whole: Dataset, train: Dataset, test: Dataset, notes: list[str], has_test_file: bool
    ) -> Split:
        if self.repeats_only:
            once = test.plays.data == 1
            notes.append(f"{once.sum():,} held-out songs with a single play are not scored.")
            test = test.keep(~once)
        train, test = replace(train, splitter=self), replace(test, passed=None)
        return Split(whole, train, test, has_test_file, tuple(notes))

    def _choose(self, plays: csr_matrix) -> np.ndarray:
        """Flag the entries to hold out. The file's row order has no say in it."""
        draw = np.random.default_rng(self.seed).permutation(plays.nnz)
        if self.by == "row":
            return draw < min(int(self.share * plays.nnz + 0.5), plays.nnz - 1)
        lengths = np.diff(plays.indptr)
        hidden = np.minimum((self.share * lengths + 0.5).astype(np.int64), lengths - 1)
        # Sorting by (user, draw) lines each user's entries up at random; the first few are hidden.
        draw += row_of_entries(plays).astype(np.int64) << 32
        first_kept = np.sort(draw)[plays.indptr[:-1] + hidden]
        return draw < np.repeat(first_kept, lengths)


def _nothing_shared(noun: str, in_test: object, in_training: object) -> SonglabError:
    return SonglabError(
        f"The test file shares no {noun} with the training data: it has ids such as '{in_test}', "
        f"and the training data such as '{in_training}'. Check that its columns are in the same "
        "order, and its ids spelled alike."
    )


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

    def __repr__(self) -> str:
        return (
            f"<Split: {self.train.plays.nnz:,} training rows, "
            f"{self.test.plays.nnz:,} held out from {len(self.test.users):,} users>"
        )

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
