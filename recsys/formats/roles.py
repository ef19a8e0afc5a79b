"""What a column can be, and what people call it."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Role(NamedTuple):
    label: str
    tiers: tuple[str, ...]
    """Of usual headings, plain. One in an earlier tier beats any in a later one."""


def _role(label: str, *tiers: str) -> Role:
    return Role(label, tiers)


ROLES = {
    "user": _role(
        "listener",
        "userid uid listenerid customerid memberid accountid profileid subscriberid usersha1",
        "user users username listener customer member account subscriber person userkey",
    ),
    "song": _role(
        "song ID",
        "songid trackid itemid sid recordingid musicid contentid songkey trackkey",
        "isrc trackuri spotifytrackuri spotifyid",
    ),
    "artist": _role(
        "artist",
        "artistname artname artist artists band performer singer nameofartist",
        "albumartist mastermetadataalbumartistname",
    ),
    "title": _role(
        "title",
        "title songtitle tracktitle songname trackname traname itemname nameofsong nameoftrack "
        "mastermetadatatrackname",
    ),
    "plays": _role(
        "play count",
        "plays playcount playcounts listencount listens count counts numplays nplays totalplays "
        "timesplayed streams streamcount scrobbles weight numberofplays playcnt cnt frequency",
    ),
    "time": _role(
        "time",
        "uts playedat listenedat streamedat playedon eventtime eventtimestamp timestamp ts "
        "timestampms timestamputc datetime",
        "starttime startedat",
        "endtime endedat utctime playdate eventdate date day when",
        "time createdat",
    ),
    "clock": _role("time of day"),
    "seconds": _role(
        "seconds played",
        "secondsplayed playedseconds secsplayed secplayed playseconds listenseconds "
        "secondslistened listenedseconds playtimeseconds playdurationseconds playdurationsec",
    ),
    "milliseconds": _role(
        "milliseconds played",
        "msplayed playedms playms listenms mslistened listenedms millisecondsplayed "
        "playedmilliseconds playtimems playdurationms playdurationmilliseconds",
    ),
    "minutes": _role("minutes played", "minutesplayed playedminutes minplayed minsplayed"),
    "percent": _role("percent played", "playedratiopct percentplayed playedpercent pctplayed"),
    "track_seconds": _role("song's length in seconds", "tracklengthseconds trackseconds"),
    "event": _role("event type", "eventtype event action interaction interactiontype eventname"),
    "skipped": _role("whether skipped", "skipped skip isskip isskipped wasskipped skipflag"),
    "disliked": _role("whether disliked", "disliked dislike isdislike isdisliked thumbsdown"),
    "album": _role(
        "album", "album albumname albumtitle release releasename mastermetadataalbumalbumname"
    ),
    "year": _role("year of release", "releaseyear", "year"),
    "genre": _role("genre", "genre genres genrename"),
    "mbid": _role("spare ID"),
    "track": _role("track ID"),
    "rank": _role("rank", "rank position"),
    "score": _role("score"),
    "cut": _role("cut"),
}
DETAILS = ("artist", "title", "album", "year", "genre")
"""What is known of a song."""
LENGTHS = ("seconds", "milliseconds", "minutes", "percent")
OF_PLAYS = [role for role in ROLES if role not in ("track", "rank", "score", "cut")]
OF_NAMES = ["song", *DETAILS, "track"]
OF_LISTS = ["user", "rank", "song", "score", "cut"]
OF_SETS = ["song", "artist", "title"]
SCORES = ("score", "scores", "prediction", "pred", "relevance", "probability")
"""Only in a file of lists do these headings mean anything."""
ID_OR_TITLE = ("song", "songs", "track", "item")

KNOWN = {name for role in ROLES.values() for tier in role.tiers for name in tier.split()}
KNOWN |= {*ID_OR_TITLE, "id", "name", "artistid", "code"}


def plain(name: str) -> str:
    """A heading without its case, its punctuation, or a type such as RecBole's `:token`."""
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.lower())


def called(names: Sequence[str], *usual: str) -> list[int]:
    return [at for at, name in enumerate(names) if plain(name) in usual]


def candidates(role: str, names: Sequence[str]) -> list[int]:
    for tier in ROLES[role].tiers:
        if found := called(names, *tier.split()):
            return found
    return []
