"""Better for whom: results by kind of listener and of song."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, contains, group_codes, membership, row_of_entries, take_rows
from recsys.data.dataset import Dataset
from recsys.evaluation.comparison import Comparison
from recsys.evaluation.result import estimate
from recsys.moments import DAY
from recsys.words import count

Bands = dict[str, np.ndarray]
"""Per band's label, which values fall into it."""
EVERYONE = "All listeners"
REPEATS, KNOWN_ARTISTS, NEW_ARTISTS = (
    "Repeats",
    "New songs by known artists",
    "Songs by new artists",
)
NO_ARTIST, NEW_SONGS = "New songs with no artist's name", "New songs"
REGULAR = 5
SONG_GROUP = "A held-out song with {}"


def bands(values: np.ndarray, noun: str) -> Bands:
    """Up to four ranges of about equal size, and one more for zeros."""
    cuts = [0] if values.min() == 0 else []
    if values.max() > 0:
        cuts += list(np.quantile(values[values > 0], [0.25, 0.5, 0.75, 1], method="lower"))
    found = {}
    for below, top in pairwise(np.unique([-1, *cuts])):
        inside = (values > below) & (values <= top)
        low = values[inside].min()
        found[count(top, noun) if low == top else f"{low:,} to {count(top, noun)}"] = inside
    return found


def history_bands(comparison: Comparison) -> Bands:
    return bands(comparison.history_lengths, "song")


def _held_out_bands(comparison: Comparison) -> tuple[Bands, np.ndarray]:
    """Held-out songs by their listeners in training, and the user whom each belongs to."""
    starts, songs, _ = comparison.split.held_out(comparison.users)
    listeners = np.where(songs >= 0, comparison.split.train.listeners[songs], 0)
    return bands(listeners, "listener"), np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def by_history(comparison: Comparison) -> pd.DataFrame:
    """MAP by the length of the training history."""
    aps = {name: comparison.ap(name) for name in comparison.results}
    return _table(aps, history_bands(comparison))


def by_popularity(comparison: Comparison) -> pd.DataFrame:
    """The share of held-out songs found in the top k, by how many listeners they have."""
    return _table(_found(comparison), _held_out_bands(comparison)[0])


def _found(comparison: Comparison) -> dict[str, np.ndarray]:
    return {
        name: 1.0 * ((result.ranks > 0) & (result.ranks <= comparison.k))
        for name, result in comparison.results.items()
    }


def by_novelty(comparison: Comparison) -> pd.DataFrame:
    """The share of held-out songs found in the top k, by how new they are to their listener."""
    split = comparison.split
    train, held_out = split.train, take_rows(split.test.plays, comparison.users)
    users = split.train_users[comparison.users][row_of_entries(held_out)]
    is_repeat = contains(train.plays, users, split.train_songs[held_out.indices])
    names = pc.utf8_lower(pa.concat_arrays([arrow(train.artists), arrow(split.test.artists)]))
    codes = group_codes(names)
    fans = train.plays.sign() @ membership(codes)[: len(train.songs)]
    is_known = contains(fans, users, codes[len(train.songs) :][held_out.indices])
    is_named = (split.test.artists != "")[held_out.indices]
    groups = {
        REPEATS: is_repeat,
        KNOWN_ARTISTS: ~is_repeat & is_known,
        NEW_ARTISTS: ~is_repeat & ~is_known & is_named,
        NO_ARTIST if is_named.any() else NEW_SONGS: ~is_repeat & ~is_named,
    }
    return _table(_found(comparison), groups)


def loyalty_bands(comparison: Comparison) -> Bands:
    """Regulars played on REGULAR days or more. Without times, songs stand in for days."""
    split = comparison.split
    rows = split.train_users[comparison.users]
    activity = np.where(rows >= 0, _activity(split.train)[rows], 0)
    return {
        "Newcomers": activity == 0,
        "Returning listeners": (activity > 0) & (activity < REGULAR),
        "Regular listeners": activity >= REGULAR,
    }


def _activity(train: Dataset) -> np.ndarray:
    if train.events is None:
        return train.history_lengths
    users = row_of_entries(train.plays).astype(np.int64)
    days = [pd.unique(users[b.pairs] << 16 | b.times // DAY) for b in train.events.blocks()]
    return np.bincount(pd.unique(np.concatenate(days)) >> 16)


def by_loyalty(comparison: Comparison) -> pd.DataFrame:
    """MAP for newcomers, returning listeners and regular ones."""
    aps = {name: comparison.ap(name) for name in comparison.results}
    return _table(aps, loyalty_bands(comparison))


def _table(values: dict[str, np.ndarray], groups: Bands) -> pd.DataFrame:
    rows = [
        (name, label, int(inside.sum()), *estimate(own[inside]))
        for label, inside in groups.items()
        if inside.any()
        for name, own in values.items()
    ]
    return pd.DataFrame(rows, columns=["method", "segment", "size", "value", "low", "high"])


def user_groups(comparison: Comparison) -> Bands:
    """Every group of scored users that the charts show."""
    everyone = np.ones(len(comparison.users), dtype=bool)
    groups = {EVERYONE: everyone}
    groups |= {f"History of {label}": v for label, v in history_bands(comparison).items()}
    if comparison.split.train.events:
        groups |= {label: own for label, own in loyalty_bands(comparison).items() if own.any()}
    songs, owner = _held_out_bands(comparison)
    for label, inside in songs.items():
        groups[SONG_GROUP.format(label)] = np.bincount(owner, inside, len(everyone)) > 0
    for name, result in comparison.results.items():
        if (filled := result.scored < np.count_nonzero(result.tops >= 0, axis=1)).any():
            groups[f"Fill in the top 20 of {comparison.label(name)}"] = filled
    return groups


def merits(comparison: Comparison, group: str) -> dict[str, np.ndarray]:
    """Per method and scored user: their AP or, in a group of songs, how high those songs stand."""
    songs, owner = _held_out_bands(comparison)
    inside = next((own for label, own in songs.items() if SONG_GROUP.format(label) == group), None)
    if inside is None:
        return {name: comparison.ap(name) for name in comparison.results}
    found, users = _found(comparison), len(comparison.users)
    return {
        name: np.bincount(owner, inside * found[name] / np.maximum(result.ranks, 1), users)
        for name, result in comparison.results.items()
    }
