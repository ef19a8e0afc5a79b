"""When each play was."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

BLOCK_PAIRS = 2**19


class Block(NamedTuple):
    """Some pairs' events, by pair and then by time."""

    pairs: np.ndarray
    """Per event, its pair's place among the entries of the Dataset's plays."""
    times: np.ndarray
    counts: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """Per entry of a Dataset's plays, a stretch of `times`. Parts of the data share that array."""

    times: np.ndarray
    """Seconds since 1970 in UTC, rising within a stretch. A large log's lie on the disk."""
    starts: np.ndarray
    ends: np.ndarray
    counts: np.ndarray | None = None
    """Per time, how many plays it stands for, unless that is always one."""
    are_dates: bool = True
    """If not, the times count from an unknown start."""

    def __repr__(self) -> str:
        return f"<Events of {len(self.starts):,} pairs>"

    def take(self, entries: np.ndarray) -> Self:
        return replace(self, starts=self.starts[entries], ends=self.ends[entries])

    @property
    def span(self) -> tuple[int, int]:
        """The first time and the last."""
        return int(self.times.take(self.starts).min()), int(self.times.take(self.ends - 1).max())

    def blocks(self) -> Iterator[Block]:
        for first in range(0, len(self.starts), BLOCK_PAIRS):
            starts = self.starts[first : first + BLOCK_PAIRS].astype(np.int64)
            lengths = self.ends[first : first + BLOCK_PAIRS] - starts
            places = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
            places += np.arange(len(places))
            pairs = np.repeat(np.arange(first, first + len(starts), dtype=np.int32), lengths)
            counts = np.ones(len(places), np.int32) if self.counts is None else self.counts[places]
            yield Block(pairs, self.times.take(places), counts)

    def feed(self, digest: Any) -> None:
        """Add them to a hash."""
        digest.update((self.ends - self.starts).data)
        for block in self.blocks():
            digest.update(block.times.data)
            if self.counts is not None:
                digest.update(block.counts.data)


def moment(seconds: int) -> str:
    """Such as 2024-03-01T10:00:05Z."""
    return f"{np.datetime64(seconds, 's')}Z"
