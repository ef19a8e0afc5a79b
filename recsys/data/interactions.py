"""Who played what, how often and when."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix
from xxhash import xxh3_128

from recsys.data.arrays import (
    Texts,
    arrow,
    contains,
    feed,
    find,
    id_text,
    keep_entries,
    positions,
    row_of_entries,
    with_values,
)
from recsys.data.catalogue import Catalogue
from recsys.data.events import Events
from recsys.data.features import Features
from recsys.data.pooling import Pooling
from recsys.data.skips import Skips
from recsys.data.splitter import Splitter
from recsys.dates import iso_time
from recsys.errors import SonglabError, whole_number

Id = str | int
MAX_COUNT = 2**31 - 1
"""The most plays of one song by one user."""


@dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """All of a `Dataset` but its `split`, so that the code which splits data can build on it.

    Users and songs are sorted by their ids as text, and no row or column is empty. Only for the
    target `releases` do the songs end in empty columns, which are the new releases.
    """

    plays: csr_matrix
    """The play counts, with a row per user and a column per song."""
    users: pd.Index
    catalogue: Catalogue
    first_seen: np.ndarray
    """Per user, a number that sorts the users as they first appear in the file."""
    notes: tuple[str, ...] = ()
    """What was merged, dropped or assumed on the way here."""
    made_up: bool = False
    events: Events | None = None
    """When the plays were, if that is known."""
    skips: Interactions | None = None
    """The skips and dislikes, counted like plays. Such a song is not offered as new."""
    columns: tuple[tuple[str, str, str], ...] = ()
    """Each entry names a file, one of its columns, and what that column was taken for."""
    splitter: Splitter = field(default_factory=Splitter)
    """The rule by which validation and the blend split this data further."""
    unfiltered: Interactions | None = None
    minimums: tuple[int, ...] = ()
    """The arguments of `filter`. A split by time filters anew, so later plays have no say."""
    order: np.ndarray | None = None
    """Per entry of `plays`, the song's first position in its playlist, if that is known."""
    noun: str = "listener"
    """What sentences call a user: a listener or a playlist."""

    features: Features | None = None
    """The songs' numbers, vectors and tags, if there are any."""
    unplayed: Catalogue | None = None
    """The songs that the files of names and features have, and that nobody played."""
    pooling: Pooling | None = None
    """If artists are the items, this tells whose each song is."""

    def __repr__(self) -> str:
        users, songs = self.plays.shape
        return f"<Dataset: {users:,} users, {songs:,} songs, {self.plays.nnz:,} rows>"

    @property
    def songs(self) -> pd.Index:
        """The songs' ids."""
        return self.catalogue.songs

    @property
    def artists(self) -> pd.Index:
        """Each song's artist, or empty text."""
        return self.catalogue.artists

    @property
    def titles(self) -> pd.Index:
        """Each song's title, or empty text."""
        return self.catalogue.titles

    @property
    def target(self) -> str:
        """What lists are for: `new` songs, `all` that is played next, `radio` or `releases`."""
        return self.splitter.target

    @cached_property
    def releases(self) -> np.ndarray:
        """The indices of the songs that nobody has played."""
        return np.flatnonzero(self.listeners == 0)

    @property
    def has_times(self) -> bool:
        """Whether the plays can be told apart by time."""
        return self.events is not None and self.events.span[0] < self.events.span[1]

    @property
    def has_dates(self) -> bool:
        """Whether its times are dates, and do not count from an unknown start."""
        return self.events is not None and self.events.are_dates

    @property
    def now(self) -> int:
        """The time of the last play, from which ages count back."""
        return self.events.span[1] if self.events else 0

    @cached_property
    def listeners(self) -> np.ndarray:
        """Per song, how many users played it."""
        return np.bincount(self.plays.indices, minlength=len(self.songs))

    @cached_property
    def song_plays(self) -> np.ndarray:
        """Per song, how often it was played."""
        return np.bincount(self.plays.indices, self.plays.data, minlength=len(self.songs))

    @cached_property
    def history_lengths(self) -> np.ndarray:
        """Per user, how many songs they played."""
        return np.diff(self.plays.indptr)

    @cached_property
    def by_popularity(self) -> np.ndarray:
        """Songs by falling listener count, then by id: the all-time charts, which break ties."""
        return np.argsort(-self.listeners, kind="stable").astype(np.int32)

    @cached_property
    def in_file_order(self) -> np.ndarray:
        """The user at each row number."""
        return np.argsort(self.first_seen)

    @cached_property
    def plays_fingerprint(self) -> str:
        """A digest of who played what, without the names."""
        digest = xxh3_128(str(self.plays.shape).encode())
        for array in (self.plays.indptr, self.plays.indices, self.plays.data):
            digest.update(np.ascontiguousarray(array).data)
        feed(digest, self.users)
        feed(digest, self.songs)
        return digest.hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the content, by which exports and saved runs name their data."""
        digest = xxh3_128(f"{self.plays_fingerprint}{self.splitter.use}".encode())
        for name, column in self.catalogue.columns.items():
            if name != "songs":
                feed(digest, column)
        if self.events:
            self.events.feed(digest)
            digest.update(bytes([self.splitter.goes_by_time(self.has_times)]))
        if self.catalogue.since is not None:
            digest.update(np.ascontiguousarray(self.catalogue.since).data)
        if self.splitter.given:
            digest.update(str(self.splitter.given).encode())
            digest.update(b"" if self.order is None else np.ascontiguousarray(self.order).data)
        if self.skips:
            digest.update(self.skips.fingerprint.encode())
        if self.features:
            self.features.feed(digest, self.songs)
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        """The sizes, the dates, the notes and the columns' uses, as `songlab inspect` gives them.

        >>> data.summary()["users"]
        300
        """
        dates: list[str | None] = [None, None]
        if self.events and self.events.are_dates:
            dates = list(map(iso_time, self.events.span))
        return {
            "users": len(self.users),
            "songs": len(self.songs),
            "rows": int(self.plays.nnz),
            "plays": int(self.plays.data.sum()),
            "named_songs": int(self.catalogue.named.sum()),
            "songs_with_features": self.features.covers(self.songs) if self.features else None,
            "first_time": dates[0],
            "last_time": dates[1],
            "notes": list(self.notes),
            "columns": [
                dict(zip(("file", "column", "use"), own, strict=True)) for own in self.columns
            ],
        }

    def history(self, user: Id) -> pd.DataFrame:
        """Returns a user's songs, the most played first.

        >>> list(data.history("demo-007"))
        ['song', 'artist', 'title', 'plays']
        """
        row = self.plays[self.user_index(user)]
        table = self.catalogue.describe(row.indices).assign(plays=row.data)
        return table.sort_values("plays", ascending=False, kind="stable", ignore_index=True)

    def filter(self, min_plays: int = 1, min_songs: int = 1, min_listeners: int = 1) -> Self:
        """Drop rarely played pairs, then short histories and rare songs until all three hold.

        >>> int(data.filter(min_listeners=5).listeners.min())
        5
        """
        whole_number(min_plays, "min_plays", least=0)
        whole_number(min_songs, "min_songs", least=0)
        whole_number(min_listeners, "min_listeners", least=0)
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
        minimums = (min_plays, min_songs, min_listeners)
        origin = self if self.events else None
        return replace(kept, notes=(*self.notes, note), unfiltered=origin, minimums=minimums)

    def items_for(self, written: Texts) -> pa.Array:
        """Returns a file's song IDs as this data has them: as artists, if those are its items."""
        return self.pooling.items_for(written) if self.pooling else arrow(written)

    def find_user(self, user: Id) -> int:
        """Returns a user's index, or -1."""
        return find(id_text(user, "user"), self.users)

    def user_index(self, user: Id) -> int:
        """Returns the index of the user whom a typed id means. An unknown user is an error."""
        meant = self.users_meant(user)
        if len(meant) != 1:
            raise self.no_such_user(user)
        return int(meant[0])

    def users_meant(self, user: Id) -> np.ndarray:
        """Returns the index of the user with this id, or else of all with it in another case."""
        if (found := self.find_user(user)) >= 0:
            return np.array([found])
        typed = pc.utf8_lower(arrow([id_text(user, "user")]))[0]
        return np.flatnonzero(pc.equal(pc.utf8_lower(arrow(self.users)), typed))

    def no_such_user(self, user: Id) -> SonglabError:
        close = ", ".join(map(str, self.users[self.users_starting(str(user))[:3]]))
        hint = f"Ids that start so: {close}." if close else f"One id is {self.users[0]}."
        return SonglabError(f"There is no user '{user}' in this data. {hint}")

    def song_index(self, song: Id) -> int:
        """Returns a song's index. An unknown song is an error."""
        found = find(id_text(song, "song"), self.songs)
        if found < 0:
            raise SonglabError(f"There is no song '{song}' in this data.")
        return found

    def users_starting(self, prefix: str) -> np.ndarray:
        """Returns the indices of the users whose id starts with the prefix, in whichever case.

        Whole ids come first, and then those that have the prefix's own case.
        """
        ids = arrow(self.users)
        found = np.flatnonzero(pc.starts_with(ids, prefix, ignore_case=True))
        is_longer = np.asarray(pc.utf8_length(ids.take(found))) > len(prefix)
        has_its_case = np.asarray(pc.starts_with(ids.take(found), prefix))
        return found[np.lexsort((~has_its_case, is_longer))]

    def keep(self, entries: np.ndarray) -> Self:
        """Keeps the flagged user-song pairs, and the users and songs that still have one."""
        events = self.events and self.events.take(entries)
        plays = keep_entries(self.plays, entries)
        order = None if self.order is None else self.order[entries]
        return replace(self, plays=plays, events=events, order=order, unfiltered=None).compacted()

    def between(self, since: int | None, until: int | None) -> Self:
        """Keeps the plays from `since` on and before `until`, and what was known by then."""
        if self.events is None:
            return self
        events = self.events.between(since, until)
        plays = with_values(self.plays, events.plays())
        part = replace(self, plays=plays, events=events).keep(plays.data > 0)
        skips = self.skips and self.skips.between(since, until)
        return replace(
            part,
            catalogue=part.catalogue if until is None else part.catalogue.before(until),
            skips=skips if skips and skips.plays.nnz else None,
        )

    def in_order(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns every play's user, song and time, by user and then by time."""
        if self.events is None:
            raise SonglabError("This data has no times.")
        pairs, times, _ = map(np.concatenate, zip(*self.events.blocks(), strict=True))
        users = row_of_entries(self.plays)[pairs].astype(np.int64)
        order = np.argsort((users << 32) + times, kind="stable")
        return users[order], self.plays.indices[pairs[order]], times[order].astype(np.int64)

    def compacted(self) -> Self:
        """Drops the users and songs that have no play."""
        plays, used = self.plays, np.zeros(len(self.songs), dtype=bool)
        used[plays.indices] = True
        users, songs = np.flatnonzero(np.diff(plays.indptr)), np.flatnonzero(used)
        if (len(users), len(songs)) == plays.shape:
            return self
        columns = (np.cumsum(used, dtype=np.int32) - 1).take(plays.indices)
        starts = np.append(plays.indptr[users], plays.nnz)
        return replace(
            self,
            plays=csr_matrix((plays.data, columns, starts), shape=(len(users), len(songs))),
            users=self.users[users],
            catalogue=self.catalogue.take(songs),
            first_seen=self.first_seen[users],
        )

    def without_users_lost(self, before: Interactions, after: Interactions) -> Self:
        """Drops the users whom a filter has removed from other data."""
        if after is before:
            return self
        is_lost = (positions(self.users, before.users) >= 0) & (
            positions(self.users, after.users) < 0
        )
        return self.keep(~is_lost[row_of_entries(self.plays)])

    def detached(self) -> Self:
        """Returns a copy from which nothing of the data that it was cut from can be reached."""
        return replace(
            self,
            events=self.events and self.events.compacted(),
            skips=self.skips and self.skips.detached(),
            unfiltered=None,
            minimums=(),
        )

    def shared_with(self, other: Interactions) -> np.ndarray:
        """Flags the user-song pairs that the other data has too."""
        users = positions(self.users, other.users)[row_of_entries(self.plays)]
        return contains(other.plays, users, positions(self.songs, other.songs)[self.plays.indices])

    @cached_property
    def skips_by_listener(self) -> Skips | None:
        """The songs of this data that each listener skipped or disliked."""
        if self.skips is None:
            return None
        return Skips.of(
            self.skips.plays, self.skips.users, self.skips.songs, self.users, self.songs
        )
