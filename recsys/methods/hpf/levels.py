"""Does the updates of `gamma.py` for a side whose counts are sparse.

E[theta] is (a + count) / (E[xi] + sum of E[beta]). Its sums have a part from the counts, which
takes one pass over the pairs, and a part from the prior a, which is worked out here.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from recsys.methods.hpf.gamma import Priors

BINS = 16


class Levels(NamedTuple):
    """Holds E[xi] per user and the sum of E[theta] per factor, or the same for songs."""

    priors: Priors
    level: np.ndarray
    total: np.ndarray

    @classmethod
    def at_prior(cls, priors: Priors, rows: int, total: np.ndarray) -> Self:
        return cls(priors, np.full(rows, priors.level_mean, np.float32), total.astype(np.float32))

    @classmethod
    def mean(cls, several: Sequence[Self]) -> Self:
        level = np.mean([own.level for own in several], axis=0)
        return cls(several[0].priors, level, np.mean([own.total for own in several], axis=0))

    def updated(self, by_row: np.ndarray, by_factor: np.ndarray, their_total: np.ndarray) -> Self:
        """Returns the next values, given the sums of count / rate per row and per factor."""
        total = by_factor + self.priors.shape * reciprocal_sums(their_total, self.level)
        level = next_level(self.priors, self.level, by_row, their_total)
        return self._replace(level=level, total=total)


def next_level(
    priors: Priors, level: np.ndarray, by_row: np.ndarray, their_total: np.ndarray
) -> np.ndarray:
    """Returns E[xi], given each row's sum of count / rate."""
    means = by_row + priors.shape * reciprocal_sums(level, their_total)
    shape = priors.level_shape + len(their_total) * priors.shape
    return (shape / (priors.level_shape / priors.level_mean + means)).astype(np.float32)


def reciprocal_sums(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Returns for each value the sum of 1 / (value + term) over all terms.

    The sorted terms are put into BINS bins, whose means stand for them. That is exact for so few
    terms, and otherwise a few percent too low.
    """
    sums = np.zeros(len(values), np.float32)
    for own in np.array_split(np.sort(terms), min(BINS, len(terms))):
        sums += np.float32(len(own)) / (values + own.mean())
    return sums
