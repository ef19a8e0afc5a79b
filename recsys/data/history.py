"""Histories to score: training users as they are, edited ones, and newcomers."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, id_text, is_whole, positions, stretches, take_rows
from recsys.data.artists import by_artist
from recsys.data.events import Events, Times
from recsys.data.interactions import MAX_COUNT, Id, Interactions
from recsys.data.play_times import PlayTimes
from recsys.data.search import match_names
from recsys.data.uses import WITH_REPEATS
from recsys.errors import SonglabError, wrong_kind
from recsys.words import count

type History = Mapping[Any, int] | Iterable[Id] | pd.DataFrame | Interactions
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
    skips: csr_matrix | None = None
    """The songs that each skipped or disliked, if there are any."""
    events: Events | None = None
    """When the plays were, if the data has times."""
    now: Times = 0
    """Ages count back from this: the end of the training data, or of a later personal export.

    Each step of a radio has its own moment, so a block of steps has a time per entry of `plays`.
    """
    target: str = "new"
    sitting: csr_matrix | None = None
    """For each song of the sitting so far, how many plays ago it was, where 1 is the latest.

    These songs are among the `plays` too, and are never offered.
    """
    is_added: np.ndarray | None = None
    """For an edited history with times, this flags the songs that are taken as just played."""

    def __repr__(self) -> str:
        return f"<Histories of {count(len(self.users), 'user')}>"

    @property
    def in_sitting(self) -> csr_matrix:
        """This is `sitting`, or a matrix with no entry if there is none."""
        return (
            csr_matrix(self.plays.shape, dtype=np.int32) if self.sitting is None else self.sitting
        )

    @property
    def masked(self) -> csr_matrix:
        """The songs that are not to be offered."""
        if self.target in WITH_REPEATS:
            return self.in_sitting
        return self.plays if self.skips is None else self.plays.maximum(self.skips)

    @classmethod
    def of(cls, data: Interactions, users: np.ndarray, ids: pd.Index | None = None) -> Histories:
        """Takes training users by their index, where -1 is one with no history."""
        plays = take_rows(data.plays, users)
        skips = data.skips_by_listener.by(users, ids) if data.skips_by_listener else None
        events = None
        if data.events:
            events = data.events.take(stretches(data.plays.indptr[users], np.diff(plays.indptr)))
        return cls(plays, users, users >= 0, ids, skips, events, data.now, data.target)

    @classmethod
    def edited(
        cls,
        data: Interactions,
        plays: Mapping[int, int],
        user: int = -1,
        ids: pd.Index | None = None,
        times: PlayTimes | None = None,
    ) -> Histories:
        """Makes one listener with the given plays per song index, where 0 is a skipped song.

        On data with times, the plays have the given `times`, or else those of the user's own.
        """
        own = cls.of(data, np.array([user]), ids)
        row = _one_row({song: min(n, MAX_COUNT) for song, n in plays.items() if n}, len(data.songs))
        skips = _one_row({song: 1 for song, n in plays.items() if not n}, len(data.songs))
        edited = replace(
            own,
            plays=row,
            as_fitted=own.as_fitted & ((row != own.plays).nnz == 0),
            skips=skips if own.skips is None else skips.maximum(own.skips),
        )
        if own.events is None:
            return edited
        times = times or PlayTimes.of(own.events, own.plays.indices, data.songs)
        now = times.now_beside(data)
        events, is_added = times.events_for(row, data.songs, now)
        is_as_old = np.array_equal(now - events.lasts, own.now - own.events.lasts)
        as_fitted = edited.as_fitted & is_as_old
        return replace(edited, as_fitted=as_fitted, events=events, now=now, is_added=is_added)

    def with_sitting(self, songs: Sequence[int]) -> Histories:
        """Returns one listener, whose sitting has been these of their songs, in this order."""
        ago = {song: len(songs) - place for place, song in enumerate(songs)}
        return replace(self, sitting=_one_row(ago, self.plays.shape[1]))


def _one_row(values: Mapping[int, int], width: int) -> csr_matrix:
    songs = sorted(values)
    entries = (np.array([values[song] for song in songs], dtype=np.int32), songs, [0, len(songs)])
    return csr_matrix(entries, shape=(1, width))


class Match(NamedTuple):
    """A history, found in a catalogue."""

    plays: dict[int, int]
    """By song index. A song that was only skipped or disliked has 0."""
    found: int
    """How many of the history's songs that covers."""
    unknown: list[str]
    """The ids of the others."""
    times: PlayTimes | None
    """When the plays were, if both the history and the data have times."""


