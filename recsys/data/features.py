"""Holds what is known of songs' content: numbers, vectors and tags."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from recsys.data.arrays import feed, positions
from recsys.words import count, listing

HASHED_ROWS = 2**16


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

    def covers(self, songs: pd.Index) -> int:
        """Counts those of the songs that have a row."""
        return int(np.sum(self.rows_of(songs) >= 0))

    def only(self, songs: pd.Index) -> Self:
        """Keeps the rows of these songs, and every column."""
        rows = np.flatnonzero(positions(self.songs, songs) >= 0)
        if len(rows) == len(self.songs):
            return self
        numbers, tags = self.numbers[rows], self.tags[rows]
        return replace(self, songs=self.songs[rows], numbers=numbers, tags=tags)

    def feed(self, digest: Any, songs: pd.Index) -> None:
        """Adds the features of these songs to a hash. Those of other songs have no say."""
        rows = np.flatnonzero(positions(self.songs, songs) >= 0)
        tags = self.tags[rows]
        for texts in (self.songs[rows], self.number_names, self.tag_names[tags.indices]):
            feed(digest, texts)
        digest.update(tags.indptr.astype(np.int64).data)
        for start in range(0, len(rows), HASHED_ROWS):
            digest.update(self.numbers[rows[start : start + HASHED_ROWS]].tobytes())


def coverage(features: Features, songs: pd.Index, noun: str) -> str:
    """Says how many of the played songs, or artists, have features, and which."""
    covered, sizes = features.covers(songs), features.number_names.value_counts(sort=False)
    kinds = [f"the vector {name} of {size:,} values" for name, size in sizes.items() if size > 1]
    if numbers := int(np.sum(sizes == 1)):
        kinds.append(count(numbers, "number"))
    if len(features.tag_names):
        kinds.append(count(len(features.tag_names), "tag"))
    sentence = f"Features cover {covered:,} of {count(len(songs), f'played {noun}')}"
    if others := len(features.songs) - covered:
        sentence += f", and {count(others, f'other {noun}')}"
    return f"{sentence}: {listing(kinds)}."
