"""Merges several methods' lists into candidates, and decides how many the network weighs."""

from math import ceil

import numpy as np
from scipy.sparse import csr_matrix

from recsys.methods.blend.parts import Parts
from recsys.methods.blend.reading import Products
from recsys.ranking import Lists
from recsys.ranking.stage import ranker_for

SOURCES = {
    ("item-item", "sum"): 1,
    ("user-user", "vote"): 1,
    ("user-user", "by artists"): 1,
    ("user-user", "further, by songs"): 1,
    ("als", "score"): 1,
    ("collaborations", "score"): 1,
    ("similar artists", "score"): 1,
    ("trends", "score"): 1,
    ("follows", "score"): 3,
    ("repeats", "score"): 10,
    ("content", "score"): 1,
    ("guesses", "artist"): 1,
}
"""These signals' own lists supply the candidates. The number multiplies each list's depth."""
RADIO_VOTES = {
    ("follows", "score"): 4,
    ("habits", "after"): 3,
    ("habits", "before"): 1,
    ("sitting", "around any"): 1,
    ("sitting", "like any"): 1,
    ("sitting", "two steps"): 1,
    ("sitting", "artist"): 2,
    ("repeats", "score"): 1,
    ("trends", "score"): 0.5,
}
"""For radio these are the sources, and their votes count so many times."""
DEPTH, LEAST_DEPTH = 0.4, 250
"""A source's list is this share of the candidates deep, and at least this many songs."""
SHORTLIST, LEAST_SHORTLIST = 0.2, 100
"""A lean blend, or one for radio, weighs this share of the candidates, and at least this many."""
LEAN_DEPTH = 1.2
"""In a lean blend, a source's list is this many times as long as the shortlist."""
LEAN_VOTES = {("collaborations", "score"): 2, ("als", "score"): 0}
"""In a lean blend with names, these sources' votes count so many times.

The list of ALS is the dearest, and adds little to those of the artists.
"""
POPULARITY_POWER = 0.25
"""In a lean blend, a song's votes are multiplied by this power of its listeners."""


def shortlist_length(parts: Parts, count: int) -> int:
    """Returns how many of `count` candidates get signals and pass through the network."""
    if not (parts.is_lean or parts.is_radio):
        return count
    return min(max(ceil(SHORTLIST * count), LEAST_SHORTLIST), count)


def merge(parts: Parts, products: Products, masked: csr_matrix, count: int) -> Lists:
    """Merges the sources' lists by reciprocal rank into `count` candidates, the likeliest first.

    In a lean blend this order picks the shortlist and is final for the rest, so it leans to
    known artists and popular songs, as the network does.
    """
    ranker, lists, worths = ranker_for(parts.data), [], []
    for name, reach in (dict.fromkeys(RADIO_VOTES, 1) if parts.is_radio else SOURCES).items():
        trust = RADIO_VOTES[name] if parts.is_radio else 1
        depth = max(ceil(DEPTH * reach * count), LEAST_DEPTH)
        if parts.is_lean:
            trust = LEAN_VOTES.get(name, 1) if parts.data.catalogue.has_artists else 1
            depth = ceil(LEAN_DEPTH * reach * shortlist_length(parts, count))
        if name in products and trust:
            lists.append(ranker.top(products[name], masked, min(depth, count), fill=False).songs)
            worths.append(trust / (20 + np.arange(lists[-1].shape[1], dtype=np.float32) / reach))
    songs = np.hstack(lists)
    votes = np.where(songs >= 0, np.concatenate(worths), 0)
    np.maximum(songs, 0, out=songs)
    if parts.is_lean:
        votes *= parts.data.listeners.take(songs).astype(np.float32) ** POPULARITY_POWER
    # A song stands in a row once per source, and the ranker adds those up.
    starts = np.arange(0, songs.size + 1, songs.shape[1])
    summed = csr_matrix((votes.ravel(), songs.ravel(), starts), shape=masked.shape)
    return ranker.top(summed, masked, count)
