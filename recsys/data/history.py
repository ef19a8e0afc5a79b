"""Histories to score: training users as they are, edited ones, and newcomers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions, take_rows
from recsys.data.dataset import Dataset
from recsys.data.limits import MAX_COUNT
from recsys.data.search import match_names
from recsys.errors import SonglabError

History = Mapping[str, int] | Iterable[str] | Dataset
"""Plays per song id, song ids alone, or one person's loaded listening history."""


@dataclass(frozen=True)
class Histories:
    """A block of listeners."""

    plays: csr_matrix
    """Listeners by training songs."""
    users: np.ndarray
    """Which training user each is, or -1."""
    as_fitted: np.ndarray
    """Whether each is a training user whose history is unchanged."""

    @classmethod
    def of(cls, data: Dataset, users: np.ndarray) -> Histories:
        return cls(take_rows(data.plays, users), users, users >= 0)

    @classmethod
    def edited(cls, data: Dataset, plays: Mapping[int, int], user: int = -1) -> Histories:
        """One listener with the given plays per song index."""
        songs = sorted(plays)
        counts = np.array([min(plays[song], MAX_COUNT) for song in songs], dtype=np.int32)
        row = csr_matrix((counts, songs, [0, len(songs)]), shape=(1, len(data.songs)))
        unchanged = user >= 0 and (row != data.plays[user]).nnz == 0
        return cls(row, np.array([user]), np.array([unchanged]))


def match(data: Dataset, history: History) -> tuple[dict[int, int], int]:
    """A history's plays per catalogue song, and how many of its songs were found.

    Songs are matched by id, and those of a loaded history by artist and title too.
    """
    if isinstance(history, Dataset):
        if len(history.users) > 1:
            raise SonglabError(
                f"A history is one person's plays, but this one has {len(history.users):,} users."
            )
        found, counts = positions(history.songs, data.songs), history.song_plays
        if (missing := (found < 0) & history.named).any():
            found[missing] = match_names(data, history.artists[missing], history.titles[missing])
    else:
        if isinstance(history, str):
            raise SonglabError("Load a history file first: history=recsys.load(path).")
        given = history if isinstance(history, Mapping) else dict.fromkeys(history, 1)
        found, counts = positions(list(given), data.songs), np.array(list(given.values()))
        if (found < 0).any():
            raise SonglabError(f"There is no song '{list(given)[found.argmin()]}' in this data.")
        if not np.all((counts >= 1) & (counts % 1 == 0)):
            raise SonglabError("The play counts of a history must be whole numbers above zero.")
    plays: dict[int, int] = {}
    for song, count in zip(found[found >= 0].tolist(), counts[found >= 0], strict=True):
        plays[song] = plays.get(song, 0) + int(count)
    return plays, int((found >= 0).sum())


def histories_of(data: Dataset, user: str | None, history: History | None) -> Histories:
    if user is None and history is None:
        raise SonglabError("Give a user or a history.")
    row = -1 if user is None else data.user_index(str(user))
    if history is None:
        return Histories.of(data, np.array([row]))
    return Histories.edited(data, match(data, history)[0], row)
