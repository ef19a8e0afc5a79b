"""A Study's files: where they come from, and opening them through the caches."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from recsys.data.dataset import Dataset
from recsys.data.splitter import without_those_filtered_out
from recsys.errors import SonglabError
from recsys.formats import folder
from recsys.formats.answers import split_answer, target_for
from recsys.formats.demo import demo
from recsys.formats.load import Loader, mismatches_beside
from recsys.formats.size import rough_size
from recsys.formats.song_sets import songs_named_in
from recsys.formats.unpack import File, check_readable, plain_files
from recsys.ranking.rules import Rules
from recsys.runtime.memory import Key
from recsys.runtime.progress import Progress
from recsys.runtime.store import SHARED, Store
from recsys.runtime.tasks import Task
from recsys.study.declared import FileName
from recsys.study.flat import dataset_in, to_record
from recsys.study.study import Study
from recsys.words import count

DATA_FILES = ("plays", "songs", "mismatches", "test")
SONG_SETS = ("only", "without")
MOST_EVENTS, MOST_ROWS = 20_000_000, 100_000_000
"""Of a log with times, and of any data, that the app opens whole unasked."""
SAMPLE_ROWS = 5_000_000
"""About so many it reads of a larger one."""


@dataclass(frozen=True, eq=False)
class Loaded:
    data: Dataset
    test: Dataset | None = None

    @cached_property
    def key(self) -> Key:
        """Two loads with the same plays may still differ in their row order and their notes."""
        order = hashlib.sha256(self.data.first_seen.data).hexdigest()
        test = self.test and (self.test.fingerprint, self.test.notes)
        unfiltered = self.data.unfiltered and (self.data.unfiltered.fingerprint, self.data.minimums)
        return (self.data.fingerprint, order, self.data.notes, test, unfiltered)

    @property
    def notes(self) -> list[str]:
        of_test = self.test.notes if self.test else ()
        return [*self.data.notes, *(f"Test file: {note}" for note in of_test)]

    def filtered(self, **minimums: int) -> "Loaded":
        data = self.data.filter(**minimums)
        if self.test is None:
            return Loaded(data)
        return Loaded(data, without_those_filtered_out(self.test, self.data, data))


def usual_files() -> dict[str, Path | None]:
    """The Kaggle files if they lie in the data folder, or else the demo."""
    plays = folder.find(folder.KAGGLE)
    return {"plays": plays, "songs": folder.find(folder.TRACKS) if plays else None}


def files_in_role(study: Study, role: str) -> list[Any]:
    value = getattr(study, role)
    return list(value) if isinstance(value, tuple) else list(filter(None, [value]))


def _data_files(study: Study) -> list[Any]:
    return [file for role in DATA_FILES for file in files_in_role(study, role)]


def files_of(study: Study) -> list[Any]:
    return [*_data_files(study), *study.lists, *filter(None, [study.only, study.without])]


def paths_of(files: Iterable[Any], songs: FileName | None = None) -> list[Path]:
    """Those that are not uploads, and any list of mismatches that is read along with `songs`."""
    paths = [Path(file).expanduser() for file in files if not isinstance(file, File)]
    beside = mismatches_beside(songs)
    return [*paths, beside] if beside else paths


def name_of(file: FileName) -> str:
    return file.name if isinstance(file, File) else Path(os.path.abspath(file)).name


def title_of(study: Study) -> str:
    if len(study.plays) > 1:
        return f"{name_of(study.plays[0])} and {count(len(study.plays) - 1, 'more file')}"
    return name_of(study.plays[0]) if study.plays else "Made-up demo data"


def scope_of(study: Study) -> str:
    """Uploaded data has a secret scope, which keys all that is derived from it."""
    return next((file.token for file in _data_files(study) if isinstance(file, File)), SHARED)


def has_uploads(study: Study) -> bool:
    return any(isinstance(file, File) for file in files_of(study))


def origin_of(study: Study, start: Study) -> str:
    """One of demo, upload, given (what the app was started with), folder, or files elsewhere."""
    if not study.plays:
        return "demo"
    if scope_of(study) != SHARED:
        return "upload"
    if all(getattr(study, role) == getattr(start, role) for role in DATA_FILES):
        return "given"
    return "folder" if all(map(folder.name_of, _data_files(study))) else "files"


def stamp(file: FileName) -> Key:
    """Changes as soon as the file does."""
    if isinstance(file, File):
        return (file.token,)
    path = Path(file).expanduser()
    check_readable(path)
    stats = {os.path.abspath(own): own.stat() for own in plain_files(path)}
    return tuple((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items())


def stamps(study: Study) -> Key:
    uploads = [file for file in _data_files(study) if isinstance(file, File)]
    paths = paths_of(_data_files(study), study.songs)
    return (*map(stamp, uploads), *map(stamp, paths))


def loader_of(study: Study) -> Loader:
    return Loader(study.guidance, *study.sampling)


def how_read(study: Study) -> Key:
    """Apart from its files, all that decides what is read. Lists and histories have no part."""
    others = ("lists", "history", *SONG_SETS, *(target_for(name_of(file)) for file in study.lists))
    answers = [
        (question, text)
        for question, texts in study.guidance.texts.items()
        for text in texts
        if split_answer(question, text)[0] not in others
    ]
    return (*answers, study.min_seconds, study.sampling)


def recipe(study: Study) -> Key:
    roles = [role for role in DATA_FILES if files_in_role(study, role)]
    return (*roles, stamps(study), how_read(study))


def opening(study: Study, store: Store) -> Task[Loaded]:
    key = ("data", recipe(study))

    def read(progress: Progress) -> Loaded:
        if not study.plays:
            return Loaded(demo())
        data, test = loader_of(study).load(
            study.plays, study.songs, study.test, study.mismatches, progress
        )
        if _can_be_read_again(study) and key != ("data", recipe(study)):
            raise SonglabError(f"{title_of(study)} changed while it was being read. Try again.")
        return Loaded(data, test)

    def make(progress: Progress) -> Loaded:
        if not store.reaches_disk or not _can_be_read_again(study):
            return read(progress)
        record = store.kept(key, lambda: to_record(read(progress), ""))
        test = dataset_in(record, "test.") if study.test else None
        return Loaded(dataset_in(record, "data."), test)

    return store.task("Reading the data", key, make)


def _can_be_read_again(study: Study) -> bool:
    """A pipe cannot."""
    return all(path.is_file() or path.is_dir() for path in paths_of(_data_files(study)))


def sizing(study: Study, store: Store) -> Task[int]:
    """How many listeners to read of a log that is too large to explore whole, or else 0."""
    key = ("size", recipe(study))

    def choose(progress: Progress) -> int:
        listeners, rows, has_times = loader_of(study).census(study.plays, progress)
        if rows <= (MOST_EVENTS if has_times else MOST_ROWS):
            return 0
        sample = int(float(f"{listeners * SAMPLE_ROWS / rows:.1g}"))  # A round number.
        return max(sample, 1) if sample < listeners else 0

    def make(progress: Progress) -> int:
        if rough_size(study.plays).rows <= MOST_EVENTS:
            return 0
        return int(store.kept(key, lambda: {"listeners": choose(progress)})["listeners"])

    return store.task("Sizing up the data", key, make)


def training_key(study: Study) -> Key:
    """Equal for Studies whose training plays are the same, without reading them."""
    return (*map(stamp, study.plays), study.division)


def rules_of(study: Study, data: Dataset) -> Rules:
    """Its sliders, its genres, and those songs of the data that its files name."""
    named = {}
    for role in SONG_SETS:
        if file := getattr(study, role):
            flags = songs_named_in(file, role, study.guidance, data.catalogue)
            if not flags.any():
                raise SonglabError(
                    f"{name_of(file)} names no song of this data, whose IDs are such as "
                    f"'{data.songs[0]}'. To name artists, give the file the header artist."
                )
            named[role] = data.songs[flags].tolist()
    return replace(study.rules, genres=study.genres, without_genres=study.without_genres, **named)
