"""Gives a fitted model songs that came out after its fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_matrix, vstack

from recsys.data.arrays import arrow, index, positions
from recsys.data.features import Features
from recsys.data.unplayed import widened
from recsys.errors import SonglabError, expect
from recsys.formats.answers import Guidance
from recsys.formats.load import Loader, several
from recsys.formats.tables.opening import Source
from recsys.methods.model import Model
from recsys.ranking.tiles import TileIndex
from recsys.words import listing


def add_releases[M: Model](
    model: M,
    songs: Source | None = None,
    features: Source | Sequence[Source] | None = None,
    **answers: Any,
) -> M:
    """Returns a model whose lists are of new releases, including these. Nothing is refitted.

    songs, features: Files or tables, as for `load`. Songs that the model has are passed over.
    answers: As for `load`, such as `columns={"songs:artist": "band"}`.

    >>> fresh = pd.DataFrame({"song": ["fresh"], "artist": data.artists[:1], "title": ["Out now"]})
    >>> model = recsys.add_releases(recsys.SameArtist().fit(data), fresh)
    >>> model.recommend("demo-007")["song"].tolist()
    ['fresh']
    """
    expect(model, Model, "model", "a fitted model, such as recsys.Content().fit(data)")
    sources = [] if features is None else several(features)
    return with_releases(model, Loader(Guidance.of(answers)), songs, sources)


def with_releases[M: Model](
    model: M, loader: Loader, songs: Source | None, features: Sequence[Source]
) -> M:
    """Does what `add_releases` does, with a loader that has the answers about the files."""
    data, method = model.data, model.method
    if not (method.scores_releases and method.can("with_songs")):
        raise SonglabError(f"{method.label or method.name} cannot take songs after its fit.")
    if data.pooling:
        raise SonglabError("This model recommends artists. Fit it again to take new ones.")
    releases, theirs = loader.releases(data, songs, features)
    if releases is None:
        raise SonglabError("There is no new release: the model has every song of these files.")
    wide = replace(
        widened(data, releases),
        features=_joined(data.features, theirs and theirs.only(releases.songs)),
        splitter=replace(data.splitter, target="releases", given=0),
        unplayed=None,
    )
    return replace(model, data=wide, state=method.with_songs(model, wide), index=TileIndex())


def _joined(known: Features | None, new: Features | None) -> Features | None:
    """Returns the features of old and new songs, in the columns that the model has learned."""
    if new is None:
        return known
    learned = pd.Index([]) if known is None else known.number_names
    if unknown := list(new.number_names.unique().difference(learned)):
        raise SonglabError(f"The model was fitted without {listing(unknown)}. Fit it again.")
    if known is None:
        return None  # Like any tag that no played song has, these say nothing.
    numbers = np.full((len(new.songs), len(learned)), np.nan, np.float32)
    for name in new.number_names.unique():
        ours, theirs = learned == name, new.number_names == name
        if ours.sum() != theirs.sum():
            raise SonglabError(
                f"The vector {name} has {theirs.sum():,} values here, "
                f"but {ours.sum():,} in the model."
            )
        numbers[:, ours] = new.numbers[:, theirs]
    places = positions(new.tag_names, known.tag_names)
    shared = np.flatnonzero(places >= 0)
    renumbering = (np.ones(len(shared), np.float32), (shared, places[shared]))
    tags = new.tags @ csr_matrix(renumbering, (len(places), len(known.tag_names)))
    is_old = positions(known.songs, new.songs) < 0
    ids = index(pa.concat_arrays([arrow(known.songs[is_old]), arrow(new.songs)]))
    order = ids.argsort()
    return replace(
        known,
        songs=ids[order],
        numbers=np.vstack([known.numbers[is_old], numbers])[order],
        tags=vstack([known.tags[is_old], tags], format="csr")[order].sorted_indices(),
    )
