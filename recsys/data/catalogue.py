"""What is known of songs, apart from who played them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, group_codes, index

DOUBTFUL = " (name doubtful)"
"""Ends a title that the Million Song Dataset lists as a possible mismatch."""


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue:
    """Each field has a place per song. What is unknown is empty text."""

    songs: pd.Index
    artists: pd.Index
    titles: pd.Index
    albums: pd.Index
    years: pd.Index
    genres: pd.Index

    @classmethod
    def of(cls, songs: pd.Index, **details: pd.Index) -> Self:
        """With the other details unknown."""
        blank = index(pa.repeat("", len(songs)))
        return cls(songs, **{field.name: blank for field in fields(cls)[1:]} | details)

    def __repr__(self) -> str:
        return f"<Catalogue: {len(self.songs):,} songs, {self.named.sum():,} with a name>"

    @property
    def columns(self) -> dict[str, pd.Index]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def take(self, songs: np.ndarray) -> Self:
        return type(self)(**{name: column[songs] for name, column in self.columns.items()})

    @cached_property
    def named(self) -> np.ndarray:
        return (self.artists != "") | (self.titles != "")

    @cached_property
    def artist_codes(self) -> np.ndarray:
        """Per song, a number for its artist. A song without one has a number to itself."""
        return group_codes(pc.utf8_lower(arrow(self.artists)))

    @cached_property
    def has_artists(self) -> bool:
        """Whether any two songs share an artist."""
        return bool(self.artist_codes.max(initial=-1) + 1 < len(self.songs))

    def table(self) -> pd.DataFrame:
        """A row per song: song, artist, title, album, year and genre."""
        return pd.DataFrame({name.removesuffix("s"): own for name, own in self.columns.items()})

    def describe(self, songs: np.ndarray) -> pd.DataFrame:
        """Song, artist and title for the given song indices."""
        columns = {"song": self.songs, "artist": self.artists, "title": self.titles}
        return pd.DataFrame({name: texts.array.take(songs) for name, texts in columns.items()})

    def label(self, song: int) -> str:
        names = [name for name in (self.titles[song], self.artists[song]) if name]
        return " · ".join(names) or str(self.songs[song])
