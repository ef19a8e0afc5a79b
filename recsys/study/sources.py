"""A Study's files: where they come from, and opening them through the caches."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from recsys.data.arrays import positions, row_of_entries
from recsys.data.catalogue import Catalogue
from recsys.data.dataset import Dataset
from recsys.errors import SonglabError
from recsys.formats import folder
from recsys.formats.demo import demo
from recsys.formats.load import load_several, mismatches_beside
from recsys.formats.unpack import File, check_readable
from recsys.runtime.disk import Record
from recsys.runtime.memory import Key
from recsys.runtime.progress import Progress
from recsys.runtime.store import SHARED, Store
from recsys.runtime.tasks import Task
from recsys.study.options import FILE, Group
from recsys.study.study import FileName, Study

DATA_FILES = [name for name, o in Study.options().items() if o.kind is FILE and not o.many]
"""The options that name one file each."""


@dataclass(frozen=True, eq=False)
class Loaded:
    data: Dataset
    test: Dataset | None = None

    @cached_property
    def key(self) -> Key:
        """Two loads with the same plays may still differ in their row order and their notes."""
        order = hashlib.sha256(self.data.first_seen.data).hexdigest()
        test = self.test and (self.test.fingerprint, self.test.notes)
        return (self.data.fingerprint, order, self.data.notes, test)

    @property
    def notes(self) -> list[str]:
        of_test = self.test.notes if self.test else ()
        return [*self.data.notes, *(f"Test file: {note}" for note in of_test)]

    def filtered(self, **minimums: int) -> "Loaded":
        """Users whom the filters remove are not scored either."""
        data = self.data.filter(**minimums)
        if self.test is None:
            return Loaded(data)
        was_known = positions(self.test.users, self.data.users) >= 0
        removed = was_known & (positions(self.test.users, data.users) < 0)
        return Loaded(data, self.test.keep(~removed[row_of_entries(self.test.plays)]))


def usual_files() -> dict[str, Path | None]:
    """The Kaggle files if they lie in the data folder, or else the demo."""
    plays = folder.find(folder.KAGGLE)
    return {"plays": plays, "songs": folder.find(folder.TRACKS) if plays else None}


def _data_files(study: Study) -> list[Any]:
    return [file for role in DATA_FILES if (file := getattr(study, role))]


def files_of(study: Study) -> list[Any]:
    return [*_data_files(study), *study.lists]


def paths_of(files: list[Any], songs: FileName | None = None) -> list[Path]:
    """Those that are not uploads, and any list of mismatches that is read along with `songs`."""
    paths = [Path(file).expanduser() for file in files if not isinstance(file, File)]
    beside = mismatches_beside(songs)
    return [*paths, beside] if beside else paths


def name_of(file: FileName) -> str:
    return file.name if isinstance(file, File) else Path(file).name


def title_of(study: Study) -> str:
    return name_of(study.plays) if study.plays else "Made-up demo data"


def scope_of(study: Study) -> str:
    """Uploaded data has a secret scope, which keys all that is derived from it."""
    return next((file.token for file in _data_files(study) if isinstance(file, File)), SHARED)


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
    stat = path.stat()
    return (os.path.abspath(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def stamps(study: Study) -> Key:
    uploads = [file for file in _data_files(study) if isinstance(file, File)]
    paths = paths_of(_data_files(study), study.songs)
    return (*map(stamp, uploads), *map(stamp, paths))


def opening(study: Study, store: Store) -> Task[Loaded]:
    """Reading the data. On the disk it is known by the files' content, wherever they lie."""
    at_first, paths = stamps(study), paths_of(_data_files(study), study.songs)
    names = {role: name_of(file) for role in DATA_FILES if (file := getattr(study, role))}
    recipe = tuple((study.values_in(Group.DATA) | names).items())

    def read() -> Record:
        loaded = _read(study)
        if stamps(study) != at_first:
            raise SonglabError(f"{title_of(study)} changed while it was being read. Try again.")
        test = _to_record(loaded.test, "test.") if loaded.test else {}
        return _to_record(loaded.data, "data.") | test

    def make(progress: Progress) -> Loaded:
        if not store.reaches_disk or not all(path.is_file() for path in paths):
            return _read(study)  # A pipe can be read only once.
        with ThreadPoolExecutor() as pool:
            digests = tuple(pool.map(_digest, paths))
        record = store.kept(("data", recipe, digests), read)
        test = _from_record(record, "test.") if study.test else None
        return Loaded(_from_record(record, "data."), test)

    return store.task("Reading the data", ("data", recipe, at_first), make)


def _read(study: Study) -> Loaded:
    if study.plays is None:
        return Loaded(demo())
    files = [study.plays, study.test] if study.test else [study.plays]
    return Loaded(*load_several(files, study.songs, dict(study.columns), study.mismatches))


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _to_record(data: Dataset, prefix: str) -> Record:
    parts = {f"catalogue.{name}": column for name, column in data.catalogue.columns.items()}
    parts |= {
        name: getattr(data, name) for name in ("plays", "users", "first_seen", "notes", "made_up")
    }
    return {prefix + name: value for name, value in parts.items()}


def _from_record(record: Record, prefix: str) -> Dataset:
    parts = _under(record, prefix)
    return Dataset(
        plays=parts["plays"],
        users=parts["users"],
        catalogue=Catalogue(**_under(parts, "catalogue.")),
        first_seen=parts["first_seen"],
        notes=tuple(map(str, parts["notes"])),
        made_up=parts["made_up"],
    )


def _under(record: Record, prefix: str) -> Record:
    return {name.removeprefix(prefix): v for name, v in record.items() if name.startswith(prefix)}


def training_key(study: Study) -> Key:
    """Equal for Studies whose training plays are the same, without reading them."""
    return (stamp(study.plays) if study.plays else None, study.division)
