"""Histories to score: training users as they are, edited ones, and newcomers."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, id_text, is_whole, positions, take_rows
from recsys.data.dataset import MAX_COUNT, Dataset, Id
from recsys.data.search import match_names
from recsys.errors import SonglabError, wrong_kind
from recsys.words import count

History: TypeAlias = Mapping[Any, int] | Iterable[Id] | pd.DataFrame | Dataset
"""Plays per song id, song ids alone, a table of song and plays, or one person's loaded history."""


@dataclass(frozen=True, repr=False)
class Histories:
    """A block of listeners, as a method's `score` gets them.

    >>> recsys.Histories.of(data, np.array([0, 1]))
    <Histories of 2 users>
    """

    plays: csr_matrix
    """Listeners by training songs."""
    users: np.ndarray
    """Which training user each is, or -1."""
    as_fitted: np.ndarray
    """Whether each is a training user whose history is unchanged."""
    ids: pd.Index | None = None
    """Who each is, where some may have an id and yet no training plays."""

    def __repr__(self) -> str:
        return f"<Histories of {count(len(self.users), 'user')}>"

    @classmethod
    def of(cls, data: Dataset, users: np.ndarray, ids: pd.Index | None = None) -> Histories:
        """Training users by their index, where -1 is one with no history."""
        return cls(take_rows(data.plays, users), users, users >= 0, ids)

    @classmethod
    def edited(cls, data: Dataset, plays: Mapping[int, int], user: int = -1) -> Histories:
        """One listener with the given plays per song index."""
        songs = sorted(plays)
        counts = np.array([min(plays[song], MAX_COUNT) for song in songs], dtype=np.int32)
        row = csr_matrix((counts, songs, [0, len(songs)]), shape=(1, len(data.songs)))
        unchanged = user >= 0 and (row != data.plays[user]).nnz == 0
        return cls(row, np.array([user]), np.array([unchanged]))


class Match(NamedTuple):
    """A history, found in a catalogue."""

    plays: dict[int, int]
    """By song index."""
    found: int
    """How many of the history's songs that covers."""
    unknown: list[str]
    """The ids of the others."""


def match(data: Dataset, history: History) -> Match:
    """Songs are matched by id, and those of a loaded history by artist and title too."""
    if isinstance(history, Dataset):
        if len(history.users) > 1:
            raise SonglabError(
                f"A history is one person's plays, but this one has {len(history.users):,} users."
            )
        ids, counts = arrow(history.songs), history.song_plays
        songs = positions(ids, data.songs)
        if (missing := (songs < 0) & history.catalogue.named).any():
            songs[missing] = match_names(data, history.artists[missing], history.titles[missing])
    else:
        ids, counts = _ids_and_counts(history)
        songs = positions(ids, data.songs)
    known = songs >= 0
    plays: dict[int, int] = {}
    for song, times in zip(songs[known].tolist(), counts[known], strict=True):
        plays[song] = plays.get(song, 0) + int(times)
    return Match(plays, int(known.sum()), ids.filter(~known).to_pylist())


def _ids_and_counts(history: Any) -> tuple[pa.Array, np.ndarray]:
    if isinstance(history, pd.DataFrame) and {"song", "plays"} <= set(history.columns):
        songs, counts = history["song"], history["plays"].tolist()
    elif isinstance(history, Mapping):
        songs, counts = history.keys(), list(history.values())
    elif isinstance(history, Iterable) and not isinstance(history, str | bytes | pd.DataFrame):
        songs = dict.fromkeys(id_text(song, "A history's song") for song in history)
        counts = [1] * len(songs)
    else:
        wanted = "song ids, plays by song id, or a loaded file, as in history=recsys.load(path)"
        raise wrong_kind(history, "history", wanted)
    if not all(is_whole(times) and times >= 1 for times in counts):
        raise SonglabError("The play counts of a history must be whole numbers above zero.")
    return arrow([id_text(song, "A history's song") for song in songs]), np.array(counts)


def histories_of(data: Dataset, user: Id | None, history: History | None) -> Histories:
    """One listener as a caller names them. Songs that the data lacks are skipped with a warning."""
    if user is None and history is None:
        raise SonglabError("Give a user or a history.")
    row = -1 if user is None else data.user_index(user)
    if history is None:
        return Histories.of(data, np.array([row]))
    plays, _, unknown = match(data, history)
    if unknown:
        skipped = count(len(unknown), "song")
        message = f"Skipped {skipped} of the history that this data lacks, such as '{unknown[0]}'."
        warnings.warn(message, stacklevel=3)
    return Histories.edited(data, plays, row)
