"""Loads listening data. This is the one way in for the app, the command line and the library."""

import os
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse, sparray, spmatrix

from recsys.data.arrays import arrow, index, positions
from recsys.data.artists import by_artist
from recsys.data.catalogue import Catalogue
from recsys.data.features import coverage
from recsys.data.interactions import Id
from recsys.dataset import Dataset
from recsys.dates import END_OF_TIME, Date, to_seconds
from recsys.errors import SonglabError, expect, expect_among, whole_number
from recsys.formats import limits
from recsys.formats.answers import FILE_ROLES, MIN_SECONDS, PLAYS, Guidance
from recsys.formats.columns.cells import MISSING, batches_of
from recsys.formats.columns.reading import Preview, UnreadableError, asking, readings
from recsys.formats.features import FeatureFiles
from recsys.formats.names import Names, read_names
from recsys.formats.plays.counting import to_dataset
from recsys.formats.plays.log import Log
from recsys.formats.plays.sample import Sample
from recsys.formats.plays.tally import too_large
from recsys.formats.plays.vocabulary import Vocabulary
from recsys.formats.tables.opening import Source
from recsys.formats.tables.size import rough_size
from recsys.formats.tables.unpack import File, read_file
from recsys.runtime.progress import Progress, silent
from recsys.runtime.threads import read_ahead

MISMATCHES = "sid_mismatches.txt"
PREVIEWED_FILES = 20
READING_SHARE = 0.7
"""Reading takes this share of the progress, and counting the rest."""

type Matrix = spmatrix | sparray
type Answer = str | Sequence[str] | None


def load(
    plays: Source | Sequence[Source] | Matrix,
    songs: Source | None = None,
    *,
    features: Source | Sequence[Source] | None = None,
    items: str = "songs",
    columns: Mapping[str, str | int] | None = None,
    header: bool | Answer = None,
    sheet: Answer = None,
    encoding: Answer = None,
    time_format: Answer = None,
    events: Mapping[str, str] | None = None,
    min_seconds: float = MIN_SECONDS,
    listeners: int | None = None,
    seed: int = 0,
    cut: Date | None = None,
    mismatches: str | os.PathLike[str] | File | None = None,
    user_ids: Collection[Id] | None = None,
    song_ids: Collection[Id] | None = None,
) -> Dataset:
    """Reads listening data.

    plays: A file, a folder, a DataFrame, an Arrow stream such as a Polars frame or a query's
        result, a list of any of those, or a sparse matrix of users by songs.
    songs: A file or table of song names. It may have a column of tags.
    features: A file or table with a row per song and its numbers, vectors or tags, or several.
    items: With "artists", plays, times, skips and features are pooled per lead artist.
    columns: Maps a role, such as user, song, plays or time, to a column's name, its number from 1,
        or "none".
    header, sheet, encoding, time_format: Where the file leaves them open. Like a key of `columns`,
        each is about the names file if it starts with "songs:", and likewise "features:".
    events: Maps an event type to play, skip, dislike or ignore.
    min_seconds: A shorter play is a skip.
    listeners, seed: Read only a random sample of so many listeners.
    cut: The date of the split to come. A sample then counts only those who played before it.
    mismatches: The MSD's `sid_mismatches.txt`. It is used anyway if it lies beside `songs`.
    user_ids, song_ids: For a matrix, the id of each row and column; by default, its number from 0.

    Ids that come as whole numbers, and not as text, stay numbers in every result.

    >>> recsys.load(pd.DataFrame({"user": [1, 1, 2], "song": ["a", "b", "a"], "plays": [3, 1, 2]}))
    <Dataset: 2 users, 2 songs, 3 rows>
    """
    if issparse(plays):
        plays = _rows_of_matrix(plays, user_ids, song_ids)
    elif user_ids is not None or song_ids is not None:
        raise SonglabError("user_ids and song_ids go with a sparse matrix.")
    expect_among(items, ("songs", "artists"), "items")
    expect(min_seconds, Real, "min_seconds", "a number")
    answers = {"columns": columns, "header": header, "sheet": sheet, "encoding": encoding}
    guidance = Guidance.of(answers | {"time_format": time_format, "events": events}, min_seconds)
    size = 0 if listeners is None else whole_number(listeners, "listeners")
    before = END_OF_TIME if cut is None else to_seconds(cut, "cut")
    loader = Loader(guidance, size, whole_number(seed, "seed", least=0), before, typed_ids=True)
    described = () if features is None else _several(features)
    loader = replace(loader, items=items)
    return loader.load(_several(plays), songs, mismatches=mismatches, features=described)[0]


