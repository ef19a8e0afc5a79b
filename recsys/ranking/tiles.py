"""An index of a song-factor matrix that lets the ranker skip most of it, exactly."""

import threading
import weakref
from dataclasses import dataclass

import numpy as np

from recsys.ranking.kernels import TILE, UNROLL


@dataclass(frozen=True)
class Tiles:
    """Songs in tiles of like direction and length, the longest tiles first."""

    songs: np.ndarray
    """Tile by lane: the song there, or -1 for padding."""
    factors: np.ndarray
    """Tile by factor by lane."""
    boxes: np.ndarray
    """Per tile, each factor's maximum and then each factor's minimum."""
    norms: np.ndarray
    """Per tile, the length of its longest song vector."""
    slots: np.ndarray
    """Per song, its place in `songs`, flattened."""


def padded(factors: np.ndarray) -> np.ndarray:
    rows, width = factors.shape
    wide = np.zeros((rows, -(-width // UNROLL) * UNROLL), dtype=np.float32)
    wide[:, :width] = factors
    return wide


def _build(song_factors: np.ndarray) -> Tiles:
    factors = padded(song_factors)
    norms = np.sqrt(np.einsum("ik,ik->i", factors, factors, dtype=np.float64))
    # Songs with the same strongest factor have a tight bounding box.
    strongest = np.abs(factors).argmax(axis=1)
    order = np.lexsort((-norms, strongest))
    groups = np.split(order, np.flatnonzero(np.diff(strongest[order])) + 1)
    songs = np.concatenate([np.append(g, np.full(-len(g) % TILE, -1)) for g in groups])
    songs = songs.reshape(-1, TILE)
    songs = songs[np.argsort(-norms[songs[:, 0]], kind="stable")]
    real = songs >= 0
    slots = np.empty(len(factors), dtype=np.int64)
    slots[songs[real]] = np.flatnonzero(real)
    members = factors[np.where(real, songs, songs[:, :1])]
    return Tiles(
        songs=songs,
        factors=np.ascontiguousarray(members.transpose(0, 2, 1)),
        boxes=np.hstack([members.max(axis=1), members.min(axis=1)]),
        norms=norms[songs[:, 0]].astype(np.float32),
        slots=slots,
    )


_built: dict[int, Tiles] = {}
_lock = threading.Lock()


def tiles_of(song_factors: np.ndarray) -> Tiles:
    """The index of this very array, built once and kept for as long as the array lives."""
    key = id(song_factors)
    if key not in _built:
        with _lock:
            if key not in _built:
                _built[key] = _build(song_factors)
                weakref.finalize(song_factors, _built.pop, key)
    return _built[key]
