"""Gathers the signals that need times: what is rising, what follows what, and what is fresh."""

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import row_sums, with_values
from recsys.data.history import Histories
from recsys.data.uses import WITH_REPEATS
from recsys.dates import DAY
from recsys.methods.blend.parts import LONG, MEDIUM, SHORT, TRENDS, Parts
from recsys.methods.blend.reading import Products, Signals, read
from recsys.methods.weighting import faded_plays, weigh, weigh_faded
from recsys.ranking import SparseProduct
from recsys.ranking.stage import ranker_for


def time_products(parts: Parts, histories: Histories, taste: Histories) -> Products:
    data, follows = parts.data, parts.model("follows").scores(histories)
    followers = parts.state["follows.follows"]
    lately = weigh_faded(taste, "binary", MEDIUM)
    one_step = ranker_for(data).top(
        follows, histories.in_sitting if parts.is_radio else histories.plays, 50, fill=False
    )
    products: Products = {
        ("trends", "score"): parts.model("trending").scores(histories),
        ("follows", "score"): follows,
        ("follows", "of late"): SparseProduct(weigh_faded(taste, "log", SHORT), followers),
        ("follows", "of all"): SparseProduct(weigh(taste.plays, "binary"), followers),
        ("follows", "two steps"): SparseProduct(one_step.matrix(len(data.songs)), followers),
        ("recency", "item-item"): SparseProduct(lately, parts.state["items.similar"]),
    }
    if histories.target in WITH_REPEATS:
        products[("repeats", "plays")] = weigh(histories.plays, "raw")
        products[("repeats", "of late")] = faded_plays(histories, SHORT)
        products[("repeats", "last")] = weigh_faded(histories, "binary", MEDIUM)
        products[("repeats", "spread")] = _days_in_rotation(histories)
    return products


def time_facts(parts: Parts, histories: Histories, songs: np.ndarray) -> Signals:
    state, plays = parts.state, histories.plays
    total = np.maximum(row_sums(plays), 1)[:, None]
    signals = {("trends", name): state[f"trend.{name}"].take(songs) for name in TRENDS}
    for days in (SHORT, MEDIUM, LONG):
        recent = faded_plays(histories, days)
        signals["recency", f"share in {days}"] = row_sums(recent)[:, None] / total
        if parts.data.catalogue.has_artists:
            of_artist = SparseProduct(recent, state["artist.artists"])
            artists = state["artist.artists"].indices.take(songs)
            signals["recency", f"artist in {days}"] = read(of_artist, artists)
    return signals


def _days_in_rotation(histories: Histories) -> csr_matrix:
    """Returns the days from each listener's first play of a song to their last."""
    events = histories.events
    seconds = events.lasts - events.firsts if events else np.zeros(histories.plays.nnz)
    return with_values(histories.plays, (seconds / DAY).astype(np.float32))
