"""Gathers the signals of a radio: what goes with the sitting so far, and with its latest songs."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import keep_entries, row_of_entries, row_sums, stretches, with_values
from recsys.data.history import Histories
from recsys.data.timeline import LONGEST_PAUSE
from recsys.methods.blend.parts import Parts
from recsys.methods.blend.reading import Products, Signals, read
from recsys.methods.follows import by_order
from recsys.methods.weighting import weigh, weigh_faded
from recsys.ranking import SparseProduct
from recsys.ranking.stage import ranker_for

QUICKLY, SLOWLY = 0.4, 0.85
"""Each song of the sitting counts so many times the one after it."""
REACH = 5
"""A listener's own habits are the songs that they played within this many plays of another."""
HOURS = 0.2
"""This is a half-life in days, which tells today's plays from yesterday's."""
FURTHER = 20
"""A second step starts from this many of the likeliest next songs."""
LATEST = 60
"""For radio, this many of a listener's latest songs stand for their taste."""


def taste_of(parts: Parts, histories: Histories) -> Histories:
    """Returns what the costly signals are shown: for radio the latest songs, and otherwise all."""
    plays, events, now = histories.plays, histories.events, histories.now
    if not parts.is_radio or events is None:
        return histories
    rows = row_of_entries(plays).astype(np.int64)
    from_the_end = np.empty(plays.nnz, np.int64)
    order = np.argsort(rows << 32 | events.lasts, kind="stable")
    from_the_end[order] = plays.indptr[rows + 1] - np.arange(plays.nnz)
    is_kept = from_the_end <= LATEST
    return replace(
        histories,
        plays=keep_entries(plays, is_kept),
        as_fitted=np.zeros(plays.shape[0], dtype=bool),
        events=events.take(is_kept),
        now=now[is_kept] if isinstance(now, np.ndarray) else now,
    )


def sitting_products(parts: Parts, histories: Histories) -> Products:
    state, sitting = parts.state, histories.in_sitting
    last, near, whole = (by_order(sitting, carry) for carry in (0, QUICKLY, SLOWLY))
    follows, similar = state["follows.follows"], state["items.similar"]
    ahead = ranker_for(parts.data).top(SparseProduct(near, follows), sitting, FURTHER, fill=False)
    products: Products = {
        ("sitting", "next"): SparseProduct(last, state["next.follows"]),
        ("sitting", "next, after any"): SparseProduct(near, state["next.follows"]),
        ("sitting", "follows the last"): SparseProduct(last, follows),
        ("sitting", "follows any"): SparseProduct(whole, follows),
        ("sitting", "around the last"): SparseProduct(last, state["around.follows"]),
        ("sitting", "around any"): SparseProduct(whole, state["around.follows"]),
        ("sitting", "two steps"): SparseProduct(ahead.matrix(sitting.shape[1]), follows),
        ("sitting", "like the last"): SparseProduct(last, similar),
        ("sitting", "like any"): SparseProduct(whole, similar),
        ("repeats", "today"): weigh_faded(histories, "binary", HOURS),
    }
    if parts.data.catalogue.has_artists:
        artists = near @ state["artist.artists"]
        products["sitting", "artist"] = SparseProduct(artists, state["artist.songs"])
    return products | _habits(histories, last, near)


def _habits(histories: Histories, last: csr_matrix, near: csr_matrix) -> Products:
    """Counts what each listener played around the sitting's songs on earlier occasions.

    Unlike the fitted parts, this knows their plays since the fit.
    """
    plays, events = histories.plays, histories.events
    assert events is not None
    lengths = events.ends - events.starts
    pairs = np.repeat(np.arange(plays.nnz), lengths)
    rows = row_of_entries(plays).astype(np.int64)[pairs]
    clock = rows << 33 | events.times.take(stretches(events.starts, lengths))
    order = np.argsort(clock)
    clock, rows, songs = clock[order], rows[order], plays.indices[pairs[order]]
    pairs = pairs[order]

    def around(voters: csr_matrix, lags: range) -> csr_matrix:
        votes = (voters + plays.sign().astype(np.float64)).data[pairs] - 1
        start = np.flatnonzero(votes > 0)
        start, lag = np.repeat(start, len(lags)), np.tile(lags, len(start))
        end = np.clip(start + lag, 0, len(clock) - 1)
        wait = np.abs(clock[end] - clock[start])
        is_near = (end == start + lag) & (wait > 0) & (wait <= LONGEST_PAUSE)
        values = (votes[start] / lag**2)[is_near].astype(np.float32)
        return csr_matrix((values, (rows[end[is_near]], songs[end[is_near]])), plays.shape)

    return {
        ("habits", "next"): around(last, range(1, 2)),
        ("habits", "after"): around(near, range(1, REACH + 1)),
        ("habits", "before"): around(near, range(-REACH, 0)),
    }


def sitting_facts(parts: Parts, histories: Histories, songs: np.ndarray) -> Signals:
    state, sitting = parts.state, histories.in_sitting
    last, whole = by_order(sitting, 0), by_order(sitting, SLOWLY)
    earlier = keep_entries(sitting, sitting.data > 1)
    before_last, total = by_order(earlier, 0), np.maximum(row_sums(whole), 1)[:, None]

    def of_last(values: csr_matrix) -> np.ndarray:
        return row_sums(csr_matrix(values.multiply(last)))[:, None]

    taste = whole @ state["als.songs"]
    signals = {
        ("sitting", "length"): np.diff(sitting.indptr)[:, None],
        ("sitting", "last is known"): row_sums(with_values(sitting, sitting.data == 1))[:, None],
        ("sitting", "listeners of the last"): (last @ parts.data.listeners)[:, None],
        ("sitting", "plays of the last"): of_last(weigh(histories.plays, "raw")),
        # Whether the last step was a usual one tells an album in order from a shuffle.
        ("sitting", "last was next"): of_last(before_last @ state["next.follows"]),
        ("sitting", "last followed"): of_last(before_last @ state["around.follows"]),
        ("sitting", "taste"): np.einsum("usf,uf->us", state["als.songs"][songs], taste) / total,
    }
    for name in ("lead", "album") if parts.data.catalogue.has_artists else ():
        groups = state[name]
        own = groups.indices.take(songs)
        signals["sitting", f"{name} of the last"] = read(SparseProduct(last, groups), own)
        signals["sitting", f"{name} of any"] = read(SparseProduct(whole, groups), own) / total
        stays = csr_matrix((last @ groups).multiply(whole @ groups))
        signals["sitting", f"stays with the {name}"] = row_sums(stays)[:, None] / total
    return signals
