"""Holds what is known of songs' content: numbers, vectors and tags."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import positions


@dataclass(frozen=True, eq=False, repr=False)
class Features:
    """Has a row per song that any feature is known of, whether or not anybody played it."""

    songs: pd.Index
    """The rows' song ids, sorted as text."""
    numbers: np.ndarray
    """Songs by values, as float32, with NaN for what is unknown. It may have no column."""
    number_names: pd.Index
    """Each column of `numbers` has its name here. A vector's columns all have the vector's."""
    tags: csr_matrix
    """Songs by tags, with 1 where a song has a tag. It may have no column."""
    tag_names: pd.Index

    def __repr__(self) -> str:
        sizes = (len(self.songs), len(self.number_names), len(self.tag_names))
        return "<Features of {:,} songs: {:,} numbers, {:,} tags>".format(*sizes)

    def rows_of(self, songs: pd.Index) -> np.ndarray:
        """Returns each song id's row, or -1."""
        return positions(songs, self.songs)
