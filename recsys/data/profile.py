"""What a dataset looks like, as small tables."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from recsys.data.events import Events
from recsys.data.interactions import Interactions
from recsys.dates import DAY, UNDATED
from recsys.errors import expect

TOP = 10
PERIODS = {"hour": 3600, "day": DAY, "week": 7 * DAY, "four weeks": 28 * DAY}
MOST_PERIODS = 400


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """The tables of the Data page."""

    history_lengths: pd.DataFrame
    play_counts: pd.DataFrame
    long_tail: pd.DataFrame
    top_songs: pd.DataFrame
    top_artists: pd.DataFrame
    named_rows: float
    """The share of user-song pairs whose song has a name."""
    over_time: pd.DataFrame | None
    """For data with times: the `plays` from each `start` on, per `period`. Without dates, a
    start is a number of days.
    """

    def __repr__(self) -> str:
        return (
            "<Profile: history_lengths, play_counts, long_tail, top_songs, top_artists, over_time>"
        )


def profile(data: Interactions) -> Profile:
    """History lengths, play counts, the long tail, and the top songs and artists.

    >>> len(recsys.profile(data).top_songs)
    10
    """
    expect(data, Interactions, "data", "a Dataset, from recsys.load")
    order = data.by_popularity
    ranks = np.unique(np.geomspace(1, len(order), 120).round().astype(int))
    top = data.catalogue.describe(order[:TOP]).assign(listeners=data.listeners[order[:TOP]])
    plays = np.bincount(data.catalogue.artist_codes, data.song_plays * (data.artists != ""))
    leaders = [code for code in np.argsort(-plays, kind="stable")[:TOP] if plays[code]]
    artists = [data.artists[np.argmax(data.catalogue.artist_codes == code)] for code in leaders]
    return Profile(
        history_lengths=_histogram(data.history_lengths),
        play_counts=_histogram(data.plays.data),
        long_tail=pd.DataFrame({"rank": ranks, "listeners": data.listeners[order[ranks - 1]]}),
        top_songs=top,
        top_artists=pd.DataFrame({"artist": artists, "plays": plays[leaders].astype(int)}),
        over_time=data.events and over_time(data.events),
        named_rows=float(data.listeners[data.catalogue.named].sum() / data.plays.nnz),
    )


def over_time(events: Events) -> pd.DataFrame:
    """Counts the dated plays per period, whose start and end are in seconds since 1970."""
    first, last = events.span
    if events.are_dates and first < UNDATED <= last:
        first = min(int(b.times[b.times >= UNDATED].min(initial=last)) for b in events.blocks())
    fitting = (name for name, seconds in PERIODS.items() if last - first < MOST_PERIODS * seconds)
    period = next(fitting, "four weeks")
    step = PERIODS[period]
    start = first - first % min(step, PERIODS["day"])
    plays = np.zeros((last - start) // step + 1)
    for block in events.blocks():
        counts = block.counts * (block.times >= first)
        plays += np.bincount((np.maximum(block.times, first) - start) // step, counts, len(plays))
    starts = start + step * np.arange(len(plays))
    columns = {"start": starts, "end": starts + step, "plays": plays.astype(np.int64)}
    return pd.DataFrame(columns | {"period": period})


def _histogram(values: np.ndarray) -> pd.DataFrame:
    """Counts in up to nine widening ranges."""
    edges = np.unique(np.geomspace(values.min(), int(values.max()) + 1, 10).round().astype(int))
    labels = [f"{a}" if a == b - 1 else f"{a}\u2013{b - 1}" for a, b in pairwise(edges)]
    return pd.DataFrame({"range": labels, "count": np.histogram(values, edges)[0]})
