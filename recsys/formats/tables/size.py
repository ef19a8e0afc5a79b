"""Estimates how many rows some files hold, without reading them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from recsys.formats.tables.parquet import MAGIC
from recsys.formats.tables.unpack import packing_of, plain_files

SAMPLED_BYTES = 2**16
SAMPLED_FILES = 200
PACKED_BYTES_PER_ROW = 12


class Size(NamedTuple):
    rows: int
    certain_rows: int
    """There are at least so many, as Parquet files say themselves."""


def rough_size(sources: Iterable[object]) -> Size:
    """Estimates the rows of the sources that are on the disk, from their largest files."""
    paths = [Path(own).expanduser() for own in sources if isinstance(own, str | os.PathLike)]
    files = {
        own: own.stat().st_size for path in paths for own in plain_files(path) if own.is_file()
    }
    sampled = nlargest(SAMPLED_FILES, files, key=files.__getitem__)
    sizes = list(map(_size, sampled))
    scale = sum(files.values()) / max(sum(files[file] for file in sampled), 1)
    rows = round(scale * sum(size.rows for size in sizes))
    return Size(rows, sum(size.certain_rows for size in sizes))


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
