"""Parses times that are written as text, with DuckDB."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsys.data.arrays import arrow
from recsys.errors import SonglabError
from recsys.formats.columns.zones import with_offsets
from recsys.formats.tables.sql import database

_NAMED_DATES = ("%d %b", "%d %B", "%b %d", "%B %d")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%n", "%I:%M %p", "%I:%M:%S %p", "%H.%M", "%H.%M.%S")
_ENDINGS = ["", *(f" {clock}{zone}" for clock in _CLOCKS for zone in ("", "%z", " %z"))]
_TIDYING = (
    (r"^(\d+)\.0+$", r"\1"),
    (r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ", ""),
    (r"(?i)(\d)(st|nd|rd|th)\b", r"\1"),
    (r"^(\d+)[-./] ?(\w+)[-./ ] ?(\d+)", r"\1 \2 \3"),
    (r"(\d)T(\d)", r"\1 \2"),
    (r"(?i)([a-z])\.", r"\1"),
    (r"(?i)\bsept\b", "Sep"),
    (r"(?i) ?(z|utc|gmt)$", ""),
    (r"(?i)(\d)([ap]m)", r"\1 \2"),
    (r"(,|\bat\b|[\s\x{a0}\x{202f}])+", " "),
)
"""These replacements leave numbers and words with single spaces between."""
_ISO = r"""CASE WHEN regexp_full_match(cell, '\d{4}-[-\d:.+ T]*(Z|UTC|GMT[-+\d:]*|\w+/.*)?')
    THEN try_cast(cell AS TIMESTAMPTZ) END"""
_LOCAL_MIDNIGHT = r"[T ]00:00(:00(\.0+)?)? ?([-+][\d:]+|[A-Z]{3,5})$"


def usual_formats(order: str) -> list[str]:
    """Returns the formats to try. `order` is that of day and month, such as `%d %m`, or empty."""
    starts = filter(None, (order, *_NAMED_DATES))
    dates = [f"{start} {year}" for start in starts for year in ("%y", "%Y")]
    return [date + ending for date in (*dates, "%Y %m %d", "%Y %b %d") for ending in _ENDINGS]


def formats_like(given: str) -> list[str]:
    """Returns a user's format, also with other marks in the date, and with any time of day."""
    given = given.replace("%Z", "%z")
    spaced = tidied(arrow([re.sub(r"(?<=%[dmbByY])[-./](?=%[dmbByY])", " ", given)]))[0].as_py()
    formats = [given, *(spaced + ending for ending in _ENDINGS)]
    if given.startswith("%Y"):
        return formats
    # DuckDB's %Y would take 24 for the year 24.
    return [own.replace("%Y", "%y") for own in formats] + formats


def without_local_midnights(texts: pa.Array) -> pa.Array:
    """Leaves only the dates, if all the texts are midnights in some zone."""
    for own in (texts[:1], texts):  # The first alone settles most columns.
        if not pc.all(pc.match_substring_regex(own, f"^$|{_LOCAL_MIDNIGHT}")).as_py():
            return texts
    return pc.replace_substring_regex(texts, _LOCAL_MIDNIGHT, "")


def tidied(texts: pa.Array) -> pa.Array:
    for pattern, replacement in _TIDYING:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _likeliest_first(formats: Sequence[str], cell: str) -> list[str]:
    """Moves a cell's own format to the front, since DuckDB tries them in turn."""
    for format in formats:
        with suppress(ValueError, re.error):
            time.strptime(cell, format.replace("%n", "%f"))
            return [format, *(other for other in formats if other != format)]
    return list(formats)


def parsed(texts: pa.Array, formats: Sequence[str], zones: Mapping[str, str]) -> np.ndarray:
    """Returns seconds since 1970, or NaN. ISO is read as it stands, and all else once tidied."""
    seconds = np.full(len(texts), np.nan)
    with database() as connection:
        connection.execute("SET TimeZone = 'UTC'")
        if not formats[0].startswith("%Y-%d"):
            seconds = _epochs(connection, texts, _ISO)
        # Beside a format with a zone, DuckDB would take 30 February for a day in March.
        zoned = [format for format in formats if "%z" in format]
        plain = [format for format in formats if "%z" not in format]
        for prepare, own in product((tidied, arrow), filter(None, (plain, zoned))):
            if len(todo := np.flatnonzero(np.isnan(seconds) & np.asarray(pc.not_equal(texts, "")))):
                cells = prepare(with_offsets(texts.take(todo), zones))
                in_turn = _likeliest_first(own, cells[0].as_py())
                seconds[todo] = _epochs(connection, cells, "try_strptime(cell, ?)", in_turn)
    return seconds


def _epochs(connection: Any, cells: pa.Array, expression: str, *parameters: object) -> np.ndarray:
    import duckdb

    connection.register("cells", pa.table({"cell": cells}))
    try:
        found = connection.execute(f"SELECT epoch({expression}) AS seconds FROM cells", parameters)
    except duckdb.InvalidInputException as error:
        raise SonglabError(f"That time format cannot be used. {error}") from error
    return np.array(np.ma.filled(found.fetchnumpy()["seconds"], np.nan))
