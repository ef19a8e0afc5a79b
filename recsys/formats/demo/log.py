"""Times for the demo's plays: sittings, repeats, rising songs, newcomers and skips."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix

from recsys.data.arrays import contains, row_of_entries
from recsys.data.events import Events
from recsys.dataset import Dataset
from recsys.dates import DAY, to_seconds

START, DAYS = to_seconds("2025-01-06", "start"), 182
SITTINGS = 8
"""Per listener."""
LATECOMERS, RELEASES, SKIPS = 0.25, 0.2, 0.1
"""The shares of listeners and of albums that arrive during the log, and skips per played song."""
RISE_DAYS = 12
SONG_SECONDS = 215


def with_times(data: Dataset, albums: np.ndarray, rng: np.random.Generator) -> Dataset:
    """`albums` has a number per song. An album tends to be played in one sitting."""
    users, songs = row_of_entries(data.plays), data.plays.indices
    joins = _arrivals(len(data.users), LATECOMERS, rng)[:, None]
    sittings = joins + (DAYS - joins) * np.sort(rng.random((len(joins), SITTINGS)))

    phase = rng.random(len(data.users))[users] + rng.random(albums.max() + 1)[albums[songs]]
    first = (np.where(rng.random(len(users)) < 0.6, phase % 1, rng.random(len(users)))) * SITTINGS
    first = SITTINGS * (first / SITTINGS) ** 2  # Most songs are found early, and then replayed.
    released = _arrivals(albums.max() + 1, RELEASES, rng)[albums[songs]]
    heard = released + rng.exponential(RISE_DAYS, len(users))
    after_release = np.sum(sittings[users] < heard[:, None], axis=1)
    first = np.minimum(np.where(released > 0, after_release, first), SITTINGS - 1).astype(int)

    pairs, ends = np.repeat(np.arange(len(users)), data.plays.data), np.cumsum(data.plays.data)
    starts = ends - data.plays.data
    later = rng.random(len(pairs)) ** 2  # Repeats thin out.
    later[starts] = 0
    sitting = first[pairs] + ((SITTINGS - first[pairs]) * later).astype(int)
    sitting += users[pairs] * SITTINGS
    times = _seconds(sittings.ravel()[sitting]) + SONG_SECONDS * _places(
        sitting, albums[songs[pairs]]
    )
    times = np.sort(pairs << 32 | times).astype(np.uint32)
    return replace(data, events=Events(times, starts, ends), skips=_skips(data, sittings, rng))


def _arrivals(count: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Days, where 0 is there from the start."""
    return np.where(rng.random(count) < share, rng.random(count) * (DAYS - 3), 0)


def _seconds(days: np.ndarray) -> np.ndarray:
    return START + (days * DAY).astype(np.int64)


def _places(sitting: np.ndarray, album: np.ndarray) -> np.ndarray:
    """Each play's place in its sitting, album by album."""
    order = np.argsort(sitting.astype(np.int64) << 32 | album, kind="stable")
    places = np.empty(len(order), dtype=np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(sitting[order], sitting[order])
    return places


def _skips(data: Dataset, sittings: np.ndarray, rng: np.random.Generator) -> Dataset | None:
    count = int(SKIPS * data.plays.nnz)
    users, songs = rng.integers(len(data.users), size=count), rng.choice(data.plays.indices, count)
    unplayed = ~contains(data.plays, users, songs)
    if not unplayed.any():
        return None
    entries = (np.ones(unplayed.sum(), np.int32), (users[unplayed], songs[unplayed]))
    skips = csr_matrix(entries, shape=data.plays.shape).sign()
    times = _seconds(sittings[row_of_entries(skips), rng.integers(SITTINGS, size=skips.nnz)])
    places = np.arange(skips.nnz)
    events = Events(times.astype(np.uint32), places, places + 1)
    return replace(data, plays=skips, events=events, notes=()).compacted()
