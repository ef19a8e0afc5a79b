"""Declares the files of known services and data sets. Each has a sample in the tests."""

import re

import numpy as np
import pandas as pd

from recsys.formats.layouts.kinds import Export, Headed, Headless
from recsys.formats.layouts.spotify import SPOTIFY_LONG, SPOTIFY_SHORT
from recsys.formats.tables.header import MOMENT, NUMBER

_MBID = re.compile(r"([0-9a-f]{8}-[0-9a-f-]{27})?", re.IGNORECASE)
_NAME = re.compile(r".*[^\d.,\s].*")
_SCROBBLED = re.compile(r"\d\d [A-Z][a-z]{2} \d{4},? \d\d:\d\d")

LASTFM_1K = Headless(
    ["user", "time", "", "artist", "mbid", "title"], looks={1: MOMENT, 2: _MBID, 4: _MBID}
)
LASTFM_360K = Headless(["user", "mbid", "artist", "plays"], looks={1: _MBID, 2: _NAME, 3: NUMBER})
SCROBBLES_BARE = Headless(["artist", "album", "title", "time"], looks={2: _NAME, 3: _SCROBBLED})
SCROBBLES = Headed(
    {"time": "uts", "artist": "artist", "album": "album", "title": "track"},
    marks=["uts", "artist", "track"],
    others=["utc_time", "artist_mbid", "album_mbid", "track_mbid"],
)
SCROBBLES_DATED_TWICE = Headed(
    {"time": "Timestamp", "artist": "Artist", "album": "Album", "title": "Title"},
    marks=["Title", "Artist", "Album", "Date", "Timestamp"],
)
SCROBBLES_JSON = Export(
    {
        "time": "date.uts",
        "artist": "artist.#text|artist.name",
        "album": "album.#text",
        "title": "name",
    },
    marks=["name", "date.uts"],
)
HETREC = Headed(
    {"user": "userID", "song": "artistID", "plays": "weight"},
    marks=["userID", "artistID", "weight"],
)
LISTENBRAINZ = Export(
    {
        "user": "user_name",
        "time": "listened_at",
        "artist": "track_metadata.artist_name",
        "title": "track_metadata.track_name",
        "album": "track_metadata.release_name",
    },
    marks=["listened_at", "track_metadata.track_name"],
)
LISTENBRAINZ_DUMP = Headed(
    {
        "user": "user_id",
        "time": "listened_at",
        "artist": "artist_name",
        "title": "recording_name",
        "album": "release_name",
    },
    marks=["user_id", "listened_at", "artist_name", "recording_name"],
    others=[
        "created",
        "recording_mbid",
        "recording_msid",
        "release_mbid",
        "artist_credit_id",
        "artist_credit_mbids",
    ],
)
YAMBDA = Headed(
    {
        "user": "uid",
        "song": "item_id",
        "time": "timestamp",
        "percent": "played_ratio_pct",
        "track_seconds": "track_length_seconds",
        "event": "event_type",
    },
    marks=["uid", "item_id", "played_ratio_pct", "track_length_seconds"],
    others=["is_organic"],
)
MALOJA = Export(
    {
        "time": "time",
        "artist": "track.artists",
        "title": "track.title",
        "album": "track.album.albumtitle",
    },
    marks=["time", "track.artists", "track.title", "origin"],
)
MILLION_PLAYLISTS = Export(
    {
        "user": "parent.pid",
        "song": "track_uri",
        "position": "pos",
        "artist": "artist_name",
        "title": "track_name",
        "album": "album_name",
    },
    marks=["parent.pid", "pos", "track_uri"],
)


def _only_ends_of_plays(rows: pd.DataFrame) -> pd.DataFrame:
    """Blanks the rows about the start of a play or about lyrics, so that they have no song."""
    if "Event Type" in rows:
        titles = rows.columns.intersection(["Content Name", "Song Name"])
        rows.loc[~rows["Event Type"].isin(["PLAY_END", ""]), titles] = ""
    return rows


APPLE_MUSIC = Export(
    {
        "user": "Apple Id Number",
        "time": "Event Start Timestamp",
        "artist": "Artist Name",
        "title": "Song Name|Content Name",
        "album": "Album Name",
        "genre": "Genre",
        "milliseconds": "Play Duration Milliseconds",
    },
    marks=["Event Start Timestamp", "Play Duration Milliseconds"],
    others=["Event Type"],
    mend=_only_ends_of_plays,
)


def _only_music(rows: pd.DataFrame) -> pd.DataFrame:
    """Trims titles and artists. Other videos, and removed ones, are left without a song."""
    artists = rows.get("subtitles.name", pd.Series("", rows.index))
    is_song = (rows["header"].str.split().str.join(" ") == "YouTube Music") & (artists != "")
    rows["title"] = rows["title"].str.removeprefix("Watched ").where(is_song, "")
    rows["subtitles.name"] = artists.str.replace(" [-\u2013] Topic$", "", regex=True)
    return rows


YOUTUBE_MUSIC = Export(
    {"time": "time", "artist": "subtitles.name", "title": "title"},
    marks=["header", "title", "time"],
    mend=_only_music,
)
ROCKBOX = Export(
    {
        "time": "#TIMESTAMP",
        "artist": "#ARTIST",
        "album": "#ALBUM",
        "title": "#TITLE",
        "skipped": "#RATING",
    },
    marks=["#TITLE", "#TRACKNUM", "#LENGTH", "#RATING", "#TIMESTAMP"],
    mend=lambda rows: rows.assign(**{"#RATING": np.where(rows["#RATING"] == "S", "yes", "no")}),
)

LAYOUTS: list[Headless | Headed] = [
    *(LASTFM_1K, SCROBBLES_BARE, LASTFM_360K, SCROBBLES, SCROBBLES_DATED_TWICE, SCROBBLES_JSON),
    *(HETREC, LISTENBRAINZ, LISTENBRAINZ_DUMP, YAMBDA, MALOJA, MILLION_PLAYLISTS),
    *(SPOTIFY_LONG, SPOTIFY_SHORT, APPLE_MUSIC, YOUTUBE_MUSIC, ROCKBOX),
]
