"""Gathers the signals that the blend weighs for a user's candidate songs.

No signal depends on how ids are spelled or on the order of rows. Nor may one tell that a song has a
name, since names often exist for popular songs first: facts about a song's artist count only for
listeners who play that artist, and a song without a name is an artist to itself.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_sums, scale_rows, with_values
from recsys.data.history import Histories
from recsys.data.uses import WITH_REPEATS
from recsys.methods.blend.candidates import merge, shortlist_length
from recsys.methods.blend.content import content_products, release_facts
from recsys.methods.blend.first_songs import first_facts, first_products
from recsys.methods.blend.parts import Parts
from recsys.methods.blend.reading import Products, Signals, read
from recsys.methods.blend.sitting import sitting_facts, sitting_products, taste_of
from recsys.methods.blend.timed import time_facts, time_products
from recsys.methods.similar import nearest_users
from recsys.methods.weighting import weigh
from recsys.ranking import Lists, Ranker, SparseProduct
from recsys.ranking.stage import ranker_for
from recsys.runtime.records import under

GROUPS = (
    "popularity",
    "history",
    "item-item",
    "user-user",
    "als",
    "walks",
    "play counts",
    "artist",
    "collaborations",
    "similar artists",
    "titles",
    "releases",
    "genre",
    "trends",
    "follows",
    "recency",
    "repeats",
    "content",
    "guesses",
    "sitting",
    "habits",
)
"""Every signal belongs to one of these groups."""


def gather(parts: Parts, histories: Histories, count: int) -> tuple[Lists, Signals]:
    """Returns each user's `count` candidates, and the signals of those on the shortlist."""
    data, state, plays = parts.data, parts.state, histories.plays
    taste = taste_of(parts, histories)
    products = {} if data.target == "releases" else _play_products(parts, taste)
    if parts.has_content:
        products |= content_products(parts, taste)
    if data.catalogue.has_artists:
        products |= _artist_products(parts, histories)
    if parts.knows_time:
        products |= time_products(parts, histories, taste)
    if histories.target in WITH_REPEATS:
        products[("repeats", "score")] = parts.model("favourites").scores(histories)
    if parts.is_radio:
        products |= sitting_products(parts, histories)
    if first := under(state, "first."):
        products |= first_products(first, histories)
    candidates = merge(parts, products, histories.masked, count)
    songs = np.maximum(candidates.songs[:, : shortlist_length(parts, count)], 0, dtype=np.intp)
    lengths = np.maximum(np.diff(plays.indptr), 1)[:, None]
    signals = {name: read(scores, songs) for name, scores in products.items()}
    signals |= {
        ("popularity", "listeners"): data.listeners.take(songs),
        ("popularity", "of the history"): row_sums(_log_listeners(parts, plays))[:, None] / lengths,
        ("history", "length"): lengths,
        ("history", "of its listeners"): state["crowd"].take(songs),
        ("als", "length"): state["norm"].take(songs),
        ("play counts", "of the song"): state["replays"].take(songs),
        ("play counts", "of the history"): row_sums(weigh(plays, "log"))[:, None] / lengths,
    }
    if data.catalogue.has_artists:
        signals |= _artist_facts(parts, plays, songs)
    if data.target == "releases":
        signals |= release_facts(parts, histories, songs)
    if (genres := state.get("genre")) is not None:
        same = read(SparseProduct(weigh(plays, "binary"), genres), genres.indices.take(songs))
        signals["genre", "share"] = same / lengths
    if parts.is_radio:
        signals |= sitting_facts(parts, histories, songs)
    if first:
        signals |= first_facts(first, products, songs)
    if parts.knows_time:
        signals |= time_facts(parts, histories, songs)
    if parts.knows_time or first:
        # Scores grow with a history's length, and a log's histories differ a thousandfold.
        for group, name in products:
            values = signals[group, name]
            signals[group, f"{name}, of the best"] = values / (values.max(1, keepdims=True) + 1e-30)
    return candidates, signals


