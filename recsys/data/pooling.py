"""Remembers each song's artist in data whose items are artists, for files that name songs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import Texts, arrow, positions
from recsys.data.names import lead_artists


@dataclass(frozen=True, eq=False, repr=False)
class Pooling:
    songs: pd.Index
    artists: pd.Index
    """Per song, this has the ID of its artist."""

    def artists_of(self, written: Texts) -> pa.Array:
        """Returns the ID of the artist whom each text means, or else empty text.

        The texts are all songs' IDs or all artists, whichever fits more of them, since an artist
        such as 311 can be spelled like a song's ID.
        """
        as_songs = positions(written, self.songs)
        as_ids, as_names = (
            positions(own, self.artists) for own in (written, lead_artists(written))
        )
        as_artists = np.where(as_ids >= 0, as_ids, as_names)
        rows = as_songs if np.sum(as_songs >= 0) > np.sum(as_artists >= 0) else as_artists
        return arrow(self.artists).take(pa.array(rows, mask=rows < 0)).fill_null("")

    def items_for(self, written: Texts) -> pa.Array:
        """Does the same, but leaves a text as it is if it means no artist."""
        artists = self.artists_of(written)
        return pc.if_else(pc.equal(artists, ""), arrow(written), artists)
