"""Recognises the files of known services and data sets."""

import re

from recsys.formats.tables.header import MOMENT, NUMBER, Layout
from recsys.formats.tables.table import Table

_MBID = re.compile(r"([0-9a-f]{8}-[0-9a-f-]{27})?", re.IGNORECASE)
_SCROBBLED = re.compile(r"\d\d [A-Z][a-z]{2} \d{4},? \d\d:\d\d")


def known_roles(table: Table, layout: Layout) -> dict[str, int]:
    """Returns each role's column if the file's layout is known, and else nothing."""
    if layout.has_header:
        return {}
    width = len(layout.names)
    used = [column for column in range(width) if any(layout.cells(column))]
    moments = [column for column in used[1:] if layout.mostly(column, MOMENT)]
    numbers = [c for c in used if c not in moments and layout.mostly(c, NUMBER)]
    if width >= 6 and 1 in moments and layout.mostly(2, _MBID) and layout.mostly(4, _MBID):
        return {"user": 0, "time": 1, "artist": 3, "title": 5, "mbid": 4}  # Last.fm 1K
    if width == 4 and layout.mostly(3, _SCROBBLED) and 2 not in numbers:
        return {"artist": 0, "album": 1, "title": 2, "time": 3}  # Last.fm scrobbles
    if width >= 4 and layout.mostly(1, _MBID) and 3 in numbers and 2 not in numbers:
        return {"user": 0, "artist": 2, "plays": 3, "mbid": 1}  # Last.fm 360K
    return {}
