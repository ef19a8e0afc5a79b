"""Finding songs by name, whatever the case, accents and punctuation."""

import re
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import Texts, arrow, find, joined, positions
from recsys.data.dataset import Dataset
from recsys.errors import expect, whole_number

VERSION = r"\s*[(\[].*$|\s+-\s.*$"
"""The tail of a title that names a version: "(Live)", "[Explicit]", " - 2009 Remaster"."""

# Letters that Unicode does not decompose into a base letter and an accent.
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ß": "ss", "æ": "ae", "œ": "oe", "\u0131": "i"}


def folded(texts: Texts) -> pa.Array:
    """Lower case, without accents or punctuation. A name that is all punctuation stays as it is."""
    original = pc.utf8_lower(arrow(texts))
    foreign = pc.invert(pc.string_is_ascii(original))
    plain = pc.utf8_normalize(original.filter(foreign), "NFKD")
    for letter, spelling in _LETTERS.items():
        plain = pc.replace_substring(plain, letter, spelling)
    plain = pc.replace_with_mask(original, foreign, plain)
    plain = pc.replace_substring_regex(plain, r"[^\pL\pN ]+", "")
    plain = pc.replace_substring(pc.utf8_trim_whitespace(plain), "  ", " ")
    return pc.if_else(pc.equal(plain, ""), original, plain)


def without_version(titles: Texts) -> pa.Array:
    bare = pc.replace_substring_regex(arrow(titles), VERSION, "")
    return pc.if_else(pc.equal(bare, ""), arrow(titles), bare)


_folded_names: WeakKeyDictionary[Dataset, pa.Array] = WeakKeyDictionary()


def _folded_catalogue(data: Dataset) -> pa.Array:
    """Every song's folded artist and title, the most popular first."""
    if data not in _folded_names:
        names = joined(folded(data.artists), "\t", folded(data.titles))
        _folded_names[data] = names.take(data.by_popularity)
    return _folded_names[data]


def search(data: Dataset, query: str, limit: int = 20) -> np.ndarray:
    """The song with this id, then the most popular songs whose names hold every word of it."""
    names, songs = _folded_catalogue(data), data.by_popularity
    words = folded([query.strip()])[0].as_py().split()
    for word in words:
        holds = pc.match_substring(names, word)
        names, songs = names.filter(holds), songs[np.asarray(holds)]
    by_id = find(query.strip(), data.songs)
    songs = songs[songs != by_id][: limit if words else 0]
    return songs if by_id < 0 else np.append(by_id, songs)[:limit]


def search_songs(data: Dataset, query: str, n: int = 20) -> pd.DataFrame:
    """Up to `n` songs whose artist and title hold every word of `query`, the most popular first.

    >>> list(recsys.search_songs(data, "blue"))
    ['song', 'artist', 'title', 'listeners']
    """
    expect(data, Dataset, "data", "a Dataset, from recsys.load")
    expect(query, str, "query", "text")
    songs = search(data, query, whole_number(n, "n"))
    return data.catalogue.describe(songs).assign(listeners=data.listeners[songs])


def by_artist(data: Dataset, query: str) -> np.ndarray:
    """Flags the songs whose artist's name holds the text."""
    pattern = f"^[^\t]*{re.escape(folded([query.strip()])[0].as_py())}"
    flags = np.zeros(len(data.songs), dtype=bool)
    flags[data.by_popularity] = pc.match_substring_regex(_folded_catalogue(data), pattern)
    return flags


def match_names(data: Dataset, artists: Texts, titles: Texts) -> np.ndarray:
    """Per name, the most popular song of that name, or else of another version of it, or -1."""
    by_artist = folded(artists)
    if not (data.titles != "").any():  # The catalogue's items are artists.
        titles = [""] * len(by_artist)
    found = positions(joined(by_artist, "\t", folded(titles)), _folded_catalogue(data))
    if (found < 0).any():
        catalogue_artists = pc.list_element(pc.split_pattern(_folded_catalogue(data), "\t"), 0)
        places = np.flatnonzero(positions(catalogue_artists, by_artist) >= 0)
        bare = folded(without_version(data.titles[data.by_popularity[places]]))
        loose = positions(
            joined(by_artist, "\t", folded(without_version(titles))),
            joined(catalogue_artists.take(places), "\t", bare),
        )
        found = np.where(found < 0, np.append(places, -1)[loose], found)
    return np.append(data.by_popularity, -1)[found]
