"""Keeps named arrays in a zip file, as NumPy's .npz does. Nothing is ever pickled."""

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
"""A record maps names to arrays, numbers, text, CSR matrices and indexes of ids."""


def write_record(archive: zipfile.ZipFile, record: Record) -> None:
    """Writes the record, or raises ValueError for a value that only a pickle could hold."""
    for name, array in _encode(record):
        with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
            np.lib.format.write_array(entry, array, allow_pickle=False)
    archive.comment = _names_checksum(archive)


def read_record(archive: zipfile.ZipFile) -> Record:
    """Reads and checks a record. A damaged file can raise nearly any kind of exception."""
    if archive.comment != _names_checksum(archive):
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
    """Returns the entries whose names start with the prefix, with that prefix removed."""
    return {name.removeprefix(prefix): v for name, v in record.items() if name.startswith(prefix)}


def _names_checksum(archive: zipfile.ZipFile) -> bytes:
    """Returns a checksum of the entries' names, which the zip format does not protect."""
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
            record[name] = _checked_matrix(csr_matrix(parts, shape=tuple(array)))
        elif kind == "text":
            record[name] = _checked_text(array)
        elif kind == "numbers":
            record[name] = pd.Index(array)
        elif kind == "array":
            record[name] = array if array.ndim else array.item()
    return record


def _checked_matrix(matrix: csr_matrix) -> csr_matrix:
    """Refuses an index that is out of range, as compiled code would follow it blindly."""
    matrix.check_format()
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # SciPy skips this if the last one is 0.
        raise ValueError("A matrix has rows that overlap.")
    return matrix


def _checked_text(array: np.ndarray) -> pd.Index:
    """Reads a text column. Arrow checks offsets only if asked, and a wrong one is a crash."""
    batch = pa.ipc.read_record_batch(pa.py_buffer(array), pa.schema({"text": pa.large_string()}))
    batch.validate(full=True)
    if batch.column(0).null_count:
        raise ValueError("A text is missing.")
    return index(batch.column(0))
