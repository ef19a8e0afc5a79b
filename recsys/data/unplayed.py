"""Widens data by songs that nobody played in it: new releases, or those of lists made elsewhere.

Such songs come last, so every other song keeps its index.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, index, positions
from recsys.data.catalogue import DETAILS, Catalogue
from recsys.data.history import Histories
from recsys.data.interactions import Interactions

_widened: WeakKeyDictionary[Catalogue, WeakKeyDictionary[Any, Interactions]] = WeakKeyDictionary()
"""Widened data is made once, so that what is derived from it, such as its ranker, is too."""


def described(songs: pa.Array, sources: Sequence[Catalogue]) -> Catalogue:
    """Returns a catalogue of these songs, with the details of the first source that has each."""
    found = Catalogue.of(index(songs[:0]))
    for source in (*sources, Catalogue.of(index(songs))):
        places = positions(songs, source.songs)
        found = extended(found, source.take(places[places >= 0]))
        songs = songs.filter(places < 0)
    return found


def extended(catalogue: Catalogue, more: Catalogue) -> Catalogue:
    """Returns a catalogue with more songs at its end."""
    details = {
        name: index(pa.concat_arrays([arrow(own.columns[name]) for own in (catalogue, more)]))
        for name in DETAILS
    }
    return Catalogue.of(_joined_ids(catalogue.songs, more.songs), **details)


def _joined_ids(first: pd.Index, second: pd.Index) -> pd.Index:
    """Ids that are numbers stay numbers, unless a new one cannot be written as one."""
    texts = pa.concat_arrays([arrow(first), arrow(second)])
    if first.dtype.kind in "iu":
        with suppress(pa.ArrowInvalid):
            numbers = texts.cast(pa.from_numpy_dtype(first.dtype))
            if arrow(numbers).equals(texts):
                return pd.Index(numbers.to_numpy())
    return index(texts)


def widened[Data: Interactions](data: Data, unplayed: Catalogue | None) -> Data:
    """Returns the data with an empty column for each of these songs."""
    if unplayed is None or not len(unplayed.songs):
        return data
    known = _widened.setdefault(unplayed, WeakKeyDictionary())
    if data not in known:
        catalogue = extended(data.catalogue, unplayed)
        plays = _with_width(data.plays, len(catalogue.songs))
        known[data] = replace(data, plays=plays, catalogue=catalogue)
    return cast(Data, known[data])


def added_to(narrow: Interactions, wide: Interactions) -> Catalogue | None:
    """Returns the songs by which data was widened, if it was."""
    songs = np.arange(len(narrow.songs), len(wide.songs))
    return wide.catalogue.take(songs) if len(songs) else None


def widened_histories(histories: Histories, data: Interactions) -> Histories:
    """Returns the same histories in terms of data that may have been widened."""
    width = len(data.songs)
    if histories.plays.shape[1] == width:
        return histories
    skips = Histories.of(data, histories.users, histories.ids).skips
    if histories.skips is not None:  # An edited history has skips of its own.
        own = _with_width(histories.skips, width)
        skips = own if skips is None else own.maximum(skips)
    sitting = None if histories.sitting is None else _with_width(histories.sitting, width)
    return replace(
        histories, plays=_with_width(histories.plays, width), skips=skips, sitting=sitting
    )


def _with_width(matrix: csr_matrix, width: int) -> csr_matrix:
    return csr_matrix((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], width))