def match(data: Interactions, history: History) -> Match:
    """Songs are matched by id, and those of a loaded history by artist and title too."""
    plays: dict[int, int] = {}
    times = None
    if isinstance(history, Interactions):
        if data.pooling and not history.pooling:
            history = by_artist(history, data)
        if len(history.users) > 1:
            raise SonglabError(
                f"A history is one person's plays, but this one has {len(history.users):,} users."
            )
        ids, counts, songs = arrow(history.songs), history.song_plays, _located(history, data)
        if history.events and data.events:
            times = PlayTimes.of(history.events, songs[history.plays.indices], data.songs)
        if history.skips:
            plays = {song: 0 for song in _located(history.skips, data).tolist() if song >= 0}
    else:
        ids, counts = _ids_and_counts(history)
        songs = positions(data.items_for(ids), data.songs)
    known = songs >= 0
    for song, n in zip(songs[known].tolist(), counts[known], strict=True):
        plays[song] = plays.get(song, 0) + int(n)
    return Match(plays, int(known.sum()), ids.filter(~known).to_pylist(), times)


def _located(history: Interactions, data: Interactions) -> np.ndarray:
    songs = positions(history.songs, data.songs)
    if (missing := (songs < 0) & history.catalogue.named).any():
        songs[missing] = match_names(data, history.artists[missing], history.titles[missing])
    return songs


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
    if not all(is_whole(times) and times >= 0 for times in counts):
        raise SonglabError("The play counts of a history must be whole numbers, and not negative.")
    return arrow([id_text(song, "A history's song") for song in songs]), np.array(counts)


def unmatched(history: Interactions, found: Match) -> pd.DataFrame:
    """The songs of a loaded history that were not found, most played first."""
    songs = positions(found.unknown, history.songs)
    table = history.catalogue.describe(songs).assign(plays=history.song_plays[songs].astype(int))
    return table.sort_values("plays", ascending=False, kind="stable", ignore_index=True)


def histories_of(data: Interactions, user: Id | None, history: History | None) -> Histories:
    """One listener as a caller names them. Songs that the data lacks are skipped with a warning."""
    if user is None and history is None:
        raise SonglabError("Give a user or a history.")
    row = -1 if user is None else data.user_index(user)
    if history is None:
        return Histories.of(data, np.array([row]))
    plays, _, unknown, times = match(data, history)
    if unknown:
        skipped = count(len(unknown), "song")
        message = f"Skipped {skipped} of the history that this data lacks, such as '{unknown[0]}'."
        warnings.warn(message, stacklevel=3)
    return Histories.edited(data, plays, row, times=times)


def radio_of(
    data: Interactions, songs: Id | Iterable[Id], user: int = -1, ids: pd.Index | None = None
) -> Histories:
    """One listener, by default a newcomer, who has just played these songs in this order."""
    given = songs if isinstance(songs, Iterable) and not isinstance(songs, str) else [songs]
    if not (sitting := [data.song_index(song) for song in given]):
        raise SonglabError("Give at least one song to start from.")
    own = take_rows(data.plays, np.array([user]))
    plays = dict(zip(own.indices.tolist(), own.data.tolist(), strict=True))
    plays |= {song: plays.get(song, 0) + 1 for song in sitting}
    return Histories.edited(data, plays, user, ids).with_sitting(sitting)
