"""Where the data comes from, and opening it through the caches."""

import hashlib
import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path

from recsys.cache import Disk, Memory, Task
from recsys.cache.disk import Record
from recsys.data import folder
from recsys.data.dataset import Dataset
from recsys.data.demo import demo
from recsys.data.load import load_several, mismatches_beside
from recsys.data.unpack import File, check_readable
from recsys.errors import SonglabError
from recsys.work import Progress

SHARED = "shared"
"""The scope of cache keys that any visitor may use. An upload has a scope of its own."""


@dataclass(frozen=True, eq=False)
class Loaded:
    data: Dataset
    test: Dataset | None = None

    @cached_property
    def key(self) -> tuple[object, ...]:
        """Two loads with the same plays may still differ in their row order and their notes."""
        order = hashlib.sha256(self.data.first_seen.data).hexdigest()
        return (self.data.fingerprint, order, self.data.notes, self.test and self.test.fingerprint)


@dataclass(frozen=True)
class Sources:
    """Files to open. Without plays, it stands for the demo."""

    plays: Path | File | None = None
    songs: Path | File | None = None
    test: Path | File | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    mismatches: File | None = None
    scope: str = SHARED

    @classmethod
    def usual(cls) -> "Sources":
        """The Kaggle files if they lie in the data folder, or else the demo."""
        plays = folder.find(folder.KAGGLE)
        return cls(plays, folder.find(folder.TRACKS) if plays else None)

    @property
    def title(self) -> str:
        return self.plays.name if self.plays else "Made-up demo data"

    @property
    def paths(self) -> list[Path]:
        given = (self.plays, self.songs, self.test, mismatches_beside(self.songs))
        return [source for source in given if isinstance(source, Path)]

    def open(self, memory: Memory, disk: Disk | None) -> Task[Loaded]:
        """The task's key changes as soon as any of the files does."""
        stamps = self._stamps()
        roles = tuple(source and source.name for source in (self.plays, self.songs, self.test))
        recipe = (roles, tuple(sorted(self.columns.items())))

        def read() -> Record:
            loaded = self._read()
            if self._stamps() != stamps:
                raise SonglabError(f"{self.title} changed while it was being read. Try again.")
            return _to_record(loaded)

        def make(progress: Progress) -> Loaded:
            # A pipe can be read only once, and an upload must leave no trace.
            if not disk or self.scope != SHARED or not all(path.is_file() for path in self.paths):
                return self._read()
            with ThreadPoolExecutor() as pool:
                digests = tuple(pool.map(_digest, self.paths))
            return _from_record(disk.get(("data", recipe, digests), read))

        return Task(memory, (self.scope, "data", recipe, stamps), "Reading the data", make)

    def _read(self) -> Loaded:
        if self.plays is None:
            return Loaded(demo())
        files = [self.plays, self.test] if self.test else [self.plays]
        return Loaded(*load_several(files, self.songs, self.columns, self.mismatches))

    def _stamps(self) -> tuple[tuple[object, ...], ...]:
        stamps = []
        for path in self.paths:
            check_readable(path)
            stat = path.stat()
            stamps.append((os.path.abspath(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
        return tuple(stamps)


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _to_record(loaded: Loaded) -> Record:
    parts = {part: data for part, data in vars(loaded).items() if data is not None}
    return {
        f"{p}.{f.name}": getattr(data, f.name) for p, data in parts.items() for f in fields(data)
    }


def _from_record(record: Record) -> Loaded:
    def dataset(part: str) -> Dataset:
        values = {f.name: record[f"{part}.{f.name}"] for f in fields(Dataset)}
        values["notes"] = tuple(map(str, values["notes"]))
        return Dataset(**values)

    return Loaded(dataset("data"), dataset("test") if "test.plays" in record else None)
