"""Finding songs by name, whatever the case, accents and punctuation."""

import re
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import Texts, arrow, find, group_codes, joined, positions
from recsys.data.catalogue import DOUBTFUL
from recsys.data.interactions import Interactions
from recsys.data.names import folded
from recsys.errors import expect, whole_number

VERSION = r"\s*[(\[].*$|\s+-\s.*$"
"""The tail of a title that names a version: "(Live)", "[Explicit]", " - 2009 Remaster"."""
AFTER_FIRST_NAME = r"(\s+(feat\.?|featuring|ft\.?|with|vs\.?|and|&)\s|\s*[;_,/(]).*$"
"""Matches all of a credit from the first word or mark that may join two names."""


def first_names(artists: Texts) -> pa.Array:
    """Returns the first name in each credit, folded, for loose matches and as a signal.

    It takes "Sly & Robbie" for "Sly", so rules and measures use `lead_artists` instead.
    """
    coded = arrow(artists).dictionary_encode()
    leads = pc.replace_substring_regex(pc.utf8_lower(coded.dictionary), AFTER_FIRST_NAME, "")
    return folded(leads).take(coded.indices)


def without_version(titles: Texts) -> pa.Array:
    bare = pc.replace_substring_regex(arrow(titles), VERSION, "")
    return pc.if_else(pc.equal(bare, ""), arrow(titles), bare)


def version_codes(artists: pa.Array, titles: Texts) -> np.ndarray:
    """Returns a number per song, which all songs with its artist and its bare title share."""
    return codes_within(artists, _bare(pc.replace_substring(arrow(titles), DOUBTFUL, "")))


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


def _holding(names: pa.Array, words: list[str], whole: bool) -> np.ndarray:
    """Flags the folded names in which every word starts a word or, if `whole`, is one."""
    end = r"(\s|$)" if whole else ""
    flags = np.ones(len(names), dtype=bool)
    for word in words:
        flags &= np.asarray(pc.match_substring_regex(names, rf"(^|\s){re.escape(word)}{end}"))
    return flags


def _artists_in(names: pa.Array) -> pa.Array:
    return pc.list_element(pc.split_pattern(names, "\t", max_splits=1), 0)


def _best_first(names: pa.Array, words: list[str]) -> np.ndarray:
    """Orders matching names: the very artist, then whole words, then starts of words, then all."""
    artist = "^(the )?" + " (and )?".join(map(re.escape, words)) + "\t"
    is_artist = np.asarray(pc.match_substring_regex(names, artist))
    are_whole, are_starts = _holding(names, words, whole=True), _holding(names, words, whole=False)
    return np.lexsort((~are_starts, ~are_whole, ~is_artist))


def search(data: Interactions, query: str, limit: int = 20) -> np.ndarray:
    """Returns the song with this id, then those whose names hold every word, the best first."""
    names, songs = _folded_catalogue(data), data.by_popularity
    words = _words(query)
    for word in words:
        holds = pc.match_substring(names, word)
        names, songs = names.filter(holds), songs[np.asarray(holds)]
    if words:
        songs = songs[_best_first(names, words)]
    by_id = find(query.strip(), data.songs)
    if by_id < 0 and len(words) == 1:
        by_id = find(query.strip().lower(), pc.utf8_lower(arrow(data.songs)))
    songs = songs[songs != by_id][: limit if words else 0]
    return songs if by_id < 0 else np.append(by_id, songs)[:limit]


def search_songs(data: Interactions, query: str, n: int = 20) -> pd.DataFrame:
    """Up to `n` songs whose artist and title hold every word of `query`.

    Songs by an artist of just that name come first, then matches of whole words. Among equal
    matches, the most popular song leads.

    >>> list(recsys.search_songs(data, "blue"))
    ['song', 'artist', 'title', 'listeners']
    """
    expect(data, Interactions, "data", "a Dataset, from recsys.load")
    expect(query, str, "query", "text")
    songs = search(data, query, whole_number(n, "n"))
    return data.catalogue.describe(songs).assign(listeners=data.listeners[songs])


def by_artist(data: Interactions, query: str) -> np.ndarray:
    """Flags the songs whose artist's name holds the words: as whole words, if any name does."""
    names, words = _folded_catalogue(data), _words(query)
    holds = _holding(_artists_in(names), words, whole=True)
    if not holds.any():
        pattern = "^" + "".join(f"[^\t]*{re.escape(word)}" for word in words)
        holds = np.asarray(pc.match_substring_regex(names, pattern))
    flags = np.zeros(len(data.songs), dtype=bool)
    flags[data.by_popularity] = holds
    return flags


def best_known(data: Interactions, query: str, artists: int, each: int) -> dict[str, np.ndarray]:
    """Returns, by name, the most popular songs of the best-known artists that a query finds.

    An empty query finds everybody.
    """
    is_found = np.asarray(data.artists != "")
    if query.strip():
        is_found &= by_artist(data, query)
    codes, songs = data.catalogue.artist_codes, data.by_popularity[is_found[data.by_popularity]]
    audience = np.bincount(codes[songs], data.listeners[songs])
    best = np.argsort(-audience, kind="stable")[: min(artists, np.count_nonzero(audience))]
    found = [songs[codes[songs] == artist][:each] for artist in best]
    return {str(data.artists[own[0]]): own for own in found}


def match_names(data: Interactions, artists: Texts, titles: Texts) -> np.ndarray:
    """Per name, the most popular song of that name, or -1.

    Failing the exact name, another version of the title will do, and then the same lead artist.
    """
    are_artists = not data.catalogue.knows("titles")  # As the catalogue's items are, in Last.fm 2K.
    wanted_titles = arrow([""] * len(artists) if are_artists else titles)
    found = positions(joined(folded(artists), "\t", folded(wanted_titles)), _folded_catalogue(data))
    if are_artists or (found >= 0).all():
        return np.append(data.by_popularity, -1)[found]
    leads = first_names(data.artists).take(data.by_popularity)
    places = np.flatnonzero(positions(leads, first_names(artists)) >= 0)
    songs = data.by_popularity[places]
    for of_artist, of_title in ((folded, _bare), (first_names, folded), (first_names, _bare)):
        among = joined(of_artist(data.artists[songs]), "\t", of_title(data.titles[songs]))
        loose = positions(joined(of_artist(artists), "\t", of_title(wanted_titles)), among)
        found = np.where(found < 0, np.append(places, -1)[loose], found)
    return np.append(data.by_popularity, -1)[found]


def _bare(titles: Texts) -> pa.Array:
    return folded(without_version(titles))
