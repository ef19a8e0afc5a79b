"""Orders the songs that top up a list when its method has nothing more to suggest."""

from weakref import WeakKeyDictionary

import numpy as np

from recsys.data.arrays import membership
from recsys.data.events import fading
from recsys.dataset import Dataset

TRENDING, POPULAR = "trending", "popular"
HALF_LIFE = 14.0
"""This is the half-life of the fill, in days, and the default of the method `trending`."""

_trends: WeakKeyDictionary[Dataset, np.ndarray] = WeakKeyDictionary()


def recent_listeners(data: Dataset, half_life: float) -> np.ndarray:
    """Counts each song's listeners, each of whom fades since they last played it."""
    if not half_life or data.events is None:
        return data.listeners.astype(np.float32)
    weights = fading(data.events.lasts, data.now, half_life).astype(np.float32)
    return np.bincount(data.plays.indices, weights, len(data.songs)).astype(np.float32)


def artist_audiences(data: Dataset) -> np.ndarray:
    """Counts for each song the listeners who played anything by its artist."""
    artists = data.catalogue.artist_codes
    by_artist = data.plays.sign() @ membership(artists)
    return np.bincount(by_artist.indices, minlength=by_artist.shape[1])[artists]


def is_trending(data: Dataset, fill: str) -> bool:
    """Tells whether the fill is what is trending, which only a log with times can say."""
    return fill == TRENDING and data.has_times and data.target != "releases"


def fill_order(data: Dataset, fill: str) -> np.ndarray:
    """Returns all songs, in the order in which they fill lists."""
    charts = data.by_popularity
    if data.target == "releases":  # Nothing is popular yet, so the artist's audience decides.
        return charts[np.argsort(-artist_audiences(data)[charts], kind="stable")]
    if not is_trending(data, fill):
        return charts
    if data not in _trends:
        lately = recent_listeners(data, HALF_LIFE)
        _trends[data] = charts[np.argsort(-lately[charts], kind="stable")]
    return _trends[data]
