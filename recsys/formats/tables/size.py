"""Estimates how many rows some files hold, without reading them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from recsys.formats.tables.parquet import MAGIC
from recsys.formats.tables.unpack import packing_of, plain_files

SAMPLED_BYTES = 2**16
PACKED_BYTES_PER_ROW = 12


class Size(NamedTuple):
    rows: int
    certain_rows: int
    """These rows are in Parquet files, which say how many they have."""


def rough_size(sources: Iterable[object]) -> Size:
    """Adds up the rows of those sources that are files or folders on the disk."""
    paths = [Path(own).expanduser() for own in sources if isinstance(own, str | os.PathLike)]
    sizes = [_size(file) for path in paths for file in plain_files(path) if file.is_file()]
    return Size(sum(size.rows for size in sizes), sum(size.certain_rows for size in sizes))


def _size(file: Path) -> Size:
    with file.open("rb") as stream:
        start, size = stream.read(SAMPLED_BYTES), file.stat().st_size
    if start.startswith(MAGIC):
        from pyarrow import parquet

        with suppress(pa.ArrowException, OSError, ValueError):  # The reader names the damage.
            rows = parquet.read_metadata(file).num_rows
            return Size(rows, rows)
    if packing_of(start) not in ("", "tar"):
        return Size(size // PACKED_BYTES_PER_ROW, 0)
    return Size(size * start.count(b"\n") // max(len(start), 1), 0)
