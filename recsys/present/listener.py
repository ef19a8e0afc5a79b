"""One listener's history, lists and held-out songs, laid out for display."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from recsys.cache import Task
from recsys.data.arrays import positions
from recsys.data.dataset import Dataset, Split
from recsys.data.history import Histories
from recsys.evaluation.comparison import Contender
from recsys.evaluation.measure import TOP
from recsys.evaluation.result import Result
from recsys.experiment import Experiment
from recsys.methods.base import Model
from recsys.methods.popularity import Popularity
from recsys.methods.user_user import UserUser
from recsys.present.findings import count
from recsys.work import Progress


@dataclass(frozen=True)
class Song:
    index: int
    id: str
    artist: str
    title: str
    remark: str = ""
    is_hit: bool = False
    is_fill: bool = False
    moved: int | None = 0
    """Places gained since the last change, or None if it has just entered."""
    score: float = 0.0


def songs_of(data: Dataset, indices: np.ndarray, remarks: Sequence[str] = ()) -> list[Song]:
    names = (
        texts.array.take(indices).tolist() for texts in (data.songs, data.artists, data.titles)
    )
    remarks = remarks if len(remarks) else [""] * len(indices)
    return [Song(*fields) for fields in zip(indices.tolist(), *names, remarks, strict=True)]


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
    def empty(cls, contender: Contender, status: str = "") -> "Column":
        return cls(contender.name, contender.label, contender.colour, status=status)

    @property
    def hits(self) -> int:
        return sum(song.is_hit for song in self.songs)

    def since(self, before: Sequence[Song]) -> "Column":
        """With each song marked by how it moved from an earlier list."""
        was = {song.id: place for place, song in enumerate(before)}
        songs = [
            replace(song, moved=was[song.id] - place if song.id in was else None)
            for place, song in enumerate(self.songs)
        ]
        return replace(self, songs=songs)


@dataclass(frozen=True)
class Listener:
    split: Split
    id: str
    history: Histories

    @classmethod
    def of(cls, split: Split, user: str, plays: dict[str, int] | None = None) -> "Listener":
        """A user of the split, with `plays` by song id in place of their history if it is given."""
        row = split.train.find_user(user)
        if plays is None:
            return cls(split, user, Histories.of(split.train, np.array([row])))
        songs = positions(list(plays), split.train.songs).tolist()
        known = {
            song: times for song, times in zip(songs, plays.values(), strict=True) if song >= 0
        }
        return cls(split, user, Histories.edited(split.train, known, row))

    @property
    def plays(self) -> dict[int, int]:
        row = self.history.plays
        return dict(zip(row.indices.tolist(), row.data.tolist(), strict=True))

    def played(self, most: int) -> list[Song]:
        """The history, most played first."""
        row = self.history.plays
        order = np.argsort(-row.data, kind="stable")[:most]
        remarks = [count(plays, "play") for plays in row.data[order]]
        return songs_of(self.split.train, row.indices[order], remarks)

    def held_out(self) -> np.ndarray:
        """Indices into the test data's songs."""
        row, plays = self.split.test.find_user(self.id), self.split.test.plays
        return (
            plays.indices[plays.indptr[row] : plays.indptr[row + 1]]
            if row >= 0
            else plays.indices[:0]
        )

    def held_out_songs(self) -> list[Song]:
        held = self.held_out()
        unreachable = self.split.train_songs[held] < 0
        remarks = ["nobody played it in training" * missing for missing in unreachable.tolist()]
        return songs_of(self.split.test, held, remarks)

    def column(self, contender: Contender, model: Model, n: int, k: int) -> Column:
        wanted = self.split.train_songs[self.held_out()]
        starts = np.array([0, len(wanted)])
        ranks, lists = model.ranks(self.history, starts, wanted, max(n, k), n)
        result = Result(np.zeros(1), starts, ranks, lists.songs, lists.scored)
        hits = set(wanted.tolist())
        songs = [
            replace(
                song,
                is_hit=song.index in hits,
                is_fill=place >= lists.scored[0],
                score=float(lists.scores[0, place]),
            )
            for place, song in enumerate(songs_of(model.data, lists.songs[lists.present]))
        ]
        return replace(
            Column.empty(contender),
            songs=songs,
            ranks=ranks.tolist(),
            ap=float(result.average_precision(k)[0]) if len(wanted) else None,
            caveat=model.caveat,
        )


def songs_table(songs: Sequence[Song]) -> pd.DataFrame:
    rows = [(song.id, song.artist, song.title) for song in songs]
    return pd.DataFrame(rows, columns=["song", "artist", "title"], dtype="str")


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


def worth_a_look(split: Split, result: Result, charts: Result) -> str:
    """A listener with hits that the charts miss, a history to read at a glance, and named songs."""
    train, rows = split.train, split.train_users[result.users]
    lengths = np.where(rows >= 0, train.history_lengths[rows], 0)
    named = (train.plays[rows].sign() @ train.named.astype(int)) / np.maximum(lengths, 1)
    hits = np.minimum(result.hits(TOP), 2) - 0.7 * np.minimum(charts.hits(100), 2)
    merit = hits + 1.2 * ((lengths >= 6) & (lengths <= 12)) + 2 * named
    return str(split.test.users[result.users[np.argmax(merit)]])


def opening_user(experiment: Experiment) -> Task[str]:
    """Judged on a few users by methods that need no fit, so that the first lists do not wait."""
    split = experiment.split
    trial = replace(experiment, sample=1000 if split.train.plays.nnz < 5e6 else 200, k=1)
    key = ("opening", trial.key)

    def judge(progress: Progress) -> str:
        results = (trial.result(method).run(progress) for method in (UserUser(), Popularity()))
        return worth_a_look(split, *results)

    def choose(progress: Progress) -> str:
        if not len(split.test.users):
            return str(split.train.users[split.train.in_file_order[0]])
        return str(trial.store.kept(key, lambda: {"user": judge(progress)})["user"])

    return trial.store.task("Choosing a listener", key, choose)
