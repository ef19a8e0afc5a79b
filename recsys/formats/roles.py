"""Lists the roles that a column can have, and splits headings into words to compare them."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple


class Role(NamedTuple):
    """Holds one role's entry in `headings.toml`, which explains the fields."""

    label: str
    headings: Sequence[str] = ()
    vague: str = ""
    hints: str = ""
    unlike: str = ""
    fits: Sequence[str] = ("text", "number", "date", "empty")
    typical: Sequence[str] = ()


_LISTS = tomllib.loads(files("recsys.formats").joinpath("headings.toml").read_text("utf-8"))
ROLES = {name: Role(**entry) for name, entry in _LISTS["roles"].items()}
FILLERS, IRRELEVANT = _LISTS["fillers"].split(), _LISTS["irrelevant"]
PLAYLISTS = _LISTS["playlists"]
DETAILS = ("artist", "title", "album", "year", "genre")
LENGTHS = ("seconds", "milliseconds", "minutes", "percent")
OF_PLAYS = [role for role in ROLES if role not in ("tags", "track", "rank", "score", "cut")]
OF_NAMES = ["song", *DETAILS, "tags", "track"]
OF_FEATURES = ["song", "tags"]
OF_LISTS = ["user", "rank", "song", "score", "cut"]
OF_SETS = ["song", "artist", "title"]
KNOWN = {name for own in ROLES.values() for name in " ".join([*own.headings, own.vague]).split()}
KNOWN |= {"id", "name", "artistid", "code"}

_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def words(heading: str) -> tuple[str, ...]:
    """Splits a heading at spaces, punctuation and camelCase, and returns it in lower case."""
    return tuple(word.lower() for word in _WORD_BREAK.split(_RECBOLE_TYPE.sub("", heading)) if word)


def plain(heading: str) -> str:
    """Joins a heading's words without the fillers, so that "Name of Song" is "namesong"."""
    return "".join(word for word in words(heading) if word not in FILLERS)


def called(headings: Sequence[str], *usual: str) -> list[int]:
    """Returns the places of the headings that are among the usual ones."""
    return [place for place, heading in enumerate(headings) if plain(heading) in usual]


def noun_of(headings: Sequence[str], roles: Mapping[str, int]) -> str:
    """Tells whether a table's users are listeners or playlists, by their column's heading."""
    heading = headings[roles["user"]] if "user" in roles else ""
    is_pid = "pid" in words(heading) and "position" in roles
    return "playlist" if is_pid or plain(heading) in " ".join(PLAYLISTS).split() else "listener"


def candidates(role: str, headings: Sequence[str]) -> list[int]:
    """Returns the places of the headings that are usual for a role."""
    return called(headings, *" ".join(ROLES[role].headings).split())
