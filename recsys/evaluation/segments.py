"""Better for whom: results by kind of listener and of song."""

from itertools import pairwise

import numpy as np
import pandas as pd

from recsys.evaluation.comparison import Comparison
from recsys.evaluation.result import estimate
from recsys.words import count

Bands = dict[str, np.ndarray]
"""Per band's label, which values fall into it."""
EVERYONE = "All listeners"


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
    groups = {EVERYONE: everyone}
    groups |= {f"History of {label}": v for label, v in history_bands(comparison).items()}
    songs, owner = _held_out_bands(comparison)
    for label, inside in songs.items():
        groups[f"A held-out song with {label}"] = np.bincount(owner, inside, len(everyone)) > 0
    for name, result in comparison.results.items():
        if (filled := result.scored < np.count_nonzero(result.tops >= 0, axis=1)).any():
            groups[f"Fill in the top 20 of {comparison.label(name)}"] = filled
    return groups
