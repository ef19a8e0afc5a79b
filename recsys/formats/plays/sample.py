"""Takes a seeded sample of whole listeners while a log is read."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from recsys.dates import END_OF_TIME


@dataclass
class Sample:
    """Each listener draws a lot from their id, and the lowest `size` lots are in.

    So the order of the rows has no say, and a larger sample holds a smaller one.
    """

    size: int
    seed: int
    cut: int = END_OF_TIME
    """Only listeners who played before it fill a place. Others are in if their lot is as low."""
    is_closed: bool = False
    """This is set once the plays are read, so that a test file gets the same listeners."""
    _lowest: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))

    def _lots(self, ids: pa.Array) -> np.ndarray:
        texts = ids.cast(pa.large_binary()).to_pylist()
        return np.array([xxh3_64_intdigest(text, self.seed) for text in texts], dtype=np.uint64)

    @property
    def is_full(self) -> bool:
        return len(self._lowest) >= self.size

    def holds(self, ids: pa.Array) -> np.ndarray:
        """Flags who is in, as far as has been read. Whoever is out stays out."""
        return (
            self._lots(ids) <= self._lowest[-1] if self.is_full else np.ones(len(ids), dtype=bool)
        )

    def offer(self, ids: pa.Array) -> None:
        """Lets listeners who have a play before the cut draw their lots."""
        if not self.is_closed:
            self._lowest = np.union1d(self._lowest, self._lots(ids))[: self.size]
