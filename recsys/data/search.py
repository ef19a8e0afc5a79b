"""Finding songs by name, whatever the case, accents and punctuation."""

import re
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import Texts, arrow, find, group_codes, joined, positions
from recsys.data.catalogue import DOUBTFUL, Catalogue
from recsys.data.interactions import Interactions
from recsys.errors import expect, whole_number

VERSION = r"\s*[(\[].*$|\s+-\s.*$"
"""The tail of a title that names a version: "(Live)", "[Explicit]", " - 2009 Remaster"."""
GUESTS = r"(\s+(feat\.?|featuring|ft\.?|with|vs\.?|and|&)\s|\s*[;_,/(]).*$"
"""What follows the lead artist's name."""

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


def lead_artists(artists: Texts) -> pa.Array:
    """Folded, and without their guests."""
    coded = arrow(artists).dictionary_encode()
    leads = pc.replace_substring_regex(pc.utf8_lower(coded.dictionary), GUESTS, "")
    return folded(leads).take(coded.indices)


def without_version(titles: Texts) -> pa.Array:
    bare = pc.replace_substring_regex(arrow(titles), VERSION, "")
    return pc.if_else(pc.equal(bare, ""), arrow(titles), bare)


_versions: WeakKeyDictionary[Catalogue, np.ndarray] = WeakKeyDictionary()


def version_codes(catalogue: Catalogue) -> np.ndarray:
    """Per song, a number that its other versions share: same lead artist, same bare title."""
    if catalogue not in _versions:
        titles = _bare(pc.replace_substring(arrow(catalogue.titles), DOUBTFUL, ""))
        _versions[catalogue] = codes_within(lead_artists(catalogue.artists), titles)
    return _versions[catalogue]


def codes_within(artists: pa.Array, texts: pa.Array) -> np.ndarray:
    """Number the distinct pairs of artist and text. A song that lacks either stands alone."""
    unknown = pc.or_(pc.equal(artists, ""), pc.equal(texts, ""))
    return group_codes(pc.if_else(unknown, "", joined(artists, "\t", texts)))


_folded_names: WeakKeyDictionary[Interactions, pa.Array] = WeakKeyDictionary()


def _folded_catalogue(data: Interactions) -> pa.Array:
    """Every song's folded artist and title, the most popular first."""
    if data not in _folded_names:
        names = joined(folded(data.artists), "\t", folded(data.titles))
        _folded_names[data] = names.take(data.by_popularity)
    return _folded_names[data]


def _words(query: str) -> list[str]:
    """A name may have "&" for "and", and a space or nothing for a hyphen."""
    words = folded([re.sub(r"\b[-/]\b", " ", query.strip())])[0].as_py().split()
    return [word for word in words if word != "and"] or words


def search(data: Interactions, query: str, limit: int = 20) -> np.ndarray:
    """The song with this id, then the most popular songs whose names hold every word of it."""
    names, songs = _folded_catalogue(data), data.by_popularity
    words = _words(query)
    for word in words:
        holds = pc.match_substring(names, word)
        names, songs = names.filter(holds), songs[np.asarray(holds)]
    by_id = find(query.strip(), data.songs)
    if by_id < 0 and len(words) == 1:
        by_id = find(query.strip().lower(), pc.utf8_lower(arrow(data.songs)))
    songs = songs[songs != by_id][: limit if words else 0]
    return songs if by_id < 0 else np.append(by_id, songs)[:limit]


def search_songs(data: Interactions, query: str, n: int = 20) -> pd.DataFrame:
    """Up to `n` songs whose artist and title hold every word of `query`, the most popular first.

    >>> list(recsys.search_songs(data, "blue"))
    ['song', 'artist', 'title', 'listeners']
    """
    expect(data, Interactions, "data", "a Dataset, from recsys.load")
    expect(query, str, "query", "text")
    songs = search(data, query, whole_number(n, "n"))
    return data.catalogue.describe(songs).assign(listeners=data.listeners[songs])


def by_artist(data: Interactions, query: str) -> np.ndarray:
    """Flags the songs whose artist's name holds the words."""
    pattern = "^" + "".join(f"[^\t]*{re.escape(word)}" for word in _words(query))
    flags = np.zeros(len(data.songs), dtype=bool)
    flags[data.by_popularity] = pc.match_substring_regex(_folded_catalogue(data), pattern)
    return flags


def match_names(data: Interactions, artists: Texts, titles: Texts) -> np.ndarray:
    """Per name, the most popular song of that name, or -1.

    Failing the exact name, another version of the title will do, and then the same lead artist.
    """
    are_artists = not data.catalogue.knows("titles")  # As the catalogue's items are, in Last.fm 2K.
    wanted_titles = arrow([""] * len(artists) if are_artists else titles)
    found = positions(joined(folded(artists), "\t", folded(wanted_titles)), _folded_catalogue(data))
    if are_artists or (found >= 0).all():
        return np.append(data.by_popularity, -1)[found]
    leads = lead_artists(data.artists).take(data.by_popularity)
    places = np.flatnonzero(positions(leads, lead_artists(artists)) >= 0)
    songs = data.by_popularity[places]
    for of_artist, of_title in ((folded, _bare), (lead_artists, folded), (lead_artists, _bare)):
        among = joined(of_artist(data.artists[songs]), "\t", of_title(data.titles[songs]))
        loose = positions(joined(of_artist(artists), "\t", of_title(wanted_titles)), among)
        found = np.where(found < 0, np.append(places, -1)[loose], found)
    return np.append(data.by_popularity, -1)[found]


def _bare(titles: Texts) -> pa.Array:
    return folded(without_version(titles))
