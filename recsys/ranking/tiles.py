"""Indexes the songs' factors, so that the ranker can skip most songs and still be exact."""

import threading
from dataclasses import dataclass, replace

import numpy as np
from xxhash import xxh3_128_digest

from recsys.errors import NotANumberError
from recsys.ranking.factor_kernels import TILE, UNROLL
from recsys.runtime.memory import size_of

FEW_SONGS = 0.5
KEPT_SUBSETS = 40


@dataclass(frozen=True)
class Tiles:
    """Groups songs whose vectors have like direction and length into tiles, the longest first."""

    songs: np.ndarray
    """Each row holds the songs of one tile, padded with -1."""
    factors: np.ndarray
    """The songs' factors are indexed by tile, by factor and by place in the tile."""
    boxes: np.ndarray
    """Each row holds one tile's maximum of every factor, and then its minimum of every factor."""
    norms: np.ndarray
    """This holds the length of each tile's longest song vector."""
    slots: np.ndarray
    """This holds each song's place in the flattened `songs`, or -1 if it is left out."""


def padded(factors: np.ndarray) -> np.ndarray:
    """Returns the factors as float32, padded with zeros to a multiple of UNROLL columns."""
    rows, width = factors.shape
    wide = np.zeros((rows, -(-width // UNROLL) * UNROLL), dtype=np.float32)
    wide[:, :width] = factors
    if not np.isfinite(wide).all():
        raise NotANumberError
    return wide


def _build(song_factors: np.ndarray) -> Tiles:
    factors = padded(song_factors)
    norms = np.sqrt(np.einsum("ik,ik->i", factors, factors, dtype=np.float64))
    # Songs with the same strongest factor have a tight bounding box.
    strongest = np.abs(factors).argmax(axis=1)
    order = np.lexsort((-norms, strongest))
    groups = np.split(order, np.flatnonzero(np.diff(strongest[order])) + 1)
    # What is left of each group shares tiles, or many factors would mean mostly padding.
    rest = np.concatenate([g[len(g) // TILE * TILE :] for g in groups])
    rest = rest[np.argsort(-norms[rest], kind="stable")]
    whole = [g[: len(g) // TILE * TILE] for g in groups]
    songs = np.concatenate([*whole, rest, np.full(-len(rest) % TILE, -1)]).reshape(-1, TILE)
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


def _of_some(song_factors: np.ndarray, songs: np.ndarray) -> Tiles:
    tiles, slots = _build(song_factors[songs]), np.full(len(song_factors), -1)
    slots[songs] = tiles.slots
    return replace(tiles, songs=np.append(songs, -1)[tiles.songs], slots=slots)


class TileIndex:
    """Caches the tiles of the latest song factors, and rebuilds them when the numbers change."""

    def __init__(self, is_fixed: bool = False) -> None:
        """`is_fixed` promises that no array is changed in place, which spares reading them."""
        self.is_fixed, self._source = is_fixed, np.empty(0)
        self._lock = threading.Lock()
        self._content: object = None
        self._tiles: Tiles | None = None
        self._subsets: list[tuple[np.ndarray, Tiles]] = []
        """These are the latest few songs that were ranked on their own, and their tiles."""
        self._parts: dict[str, TileIndex] = {}

    def __reduce__(self) -> tuple[type, tuple[bool]]:
        return TileIndex, (self.is_fixed,)

    @property
    def nbytes(self) -> int:
        return size_of((self._tiles, self._subsets.copy(), self._parts.copy()))

    def of_part(self, name: str) -> TileIndex:
        """Returns a separate index for a built-in model that a method holds inside itself."""
        return self._parts.setdefault(name, TileIndex(is_fixed=True))

    def tiles_of(self, song_factors: np.ndarray, songs: np.ndarray) -> Tiles:
        """Returns tiles that hold at least these songs. A few songs get tiles of their own."""
        every = self.tiles(song_factors)
        if len(songs) > FEW_SONGS * len(song_factors):
            return every
        with self._lock:
            for known, tiles in self._subsets:
                if known is songs:
                    return tiles
            self._subsets.append((songs, tiles := _of_some(song_factors, songs)))
            while sum(len(own) for own, _ in self._subsets) > len(song_factors):
                del self._subsets[0]
            del self._subsets[:-KEPT_SUBSETS]
            return tiles

    def tiles(self, song_factors: np.ndarray) -> Tiles:
        with self._lock:
            if self.is_fixed and self._tiles and song_factors is self._source:
                return self._tiles
        layout = (song_factors.shape, song_factors.strides, song_factors.dtype)
        content = (layout, xxh3_128_digest(song_factors.ravel(order="K").data))
        with self._lock:
            if self._tiles is None or content != self._content:
                self._tiles, self._content, self._subsets = _build(song_factors), content, []
            self._source = song_factors
            return self._tiles
