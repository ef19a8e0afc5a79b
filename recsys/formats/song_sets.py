"""Reads a file that names songs by ID, by artist and title, or by their artist alone."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, joined, positions
from recsys.data.catalogue import DOUBTFUL, Catalogue
from recsys.data.names import folded
from recsys.data.pooling import Pooling
from recsys.formats.answers import Guidance
from recsys.formats.columns.cells import batches_of
from recsys.formats.columns.reading import asking, readings
from recsys.formats.lists import without_apostrophe
from recsys.formats.tables.opening import Source


def songs_named_in(
    source: Source,
    role: str,
    guidance: Guidance,
    catalogue: Catalogue,
    pooling: Pooling | None = None,
) -> np.ndarray:
    """Flags the catalogue's songs. Where a file has IDs, its names play no part.

    With a `pooling`, the items are artists, and a song stands for its artist.
    """
    flags = np.zeros(len(catalogue.songs), dtype=bool)
    for reading in readings([source], role, guidance, []):
        with asking(reading.preview):
            for cells in batches_of(reading.table, reading.layout):
                coded = {name: cells.coded(name) for name in reading.layout.roles}
                texts = {name: own.texts.take(own.codes) for name, own in coded.items()}
                if pooling:
                    texts = {"song": pooling.items_for(texts.get("song", texts.get("artist")))}
                flags |= _named(catalogue, **texts)
    return flags


def _named(
    catalogue: Catalogue,
    song: pa.Array | None = None,
    artist: pa.Array | None = None,
    title: pa.Array | None = None,
) -> np.ndarray:
    if song is not None:
        return positions(catalogue.songs, pa.concat_arrays([song, without_apostrophe(song)])) >= 0
    artists = folded(artist)
    titles = folded(title) if title is not None else arrow([""] * len(artists))
    wanted = joined(artists, "\t", titles).filter(pc.not_equal(artists, ""))
    own_titles = folded(pc.replace_substring(arrow(catalogue.titles), DOUBTFUL, ""))
    flags = np.zeros(len(catalogue.songs), dtype=bool)
    for own in (folded(catalogue.artists), catalogue.lead_artists):
        for own_title in (own_titles, ""):  # A row without a title stands for all of them.
            flags |= positions(joined(own, "\t", own_title), wanted) >= 0
    return flags
