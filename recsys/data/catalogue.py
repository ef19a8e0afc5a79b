"""What is known of songs, apart from who played them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from recsys.data.arrays import arrow, group_codes, index
from recsys.data.names import lead_artists

NAMESAKES = 0.01
"""Up to this share of a list of artists may repeat a name."""
DOUBTFUL = " (name doubtful)"
"""Ends a title that the Million Song Dataset lists as a possible mismatch."""
DETAILS = ("artists", "titles", "albums", "years", "genres")


@dataclass(frozen=True, eq=False, repr=False)
class Catalogue:
    """Each field has a place per song. What is unknown is empty text."""

    songs: pd.Index
    artists: pd.Index
    titles: pd.Index
    albums: pd.Index
    years: pd.Index
    genres: pd.Index
    since: np.ndarray | None = None
    """Songs by DETAILS: from when on each is known, where a log gives them."""

    @classmethod
    def of(cls, songs: pd.Index, **details: pd.Index) -> Self:
        """Makes a catalogue in which the details that are not given are unknown."""
        blank = index(pa.repeat("", len(songs)))
        return cls(songs, **dict.fromkeys(DETAILS, blank) | details)

    def __repr__(self) -> str:
        return f"<Catalogue: {len(self.songs):,} songs, {self.named.sum():,} with a name>"

    @property
    def columns(self) -> dict[str, pd.Index]:
        return {name: getattr(self, name) for name in ("songs", *DETAILS)}

    def take(self, songs: np.ndarray) -> Self:
        since = None if self.since is None else self.since[songs]
        return type(self)(**{name: own[songs] for name, own in self.columns.items()}, since=since)

    def before(self, time: int) -> Self:
        """Blanks what the log tells only from this time on, and forgets when it does."""
        if self.since is None:
            return self
        is_known = self.since < time
        since = np.where(is_known, self.since, 0)
        details = {
            name: getattr(self, name).where(known, "")
            for name, known in zip(DETAILS, is_known.T, strict=True)
            if not known.all()
        }
        return replace(self, since=since if since.any() else None, **details)

    @cached_property
    def named(self) -> np.ndarray:
        return (self.artists != "") | (self.titles != "")

    @cached_property
    def artist_codes(self) -> np.ndarray:
        """Numbers each song's artist as credited, which is what methods learn from."""
        return group_codes(pc.utf8_lower(arrow(self.artists)))

    @cached_property
    def lead_artists(self) -> pa.Array:
        """Holds each song's artist without guests, folded."""
        return lead_artists(self.artists)

    @cached_property
    def lead_artist_codes(self) -> np.ndarray:
        """Numbers each song's lead artist, which is what all rules and measures count.

        Here and in `artist_codes`, a song without an artist has a number to itself.
        """
        return group_codes(self.lead_artists)

    @cached_property
    def has_artists(self) -> bool:
        """Whether any two songs share an artist."""
        return bool(self.artist_codes.max(initial=-1) + 1 < len(self.songs))

    @cached_property
    def is_grouped_by_artist(self) -> bool:
        """Whether the artists say more than the songs do. They do not if the items are artists."""
        further_songs = len(self.songs) - (self.artist_codes.max(initial=-1) + 1)
        return bool(further_songs > NAMESAKES * np.count_nonzero(self.artists != ""))

    def knows(self, detail: str) -> bool:
        """Whether any song has one of DETAILS."""
        return bool((getattr(self, detail) != "").any())

    def table(self) -> pd.DataFrame:
        """A row per song: song, artist, title, album, year and genre."""
        return pd.DataFrame({name.removesuffix("s"): own for name, own in self.columns.items()})

    def describe(self, songs: np.ndarray) -> pd.DataFrame:
        """Song, artist and title for the given song indices."""
        return pd.DataFrame(self.names_of(songs))

    def names_of(self, songs: np.ndarray) -> dict[str, ExtensionArray]:
        columns = {"song": self.songs, "artist": self.artists, "title": self.titles}
        return {name: texts.array.take(songs) for name, texts in columns.items()}

    def label(self, song: int) -> str:
        names = [name for name in (self.titles[song], self.artists[song]) if name]
        return " · ".join(names) or str(self.songs[song])

    def details(self, song: int) -> str:
        """Its album, year and genre, as far as they are known."""
        return " · ".join(filter(None, (self.albums[song], self.years[song], self.genres[song])))
