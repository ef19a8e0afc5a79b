"""Turns a factor model's vectors into tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from recsys.data.arrays import index
from recsys.dataset import Dataset
from recsys.methods.contract import Vectors
from recsys.runtime.threads import blocks

BLOCK_ROWS = 32_768
MOST_NUMBERS = 2**27
"""Sparse vectors are spelled out, zeros and all, if that takes at most this many numbers."""


def vector_tables(data: Dataset, users: Vectors, songs: Vectors) -> Iterator[pd.DataFrame]:
    """Yields tables with a row per user, and then tables with a row per song."""
    is_short = sum(data.plays.shape) * songs.shape[1] <= MOST_NUMBERS
    for kind, ids, vectors in (("user", data.users, users), ("song", data.songs, songs)):
        for rows in blocks(len(ids), BLOCK_ROWS):
            columns = _columns(vectors[rows], is_short)
            yield pd.DataFrame({"kind": kind, "id": index(ids[rows]), **columns})


def _columns(vectors: Vectors, is_short: bool) -> dict[str, list[np.ndarray]]:
    if isinstance(vectors, np.ndarray):
        return {"vector": list(vectors)}
    if is_short:
        return {"vector": list(vectors.toarray())}
    edges = vectors.indptr[1:-1]
    return {"factors": np.split(vectors.indices, edges), "values": np.split(vectors.data, edges)}
