"""Looks up a signal's values at each listener's candidates."""

import numpy as np

from recsys.ranking import Scores, pair_scores

Signals = dict[tuple[str, str], np.ndarray]
"""This maps a signal's group and name to its values: users by candidates, or one per user."""
Products = dict[tuple[str, str], Scores]


def read(scores: Scores, columns: np.ndarray) -> np.ndarray:
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return pair_scores(scores, starts, columns.ravel()).reshape(columns.shape)
