"""Better for whom: results by kind of listener and of song."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow, contains, group_codes, membership, row_of_entries, take_rows
from recsys.dataset import Dataset
from recsys.dates import DAY
from recsys.evaluation.result import Results, estimate
from recsys.evaluation.scoring import Scoring
from recsys.words import count

Bands = dict[str, np.ndarray]
"""Flags the members of each group, by the group's label."""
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
    """Divides values into up to four ranges of about equal size, and one more for zeros."""
    cuts = [0] if values.min() == 0 else []
    if values.max() > 0:
        cuts += list(np.quantile(values[values > 0], [0.25, 0.5, 0.75, 1], method="lower"))
    found = {}
    for below, top in pairwise(np.unique([-1, *cuts])):
        inside = (values > below) & (values <= top)
        low = values[inside].min()
        found[count(top, noun) if low == top else f"{low:,} to {count(top, noun)}"] = inside
    return found


def history_bands(scoring: Scoring) -> Bands:
    return bands(scoring.history_lengths, "song")


def _popularity_bands(scoring: Scoring) -> Bands:
    """Groups the wanted songs by their number of listeners in training."""
    songs = scoring.split.questions.wanted_by(scoring.asked).songs
    return bands(np.where(songs >= 0, scoring.split.train.listeners[songs], 0), "listener")


def _song_owners(results: Results) -> np.ndarray:
    """Returns each wanted song's listener, as a place among the scored ones."""
    result = next(iter(results.values()))
    return np.repeat(result.owners, result.wanted)


def _values(scoring: Scoring, results: Results) -> dict[str, np.ndarray]:
    return {name: scoring.values(result) for name, result in results.items()}


def _found(scoring: Scoring, results: Results) -> dict[str, np.ndarray]:
    return {name: 1.0 * ((r.ranks > 0) & (r.ranks <= scoring.k)) for name, r in results.items()}


def by_history(scoring: Scoring, results: Results) -> pd.DataFrame:
    return _table(_values(scoring, results), history_bands(scoring))


def by_loyalty(scoring: Scoring, results: Results) -> pd.DataFrame:
    return _table(_values(scoring, results), loyalty_bands(scoring))


def by_popularity(scoring: Scoring, results: Results) -> pd.DataFrame:
    return _table(_found(scoring, results), _popularity_bands(scoring))


def by_novelty(scoring: Scoring, results: Results) -> pd.DataFrame:
    questions, train, test = scoring.split.questions, scoring.split.train, scoring.split.test
    shown = questions.histories(scoring.asked).plays
    wanted = take_rows(questions.wanted, scoring.asked)
    rows = row_of_entries(wanted)
    is_repeat = contains(shown, rows, questions.train_songs[wanted.indices])
    codes = group_codes(
        pc.utf8_lower(pa.concat_arrays([arrow(train.artists), arrow(test.artists)]))
    )
    fans = shown.sign() @ membership(codes)[: len(train.songs)]
    is_known = contains(fans, rows, codes[len(train.songs) :][wanted.indices])
    is_named = (test.artists != "")[wanted.indices]
    groups = {
        REPEATS: is_repeat,
        KNOWN_ARTISTS: ~is_repeat & is_known,
        NEW_ARTISTS: ~is_repeat & ~is_known & is_named,
        NO_ARTIST if is_named.any() else NEW_SONGS: ~is_repeat & ~is_named,
    }
    return _table(_found(scoring, results), groups)


def loyalty_bands(scoring: Scoring) -> Bands:
    """Groups listeners by the days on which they played. Without times, songs stand in for days."""
    split = scoring.split
    rows = split.questions.train_users[scoring.users]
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


def _table(values: dict[str, np.ndarray], groups: Bands) -> pd.DataFrame:
    rows = [
        (name, label, int(inside.sum()), *estimate(own[inside]))
        for label, inside in groups.items()
        if inside.any()
        for name, own in values.items()
    ]
    return pd.DataFrame(rows, columns=["method", "segment", "size", "value", "low", "high"])


def user_groups(scoring: Scoring, results: Results, label_of: Callable[[str], str]) -> Bands:
    """Returns every group of scored listeners that the charts show."""
    everyone = np.ones(len(scoring.users), dtype=bool)
    groups = {EVERYONE: everyone}
    groups |= {f"History of {label}": own for label, own in history_bands(scoring).items()}
    if scoring.split.train.events:
        groups |= {label: own for label, own in loyalty_bands(scoring).items() if own.any()}
    owners = _song_owners(results)
    for label, inside in _popularity_bands(scoring).items():
        groups[SONG_GROUP.format(label)] = np.bincount(owners, inside, len(everyone)) > 0
    for name, result in results.items():
        if (filled := result.scored < np.count_nonzero(result.tops >= 0, axis=1)).any():
            groups[f"Fill in the top 20 of {label_of(name)}"] = result.per_listener(filled) > 0
    return groups


def merits(scoring: Scoring, results: Results, group: str) -> dict[str, np.ndarray]:
    """Returns each listener's metric by method or, for a group of songs, how high those stand."""
    songs = {SONG_GROUP.format(label): own for label, own in _popularity_bands(scoring).items()}
    if group not in songs:
        return _values(scoring, results)
    found, owners = _found(scoring, results), _song_owners(results)
    return {
        name: np.bincount(owners, songs[group] * found[name] / np.maximum(result.ranks, 1))
        for name, result in results.items()
    }
