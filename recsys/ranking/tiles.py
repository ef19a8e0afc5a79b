"""An index of a song-factor matrix that lets the ranker skip most of it, exactly."""

import threading
from dataclasses import dataclass, replace

import numpy as np
from xxhash import xxh3_128_digest

from recsys.errors import NotANumberError
from recsys.ranking.factor_kernels import TILE, UNROLL
from recsys.runtime.memory import size_of

FEW_SONGS = 0.5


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
    """Per song, its place in `songs`, flattened, or -1 if it is left out."""


def padded(factors: np.ndarray) -> np.ndarray:
    """Factors as the kernels take them."""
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
    """The tiles of the factors that it saw last. It knows them by content, which may change."""

    def __init__(self, is_fixed: bool = False) -> None:
        """`is_fixed` promises that no array is changed in place, which spares reading them."""
        self._is_fixed, self._source = is_fixed, np.empty(0)
        self._lock = threading.Lock()
        self._content: object = None
        self._tiles: Tiles | None = None
        self._some: tuple[Tiles, np.ndarray, Tiles] | None = None
        self._parts: dict[str, TileIndex] = {}

    def __reduce__(self) -> tuple[type, tuple[bool]]:
        return TileIndex, (self._is_fixed,)

    @property
    def nbytes(self) -> int:
        return size_of((self._tiles, self._parts.copy()))

    def of_part(self, name: str) -> "TileIndex":
        """For one of the built-in models that a method holds inside itself."""
        return self._parts.setdefault(name, TileIndex(is_fixed=True))

    def tiles_of(self, song_factors: np.ndarray, songs: np.ndarray) -> Tiles:
        """Tiles that hold at least these songs. If they are few, they get tiles of their own."""
        every = self.tiles(song_factors)
        if len(songs) > FEW_SONGS * len(song_factors):
            return every
        with self._lock:
            if not (self._some and self._some[0] is every and self._some[1] is songs):
                self._some = (every, songs, _of_some(song_factors, songs))
            return self._some[2]

    def tiles(self, song_factors: np.ndarray) -> Tiles:
        with self._lock:
            if self._is_fixed and self._tiles and song_factors is self._source:
                return self._tiles
        layout = (song_factors.shape, song_factors.strides, song_factors.dtype)
        content = (layout, xxh3_128_digest(song_factors.ravel(order="K").data))
        with self._lock:
            if self._tiles is None or content != self._content:
                self._tiles, self._content = _build(song_factors), content
            self._source = song_factors
            return self._tiles
