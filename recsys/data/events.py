"""When each play was."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from recsys.data.arrays import stretches
from recsys.dates import DAY

BLOCK_PAIRS = 2**19
MOST_HALVINGS = 50
"""Older plays fade no further, so that their squares stay above zero in float32."""

type Times = int | np.ndarray
"""This is one time for all pairs, or a time for each."""


class Block(NamedTuple):
    """Some pairs' events, by pair and then by time."""

    pairs: np.ndarray
    """Per event, its pair's place among the entries of the data's plays."""
    times: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Per entry of the data's plays, a stretch of `times`. Parts of the data share that array."""

    times: np.ndarray
    """Seconds since 1970 in UTC, rising within a stretch. A large log's lie on the disk."""
    starts: np.ndarray
    ends: np.ndarray
    counts: np.ndarray | None = None
    """Per time, how many plays it stands for, unless that is always one."""
    are_dates: bool = True
    """False if the times count from an unknown start."""

    def __repr__(self) -> str:
        return f"<Events of {len(self.starts):,} pairs>"

    def take(self, entries: np.ndarray) -> Self:
        return replace(self, starts=self.starts[entries], ends=self.ends[entries])

    def compacted(self) -> Self:
        """Copies its own times out of the array that it shares with other parts of the data."""
        lengths = self.ends - self.starts
        if lengths.sum() == len(self.times):
            return self
        ends = np.cumsum(lengths, dtype=np.int64)
        times = np.empty(lengths.sum(), self.times.dtype)
        counts = None if self.counts is None else np.empty(len(times), self.counts.dtype)
        start = 0
        for block in self.blocks():  # All at once, the places would take four times the memory.
            own = slice(start, start + len(block.times))
            start = own.stop
            times[own] = block.times
            if counts is not None:
                counts[own] = block.counts
        return replace(self, times=times, starts=ends - lengths, ends=ends, counts=counts)

    @property
    def firsts(self) -> np.ndarray:
        """Per pair, its first time."""
        return self.times.take(self.starts).astype(np.int64)

    @property
    def lasts(self) -> np.ndarray:
        return self.times.take(self.ends - 1).astype(np.int64)

    @cached_property
    def span(self) -> tuple[int, int]:
        """The first time and the last."""
        return (int(self.firsts.min()), int(self.lasts.max())) if len(self.starts) else (0, 0)

    def between(self, since: int | None, until: Times | None) -> Self:
        """Keeps the times from `since` on and before `until`. A stretch may then be empty."""
        starts = self.starts if since is None else self._first_from(since)
        ends = self.ends if until is None else self._first_from(until)
        return replace(self, starts=starts, ends=np.maximum(starts, ends))

    def _first_from(self, time: Times) -> np.ndarray:
        """Finds each stretch's first place from a time on, by one binary search for all."""
        low, high = self.starts.astype(np.int64), self.ends.astype(np.int64)
        left, limits = np.flatnonzero(low < high), np.broadcast_to(time, low.shape)
        while len(left):
            middle = (low[left] + high[left]) >> 1
            is_early = self.times.take(middle) < limits[left]
            low[left[is_early]] = middle[is_early] + 1
            high[left[~is_early]] = middle[~is_early]
            left = left[low[left] < high[left]]
        return low

    def blocks(self) -> Iterator[Block]:
        for first in range(0, len(self.starts), BLOCK_PAIRS):
            starts = self.starts[first : first + BLOCK_PAIRS]
            lengths = self.ends[first : first + BLOCK_PAIRS] - starts
            places = stretches(starts, lengths)
            pairs = np.repeat(np.arange(first, first + len(starts), dtype=np.int32), lengths)
            counts = np.ones(len(places), np.int32) if self.counts is None else self.counts[places]
            yield Block(pairs, self.times.take(places), counts)

    def _sums(self, values: Callable[[Block], np.ndarray]) -> np.ndarray:
        sums = np.zeros(len(self.starts))
        for block in self.blocks():
            if len(block.pairs):
                own = np.bincount(block.pairs - block.pairs[0], values(block))
                sums[block.pairs[0] : block.pairs[-1] + 1] = own
        return sums

    def plays(self) -> np.ndarray:
        """Returns the number of plays of each pair."""
        plays = self.ends - self.starts if self.counts is None else self._sums(lambda b: b.counts)
        return plays.astype(np.int32)

    def faded_plays(self, now: Times, half_life: float) -> np.ndarray:
        """Returns each pair's plays, which count half with every `half_life` days of age."""

        def faded(block: Block) -> np.ndarray:
            own = now[block.pairs] if isinstance(now, np.ndarray) else now
            return block.counts * fading(block.times, own, half_life)

        return self._sums(faded)

    def time_of_share(self, share: float) -> int:
        """Returns the time of the play that has this share of all plays before it."""
        first, width = 0, 2**16
        wanted = int(share * self.plays().sum(dtype=np.int64))
        for step in (width, 1):  # First the upper half of the time's bits, and then the lower.
            plays = np.zeros(width)
            for block in self.blocks():
                places = (block.times.astype(np.int64) - first) // step
                inside = (places >= 0) & (places < width)
                plays += np.bincount(places[inside], block.counts[inside], width)
            place = int(np.searchsorted(np.cumsum(plays), wanted, side="right"))
            first, wanted = first + place * step, wanted - int(plays[:place].sum())
        return first

    def feed(self, digest: Any) -> None:
        """Adds the times to a hash."""
        digest.update((self.ends - self.starts).astype(np.int64).data)
        for block in self.blocks():
            digest.update(block.times.data)
            if self.counts is not None:
                digest.update(block.counts.data)


def fading(times: np.ndarray, now: Times, half_life: float) -> np.ndarray:
    """Returns 1 for now, and half as much with every `half_life` days of age."""
    halvings = (now - times.astype(np.float64)) / (half_life * DAY)
    return np.exp2(-np.clip(halvings, 0, MOST_HALVINGS))
