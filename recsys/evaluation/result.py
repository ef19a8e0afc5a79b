"""One method's held-out ranks, and the metrics that are cheap functions of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from recsys.data.catalogue import Catalogue

RISK = 0.05
"""An interval misses the true value this often."""


class Estimate(NamedTuple):
    """A mean over users with its 95% interval."""

    mean: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.mean:.4f} ({self.low:.4f} to {self.high:.4f})"


def standard_error(values: np.ndarray) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values)))


def estimate(values: np.ndarray, least: float = 0.0, risk: float = RISK) -> Estimate:
    """Returns the mean with Student's t interval, which is kept within `least` and 1."""
    mean = float(values.mean())
    if len(values) < 2:  # One listener says nothing about the spread.
        return Estimate(mean, least, 1.0)
    margin = float(stdtrit(len(values) - 1, 1 - risk / 2) * standard_error(values))
    return Estimate(mean, max(mean - margin, least), min(mean + margin, 1.0))


class Hits(NamedTuple):
    """The wanted songs that were ranked, by question and then by rank."""

    question: np.ndarray
    rank: np.ndarray
    precision: np.ndarray
    """The question's hits up to this rank, over the rank."""


@dataclass(frozen=True, eq=False)
class Result:
    """One method's answers to some questions. Its metrics have a value for each of `users`."""

    listeners: np.ndarray
    """Each question's listener, as an index into the test users. It never falls."""
    starts: np.ndarray
    """Question q's wanted songs have the places from `starts[q]` to `starts[q + 1]` of `ranks`."""
    ranks: np.ndarray
    """Each wanted song's rank from 1, or 0 if it is not in the list."""
    tops: np.ndarray
    """The first songs of each question's list, with -1 past its end."""
    scored: np.ndarray
    """How many of those songs the method chose itself. The rest is fill."""
    fit_seconds: float = 0.0
    evaluate_seconds: float = 0.0
    depth: int = 500
    """How far down the lists the wanted songs were looked for."""
    caveat: str = ""
    model_bytes: int = 0
    unplayed: Catalogue | None = None
    """Listed songs with no training play. `tops` then indexes `widened(train, unplayed)`."""

    @cached_property
    def users(self) -> np.ndarray:
        return pd.unique(self.listeners)

    @cached_property
    def owners(self) -> np.ndarray:
        """Each question's listener, as a place in `users`."""
        return np.searchsorted(self.users, self.listeners)

    @cached_property
    def wanted(self) -> np.ndarray:
        """How many songs each question wants."""
        return np.diff(self.starts)

    def per_listener(self, values: np.ndarray) -> np.ndarray:
        """Averages the questions' values within each listener, so that all count alike."""
        return np.bincount(self.owners, values) / np.bincount(self.owners)

    @cached_property
    def _hits(self) -> Hits:
        found = np.flatnonzero(self.ranks)
        question = np.searchsorted(self.starts, found, side="right") - 1
        rank = np.sort((question << 32) | self.ranks[found]) & 0xFFFFFFFF
        so_far = np.arange(1, len(question) + 1) - np.searchsorted(question, question)
        return Hits(question, rank, so_far / rank)

    def _total(self, k: int, values: np.ndarray | float = 1.0) -> np.ndarray:
        """Adds up, for each question, the values of its hits in the top k."""
        hits = self._hits
        return np.bincount(hits.question, values * (hits.rank <= k), len(self.listeners))

    def hits(self, k: int) -> np.ndarray:
        return self.per_listener(self._total(k))

    def all_hits(self, k: int) -> np.ndarray:
        """Counts each listener's hits in the top k, over all their questions."""
        return np.bincount(self.owners, self._total(k)).astype(int)

    def hit_rate(self, k: int) -> np.ndarray:
        """Returns the share of each listener's questions that have a hit in the top k."""
        return self.per_listener(self._total(k) > 0)

    def average_precision(self, k: int) -> np.ndarray:
        most_hits = np.minimum(self.wanted, np.int64(k))
        return self.per_listener(self._total(k, self._hits.precision) / most_hits)

    def map(self, k: int) -> Estimate:
        return estimate(self.average_precision(k))

    def reciprocal_rank(self, k: int) -> np.ndarray:
        is_first = np.diff(self._hits.question, prepend=-1) != 0
        return self.per_listener(self._total(k, is_first / self._hits.rank))

    def recall(self, k: int) -> np.ndarray:
        return self.per_listener(self._total(k) / self.wanted)

    def ndcg(self, k: int) -> np.ndarray:
        gains = np.cumsum(1 / np.log2(np.arange(2, self.wanted.max() + 2)))
        best_gain = gains[np.minimum(self.wanted, np.int64(k)) - 1]
        return self.per_listener(self._total(k, 1 / np.log2(self._hits.rank + 1)) / best_gain)

    def values(self, metric: str, k: int) -> np.ndarray:
        """Returns each listener's part in one of the metrics that methods can be ranked by."""
        formulas = {
            "map": self.average_precision,
            "ndcg": self.ndcg,
            "recall": self.recall,
            "hit_rate": self.hit_rate,
            "mrr": self.reciprocal_rank,
        }
        return formulas[metric](k)

    def metrics(self, k: int) -> dict[str, np.ndarray]:
        return {
            "ap": self.average_precision(k),
            "hit_rate": self.hit_rate(k),
            "mrr": self.reciprocal_rank(k),
            "precision": self.hits(k) / k,
            "recall": self.recall(k),
            "ndcg": self.ndcg(k),
        }


Results = Mapping[str, Result]
"""Several methods' results on the same questions, by the contenders' names."""


Values = Mapping[str, np.ndarray]
"""Several methods' values of a metric for the same listeners, by the contenders' names."""


def mean_table(values: Values) -> pd.DataFrame:
    """Returns a row per method, with its mean `value`, its 95% interval, and its `users`."""
    rows = [
        (name, *(estimate(own) if len(own) else [np.nan] * 3), len(own))
        for name, own in values.items()
    ]
    return pd.DataFrame(rows, columns=["method", "value", "low", "high", "users"])


def named_after(metric: str, table: pd.DataFrame) -> pd.DataFrame:
    """Renames `value`, `low` and `high` as users see them, such as `map` and `map_low`."""
    return table.rename(columns={"value": metric, "low": f"{metric}_low", "high": f"{metric}_high"})


def depth_table(results: Results, metric: str, depths: Sequence[int]) -> pd.DataFrame:
    """Returns the rows of `mean_table` for each method at each depth `k`."""
    tables = [
        mean_table({name: result.values(metric, k)}).assign(k=k)
        for name, result in results.items()
        for k in depths
    ]
    return pd.concat(tables, ignore_index=True)


class Difference(NamedTuple):
    """One method's metric minus another's, on the same users."""

    estimate: Estimate
    wins: int
    ties: int
    losses: int

    @property
    def is_clear(self) -> bool:
        return self.estimate.low > 0 or self.estimate.high < 0


def paired(first: np.ndarray, second: np.ndarray) -> Difference:
    gap = first - second
    counts = (int(np.sum(side)) for side in (gap > 0, gap == 0, gap < 0))
    return Difference(estimate(gap, least=-1.0), *counts)
