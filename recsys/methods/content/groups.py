"""Solves the ridge regression on albums and artists, which needs only counts as they are nested."""

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_matrix, hstack

from recsys.data.arrays import arrow, membership
from recsys.data.catalogue import Catalogue
from recsys.data.names import folded
from recsys.data.search import codes_within
from recsys.dataset import Dataset


def album_codes(catalogue: Catalogue) -> np.ndarray:
    """Numbers each song's album within its artist. A song that lacks either stands alone."""
    return codes_within(pc.utf8_lower(arrow(catalogue.artists)), folded(catalogue.albums))


def group_vectors(data: Dataset, artist: float, album: float) -> csr_matrix:
    """Returns songs by albums and artists, so that two rows' dot product is g (GᵀG + I)⁻¹ g'.

    G has a row per played song, with the root of each weight at the song's album and artist.
    """
    catalogue, is_played = data.catalogue, data.listeners > 0
    levels = []
    if album and catalogue.knows("albums"):
        levels.append((album_codes(catalogue), album))
    if artist and catalogue.knows("artists"):
        levels.append((catalogue.artist_codes, artist))
    columns = [csr_matrix((len(data.songs), 0), dtype=np.float32)]
    unexplained = np.ones(len(data.songs))
    for codes, weight in levels:
        sizes = np.bincount(codes, unexplained * is_played)[codes] + 1 / weight
        columns.append(membership(codes, unexplained / np.sqrt(sizes)))
        unexplained /= weight * sizes
    return hstack(columns, format="csr")
