"""Numbers a log's ids and notes its songs' details, batch after batch."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow
from recsys.formats.columns.cells import Cells

SMALL_IDS = 2**25
"""Whole-number ids below this are looked up by place, ten times as fast as by hash."""
NEVER = 2**32 - 1
"""This is later than any time."""


def grown(values: np.ndarray, size: int, filler: int) -> np.ndarray:
    """Returns the array with at least this size, and spare room so that it is seldom copied."""
    if size <= len(values):
        return values
    return np.append(values, np.full(size + size // 2 - len(values), filler, values.dtype))


class Vocabulary:
    """Each new id gets the next code. They stay whole numbers for as long as all are.

    Text comes without repeats as a rule. If one batch does repeat an id, that gets two codes.
    """

    def __init__(self) -> None:
        self.values = pa.array([], pa.int64())
        self._code_of: np.ndarray | None = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self.values)

    def encode(self, ids: pa.Array) -> np.ndarray:
        if not len(self.values):
            self.values = self.values.cast(ids.type)
        if ids.type != self.values.type:
            try:
                ids = ids.cast(self.values.type) if pa.types.is_integer(ids.type) else ids
            except pa.ArrowInvalid:
                ids = arrow(ids)
            self.values = self.values.cast(ids.type)
        if self._code_of is not None and pa.types.is_integer(ids.type):
            numbers = ids.to_numpy()
            if len(numbers) and numbers.min() >= 0 and numbers.max() < SMALL_IDS:
                return self._by_place(numbers, grown(self._code_of, int(numbers.max()) + 1, -1))
        self._code_of = None
        if pa.types.is_integer(ids.type):
            coded = ids.dictionary_encode()
            return self._by_hash(coded.dictionary).take(coded.indices)
        return self._by_hash(ids)

    def _by_hash(self, ids: pa.Array) -> np.ndarray:
        codes = np.full(len(ids), -1, dtype=np.int32)
        if len(self.values):
            codes = np.array(pc.index_in(ids, self.values).fill_null(-1))
        new = np.flatnonzero(codes < 0)
        codes[new] = len(self.values) + np.arange(len(new))
        self.values = pa.concat_arrays([self.values, ids.take(new)])
        return codes

    def _by_place(self, numbers: np.ndarray, code_of: np.ndarray) -> np.ndarray:
        codes = code_of[numbers]
        if len(unseen := np.flatnonzero(codes < 0)):
            new = pa.array(numbers[unseen]).unique()
            code_of[new.to_numpy()] = np.arange(len(self.values), len(self.values) + len(new))
            self.values = pa.concat_arrays([self.values, new])
            codes[unseen] = code_of[numbers[unseen]]
        self._code_of = code_of
        return codes


class Detail:
    """Keeps what one column says of each song, in the earliest row where it is not empty."""

    def __init__(self) -> None:
        self._since = np.empty(0, np.uint32)
        self._places = np.empty(0, np.int32)
        self._texts, self._count = [arrow([""])], 1

    def add(self, cells: Cells, role: str, songs: np.ndarray, times: np.ndarray, size: int) -> None:
        """Notes a batch's rows, but for those whose time is NEVER. Of a tie, the first counts."""
        self._grow(size)
        rows = np.flatnonzero(times < self._since.take(songs))
        rows = rows[~cells.is_empty(role)[rows]] if len(rows) else rows
        songs, times = songs[rows], times[rows]
        np.minimum.at(self._since, songs, times)
        earliest = np.flatnonzero(times == self._since[songs])
        firsts = earliest[~pd.Series(songs[earliest]).duplicated().to_numpy()]
        self._places[songs[firsts]] = self._count + np.arange(len(firsts))
        self._texts.append(cells.texts(role, rows[firsts]))
        self._count += len(firsts)
        if self._count > 2 * size:  # Most are outdated, as in a log that runs backwards.
            self._texts, self._count = [self._texts[0], self.of(np.arange(size))], size + 1
            self._places[:size] = np.arange(1, size + 1)

    def _grow(self, size: int) -> None:
        self._since, self._places = grown(self._since, size, NEVER), grown(self._places, size, 0)

    def since(self, size: int) -> np.ndarray:
        """Returns the time from which the detail of each song is known."""
        self._grow(size)
        return self._since[:size]

    def of(self, songs: np.ndarray) -> pa.Array:
        return pa.concat_arrays(self._texts).take(self._places[songs])
