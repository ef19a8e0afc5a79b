"""Counts a log's rows into pairs. DuckDB sorts them, on the disk if they are many."""

import math
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa

from recsys.dates import UNDATED
from recsys.errors import SonglabError
from recsys.formats import limits
from recsys.formats.tables.sql import database
from recsys.formats.tables.table import BATCH_ROWS

SPILL_BYTES = 2**28
SPILL_ROWS = 20_000_000
"""Fewer rows than this are sorted in memory in any case."""


class BatchBuffer:
    """Keeps arrays to be read back once, in order. If it may spill, later ones go to the disk."""

    def __init__(self, may_spill: bool) -> None:
        self._room = SPILL_BYTES if may_spill else math.inf
        self._held: deque[np.ndarray] = deque()
        self._spilled: list[tuple[np.dtype, int]] = []
        self._file: IO[bytes] | None = None

    def write(self, array: np.ndarray) -> None:
        self._room -= array.nbytes
        if self._room >= 0:
            self._held.append(array)
            return
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        self._file.write(np.ascontiguousarray(array).data)
        self._spilled.append((array.dtype, array.nbytes))

    def __iter__(self) -> Iterator[np.ndarray]:
        while self._held:
            yield self._held.popleft()
        if self._file:
            with self._file as file:
                file.seek(0)
                for kind, size in self._spilled:
                    yield np.frombuffer(file.read(size), kind)

    def joined(self, kind: type[np.generic]) -> np.ndarray:
        """Returns all as one array, which lies in a nameless file if any part has spilled."""
        if self._file is None:
            return np.concatenate([np.empty(0, kind), *self])
        with tempfile.TemporaryFile() as file:
            file.writelines(np.ascontiguousarray(array).data for array in self)
            file.flush()
            return np.asarray(np.memmap(file, kind, "r"))


@dataclass(frozen=True)
class Tally:
    pairs: np.ndarray
    """These are distinct and rising."""
    plays: np.ndarray
    starts: np.ndarray
    """Pair p's rows are `starts[p]` to `starts[p + 1]`, by time."""
    times: np.ndarray | None
    counts: np.ndarray | None
    """There is one per row, if the rows have both a time and a count."""
    positions: np.ndarray | None
    """There is one per pair, that of its first row, if the rows have any."""
    duplicates: int


def tally(
    batches: Iterable[pa.RecordBatch], schema: pa.Schema, once_per_time: bool, may_spill: bool
) -> Tally:
    """Counts rows that have a `pair`, and perhaps a `time`, a `position` and a `count`."""
    has_times, has_counts = "time" in schema.names, "count" in schema.names
    times, counts = BatchBuffer(may_spill), BatchBuffer(may_spill)
    pairs, starts, plays_before = [np.empty(0, np.int64)], [], []
    positions = [np.empty(0, np.int32)]
    rows = plays = duplicates = distinct = 0
    last_pair, last_time = -1, 0
    with database(may_spill) as connection:
        unsorted = connection.from_arrow(pa.RecordBatchReader.from_batches(schema, batches))
        for batch in unsorted.order(", ".join(schema.names)).to_arrow_reader(BATCH_ROWS):
            columns = {name: batch[name].to_numpy() for name in schema.names}
            is_first = _differs(columns["pair"], last_pair)
            last_pair = columns["pair"][-1]
            if once_per_time:
                is_own = is_first | _differs(columns["time"], last_time)
                is_own |= columns["time"] < UNDATED
                last_time = columns["time"][-1]
                if not is_own.all():
                    duplicates += int(np.sum(~is_own))
                    columns = {n: own[is_own] for n, own in columns.items()}
                    is_first = is_first[is_own]
            firsts = np.flatnonzero(is_first)
            pairs.append(columns["pair"][firsts])
            starts.append((rows + firsts).astype(np.uint32))
            rows, distinct = rows + len(is_first), distinct + len(firsts)
            if distinct > limits.MAX_PAIRS:
                raise too_large(f"{limits.MAX_PAIRS:,} pairs of a listener and a song")
            if "position" in columns:
                positions.append(columns["position"][firsts])
            if has_counts:
                so_far = plays + np.cumsum(columns["count"], dtype=np.int64)
                plays_before.append(so_far[firsts] - columns["count"][firsts])
                plays = so_far[-1]
            if has_times:
                times.write(columns["time"])
            if has_times and has_counts:
                counts.write(columns["count"])
    edges = np.concatenate([*starts, np.array([rows], np.uint32)])
    return Tally(
        pairs=np.concatenate(pairs),
        plays=np.diff(np.concatenate([*plays_before, [plays]]) if has_counts else edges),
        starts=edges,
        times=times.joined(np.uint32) if has_times else None,
        counts=counts.joined(np.int32) if has_times and has_counts else None,
        positions=np.concatenate(positions) if "position" in schema.names else None,
        duplicates=duplicates,
    )


def _differs(values: np.ndarray, before_first: int) -> np.ndarray:
    """Tells whether each value differs from the one before it."""
    return np.append(values[0] != before_first, values[1:] != values[:-1])


def too_large(limit: str) -> SonglabError:
    problem, remedy = f"The data has more than the limit of {limit}.", "Read a sample of it, with"
    return SonglabError(problem, f"{remedy} listeners=N.", f"{remedy} --listeners N.")
