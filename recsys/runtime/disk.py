"""Caches results on disk, as plain arrays in .npz files and never as pickles.

The cache only saves time. An entry that is missing, damaged or cannot be written is worked around.
"""

import contextlib
import hashlib
import os
import time
import zipfile
from collections.abc import Callable, Hashable
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs

from recsys.runtime.atomic import PARTIAL, replacing
from recsys.runtime.memory import megabytes, size_of
from recsys.runtime.records import Record, read_record, write_record

SUFFIX = ".songlab.npz"


@cache
def code_version() -> str:
    """Returns a digest of the package's code, so that no outdated entry is ever found."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{np.__version__} {pd.__version__} {version('implicit')}".encode())
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class Disk:
    """Holds records in a folder, up to a budget in bytes."""

    def __init__(self, folder: Path | None = None, budget: int | None = None) -> None:
        usual = os.environ.get("SONGLAB_CACHE_DIR") or platformdirs.user_cache_dir("songlab")
        self.folder = folder or Path(usual).expanduser()
        self.budget = megabytes("SONGLAB_CACHE_MB", 4000) if budget is None else budget

    def get(self, key: Hashable, make: Callable[[], Record]) -> Record:
        name = hashlib.sha256(repr((code_version(), key)).encode()).hexdigest()[:40]
        path = self.folder / f"{name}{SUFFIX}"
        with contextlib.suppress(Exception), zipfile.ZipFile(path) as archive:
            if (record := read_record(archive)).pop("#key") == name:
                with contextlib.suppress(OSError):
                    path.touch()
                return record
        record = make()
        if size_of(record) <= self.budget / 2:
            with contextlib.suppress(OSError):
                self._write(path, name, record)
        return record

    def _write(self, path: Path, name: str, record: Record) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            write_record(archive, record | {"#key": name})
        self._trim()

    def _trim(self) -> None:
        """Deletes the least recently used entries, and drafts that a killed process left."""
        for draft in self.folder.glob(f".*{PARTIAL}"):
            if draft.stat().st_mtime < time.time() - 600:
                draft.unlink(missing_ok=True)
        entries = [(path.stat(), path) for path in self.folder.glob(f"*{SUFFIX}")]
        used = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            used += stat.st_size
            if used > self.budget:
                path.unlink(missing_ok=True)
