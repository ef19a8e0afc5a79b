"""A grid of plays to a Dataset."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import first_places, index, joined, positions
from recsys.data.catalogue import Catalogue
from recsys.data.dataset import MAX_COUNT, Dataset
from recsys.errors import SonglabError
from recsys.formats.cells import Cells, Coded
from recsys.formats.names import tidy

ONLY_USER = "me"
"""The user of a file that has no user column."""


def to_dataset(cells: Cells, file: str, typed_ids: bool) -> Dataset:
    """With `typed_ids`, ids that came as whole numbers stay numbers."""
    columns, length = cells.columns, len(cells.real)
    blank = Coded.constant("", length)
    artists, titles = columns.get("artist", blank), columns.get("title", blank)
    users = columns.get("user", Coded.constant(ONLY_USER, length))
    songs = _song_ids(cells, columns.get("song", blank), artists, titles)
    if "mbid" in columns:  # Last.fm's ids are often empty, so they stand in only for a lost name.
        ids = columns["mbid"]
        codes = np.where(songs.equals(""), len(songs.values) + ids.codes, songs.codes)
        songs = Coded(codes, pa.concat_arrays([songs.values, ids.values]))
    cells.require(users, "user")
    if "user" not in columns:
        cells.notes.append(f"There is no user column, so all rows are one listener's: {ONLY_USER}.")
    cells.require(songs, "song")
    if "plays" in columns:
        counts = cells.whole_numbers("plays", "play count")
        cells.note(np.sum(cells.real & (counts == 0)), "Dropped {} with zero plays.", "row")
    else:
        counts = np.ones(length, dtype=np.int32)

    rows = np.flatnonzero(cells.real & (counts > 0))
    if not len(rows):
        raise SonglabError(f"{file} is empty: it has no plays.")
    users, songs = users.sorted(rows), songs.sorted(rows)
    shape = (len(users.values), len(songs.values))
    plays = csr_matrix((counts[rows].astype(np.int64), (users.codes, songs.codes)), shape=shape)
    if plays.data.max() > MAX_COUNT:
        raise SonglabError(f"{file}: one pair's plays add up to more than {MAX_COUNT:,}.")
    if "plays" in columns:
        cells.note(len(rows) - plays.nnz, "Added up {} of a user and a song.", "repeated pair")
    else:
        cells.note(len(rows), "Counted {} as one play each.", "row")

    def names(column: Coded) -> pd.Index:
        """Each song's first name that is not empty."""
        named = np.flatnonzero(~column.equals("")[rows])
        first = first_places(songs.codes[named], shape[1])
        codes = np.append(column.codes[rows[named]], len(column.values))[first]
        return index(pa.concat_arrays([tidy(column.values), blank.values]).take(codes))

    def as_given(role: str, column: Coded) -> pd.Index:
        if typed_ids and (kind := cells.number_types.get(role)):
            with suppress(pa.ArrowInvalid):  # Fractions, or names that stand in for missing ids.
                whole = kind if pa.types.is_integer(kind) else pa.int64()
                return pd.Index(column.values.cast(whole).to_numpy())
        return index(column.values)

    return Dataset(
        plays=plays.astype(np.int32),
        users=as_given("user", users),
        catalogue=Catalogue(as_given("song", songs), names(artists), names(titles)),
        first_seen=first_places(users.codes, shape[0]),
        notes=tuple(cells.notes),
    )


def _song_ids(cells: Cells, ids: Coded, artists: Coded, titles: Coded) -> Coded:
    """The ids, with "artist — title" standing in wherever there is none."""
    rows = np.flatnonzero(ids.equals(""))
    pairs, distinct = pd.factorize(
        artists.codes[rows].astype(np.int64) * len(titles.values) + titles.codes[rows]
    )
    artist = tidy(artists.values).take(distinct // len(titles.values))
    title = tidy(titles.values).take(distinct % len(titles.values))
    stand_ins = artist
    if "title" in cells.columns:
        # Doubling an artist's dashes keeps ("A — B", "C") apart from ("A", "B — C").
        both = joined(pc.replace_substring(artist, "—", "——"), " — ", title)
        stand_ins = pc.if_else(pc.or_(pc.equal(artist, ""), pc.equal(title, "")), title, both)
    stand_ins, merged = _one_spelling(stand_ins)
    cells.note(merged, "Merged {} of a name.", "other spelling")
    codes = ids.codes.copy()
    codes[rows] = len(ids.values) + pairs
    return Coded(codes, pa.concat_arrays([ids.values, stand_ins]))


def _one_spelling(names: pa.Array) -> tuple[pa.Array, int]:
    """Names that differ only in case, spacing or typography become the first in sorted order."""
    keys = pc.utf8_lower(names)
    foreign = pc.invert(pc.string_is_ascii(keys))
    plain = pc.utf8_normalize(keys.filter(foreign), "NFKD")
    for curly, straight in ("\u2018'", "\u2019'", '\u201c"', '\u201d"'):
        plain = pc.replace_substring(plain, curly, straight)
    keys = pc.replace_substring(pc.replace_with_mask(keys, foreign, plain), "  ", " ")
    if pc.count_distinct(keys).as_py() == len(keys):
        return names, 0
    order = pc.sort_indices(names)
    chosen = names.take(order).take(positions(keys, keys.take(order)))
    return chosen, pc.count_distinct(names).as_py() - pc.count_distinct(chosen).as_py()