def _several(sources: Source | Sequence[Source]) -> list[Source]:
    return list(sources) if isinstance(sources, list | tuple) else [sources]


def preview(source: Source, role: str = PLAYS, **answers: Any) -> Preview:
    """Tells how a file's columns are understood, from its first rows. `answers` are as for `load`.

    role: What the file is: plays, test, songs, features, history or lists.

    >>> recsys.preview("plays.txt")
    <plays.txt: 1 as listener, 2 as song ID, 3 as play count>
    """
    expect_among(role, FILE_ROLES, "role")
    return next(readings([source], role, Guidance.of(answers, role=role), [])).preview


def _rows_of_matrix(
    matrix: Matrix, user_ids: Collection[Id] | None, song_ids: Collection[Id] | None
) -> pd.DataFrame:
    if matrix.ndim != 2:
        raise SonglabError("A matrix of plays has a row per user and a column per song.")
    entries = matrix.tocoo()
    users = _axis_ids(user_ids, matrix.shape[0], "user_ids")[entries.row]
    songs = _axis_ids(song_ids, matrix.shape[1], "song_ids")[entries.col]
    return pd.DataFrame({"user": users, "song": songs, "plays": entries.data.astype(np.float64)})


def _axis_ids(ids: Collection[Id] | None, size: int, name: str) -> pd.Index:
    if ids is None:
        return pd.RangeIndex(size)
    expect(ids, Collection, name, "a list of ids")
    found = pd.Index(list(ids))
    if len(found) != size or not found.is_unique:
        raise SonglabError(f"{name} must hold {size:,} different ids, to match the matrix.")
    return found


class Census(NamedTuple):
    listeners: int
    rows: int
    has_times: bool


