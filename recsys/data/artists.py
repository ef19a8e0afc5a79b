"""Makes artists the items: all that is known of songs is pooled by their lead artists.

An artist's ID is the lead artist's name, folded, so it is the same in every file.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from recsys.data.arrays import arrow, index, positions, row_of_entries
from recsys.data.catalogue import DETAILS, Catalogue
from recsys.data.events import Events
from recsys.data.features import Features
from recsys.data.interactions import MAX_COUNT, Interactions
from recsys.data.names import lead_names
from recsys.data.pooling import Pooling
from recsys.errors import SonglabError
from recsys.words import count


def by_artist[Data: Interactions](data: Data, beside: Interactions | None = None) -> Data:
    """Returns the data with a column per artist, in which plays, times and skips are summed.

    beside: Data whose items are artists already. It names the artists of songs that have none
        here, as in a test file or a history.
    """
    known = [data.catalogue, data.unplayed, data.skips.catalogue if data.skips else None]
    songs = _in_one([own for own in known if own], beside)
    has_artist = songs["item"] != ""
    pooled = _summed(data, songs[has_artist], beside)
    if pooled is None:
        raise SonglabError(
            "Artists cannot be the items, as no played song has one. They come from a column of "
            "artists in the plays, or from a file of song names."
        )
    played = songs[: len(data.songs)]
    notes = [f"The items are {count(len(pooled.songs), 'artist')}, each with their songs' plays."]
    if len(lost := np.flatnonzero(played["item"] == "")):
        plays = count(int(data.song_plays[lost].sum()), "play")
        notes.append(f"Left out {count(len(lost), 'song')} without an artist, with {plays}.")
    songs = songs[has_artist]
    pooling = Pooling(index(songs["song"]), index(songs["item"]))
    unplayed = None
    if data.unplayed:
        is_listed = positions(songs["song"], data.unplayed.songs) >= 0
        others = songs[is_listed & (positions(songs["item"], pooled.songs) < 0)]
        unplayed = _catalogue(others, beside) if len(others) else None
    return replace(
        pooled,
        skips=data.skips and _summed(data.skips, songs, beside),
        features=data.features and _pooled_features(data.features, pooling),
        unplayed=unplayed,
        pooling=pooling,
        notes=(*data.notes, *notes),
    )


def _in_one(catalogues: list[Catalogue], beside: Interactions | None) -> pd.DataFrame:
    """Returns a row per song: its artist's ID and name, its genre, and since when it has each."""
    tables = []
    for own in catalogues:
        items = own.lead_artists
        if beside and beside.pooling:
            items = pc.if_else(pc.equal(items, ""), beside.pooling.artists_of(own.songs), items)
        table = {"song": index(own.songs), "item": index(items)}
        table |= {"artists": index(lead_names(own.artists)), "genres": own.genres}
        since = (
            np.zeros((len(own.songs), len(DETAILS)), np.uint32) if own.since is None else own.since
        )
        times = {f"{name}_since": since[:, DETAILS.index(name)] for name in ("artists", "genres")}
        tables.append(pd.DataFrame(table | times))
    return pd.concat(tables).drop_duplicates("song", ignore_index=True)


def _catalogue(songs: pd.DataFrame, beside: Interactions | None) -> Catalogue:
    """Gives each artist the name and the genre that are known first, and then the most usual."""
    items = index(arrow(songs["item"]).unique().sort())
    details, since = {}, np.zeros((len(items), len(DETAILS)), dtype=np.uint32)
    for name in ("artists", "genres"):
        keys = ["item", f"{name}_since", name]
        votes = songs[songs[name] != ""].groupby(keys).size().reset_index(name="songs")
        order = ["item", f"{name}_since", "songs", name]
        first = votes.sort_values(order, ascending=[True, True, False, True]).drop_duplicates(
            "item"
        )
        rows = positions(items, first["item"])
        texts = arrow(first[name]).take(pa.array(rows, mask=rows < 0))
        if beside:
            places = positions(items, beside.songs)
            theirs = arrow(beside.catalogue.columns[name]).take(pa.array(places, mask=places < 0))
            texts = pc.coalesce(texts, theirs)
        details[name] = index(texts.fill_null(""))
        since[rows >= 0, DETAILS.index(name)] = first[f"{name}_since"].to_numpy()[rows[rows >= 0]]
    return replace(Catalogue.of(items, **details), since=since if since.any() else None)


def _summed[Data: Interactions](
    data: Data, songs: pd.DataFrame, beside: Interactions | None
) -> Data | None:
    """Returns the plays and their times by artist, or None if no song has an artist."""
    rows = positions(data.songs, songs["song"])
    if (rows < 0).all():
        return None
    data = data.keep((rows >= 0)[data.plays.indices])
    own = songs.iloc[rows[rows >= 0]]
    catalogue = _catalogue(own, beside)
    shape = (len(data.users), len(catalogue.songs))
    columns = positions(own["item"], catalogue.songs)[data.plays.indices]
    keys = row_of_entries(data.plays).astype(np.int64) * shape[1] + columns
    pairs, pair_of_entry = np.unique(keys, return_inverse=True)
    counts = np.bincount(pair_of_entry, data.plays.data)
    if counts.max() > MAX_COUNT:
        raise SonglabError(f"One listener's plays of an artist add up to more than {MAX_COUNT:,}.")
    starts = np.searchsorted(pairs, np.arange(shape[0] + 1) * shape[1])
    plays = csr_matrix(
        (counts.astype(np.int32), (pairs % shape[1]).astype(np.int32), starts), shape
    )
    events = data.events and _merged(data.events, pair_of_entry)
    order = None
    if data.order is not None:  # An artist stands where their first song does.
        order = np.full(len(pairs), data.order.max())
        np.minimum.at(order, pair_of_entry, data.order)
    return replace(data, plays=plays, catalogue=catalogue, events=events, order=order)


def _merged(events: Events, pair_of_entry: np.ndarray) -> Events:
    """Joins the times of the entries that become one pair."""
    entries, times, counts = map(np.concatenate, zip(*events.blocks(), strict=True))
    pairs = pair_of_entry[entries]
    order = np.argsort((pairs << 32) + times, kind="stable")
    edges = np.append(0, np.cumsum(np.bincount(pairs)))
    kept_counts = None if events.counts is None else counts[order]
    return Events(times[order], edges[:-1], edges[1:], kept_counts, events.are_dates)


def _pooled_features(features: Features, pooling: Pooling) -> Features | None:
    """An artist has the mean of each value that is known of their songs, and all their tags."""
    places = positions(features.songs, pooling.songs)
    if not len(rows := np.flatnonzero(places >= 0)):
        return None
    owners = arrow(pooling.artists).take(places[rows])
    artists = owners.unique().sort()
    entries = (np.ones(len(rows), np.float32), (positions(owners, artists), rows))
    songs_of = csr_matrix(entries, shape=(len(artists), len(features.songs)))
    numbers = np.empty((len(artists), len(features.number_names)), dtype=np.float32)
    for column in range(numbers.shape[1]):
        values = features.numbers[:, column].astype(np.float64)
        with np.errstate(invalid="ignore"):  # What no song has stays unknown.
            numbers[:, column] = (songs_of @ np.nan_to_num(values)) / (songs_of @ ~np.isnan(values))
    tags = csr_matrix(songs_of @ features.tags).sorted_indices().sign()
    return replace(features, songs=index(artists), numbers=numbers, tags=tags)
