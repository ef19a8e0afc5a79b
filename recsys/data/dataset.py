"""Who played what, how often, and what the songs are called."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data import holdout as holdouts
from recsys.data.arrays import (
    arrow,
    as_one_text,
    contains,
    keep_entries,
    positions,
    row_of_entries,
    take_rows,
)
from recsys.errors import SonglabError


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Play counts, with users and songs in sorted-id order. No row or column is empty."""

    plays: csr_matrix
    """Users by songs."""
    users: pd.Index
    songs: pd.Index
    artists: pd.Index
    """One per song; empty text where it is unknown. Titles likewise."""
    titles: pd.Index
    first_seen: np.ndarray
    """Per user, a number that sorts the users as they first appear in the file."""
    notes: tuple[str, ...] = ()
    """What was merged, dropped or assumed on the way here."""
    made_up: bool = False

    def __repr__(self) -> str:
        users, songs = self.plays.shape
        return f"<Dataset: {users:,} users, {songs:,} songs, {self.plays.nnz:,} rows>"

    @cached_property
    def listeners(self) -> np.ndarray:
        """Per song, how many users played it."""
        return np.bincount(self.plays.indices, minlength=len(self.songs))

    @cached_property
    def song_plays(self) -> np.ndarray:
        return np.bincount(self.plays.indices, self.plays.data, minlength=len(self.songs))

    @cached_property
    def history_lengths(self) -> np.ndarray:
        return np.diff(self.plays.indptr)

    @cached_property
    def by_popularity(self) -> np.ndarray:
        """Songs by falling listener count, then by id: the order of ties and of fill."""
        return np.argsort(-self.listeners, kind="stable").astype(np.int32)

    @cached_property
    def in_file_order(self) -> np.ndarray:
        """The user at each row number."""
        return np.argsort(self.first_seen)

    @cached_property
    def named(self) -> np.ndarray:
        return (self.artists != "") | (self.titles != "")

    @cached_property
    def artist_codes(self) -> np.ndarray:
        """Per song, a number for its artist. A song without one has a number to itself."""
        return group_codes(pc.utf8_lower(arrow(self.artists)))

    @cached_property
    def has_artists(self) -> bool:
        """Whether any two songs share an artist."""
        return bool(self.artist_codes.max(initial=-1) + 1 < len(self.songs))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a method can learn from."""
        digest = hashlib.sha256(str(self.plays.shape).encode())
        for array in (self.plays.indptr, self.plays.indices, self.plays.data):
            digest.update(np.ascontiguousarray(array).data)
        for texts in map(arrow, (self.users, self.songs, self.artists, self.titles)):
            digest.update(pc.binary_length(texts).to_numpy().data)
            digest.update(as_one_text(texts, ""))
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        return {
            "users": len(self.users),
            "songs": len(self.songs),
            "rows": int(self.plays.nnz),
            "plays": int(self.song_plays.sum()),
            "named_songs": int(self.named.sum()),
            "notes": list(self.notes),
        }

    def find_user(self, user: str) -> int:
        """A user's index, or -1."""
        return int(pc.index(arrow(self.users), user).as_py())

    def user_index(self, user: str) -> int:
        found = self.find_user(user)
        if found < 0:
            close = ", ".join(self.users[self.users_starting(user)[:3]])
            hint = f"Ids that start so: {close}." if close else f"One id is {self.users[0]}."
            raise SonglabError(f"There is no user '{user}' in this data. {hint}")
        return found

    def users_starting(self, prefix: str) -> np.ndarray:
        return np.flatnonzero(pc.starts_with(arrow(self.users), prefix))

    def history(self, user: str) -> pd.DataFrame:
        """A user's songs, most played first: song, artist, title, plays."""
        row = self.plays[self.user_index(user)]
        table = self.describe(row.indices).assign(plays=row.data)
        return table.sort_values("plays", ascending=False, kind="stable", ignore_index=True)

    def describe(self, songs: np.ndarray) -> pd.DataFrame:
        """Song, artist and title for the given song indices."""
        columns = {"song": self.songs, "artist": self.artists, "title": self.titles}
        return pd.DataFrame({name: texts.array.take(songs) for name, texts in columns.items()})

    def song_label(self, song: int) -> str:
        names = [name for name in (self.titles[song], self.artists[song]) if name]
        return " · ".join(names) or str(self.songs[song])

    def keep(self, entries: np.ndarray) -> Dataset:
        """Only the flagged user-song pairs, and only the users and songs that still have one."""
        plays = keep_entries(self.plays, entries)
        users = np.flatnonzero(np.diff(plays.indptr))
        used = np.zeros(len(self.songs), dtype=bool)
        used[plays.indices] = True
        songs = np.flatnonzero(used)
        columns = (np.cumsum(used, dtype=np.int32) - 1)[plays.indices]
        starts = np.append(plays.indptr[users], plays.nnz)
        return replace(
            self,
            plays=csr_matrix((plays.data, columns, starts), shape=(len(users), len(songs))),
            users=self.users[users],
            songs=self.songs[songs],
            artists=self.artists[songs],
            titles=self.titles[songs],
            first_seen=self.first_seen[users],
        )

    def filter(self, min_plays: int = 1, min_songs: int = 1, min_listeners: int = 1) -> Dataset:
        """Drop rarely played pairs, then short histories and rare songs until all three hold."""
        users, songs = row_of_entries(self.plays), self.plays.indices
        keep = self.plays.data >= min_plays
        while True:
            long_enough = np.bincount(users[keep], minlength=len(self.users)) >= min_songs
            heard_enough = np.bincount(songs[keep], minlength=len(self.songs)) >= min_listeners
            before, keep = keep, keep & long_enough[users] & heard_enough[songs]
            if np.array_equal(before, keep):
                break
        if not keep.any():
            raise SonglabError("The filters remove every row. Lower one of them.")
        kept = self.keep(keep)
        note = (
            f"The filters removed {len(self.users) - len(kept.users):,} users, "
            f"{len(self.songs) - len(kept.songs):,} songs and {(~keep).sum():,} rows."
        )
        return replace(kept, notes=(*self.notes, note))

    def split(
        self,
        holdout: float = 0.2,
        seed: int = 0,
        *,
        by: str = "user",
        repeats_only: bool = False,
        test: Dataset | None = None,
    ) -> Split:
        """Hide a share of each user's songs (`by="user"`) or of all rows (`by="row"`).

        With `test`, hide nothing and score against that data. With `repeats_only`, score only
        the held-out songs that were played more than once.
        """
        notes = []
        if test is None:
            hidden = holdouts.choose(self.plays, holdout, seed, by)
            train, test = self.keep(~hidden), self.keep(hidden)
        elif not isinstance(test, Dataset):
            raise SonglabError("Load the test file first: test=recsys.load(path).")
        else:
            train = self
            users = positions(test.users, self.users)[row_of_entries(test.plays)]
            songs = positions(test.songs, self.songs)[test.plays.indices]
            if (seen := contains(self.plays, users, songs)).any():
                notes.append(f"Dropped {seen.sum():,} test pairs that are also in training.")
                test = test.keep(~seen)
        if repeats_only:
            once = test.plays.data == 1
            notes.append(f"{once.sum():,} held-out songs with a single play are not scored.")
            test = test.keep(~once)
        return Split(train, test, tuple(notes))


@dataclass(frozen=True, eq=False)
class Split:
    """What methods learn from, and what they are scored on. Each has its own ids."""

    train: Dataset
    test: Dataset
    notes: tuple[str, ...] = ()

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

    def sample(self, count: int | None, seed: int = 0) -> np.ndarray:
        """Indices of `count` random test users, or of all."""
        total = len(self.test.users)
        if count is None or count >= total:
            return np.arange(total)
        return np.sort(np.random.default_rng(seed).choice(total, count, replace=False))


def group_codes(texts: pa.Array) -> np.ndarray:
    """Number the distinct texts from 0. Every empty text is a group of its own."""
    encoded = pc.if_else(pc.equal(texts, ""), None, texts).dictionary_encode()
    codes = np.array(encoded.indices.fill_null(-1), dtype=np.int32)
    alone = codes < 0
    codes[alone] = len(encoded.dictionary) + np.arange(alone.sum())
    return codes
