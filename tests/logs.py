"""Logs with times, as plain tables."""

import numpy as np
import pandas as pd

from recsys.data.arrays import row_of_entries

CUT = "2025-06-01"


def rows_of_log(data):
    """A row per play or skip, in the order of time."""
    parts = []
    for own, seconds in ((data, 200), (data.skips, 3)):
        if own is not None:
            pairs, times, _ = map(np.concatenate, zip(*own.events.blocks(), strict=True))
            table = own.catalogue.describe(own.plays.indices[pairs])
            users = own.users[row_of_entries(own.plays)[pairs]]
            when = pd.to_datetime(times, unit="s")
            parts.append(table.assign(user=users, played_at=when, seconds_played=seconds))
    rows = pd.concat(parts).rename(columns={"song": "song_id"})
    return rows.sort_values("played_at", kind="stable", ignore_index=True)


def plays_at(*rows):
    """From (user, song, days since the start of 2024)."""
    table = pd.DataFrame(rows, columns=["user", "song", "day"])
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.pop("day"), unit="D")
    return table.assign(played_at=when.dt.round("s"))