@dataclass(frozen=True)
class Loader:
    guidance: Guidance = field(default_factory=Guidance)
    listeners: int = 0
    """This is the size of a sample, or 0 for all."""
    seed: int = 0
    cut: int = END_OF_TIME
    """The sample is drawn among those who played before it."""
    typed_ids: bool = False
    keeps_unplayed: bool = True
    """Only new releases need the songs that nobody played, of which there may be a million."""
    items: str = "songs"

    def as_items(self, data: Dataset) -> Dataset:
        """Returns the data with songs or artists as its items, and says what its features cover."""
        data = by_artist(data) if self.items == "artists" else data
        if data.features is None:
            return data
        note = coverage(data.features, data.songs, self.items.removesuffix("s"))
        return replace(data, notes=(*data.notes, note))

    def load(
        self,
        plays: Sequence[Source],
        songs: Source | None = None,
        test: Source | None = None,
        mismatches: str | os.PathLike[str] | File | None = None,
        progress: Progress = silent,
        features: Sequence[Source] = (),
    ) -> tuple[Dataset, Dataset | None]:
        """Reads the plays and any test file, both with names, and the features of the songs."""
        sample = Sample(self.listeners, self.seed, self.cut) if self.listeners else None
        with ThreadPoolExecutor(1) as pool:
            names = None
            if songs is not None:
                mismatches = mismatches or mismatches_beside(songs)
                suspects = read_file(mismatches) if mismatches else None
                names = pool.submit(read_names, songs, self.guidance, suspects)
            data = to_dataset(self._log(plays, PLAYS, sample, progress=progress), self.typed_ids)
            held_out = None
            if test is not None:
                sample = sample and replace(sample, is_closed=True)
                held_out = to_dataset(self._log([test], "test", sample, data), self.typed_ids)
        named = names.result() if names else None
        if named:
            data, held_out = named.attach(data), held_out and named.attach(held_out)
        data = self.as_items(self._with_content(data, named, features))
        if held_out and data.pooling:
            held_out = by_artist(held_out, data)
        return data if self.keeps_unplayed else replace(data, unplayed=None), held_out

    def _with_content(
        self, data: Dataset, names: Names | None, sources: Sequence[Source]
    ) -> Dataset:
        """Adds the features, and the songs that only the files of names and features have."""
        files = FeatureFiles()
        if sources:
            files.read(sources, self.guidance)
            files.require_songs_of(data.songs)
        if names and "tags" in names.columns:
            files.add_tags(names.columns["song"], arrow(names.columns["tags"]))
        features, unplayed = files.joined(), None
        if (self.keeps_unplayed or self.items == "artists") and (names or sources):
            listed = [files.songs, *([arrow(names.columns["song"])] if names else [])]
            unplayed = _unplayed(pa.concat_arrays(listed), data, names)
        notes = [*data.notes, *files.notes]
        if sources and not features:
            notes.append("The files of features hold no value.")
        columns = (*data.columns, *files.uses)
        return replace(
            data, features=features, unplayed=unplayed, notes=tuple(notes), columns=columns
        )

    def history(self, files: Sequence[Source], beside: Dataset) -> tuple[Dataset, list[Preview]]:
        """Reads one person's plays, whose files need no user column."""
        log = self._log(files, "history", None, beside)
        history = to_dataset(log, self.typed_ids)
        return by_artist(history, beside) if beside.pooling else history, log.previews

    def _log(
        self,
        sources: Sequence[Source],
        role: str,
        sample: Sample | None,
        beside: Dataset | None = None,
        progress: Progress = silent,
    ) -> Log:
        if not sample and rough_size(sources).certain_rows > limits.MAX_ROWS:
            raise too_large(f"{limits.MAX_ROWS:,} rows")
        is_upload = any(isinstance(source, File) for source in sources)
        log = Log(self.guidance.min_seconds, sample, may_spill=not is_upload)
        found = readings(sources, role, self.guidance, log.remarks, _first_columns(beside))
        log.read(found, _by_rows(progress, sources, READING_SHARE))
        return log

    def previews(
        self, sources: Sequence[Source], role: str, plays_columns: Sequence[str] = ()
    ) -> list[Preview]:
        """Previews the first files whose columns differ, up to one that cannot be understood."""
        previews: list[Preview] = []
        try:
            found = readings(sources, role, self.guidance, [], plays_columns)
            for reading in islice(found, PREVIEWED_FILES):
                if all(reading.preview.uses() != other.uses() for other in previews):
                    previews.append(reading.preview)
        except UnreadableError as error:
            previews.append(error.preview)
        return previews

    def census(self, plays: Sequence[Source], progress: Progress = silent) -> Census:
        """Counts the listeners and the rows, from the user column alone."""
        users, rows, has_times = Vocabulary(), 0, False
        progress = _by_rows(progress, plays, share=1)
        for reading in readings(plays, PLAYS, self.guidance, []):
            has_times = reading.clock is not None
            if "user" in reading.layout.roles:
                with asking(reading.preview):
                    for cells in read_ahead(batches_of(reading.table, reading.layout, ["user"])):
                        users.encode(cells.coded("user").values)
                        progress(rows := rows + len(cells))
        return Census(len(users), rows, has_times)


def _unplayed(listed: pa.Array, data: Dataset, names: Names | None) -> Catalogue | None:
    """Returns those of the listed songs that have no play, sorted by their IDs."""
    listed = listed.filter(positions(listed, data.songs) < 0)
    songs = listed.filter(positions(listed, ("", *MISSING)) < 0).unique().sort()
    if not len(songs):
        return None
    catalogue = Catalogue.of(index(songs))
    return names.describe(catalogue)[0] if names else catalogue


def _by_rows(progress: Progress, sources: Sequence[Source], share: float) -> Progress:
    """Returns a progress that is told how many rows have been read."""
    expected = max(rough_size(sources).rows, 1)
    return lambda rows: progress(share * min(rows / expected, 1))


def _first_columns(data: Dataset | None) -> list[str]:
    """Returns the names of the columns of the first file that the data came from."""
    columns = data.columns if data else ()
    return [name for file, name, _ in columns if file == columns[0][0]]


def mismatches_beside(songs: Source | None) -> Path | None:
    if not isinstance(songs, str | os.PathLike):
        return None
    beside = Path(songs).expanduser().parent / MISMATCHES
    return beside if beside.is_file() else None
