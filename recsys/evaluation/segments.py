"""Better for whom: results by kind of listener and of song, and listeners to look at."""

from itertools import pairwise

import numpy as np
import pandas as pd

from recsys.evaluation.comparison import Comparison
from recsys.evaluation.result import Result, estimate

Bands = dict[str, np.ndarray]
"""Per band's label, which values fall into it."""


def bands(values: np.ndarray, noun: str) -> Bands:
    """Up to four ranges of about equal size, and one more for zeros."""
    cuts = [0] if values.min() == 0 else []
    if values.max() > 0:
        cuts += list(np.quantile(values[values > 0], [0.25, 0.5, 0.75, 1], method="lower"))
    found = {}
    for below, top in pairwise(np.unique([-1, *cuts])):
        inside = (values > below) & (values <= top)
        low = values[inside].min()
        span = f"{low:,}" if low == top else f"{low:,} to {top:,}"
        found[f"{span} {noun}{'s' * (span != '1')}"] = inside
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
    found = {
        name: 1.0 * ((result.ranks > 0) & (result.ranks <= comparison.k))
        for name, result in comparison.results.items()
    }
    return _table(found, _held_out_bands(comparison)[0])


def _table(values: dict[str, np.ndarray], groups: Bands) -> pd.DataFrame:
    rows = [
        (name, label, int(inside.sum()), *estimate(own[inside]))
        for label, inside in groups.items()
        for name, own in values.items()
    ]
    return pd.DataFrame(rows, columns=["method", "segment", "size", "value", "low", "high"])


def user_groups(comparison: Comparison) -> Bands:
    """Every group of scored users that the charts show."""
    everyone = np.ones(len(comparison.users), dtype=bool)
    groups = {"All listeners": everyone}
    groups |= {f"History of {label}": v for label, v in history_bands(comparison).items()}
    songs, owner = _held_out_bands(comparison)
    for label, inside in songs.items():
        groups[f"A held-out song with {label}"] = np.bincount(owner, inside, len(everyone)) > 0
    for name, result in comparison.results.items():
        if (filled := result.scored < np.count_nonzero(result.tops >= 0, axis=1)).any():
            groups[f"Fill in the top 20 of {comparison.label(name)}"] = filled
    return groups


def typical(comparison: Comparison, among: np.ndarray, count: int) -> np.ndarray:
    """The places in `comparison.users` whose AP, averaged over the methods, is most middling."""
    places = np.flatnonzero(among)
    mean = np.mean([comparison.ap(name)[places] for name in comparison.results], axis=0)
    return places[np.argsort(np.abs(mean - np.median(mean)), kind="stable")[:count]]


def best_cases(
    comparison: Comparison, winner: str, loser: str, among: np.ndarray, count: int
) -> np.ndarray:
    """The places in `comparison.users` where one method beats another by the most."""
    gap = comparison.ap(winner) - comparison.ap(loser)
    places = np.flatnonzero(among & (gap > 0))
    return places[np.argsort(-gap[places], kind="stable")[:count]]


def worked_example(result: Result, k: int) -> int | None:
    """A user whose AP shows the whole sum: two hits and a miss, if there is one."""
    hits = result.hits(k)
    fit = 4 * (hits == 2) + 2 * (result.hidden == 3) + result.hits(min(k, 20)).clip(0, 2)
    return int(np.argmax(np.where(hits > 0, fit + 1, 0))) if hits.any() else None
