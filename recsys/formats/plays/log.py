"""Checks and numbers a log's rows as they are read, and sets them aside to be counted."""

from collections.abc import Iterable, Iterator

import numpy as np

from recsys.dates import DAY, END_OF_TIME
from recsys.errors import SonglabError
from recsys.formats import limits
from recsys.formats.columns.cells import MISSING, Cells, Coded, batches_of
from recsys.formats.columns.feedback import Fate, fates_of
from recsys.formats.columns.reading import Preview, Reading, asking
from recsys.formats.columns.strays import strays_from
from recsys.formats.columns.times import are_days
from recsys.formats.layouts import with_exports_joined
from recsys.formats.plays.sample import Sample
from recsys.formats.plays.songs import songs_of
from recsys.formats.plays.tally import BatchBuffer, too_large
from recsys.formats.plays.vocabulary import NEVER, Detail, Vocabulary, grown
from recsys.formats.roles import DETAILS, noun_of
from recsys.runtime.progress import Progress, silent
from recsys.runtime.threads import read_ahead
from recsys.words import count, listing

NAMED_FILES = 4
NOT_YET = np.iinfo(np.int64).max


class Log:
    """Collects the rows of several tables as one history."""

    def __init__(self, min_seconds: float, sample: Sample | None, may_spill: bool) -> None:
        self.min_seconds, self.sample, self.may_spill = min_seconds, sample, may_spill
        self.users, self.songs = Vocabulary(), Vocabulary()
        self.details: dict[str, Detail] = {}
        self.first_rows = np.empty(0, np.int64)
        """Per user, this is the row of their first play."""
        self.stand_in_since = np.empty(0, np.uint32)
        """Per song whose name is its id, this is its earliest time."""
        self.fates = np.zeros(len(Fate), dtype=np.int64)
        self.has_dates, self.first_clock_time = True, END_OF_TIME
        """The latter is the earliest time that is not a midnight."""
        self._rows_per_day = np.zeros(END_OF_TIME // DAY + 1, np.int64)
        self.previews: list[Preview] = []
        """There is one for each file whose columns are unlike any before."""
        self.remarks: list[str] = []
        self.noun = "listener"
        self._files: list[str] = []
        self._roles: set[str] = set()
        self._spool, self._rows = BatchBuffer(may_spill), 0
        self._staged: list[list[str]] = []

    @property
    def name(self) -> str:
        return self._files[0] if len(self._files) == 1 else f"The set of {len(self._files)} files"

    @property
    def notes(self) -> list[str]:
        notes = list(self.remarks)
        if len(self._files) > 1:
            named = self._files[:NAMED_FILES]
            named += [f"{len(self._files) - NAMED_FILES} more"] if self._files[NAMED_FILES:] else []
            notes.insert(0, f"Read {len(self._files)} files as one history: {listing(named)}.")
        return notes

    @property
    def has_plays(self) -> bool:
        return bool(self.fates[Fate.PLAY])

    @property
    def strays_from(self) -> int:
        """Returns the time from which rows are left out, judging by those read so far."""
        return strays_from(self._rows_per_day, self.has_dates)

    def has(self, column: str) -> bool:
        """Tells whether the staged rows have a pair, a time, a position or a count."""
        return column == "pair" or {"count": "plays"}.get(column, column) in self._roles

    def read(self, readings: Iterable[Reading], progress: Progress = silent) -> None:
        """Reads the tables, and tells `progress` the number of rows read so far."""
        for reading, cells in read_ahead(self._batches(with_exports_joined(readings))):
            with asking(reading.preview):
                self._add(cells, reading)
            progress(self._rows)
            self.remarks += [note for note in reading.table.notes if note not in self.remarks]

    def _batches(self, readings: Iterable[Reading]) -> Iterator[tuple[Reading, Cells]]:
        for reading in readings:
            with asking(reading.preview):
                self._begin(reading)
                for cells in batches_of(reading.table, reading.layout):
                    if len(cells):
                        yield reading, cells

    def _begin(self, reading: Reading) -> None:
        table, layout = reading.table, reading.layout
        for role in ("time", "position"):
            if self._files and self.has(role) != (role in layout.roles):
                raise SonglabError(f"Of {self._files[0]} and {table.name}, only one has {role}s.")
        if not self._files:
            self.noun = noun_of(layout.names, layout.roles)
        if not self.sample and table.rows > limits.MAX_ROWS:
            raise too_large(f"{limits.MAX_ROWS:,} rows")
        self._files += table.files or [table.name]
        self._roles |= layout.roles.keys()
        if all(reading.preview.uses() != other.uses() for other in self.previews):
            self.previews.append(reading.preview)
        if layout.titles_skipped:
            table.notes.append(f"Skipped {count(layout.titles_skipped, 'line')} above the table.")
        if "user" not in layout.roles:
            table.notes.append(
                f"There is no user column, so all rows are one listener's: {table.listener}."
            )

    def _add(self, cells: Cells, reading: Reading) -> None:
        first_row, self._rows = self._rows, self._rows + len(cells)
        users = _users_of(cells)
        if self.sample and not (held := self.sample.holds(users.texts)).all():
            cells = cells.only(held[users.codes])
            users = _users_of(cells)
        songs, first_stand_in = songs_of(cells)
        rows = self._checked(cells, users, songs, reading)
        is_play = rows["fate"] == Fate.PLAY

        user_codes = self.users.encode(users.values)
        rows["user"] = user_codes.take(users.codes)
        self.first_rows = grown(self.first_rows, len(self.users), NOT_YET)
        if (self.first_rows[user_codes] == NOT_YET).any():
            plays = np.flatnonzero(is_play)
            np.minimum.at(self.first_rows, rows["user"][plays], first_row + plays)
        if self.sample:
            has_played = np.zeros(len(users.values), dtype=bool)
            cut = min(self.sample.cut, self.strays_from)
            has_played[users.codes[is_play & (rows.get("time", 0) < cut)]] = True
            self.sample.offer(users.texts.filter(has_played))

        rows["song"] = self.songs.encode(songs.values).take(songs.codes)
        if described := [role for role in DETAILS if role in cells.columns]:
            times = np.where(rows["fate"] <= Fate.DISLIKE, rows.get("time", 0), np.uint32(NEVER))
            for role in described:
                detail = self.details.setdefault(role, Detail())
                detail.add(cells, role, rows["song"], times, len(self.songs))
            if first_stand_in < len(songs.values):
                self.stand_in_since = grown(self.stand_in_since, len(self.songs), NEVER)
                named = np.flatnonzero(songs.codes >= first_stand_in)
                np.minimum.at(self.stand_in_since, rows["song"][named], times[named])
        self._stage(rows)

    def _checked(
        self, cells: Cells, users: Coded, songs: Coded, reading: Reading
    ) -> dict[str, np.ndarray]:
        """Returns each row's fate, and its time, position and count if the table has them."""
        has_no_song, is_header = songs.is_in(""), cells.repeated_headers()
        real = ~(has_no_song | is_header)
        cells.require(users.is_in("") & real, "user")
        has_no_user = users.is_in(*MISSING)
        real &= ~has_no_user
        fates, rows = fates_of(cells, real, reading.answers, self.min_seconds), {}
        if "plays" in cells.columns:
            counted = real & (fates == Fate.PLAY)
            counts = cells.whole_numbers("plays", "play count", counted)
            fates[counted & (counts == 0)] = Fate.ZERO
            rows["count"] = np.maximum(counts, 1)
        if "position" in cells.columns:
            rows["position"] = cells.whole_numbers("position", "position", real)
        if clock := reading.clock:
            seconds = clock.seconds(cells, real, reading.answers)
            fates[seconds < 0] = Fate.NO_TIME
            rows["time"] = np.maximum(seconds, 0).astype(np.uint32)
            self.has_dates &= clock.has_dates
        fates[has_no_user] = Fate.NO_USER
        fates[has_no_song] = Fate.NO_SONG
        fates[is_header] = Fate.HEADER
        if clock:
            self._count_days(rows["time"][fates <= Fate.DISLIKE])
        return rows | {"fate": fates}

    def _count_days(self, times: np.ndarray) -> None:
        self._rows_per_day += np.bincount(times // DAY, minlength=len(self._rows_per_day))
        if are_days(times):
            return
        earlier = times[times < self.first_clock_time]
        self.first_clock_time = int(earlier[earlier % DAY > 0].min(initial=self.first_clock_time))

    def _stage(self, rows: dict[str, np.ndarray]) -> None:
        self.fates += np.bincount(rows["fate"], minlength=len(Fate))
        if self.fates.sum() > limits.MAX_ROWS:
            raise too_large(f"{limits.MAX_ROWS:,} rows")
        self._staged.append(list(rows))
        for column in rows.values():
            self._spool.write(column)

    def staged(self) -> Iterator[dict[str, np.ndarray]]:
        """Yields the rows once more, with their user, song, fate and any count and time."""
        columns = iter(self._spool)
        for names in self._staged:
            rows = {name: next(columns) for name in names}
            if self.has("count") and "count" not in rows:
                rows["count"] = np.ones(len(rows["fate"]), dtype=np.int32)
            yield rows


def _users_of(cells: Cells) -> Coded:
    if "user" in cells.columns:
        return cells.coded("user")
    return Coded.constant(cells.table.listener, len(cells))
