"""Finds which song a row is about, by its name where its ID is missing."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import joined, positions
from recsys.formats.columns.cells import MAYBE_MISSING, MISSING, Cells, Coded
from recsys.formats.names import tidy


def songs_of(cells: Cells) -> tuple[Coded, int]:
    """Returns the IDs, with "artist — title" where there is none, and where such values start."""
    column = cells.columns.get("song")
    is_whole = column is not None and pa.types.is_integer(column.type) and not column.null_count
    if is_whole and not cells.table.is_workbook:  # A workbook's numbers may have been rounded.
        return Coded(np.arange(len(cells), dtype=np.int32), column), len(cells)
    ids = cells.coded("song")
    # Where a title can tell songs apart, even a doubtful spelling is safer taken as missing.
    missing = MISSING + MAYBE_MISSING if "title" in cells.columns else MISSING
    if not len(rows := np.flatnonzero(ids.is_in("", *missing))):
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
    if "mbid" in cells.columns and len(nameless := np.flatnonzero(songs.is_in(""))):
        # Last.fm's ids are often empty, so they stand in only for a lost name.
        codes[nameless] = len(songs.values) + np.arange(len(nameless))
        songs = Coded(codes, pa.concat_arrays([songs.values, cells.texts("mbid", nameless)]))
    return songs, len(ids.values)


def one_spelling(names: pa.Array, since: np.ndarray) -> pa.Array:
    """Replaces names that differ only in case, spacing or typography by the earliest of them."""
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
