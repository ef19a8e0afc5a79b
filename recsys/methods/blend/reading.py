"""Reading a signal off at a listener's candidates."""

import numpy as np

from recsys.ranking import Scores, pair_scores

Signals = dict[tuple[str, str], np.ndarray]
"""By group and name: users by candidates, or by one column for all."""
Products = dict[tuple[str, str], Scores]


def read(scores: Scores, columns: np.ndarray) -> np.ndarray:
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return pair_scores(scores, starts, columns.ravel()).reshape(columns.shape)
