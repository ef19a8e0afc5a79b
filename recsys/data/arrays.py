"""Small operations on text columns and sparse rows that the whole package shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.errors import wrong_kind

type Texts = pd.Index | pd.Series | pa.Array | pa.ChunkedArray | Sequence[str]

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def arrow(texts: Texts) -> pa.Array:
    """Text as one Arrow array, without a copy where pandas already holds it that way."""
    array = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts)
    array = array.cast(pa.large_string())
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def index(texts: Texts) -> pd.Index:
    return pd.Index(pd.array(arrow(texts), dtype=TEXT))


def is_whole(value: Any) -> bool:
    is_number = isinstance(value, int | float | np.integer | np.floating)
    return is_number and not isinstance(value, bool) and bool(value % 1 == 0)


def id_text(value: Any, name: str) -> str:
    """An id that a caller gave, as the text by which ids are compared."""
    if isinstance(value, str):
        return value
    if not is_whole(value):
        raise wrong_kind(value, name, "an id: text or a whole number")
    return str(int(value))


def find(wanted: str, among: Texts) -> int:
    """Where one text first stands among the others, or -1."""
    return int(pc.index(arrow(among), wanted).as_py())


def feed(digest: Any, texts: Texts) -> None:
    """Add a text column to a hash."""
    column = arrow(texts)
    digest.update(pc.binary_length(column).to_numpy().data)
    digest.update(as_one_text(column, ""))


def positions(wanted: Texts, among: Texts) -> np.ndarray:
    """Where each wanted text first stands among the others, or -1."""
    found = pc.index_in(arrow(wanted), value_set=arrow(among))
    return np.array(found.fill_null(-1), dtype=np.int32)


def joined(*parts: pa.Array | str) -> pa.Array:
    """Concatenate text columns and literals, row by row."""
    columns = [pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, "")]
    return pc.binary_join_element_wise(*columns)


def as_one_text(texts: pa.Array, separator: str) -> bytes:
    whole = pa.LargeListArray.from_arrays([0, len(texts)], texts)
    return pc.binary_join(whole, pa.scalar(separator, texts.type))[0].as_buffer().to_pybytes()


def first_places(codes: np.ndarray, count: int) -> np.ndarray:
    """Where each of `count` codes first occurs, or one past the end."""
    first = np.full(count, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def row_of_entries(matrix: csr_matrix) -> np.ndarray:
    """The row of every stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def stretches(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers from each start on, so many of them, one stretch after the other."""
    lengths = lengths.astype(np.int64)
    places = np.repeat(starts.astype(np.int64) - (np.cumsum(lengths) - lengths), lengths)
    places += np.arange(len(places))
    return places


def with_values(matrix: csr_matrix, values: np.ndarray) -> csr_matrix:
    """The same pattern of entries with other values."""
    return csr_matrix((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def keep_entries(matrix: csr_matrix, keep: np.ndarray) -> csr_matrix:
    kept = np.flatnonzero(keep)
    starts = np.searchsorted(kept, matrix.indptr)
    return csr_matrix((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


def row_sums(matrix: csr_matrix, values: np.ndarray | None = None) -> np.ndarray:
    """Each row's sum in float64, of its own values or of others laid out like them."""
    values = matrix.data if values is None else values
    return with_values(matrix, values.astype(np.float64)) @ np.ones(matrix.shape[1])


def scale_rows(matrix: csr_matrix, factors: np.ndarray) -> csr_matrix:
    scaled = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return with_values(matrix, scaled.astype(np.float32))


def take_rows(matrix: csr_matrix, rows: np.ndarray) -> csr_matrix:
    """The given rows, where -1 stands for an empty one."""
    present = rows >= 0
    found = matrix[rows[present]]
    starts = found.indptr[np.concatenate([[0], np.cumsum(present)])]
    return csr_matrix((found.data, found.indices, starts), shape=(len(rows), matrix.shape[1]))


def contains(matrix: csr_matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether each pair has an entry. A row or a column of -1 has none."""
    found = np.zeros(len(rows), dtype=bool)
    valid = (rows >= 0) & (columns >= 0)
    if valid.any():
        found[valid] = np.asarray(matrix[rows[valid], columns[valid]]).ravel() != 0
    return found


def group_codes(texts: pa.Array) -> np.ndarray:
    """Number the distinct texts from 0. Every empty text is a group of its own."""
    encoded = pc.if_else(pc.equal(texts, ""), None, texts).dictionary_encode()
    codes = np.array(encoded.indices.fill_null(-1), dtype=np.int32)
    alone = codes < 0
    codes[alone] = len(encoded.dictionary) + np.arange(alone.sum())
    return codes


def membership(groups: np.ndarray, values: np.ndarray | None = None) -> csr_matrix:
    """Songs by groups, with 1 (or the song's value) where a song is in a group."""
    values = np.ones(len(groups)) if values is None else values
    entries = (values.astype(np.float32), groups, np.arange(len(groups) + 1))
    return csr_matrix(entries, shape=(len(groups), groups.max() + 1))
