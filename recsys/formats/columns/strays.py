"""Finds the rows of a log that are dated too late to be believed, such as a play in 2099."""

import time

import numpy as np

from recsys.dates import DAY, END_OF_TIME, UNDATED

FEW_ROWS, FEW_SHARE, MOST_SHARE = 10, 0.0001, 0.05
"""Rows are few up to the larger of the first two limits, but never above the last."""
LEAST_SILENCE, LONG_SILENCE = 30, 366
"""A silence is long if it outlasts the log before it, within these limits in days."""


def strays_from(rows_per_day: np.ndarray, are_dates: bool) -> int:
    """Returns the time from which rows are strays, or END_OF_TIME if none is.

    Strays lie in the future, unless most rows do, or are a few rows after a long silence.
    """
    if are_dates:  # The silence after the undated rows makes no strays of the dated ones.
        rows_per_day = np.where(np.arange(len(rows_per_day)) < UNDATED // DAY, 0, rows_per_day)
    days = in_use = np.flatnonzero(rows_per_day)
    tomorrow = int(time.time()) // DAY + 1  # Some time zones are there already.
    if are_dates and 2 * rows_per_day[: tomorrow + 1].sum() >= rows_per_day.sum():
        days = days[days <= tomorrow]
    if len(days) > 1:
        so_far = np.cumsum(rows_per_day[days])
        rows = so_far[-1]
        few = min(max(FEW_ROWS, FEW_SHARE * rows), MOST_SHARE * rows)
        # The log's length is taken from its middle, which a very early row does not move.
        lengths = 2 * (days[:-1] - days[np.searchsorted(so_far, rows / 2)])
        is_long = np.diff(days) > np.clip(lengths, LEAST_SILENCE, LONG_SILENCE)
        if len(ends := np.flatnonzero(is_long & (rows - so_far[:-1] <= few))):
            days = days[: ends[0] + 1]
    return int(in_use[len(days)]) * DAY if len(days) < len(in_use) else END_OF_TIME
