"""Checks that the arrays of a model file agree with each other. A failure raises an exception."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_matrix, issparse

from recsys.data.arrays import arrow
from recsys.data.catalogue import DETAILS
from recsys.data.history import Histories
from recsys.data.interactions import Interactions
from recsys.methods.model import Model
from recsys.methods.registry import BUILT_IN
from recsys.ranking.stage import ranker_for


def check_data(data: Interactions) -> None:
    """Checks that the ids, names, times, skips and features fit the matrix of plays."""
    plays, catalogue, events = data.plays, data.catalogue, data.events
    users, songs = plays.shape
    _require(plays.has_canonical_format and _are_whole(plays.data, (plays.nnz,), least=1))
    _require(len(data.users) == users and data.first_seen.shape == (users,))
    _require(all(len(column) == songs for column in catalogue.columns.values()))
    _require(all(len(pc.unique(arrow(ids))) == len(ids) for ids in (data.users, data.songs)))
    _require(catalogue.since is None or catalogue.since.shape == (songs, len(DETAILS)))
    _require(data.order is None or _are_whole(data.order, (plays.nnz,), least=0))
    _require(data.noun in ("listener", "playlist"))
    if events:
        _require(_are_whole(events.times, (len(events.times),), least=0))
        _require(events.counts is None or _are_whole(events.counts, events.times.shape, least=1))
        _require(all(_are_whole(at, (plays.nnz,), least=0) for at in (events.starts, events.ends)))
        _require(np.all((events.starts < events.ends) & (events.ends <= len(events.times))))
    if features := data.features:
        rows = len(features.songs)
        _require(len(pc.unique(arrow(features.songs))) == rows)
        _require(features.numbers.shape == (rows, len(features.number_names)))
        _require(features.numbers.dtype == np.float32 and not np.isinf(features.numbers).any())
        _require(features.tags.shape == (rows, len(features.tag_names)))
        _require(features.tags.has_canonical_format and np.all(features.tags.data == 1))
    _require(data.unplayed is None)
    _require(
        data.pooling is None or len(arrow(data.pooling.songs)) == len(arrow(data.pooling.artists))
    )
    if data.skips:
        check_data(data.skips)


def check_state(model: Model) -> None:
    """Checks the learned state by using it at the far end of the users and of the songs.

    An array that is too short fails there, whichever method it belongs to.
    """
    data, method = model.data, model.method
    last_user, last_song = len(data.users) - 1, len(data.songs) - 1
    known = Histories.of(data, np.array([last_user]))
    newcomer = Histories.edited(data, {last_song: 1})
    # A method that scores only some candidates must now pick the last song.
    all_but_last = csr_matrix(np.arange(len(data.songs))[None] < last_song, dtype=np.int32)
    one_song_left = replace(
        Histories.edited(data, {0: 1}), skips=all_but_last, sitting=all_but_last
    )
    if type(method) in BUILT_IN:  # A plug-in's state may hold anything.
        longest = 2 * max(data.plays.shape) + 1  # HPF may have a factor per song and per artist.
        if data.order is not None:  # The blend may have two passages per song of a playlist.
            longest = max(longest, 2 * data.plays.nnz)
        for value in model.state.values():
            _require(not issparse(value) or max(value.shape) <= longest)
            numbers = np.asarray(value.data if issparse(value) else value)
            _require(numbers.dtype.kind != "f" or np.isfinite(numbers).all())
        if method.can("taste_mix"):
            method.taste_mix(model, known)
    for listener in (known, newcomer, one_song_left):
        scores = model.scores(listener)
        if issparse(scores):
            csr_matrix(scores).check_format()
        ranker_for(data).top(scores, listener.masked, 1)


def _are_whole(values: np.ndarray, shape: tuple[int, ...], least: int) -> bool:
    return values.shape == shape and values.dtype.kind in "iu" and bool(np.all(values >= least))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("The arrays do not agree with each other.")