def _play_products(parts: Parts, histories: Histories) -> Products:
    data, plays = parts.data, histories.plays
    items, users, als = (parts.model(name).scores(histories) for name in ("items", "users", "als"))
    logs = weigh(plays, "log")
    by_count = scale_rows(logs, np.diff(plays.indptr) / np.maximum(row_sums(logs), 1e-9))
    one_step = ranker_for(data).top(items, plays, 30, fill=False).matrix(len(data.songs))
    # Where a random step from a played song to one of its listeners most often lands.
    landed = nearest_users(SparseProduct(items.left, parts.state["walk"]), histories, 100)
    walkers = landed.matrix(
        len(data.users), landed.scores / np.sqrt(data.history_lengths[landed.songs])
    )
    return {
        ("item-item", "sum"): items,
        ("item-item", "strongest"): replace(items, combine="max"),
        ("play counts", "item-item"): SparseProduct(by_count, items.right),
        ("user-user", "vote"): users,
        ("user-user", "sharp"): replace(users, left=with_values(users.left, users.left.data**3)),
        ("als", "score"): als,
        ("walks", "songs"): SparseProduct(one_step, items.right),
        ("walks", "listeners"): SparseProduct(walkers, users.right),
    }


def _artist_products(parts: Parts, histories: Histories) -> Products:
    state, played = parts.state, weigh(histories.plays, "binary")
    artist = parts.model("artist").scores(histories)
    count = artist.left.shape[1]
    closeness = SparseProduct(weigh(artist.left, "log"), state["kin"])
    near = Ranker.in_order(count).top(closeness, csr_matrix(artist.left.shape), 60, fill=False)
    return {
        ("artist", "score"): artist,
        ("similar artists", "score"): SparseProduct(near.matrix(count), artist.right),
        ("collaborations", "score"): SparseProduct(played @ state["lead"], state["lead_songs"]),
    }


def _artist_facts(parts: Parts, plays: csr_matrix, songs: np.ndarray) -> Signals:
    state, played = parts.state, weigh(plays, "binary")
    by_artist = state["artist.artists"]
    artists, fan_of = by_artist.indices.take(songs), played @ by_artist

    def artist_total(values: csr_matrix) -> np.ndarray:
        """Sums the values over the listener's songs by each candidate's artist."""
        return read(SparseProduct(values, by_artist), artists)

    def shared(groups: csr_matrix) -> np.ndarray:
        return read(SparseProduct(played, groups), groups.indices.take(songs))

    own = artist_total(played)
    is_fan, divisor = own > 0, np.maximum(own, 1)
    editions = with_values(plays, state["has_edition"][plays.indices])
    variety = np.diff(fan_of.indptr) / np.maximum(np.diff(plays.indptr), 1)
    closeness = SparseProduct(weigh(fan_of, "log"), state["kin"])
    return {
        ("history", "variety"): variety[:, None],
        ("artist", "songs"): own,
        ("artist", "share of plays"): artist_total(weigh(plays, "relative")),
        ("artist", "audience"): state["audience"].take(songs) * is_fan,
        ("artist", "loyalty"): state["loyalty"].take(songs) * is_fan,
        ("similar artists", "closeness"): read(closeness, artists),
        ("titles", "has edition"): state["has_edition"].take(songs) * is_fan,
        ("titles", "played editions"): artist_total(editions) / divisor,
        ("titles", "version"): shared(state["version"]),
        ("titles", "edition"): shared(state["edition"]),
        ("releases", "album"): shared(state["album"]),
        ("releases", "year"): shared(state["year"]),
        ("collaborations", "songs"): shared(state["lead"]),
    }


def _log_listeners(parts: Parts, plays: csr_matrix) -> csr_matrix:
    return with_values(plays, np.log1p(parts.data.listeners[plays.indices]))
