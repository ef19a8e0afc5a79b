"""One listener's history, lists and held-out songs, laid out for display."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recsys.data.arrays import positions
from recsys.data.search import search
from recsys.dataset import Dataset, Split
from recsys.dates import day
from recsys.evaluation.contenders import Contender
from recsys.evaluation.listener import Listener, Served
from recsys.splits.radio import Step
from recsys.words import count

LEAST_LEANING = 0.15
"""A taste group stands out if its share of a listener is this far above its share of everybody."""


@dataclass(frozen=True)
class Song:
    index: int
    id: str
    artist: str
    title: str
    genre: str
    remark: str = ""
    is_hit: bool = False
    is_fill: bool = False
    moved: int | None = 0
    """Places gained since the last change, or None if it has just entered."""
    score: float = 0.0
    lacks_name: bool = False
    """Where other songs have one."""


def songs_of(data: Dataset, indices: np.ndarray, remarks: Sequence[str] = ()) -> list[Song]:
    columns = (data.songs, data.artists, data.titles, data.catalogue.genres)
    names = (texts.array.take(indices).tolist() for texts in columns)
    remarks = remarks if len(remarks) else [""] * len(indices)
    songs = [Song(*fields) for fields in zip(indices.tolist(), *names, remarks, strict=True)]
    has_names = bool(data.catalogue.named.any())
    return [
        replace(song, lacks_name=has_names and not (song.artist or song.title)) for song in songs
    ]


@dataclass(frozen=True)
class Column:
    """One method's list."""

    name: str
    label: str
    colour: str
    songs: Sequence[Song] = ()
    ranks: Sequence[int] = ()
    """Of each held-out song, or 0."""
    ap: float | None = None
    caveat: str = ""
    status: str = ""
    """Why the list is missing or out of date."""

    @classmethod
    def empty(cls, contender: Contender, status: str = "") -> Column:
        return cls(contender.name, contender.label, contender.colour, status=status)

    @property
    def hits(self) -> int:
        return sum(song.is_hit for song in self.songs)

    @property
    def deeper(self) -> int:
        """Held-out songs that were found beyond the list's end."""
        return sum(rank > len(self.songs) for rank in self.ranks)

    def since(self, before: Sequence[Song]) -> Column:
        """With each song marked by how it moved from an earlier list."""
        was = {song.id: place for place, song in enumerate(before)}
        songs = [
            replace(song, moved=was[song.id] - place if song.id in was else None)
            for place, song in enumerate(self.songs)
        ]
        return replace(self, songs=songs)


def no_song(split: Split, query: str) -> str:
    """Why a search of the training data has found nothing."""
    if len(found := search(split.test, query, 1)):
        name = split.test.catalogue.label(found[0])
        return f"“{name}” has only held-out plays, so no method knows it."
    return "No song that the methods know has all of those words in its name."


def played(listener: Listener, most: int) -> list[Song]:
    """Returns the history: given songs in order, else the latest or most played first."""
    row, events, is_dated = listener.history.plays, listener.history.events, listener.is_dated
    lasts = events.lasts if events else np.zeros(row.nnz)
    order = np.lexsort((-row.data, is_dated, -lasts))[:most]
    remarks = [count(plays, "play") for plays in row.data[order]]
    places = {song: place for place, (_, song) in enumerate(listener.given, start=1) if song >= 0}
    if places and places.keys() == set(row.indices.tolist()):
        numbers = [f"song {place}" for place in places.values()]
        return songs_of(listener.split.train, np.array(list(places)), numbers)[:most]
    if events:
        remarks = [
            f"{day(int(lasts[at]), events.are_dates)}, {plays}" if is_dated[at] else plays
            for at, plays in zip(order, remarks, strict=True)
        ]
    return songs_of(listener.split.train, row.indices[order], remarks)


def held_out_songs(listener: Listener, most: int) -> list[Song]:
    split, songs = listener.split, listener.held_out[:most]
    in_training, played = split.questions.train_songs[songs], listener.plays
    remarks: list[list[str]] = [
        ["nobody played it in training"] if song < 0 else ["a repeat"] if song in played else []
        for song in in_training.tolist()
    ]
    if split.cut is not None and not listener.step and (events := split.test.events):
        firsts = events.take(listener.held_out_pairs[:most]).firsts.tolist()
        for own, time in zip(remarks, firsts, strict=True):
            own.insert(0, day(time, events.are_dates))
    return songs_of(split.test, songs, ["; ".join(own) for own in remarks])


def sitting_songs(split: Split, step: Step, most: int) -> list[Song]:
    """Returns the last plays of the sitting before a step, with those that no method knows."""
    songs, timeline = [], step.timeline
    for play in range(max(step.opening, step.play - most), step.play):
        if timeline.train_songs[play] >= 0:
            songs += songs_of(split.train, timeline.train_songs[[play]])
        else:
            song = split.test.plays.indices[timeline.test_pairs[[play]]]
            songs += songs_of(split.test, song, ["nobody played it in training"])
    return songs


def column(contender: Contender, served: Served, caveat: str = "") -> Column:
    lists = served.lists
    songs = [
        replace(
            song,
            is_hit=bool(served.is_hit[place]),
            is_fill=place >= lists.scored[0],
            score=float(lists.scores[0, place]),
        )
        for place, song in enumerate(songs_of(served.data, lists.songs[lists.present]))
    ]
    empty = Column.empty(contender)
    return replace(empty, songs=songs, ranks=served.ranks.tolist(), ap=served.ap, caveat=caveat)


def with_shared_listeners(table: pd.DataFrame, data: Dataset, song: int) -> list[Song]:
    """From a table of song and score, each with how many listeners it shares with `song`."""
    others = positions(table["song"], data.songs)
    fans = data.plays[np.flatnonzero(data.plays[:, song].toarray())]
    shared = np.bincount(fans.indices, minlength=len(data.songs))[others]
    songs = songs_of(
        data,
        others,
        [f"{listeners:,} play both" if listeners != 1 else "1 plays both" for listeners in shared],
    )
    return [replace(own, score=score) for own, score in zip(songs, table["score"], strict=True)]


def lists_table(columns: Sequence[Column]) -> pd.DataFrame:
    rows = [
        (
            column.name,
            rank,
            s.id,
            s.artist,
            s.title,
            s.score,
            "fill" if s.is_fill else "model",
            s.is_hit,
        )
        for column in columns
        for rank, s in enumerate(column.songs, start=1)
    ]
    names = ["method", "rank", "song", "artist", "title", "score", "source", "hit"]
    return pd.DataFrame(rows, columns=names)


def leaning(groups: pd.DataFrame, shares: np.ndarray) -> str:
    """Says which taste group a listener's own plays add most to, if one stands out."""
    if not shares.any():
        return "Nothing in this history points to a taste group."
    top = int(shares.argmax())
    if shares[top] - groups["share"][top] < LEAST_LEANING:
        return "No taste group stands out in this listener's plays."
    return (
        f"This listener leans most to the taste group “{groups['name'][top]}”, "
        f"which gets {shares[top]:.0%} of what their plays add to the groups."
    )
