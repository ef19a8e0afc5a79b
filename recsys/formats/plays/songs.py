"""Which song a row is about, where its id is missing and its name has to do."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import joined, positions
from recsys.formats.columns.cells import Cells, Coded
from recsys.formats.names import tidy


def songs_of(cells: Cells) -> tuple[Coded, int]:
    """The ids, with "artist — title" wherever there is none, and where such values start."""
    column = cells.columns.get("song")
    if column is not None and pa.types.is_integer(column.type) and not column.null_count:
        return Coded(np.arange(len(column), dtype=np.int32), column), len(column)
    ids = cells.coded("song")
    if not len(rows := np.flatnonzero(ids.equals(""))) or not cells.columns.keys() & {
        "artist",
        "title",
    }:
        return ids, len(ids.values)
    artists, titles = cells.coded("artist"), cells.coded("title")
    pairs, distinct = pd.factorize(
        artists.codes[rows].astype(np.int64) * len(titles.values) + titles.codes[rows]
    )
    artist = tidy(artists.texts).take(distinct // len(titles.values))
    title = tidy(titles.texts).take(distinct % len(titles.values))
    stand_ins = artist
    if "title" in cells.columns:
        # Doubling an artist's dashes keeps ("A — B", "C") apart from ("A", "B — C").
        both = joined(pc.replace_substring(artist, "—", "——"), " — ", title)
        stand_ins = pc.if_else(pc.or_(pc.equal(artist, ""), pc.equal(title, "")), title, both)
    codes = ids.codes.copy()
    codes[rows] = len(ids.values) + pairs
    songs = Coded(codes, pa.concat_arrays([ids.texts, stand_ins]))
    if "mbid" in cells.columns and len(nameless := np.flatnonzero(songs.equals(""))):
        # Last.fm's ids are often empty, so they stand in only for a lost name.
        codes[nameless] = len(songs.values) + np.arange(len(nameless))
        songs = Coded(codes, pa.concat_arrays([songs.values, cells.texts("mbid", nameless)]))
    return songs, len(ids.values)


def one_spelling(names: pa.Array, since: np.ndarray) -> pa.Array:
    """Names that differ only in case, spacing or typography become the earliest of them."""
    keys = pc.utf8_lower(names)
    foreign = pc.invert(pc.string_is_ascii(keys))
    plain = pc.utf8_normalize(keys.filter(foreign), "NFKD")
    for curly, straight in ("\u2018'", "\u2019'", '\u201c"', '\u201d"'):
        plain = pc.replace_substring(plain, curly, straight)
    keys = pc.replace_substring(pc.replace_with_mask(keys, foreign, plain), "  ", " ")
    if pc.count_distinct(keys).as_py() == len(keys):
        return names
    by = [("since", "ascending"), ("name", "ascending")]
    order = pc.sort_indices(pa.table({"since": since, "name": names}), by)
    return names.take(order).take(positions(keys, keys.take(order)))
