"""One method's held-out ranks, and the metrics that are cheap functions of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """A mean over users with its 95% interval."""

    mean: float
    low: float
    high: float

    def __repr__(self) -> str:
        return f"{self.mean:.4f} ({self.low:.4f} to {self.high:.4f})"


def estimate(values: np.ndarray, least: float = 0.0) -> Estimate:
    """Student's t interval, kept within `least` and 1. One user says nothing about the spread."""
    mean = float(values.mean())
    if len(values) < 2:
        return Estimate(mean, least, 1.0)
    margin = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
    return Estimate(mean, max(mean - margin, least), min(mean + margin, 1.0))


class Hits(NamedTuple):
    """Held-out songs that were ranked, by user and then by rank."""

    user: np.ndarray
    rank: np.ndarray
    precision: np.ndarray
    """The user's hits up to this rank, over the rank."""


@dataclass(frozen=True, eq=False)
class Result:
    """Per-user metrics come as arrays in the order of `users`."""

    users: np.ndarray
    """Indices into the split's test data."""
    starts: np.ndarray
    """User u's held-out songs are places `starts[u]` to `starts[u + 1]` of `ranks`."""
    ranks: np.ndarray
    """From 1, or 0 for a song that is not in the list."""
    tops: np.ndarray
    """Per user, the first songs of the list, with -1 past its end."""
    scored: np.ndarray
    """Per user, how many of those the method chose itself. The rest is fill."""
    fit_seconds: float = 0.0
    evaluate_seconds: float = 0.0
    depth: int = 500
    """How far down the lists the held-out songs were looked for."""
    caveat: str = ""
    model_bytes: int = 0

    @cached_property
    def hidden(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def _hits(self) -> Hits:
        found = np.flatnonzero(self.ranks)
        user = np.searchsorted(self.starts, found, side="right") - 1
        rank = np.sort((user << 32) | self.ranks[found]) & 0xFFFFFFFF
        so_far = np.arange(1, len(user) + 1) - np.searchsorted(user, user)
        return Hits(user, rank, so_far / rank)

    def _total(self, k: int, values: np.ndarray | float) -> np.ndarray:
        hits = self._hits
        return np.bincount(hits.user, values * (hits.rank <= k), len(self.users)).astype(float)

    def hits(self, k: int) -> np.ndarray:
        return self._total(k, 1.0)

    def average_precision(self, k: int) -> np.ndarray:
        return self._total(k, self._hits.precision) / np.minimum(self.hidden, np.int64(k))

    def map(self, k: int) -> Estimate:
        return estimate(self.average_precision(k))

    def hit_rate(self, k: int) -> Estimate:
        """The share of users with at least one hit."""
        return estimate((self.hits(k) > 0).astype(float))

    def metrics(self, k: int) -> dict[str, np.ndarray]:
        hits, rank = self.hits(k), self._hits.rank
        is_first = np.diff(self._hits.user, prepend=-1) != 0
        best_case = np.cumsum(1 / np.log2(np.arange(2, self.hidden.max() + 2)))
        return {
            "ap": self.average_precision(k),
            "hit_rate": (hits > 0).astype(float),
            "mrr": self._total(k, is_first / rank),
            "precision": hits / k,
            "recall": hits / self.hidden,
            "ndcg": self._total(k, 1 / np.log2(rank + 1))
            / best_case[np.minimum(self.hidden, np.int64(k)) - 1],
        }


class Difference(NamedTuple):
    """One method's AP minus another's, on the same users."""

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
