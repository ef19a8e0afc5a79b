"""Named arrays in a zip file, as NumPy's .npz has them. Nothing is ever pickled."""

import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix
from xxhash import xxh3_128_hexdigest

from recsys.data.arrays import arrow, index

Record = dict[str, Any]
"""Arrays, numbers, text, CSR matrices and indexes of ids, by name."""


def write_record(archive: zipfile.ZipFile, record: Record) -> None:
    """Raises ValueError for a value that only a pickle could hold.

    Before NumPy 2.2, `savez` cannot refuse pickles, and leaves its file open on a full disk.
    """
    for name, array in _encode(record):
        with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
            np.lib.format.write_array(entry, array, allow_pickle=False)
    archive.comment = _contents(archive)


def read_record(archive: zipfile.ZipFile) -> Record:
    """Damage shows as a failed checksum, or as nearly any error from the zip or array headers."""
    if archive.comment != _contents(archive):
        raise zipfile.BadZipFile("A part is missing.")
    arrays = {}
    for name in archive.namelist():
        if name.endswith(".npy"):
            with archive.open(name) as entry:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(
                    entry, allow_pickle=False
                )
                entry.read()  # The checksum is tested at the end.
    return _decode(arrays)


def under(record: Record, prefix: str) -> Record:
    """The values whose names start so, by the rest of their names."""
    return {name.removeprefix(prefix): v for name, v in record.items() if name.startswith(prefix)}


def _contents(archive: zipfile.ZipFile) -> bytes:
    """A zip file has checksums for its parts, but none for their names."""
    return xxh3_128_hexdigest("\n".join(archive.namelist()).encode()).encode()


def _encode(record: Record) -> Iterator[tuple[str, np.ndarray]]:
    for name, value in record.items():
        if isinstance(value, csr_matrix):
            for part in ("data", "indices", "indptr", "shape"):
                yield f"{name}+{part}", np.asarray(getattr(value, part))
        elif isinstance(value, pd.Index) and value.dtype.kind in "iu":
            yield f"{name}+numbers", value.to_numpy()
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
        elif kind == "numbers":
            record[name] = pd.Index(array)
        elif kind == "array":
            record[name] = array if array.ndim else array.item()
    return record
