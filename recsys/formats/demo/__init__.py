"""Made-up listening data with the skew of the Million Song Dataset's Kaggle file."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, first_places, index, joined
from recsys.data.catalogue import Catalogue
from recsys.dataset import Dataset
from recsys.errors import whole_number
from recsys.formats.demo.content import features_of
from recsys.formats.demo.log import with_times
from recsys.formats.demo.words import GENRES
from recsys.words import count

NOTE = "This is made-up demo data: no real listener, artist or song is in it."
MEAN_HISTORY = 13.2
REACH = {1: 0.062, 100: 0.0066, 1000: 0.0013}
"""The share of users who draw the song of each rank."""
SCENES = 4
"""Per genre: circles of artists that share their audience."""
SONGS_PER_ARTIST, ALBUMS = 14, 3
UNPLAYED = 0.004
"""Up to this share of the catalogue is known as new releases that nobody has played."""


def demo(
    users: int = 20_000,
    catalogue: int = 50_000,
    seed: int = 0,
    history: float = 1,
    times: bool = True,
) -> Dataset:
    """Listeners who favour a few artists, their scenes and their genres, and also follow the hits.

    history: Multiplies the length of every history.
    times: Whether it is a log of half a year, with albums, genres, tags, sound vectors, skips,
        rising songs and unplayed ones. If not, it has the same plays as bare counts, like the
        Kaggle file.

    >>> len(recsys.demo(users=100, catalogue=200).users)
    100
    """
    whole_number(users, "users")
    whole_number(catalogue, "catalogue")
    rng = np.random.default_rng(whole_number(seed, "seed", least=0))
    weight = _popularity(catalogue)
    artist_count = catalogue // SONGS_PER_ARTIST + 1
    # An artist's songs lie loosely together in the charts.
    standing = np.arange(catalogue) / catalogue + rng.normal(0, 0.08, catalogue)
    artist = np.argsort(np.argsort(np.abs(standing))) * artist_count // catalogue
    genre, scene = artist % len(GENRES), artist % (len(GENRES) * SCENES)

    length = (history * np.minimum(5 + rng.negative_binomial(1.3, 0.13, users), 56)).astype(int)
    user = np.repeat(np.arange(users), length)
    everything = np.zeros(catalogue, dtype=int)
    first = _draw_beside(np.zeros(users, dtype=int), everything, weight, rng)
    others = [_draw_beside(first, groups, weight, rng) for groups in (scene, everything)]
    favourite = np.array([first, first, *others])[rng.integers(4, size=len(user)), user]
    circle = rng.choice(4, len(user), p=[0.27, 0.38, 0.2, 0.15])
    song = np.empty(len(user), dtype=int)
    for kind, groups in enumerate((artist, scene, genre, everything)):
        song[circle == kind] = _draw_beside(favourite[circle == kind], groups, weight, rng)

    ids = rng.permutation(catalogue)  # So that an id says nothing about popularity.
    drawn = csr_matrix((np.ones(len(user), np.int32), (user, ids[song])), (users, catalogue))
    repeats = 2 + rng.lognormal(0.65, 1.3, drawn.nnz)
    drawn.data = np.where(rng.random(drawn.nnz) < 0.57, 1, repeats).astype(np.int32)
    artists, titles = _names(artist[np.argsort(ids)], rng)
    whole = Dataset(
        plays=drawn,
        users=index(_numbered("demo-", users)),
        catalogue=Catalogue.of(
            index(_numbered("song-", catalogue)), artists=index(artists), titles=index(titles)
        ),
        first_seen=np.arange(users),
        notes=(NOTE,),
        made_up=True,
    )
    if times:
        whole = _as_log(whole, artist[np.argsort(ids)], rng)
        whole = _with_content(whole, artist[np.argsort(ids)], rng)
    return whole.compacted()


def _with_content(data: Dataset, artist: np.ndarray, rng: np.random.Generator) -> Dataset:
    """Adds features, and keeps a few of the songs that nobody drew as unplayed ones."""
    undrawn = rng.permutation(np.flatnonzero(data.listeners == 0))
    unplayed = np.sort(undrawn[: math.ceil(UNPLAYED * len(data.songs))])
    known = np.union1d(np.flatnonzero(data.listeners), unplayed)
    scene = artist[known] % (len(GENRES) * SCENES)
    features = features_of(data.songs[known], artist[known], scene, rng)
    catalogue = data.catalogue.take(unplayed) if len(unplayed) else None
    return replace(data, features=features, unplayed=catalogue)


def _as_log(data: Dataset, artist: np.ndarray, rng: np.random.Generator) -> Dataset:
    """An album is named after one of its songs."""
    albums = artist * ALBUMS + rng.integers(ALBUMS, size=len(artist))
    genres = arrow([genre.name for genre in GENRES]).take(artist % len(GENRES))
    titles = data.titles[first_places(albums, albums.max() + 1)[albums]]
    catalogue = replace(data.catalogue, albums=titles, genres=index(genres))
    log = with_times(replace(data, catalogue=catalogue), albums, rng)
    skips = count(log.skips.plays.nnz if log.skips else 0, "skip")
    return replace(log, notes=(NOTE, f"It has {skips}, which are not plays."))


def _popularity(catalogue: int) -> np.ndarray:
    """Through the points of REACH, with a tail just heavy enough for the mean history."""
    rank = np.arange(1, catalogue + 1)
    head = np.exp(np.interp(np.log(rank), np.log(list(REACH)), np.log(list(REACH.values()))))
    curves = (
        head * np.maximum(rank / max(REACH), 1) ** -fall for fall in np.arange(0.6, 1.3, 0.05)
    )
    return min(curves, key=lambda curve: abs(curve.sum() - MEAN_HISTORY))


def _draw_beside(
    songs: np.ndarray, groups: np.ndarray, weight: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """For each song, one of its group, by weight. This leaves overall popularity as it was."""
    order = np.argsort(groups, kind="stable")
    # Shares sum to 1 in each group, so group g owns the stretch from g to g + 1.
    shares = np.cumsum((weight / np.bincount(groups, weight)[groups])[order])
    spots = np.searchsorted(shares, groups[songs] + rng.random(len(songs)))
    return order[np.minimum(spots, len(order) - 1)]


def _numbered(prefix: str, total: int) -> pa.Array:
    return joined(prefix, pc.utf8_lpad(arrow(pa.array(np.arange(total))), len(str(total)), "0"))


def _names(artist: np.ndarray, rng: np.random.Generator) -> tuple[pa.Array, pa.Array]:
    """Names from each genre's words: no two artists alike, nor two titles of one artist."""
    bands = [list(rng.permutation(genre.bands())) for genre in GENRES]
    songs = [list(rng.permutation(genre.titles())) for genre in GENRES]
    band_names, titles = [], np.empty(len(artist), dtype=object)
    order = np.argsort(artist, kind="stable")
    for number, own in enumerate(np.split(order, np.flatnonzero(np.diff(artist[order])) + 1)):
        place, genre = divmod(number, len(GENRES))
        again, place = divmod(place, len(bands[genre]))
        band_names.append(bands[genre][place] + (f" {again + 1}" if again else ""))
        start = rng.integers(len(songs[genre]) - len(own))
        titles[own] = songs[genre][start : start + len(own)]
    return arrow([str(name) for name in band_names]).take(artist), arrow(list(map(str, titles)))
