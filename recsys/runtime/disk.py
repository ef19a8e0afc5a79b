"""Results that outlive the process: plain arrays in .npz files, never pickles.

The cache only saves time. An entry that is missing, damaged or cannot be written is worked around.
"""

import contextlib
import hashlib
import os
import time
import zipfile
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import platformdirs
import pyarrow as pa
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, index
from recsys.runtime.atomic import PARTIAL, replacing
from recsys.runtime.memory import Key, megabytes, size_of

SUFFIX = ".songlab.npz"
Record = dict[str, Any]
"""Arrays, numbers, text, CSR matrices and text indexes, by name."""


@cache
def code_version() -> str:
    """Changes whenever the package's code does, so that no outdated entry is ever found."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{np.__version__} {pd.__version__} {version('implicit')}".encode())
    for path in sorted(package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class Disk:
    def __init__(self, folder: Path | None = None, budget: int | None = None) -> None:
        usual = os.environ.get("SONGLAB_CACHE_DIR") or platformdirs.user_cache_dir("songlab")
        self.folder = folder or Path(usual).expanduser()
        self.budget = megabytes("SONGLAB_CACHE_MB", 4000) if budget is None else budget

    def get(self, key: Key, make: Callable[[], Record]) -> Record:
        name = hashlib.sha256(repr((code_version(), key)).encode()).hexdigest()[:40]
        path = self.folder / f"{name}{SUFFIX}"
        # Damage shows as a failed checksum, or as nearly any error from the zip or array headers.
        with contextlib.suppress(Exception), np.load(path, allow_pickle=False) as arrays:
            if str(arrays["key"]) == f"{name} {len(arrays)}":
                record = _decode({name: arrays[name] for name in arrays if name != "key"})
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
        arrays = dict(_encode(record))
        arrays["key"] = np.asarray(f"{name} {len(arrays) + 1}")
        # Before NumPy 2.2, `savez` cannot refuse pickles, and leaves its file open on a full disk.
        with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            for member, array in arrays.items():
                with archive.open(f"{member}.npy", "w", force_zip64=True) as entry:
                    np.lib.format.write_array(entry, array, allow_pickle=False)
        self._trim()

    def _trim(self) -> None:
        """Delete the least recently used entries, and drafts that a killed process left."""
        for draft in self.folder.glob(f".*{PARTIAL}"):
            if draft.stat().st_mtime < time.time() - 600:
                draft.unlink(missing_ok=True)
        entries = [(path.stat(), path) for path in self.folder.glob(f"*{SUFFIX}")]
        used = 0
        for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
            used += stat.st_size
            if used > self.budget:
                path.unlink(missing_ok=True)


def _encode(record: Record) -> Iterator[tuple[str, np.ndarray]]:
    for name, value in record.items():
        if isinstance(value, csr_matrix):
            for part in ("data", "indices", "indptr", "shape"):
                yield f"{name}+{part}", np.asarray(getattr(value, part))
        elif isinstance(value, pd.Index):
            batch = pa.record_batch([arrow(value)], ["text"]).serialize()
            yield f"{name}+text", np.frombuffer(batch, dtype=np.uint8)
        else:
            yield f"{name}+array", np.asarray(value)


def _decode(arrays: dict[str, np.ndarray]) -> Record:
    record: Record = {}
    for key, array in arrays.items():
        name, _, kind = key.rpartition("+")
        if kind == "shape":
            parts = tuple(arrays[f"{name}+{part}"] for part in ("data", "indices", "indptr"))
            record[name] = csr_matrix(parts, shape=tuple(array))
        elif kind == "text":
            schema = pa.schema({"text": pa.large_string()})
            record[name] = index(pa.ipc.read_record_batch(pa.py_buffer(array), schema).column(0))
        elif kind == "array":
            record[name] = array if array.ndim else array.item()
    return record
