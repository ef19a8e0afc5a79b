"""Songs that a listener skipped or disliked, in the terms of the data that a method sees."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import keep_entries, positions, take_rows


@dataclass(frozen=True, eq=False)
class Skips:
    songs: csr_matrix
    """A row per listener who skipped any song, by the data's songs."""
    rows: np.ndarray
    """Per user of the data, their row or -1."""
    strangers: dict[str, int]
    """The rows of those who have no play, by id."""

    @classmethod
    def of(
        cls,
        skips: csr_matrix,
        skippers: pd.Index,
        skipped: pd.Index,
        users: pd.Index,
        songs: pd.Index,
    ) -> Self:
        """Lines up a matrix of `skippers` by `skipped` songs with other `users` and `songs`."""
        columns = positions(skipped, songs)
        known = keep_entries(skips, columns[skips.indices] >= 0)
        entries = (known.data, columns[known.indices], known.indptr)
        others = np.flatnonzero(positions(skippers, users) < 0)
        strangers = dict(zip(map(str, skippers[others]), others.tolist(), strict=True))
        matrix = csr_matrix(entries, shape=(len(skippers), len(songs)))
        return cls(matrix, positions(users, skippers), strangers)

    def by(self, users: np.ndarray, ids: pd.Index | None = None) -> csr_matrix:
        """Returns a row per user. A user of -1 has no play, and is looked up by their id."""
        rows = np.where(users >= 0, self.rows[users], -1)
        if ids is not None:
            for place in np.flatnonzero(users < 0):
                rows[place] = self.strangers.get(str(ids[place]), -1)
        return take_rows(self.songs, rows)
