"""Declares Spotify's short and long exports, and joins those of one person."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Protocol

import pandas as pd

from recsys.formats.layouts.kinds import Export
from recsys.formats.layouts.mending import mended
from recsys.formats.tables.header import Layout
from recsys.formats.tables.table import Table, as_text

OWN_TIME = "ts or offline_timestamp"
TITLE = "master_metadata_track_name"


def _with_own_times(rows: pd.DataFrame) -> pd.DataFrame:
    """Adds the time of each play. For one made offline, `ts` is only the time of its upload."""
    rows[OWN_TIME] = rows["ts"]
    if "offline" in rows and "offline_timestamp" in rows:
        # It has ten digits in seconds and thirteen in milliseconds, or else is 0 or 1.
        seconds = rows["offline_timestamp"].str.extract(r"^(\d{10})(?:\d{3})?(?:\.0)?$")[0]
        seconds = seconds[rows["offline"].str.lower().isin(["true", "1"])].dropna()
        times = pd.to_datetime(seconds.astype("int64"), unit="s")
        rows.loc[seconds.index, OWN_TIME] = times.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    if "username" in rows and len(names := set(rows["username"]) - {""}) == 1:
        rows["username"] = names.pop()  # Newer records leave it out.
    return rows


SPOTIFY_LONG = Export(
    {
        "user": "username",
        "time": OWN_TIME,
        "artist": "master_metadata_album_artist_name",
        "title": TITLE,
        "album": "master_metadata_album_album_name",
        "milliseconds": "ms_played",
    },
    marks=["ts", "ms_played", TITLE],
    others=["offline", "offline_timestamp", "spotify_track_uri"],
    mend=_with_own_times,
)
SPOTIFY_SHORT = Export(
    {"time": "endTime", "artist": "artistName", "title": "trackName", "milliseconds": "msPlayed"},
    marks=["endTime", "trackName", "msPlayed"],
)


class _File(Protocol):
    @property
    def table(self) -> Table: ...
    @property
    def layout(self) -> Layout: ...


def with_exports_joined[F: _File](files: Iterable[F]) -> Iterator[F]:
    """Yields the files, with Spotify's exports that name no listener last.

    Each of those becomes the listener's whose export lies nearest to it, if that is one listener.
    A play that is in both exports gets the long one's exact time, so that it counts once.
    """
    long, nameless = [], []
    for file in files:
        is_long = bool(SPOTIFY_LONG.roles_in(file.layout))
        if is_long:
            long.append(file)
        if "user" not in file.layout.roles and (is_long or SPOTIFY_SHORT.roles_in(file.layout)):
            nameless.append(file)
        else:
            yield file
    has_short = any(SPOTIFY_SHORT.roles_in(file.layout) for file in nameless)
    times = _exact_times(long) if has_short else {}

    def with_exact_times(rows: pd.DataFrame) -> pd.DataFrame:
        plays = zip(rows["endTime"], rows["trackName"], rows["msPlayed"], strict=True)
        return rows.assign(endTime=[times.get(play, play[0]) for play in plays])

    for file in nameless:
        table, layout = file.table, file.layout
        if len(listeners := _listeners_near(table.name, long)) == 1:
            table.listener = listeners.pop()
        if times and SPOTIFY_SHORT.roles_in(layout):
            columns = {name: at for at, name in enumerate(layout.names)}
            header = table.head.index(list(layout.names))
            table.batches = mended(table, header, columns, with_exact_times).batches
        yield file


def _listeners_near(path: str, long: Iterable[_File]) -> set[str]:
    """Returns the listeners of the long exports that share the most folders with a path."""
    folders = set(PurePosixPath(path).parents)
    by_shared_folders: dict[int, set[str]] = {0: set()}
    for file in long:
        if "user" in file.layout.roles:
            shared = len(folders & set(PurePosixPath(file.table.name).parents))
            names = file.layout.cells(file.layout.roles["user"])
            by_shared_folders.setdefault(shared, set()).update(filter(None, names))
    return by_shared_folders[max(by_shared_folders)]


def _exact_times(long: Iterable[_File]) -> dict[tuple[str, str, str], str]:
    """Maps each play, as a short export writes it, to its time in the long exports."""
    times = {}
    for file in long:
        names = file.layout.names
        wanted = [names.index(name) for name in ("ts", OWN_TIME, TITLE, "ms_played")]
        for batch in file.table.batches(file.layout.first, len(names), wanted):
            columns = [as_text(column).to_pylist() for column in batch]
            for uploaded, own, title, length in zip(*columns, strict=True):
                for time in (uploaded, own):
                    minute = time[: len("2024-03-01 10:00")].replace("T", " ")
                    times[minute, title, length] = own
    return times
