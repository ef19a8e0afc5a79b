"""Compares methods in pairs on the same listeners, allowing for how many pairs are looked at."""

from collections.abc import Hashable, Iterable, Mapping
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from recsys.evaluation.result import RISK, Estimate, estimate, standard_error

POWER = 0.8
"""A live test is sized so that it finds a real gain this often."""


class Gap(NamedTuple):
    """One method's mean minus another's, with its interval."""

    mean: float
    low: float
    high: float
    share: Estimate | None
    """The same as a share of the other's mean, or None if that cannot be told from zero."""

    @property
    def is_gain(self) -> bool:
        return self.low > 0

    @property
    def is_loss(self) -> bool:
        return self.high < 0

    @property
    def is_clear(self) -> bool:
        return self.is_gain or self.is_loss


def gap_between(first: np.ndarray, second: np.ndarray, risk: float = RISK) -> Gap:
    return Gap(*estimate(first - second, -1.0, risk), _share(first - second, second, risk))


def _share(differences: np.ndarray, base: np.ndarray, risk: float) -> Estimate | None:
    """Divides one mean by another, with Fieller's interval, which allows for the error of both.

    It excludes zero exactly if the t interval of the differences does.
    """
    if len(base) < 2:
        return None
    if not differences.any():
        return Estimate(0, 0, 0)
    means = np.array([differences.mean(), base.mean()])
    errors = stdtrit(len(base) - 1, 1 - risk / 2) ** 2 * np.cov(differences, base) / len(base)
    (constant, linear), (_, square) = np.outer(means, means) - errors
    if square <= 0:
        return None
    margin = sqrt(max(linear**2 - square * constant, 0))
    low, high = (linear - margin) / square, (linear + margin) / square
    return Estimate(float(means[0] / means[1]), float(max(low, -1)), float(high))


class Comparisons[Key: Hashable]:
    """Tests some pairs of methods together, by paired t-tests under Holm's correction.

    Each interval is as wide as its pair's step of the correction demands, so it excludes zero
    exactly if that difference is clear. Any other pair is held to the last step.
    """

    def __init__(self, values: Mapping[Key, np.ndarray], pairs: Iterable[tuple[Key, Key]]) -> None:
        chances = {frozenset((a, b)): _p_value(values[a] - values[b]) for a, b in pairs if a != b}
        self._values, self._risks, self._last_risk = values, {}, RISK
        for step, pair in enumerate(sorted(chances, key=chances.__getitem__)):
            self._last_risk = RISK / (len(chances) - step)
            if chances[pair] >= self._last_risk:
                break
            self._risks[pair] = self._last_risk

    def gap(self, first: Key, second: Key) -> Gap:
        risk = self._risks.get(frozenset((first, second)), self._last_risk)
        return gap_between(self._values[first], self._values[second], risk)


def _p_value(differences: np.ndarray) -> float:
    if len(differences) < 2 or not differences.any():
        return 1.0
    if not (error := standard_error(differences)):
        return 0.0
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / error))


def live_test_size(first: float, second: float) -> int:
    """Returns the listeners that each of two groups needs to tell two different rates apart."""
    mean = (first + second) / 2
    spread_if_equal = sqrt(2 * mean * (1 - mean))
    spread = sqrt(first * (1 - first) + second * (1 - second))
    margin = ndtri(1 - RISK / 2) * spread_if_equal + ndtri(POWER) * spread
    return ceil((margin / (first - second)) ** 2)
