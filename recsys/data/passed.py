"""Songs that a listener skipped or disliked, in the terms of the data that a method sees."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import keep_entries, positions, take_rows

if TYPE_CHECKING:
    from recsys.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class PassedOver:
    songs: csr_matrix
    """A row per listener who passed any song over, by the data's songs."""
    rows: np.ndarray
    """Per user of the data, their row or -1."""
    strangers: dict[str, int]
    """The rows of those who have no play, by id."""

    @classmethod
    def of(cls, data: Dataset, passed: Dataset) -> PassedOver:
        columns = positions(passed.songs, data.songs)
        known = keep_entries(passed.plays, columns[passed.plays.indices] >= 0)
        shape = (len(passed.users), len(data.songs))
        songs = csr_matrix((known.data, columns[known.indices], known.indptr), shape=shape)
        others = np.flatnonzero(positions(passed.users, data.users) < 0)
        strangers = dict(zip(map(str, passed.users[others]), others.tolist(), strict=True))
        return cls(songs, positions(data.users, passed.users), strangers)

    def by(self, users: np.ndarray, ids: pd.Index | None = None) -> csr_matrix:
        """A row per user of the data. One of -1 is known by their id, if at all."""
        rows = np.where(users >= 0, self.rows[users], -1)
        if ids is not None:
            for place in np.flatnonzero(users < 0):
                rows[place] = self.strangers.get(str(ids[place]), -1)
        return take_rows(self.songs, rows)
