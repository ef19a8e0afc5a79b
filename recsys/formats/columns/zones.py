"""Turns the abbreviations of time zones into offsets. DuckDB would take BST for Bangladesh."""

import re
from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from recsys.formats.questions import Question, Reply

_NAMES_BY_OFFSET = {
    "+00:00": "UTC GMT WET",
    "+01:00": "CET MEZ WEST WAT",
    "+02:00": "CEST MESZ EET SAST CAT",
    "+03:00": "EEST MSK EAT",
    "+08:00": "HKT SGT AWST",
    "+09:00": "JST KST",
    "+10:00": "AEST",
    "+11:00": "AEDT",
    "+12:00": "NZST",
    "+13:00": "NZDT",
    "-03:00": "BRT",
    "-04:00": "EDT",
    "-05:00": "EST CDT",
    "-07:00": "MST PDT",
    "-06:00": "MDT",
    "-08:00": "AKDT",
    "-09:00": "AKST",
    "-10:00": "HST",
}
OFFSETS = {name: offset for offset, names in _NAMES_BY_OFFSET.items() for name in names.split()}
AMBIGUOUS = {
    "ADT": "-03:00",
    "AST": "-04:00",
    "BST": "+01:00",
    "CST": "-06:00",
    "IST": "+05:30",
    "PST": "-08:00",
}
"""These have several meanings, of which this is the most usual."""
GIVEN_ZONE = re.compile(r"\s*\b([A-Za-z]{2,5})=([-+]\d\d:\d\d)")
"""A user's time format may say what an abbreviation means, as in `BST=+01:00`."""
_ZONE = r"(?i):\d\d(?:\.\d+)? ?(?:[ap]m )?(?P<zone>[a-z]{2,5})\b"


def _zones_in(texts: pa.Array) -> list[str]:
    """Returns the words that follow a time of day."""
    found = pc.extract_regex(texts, _ZONE).drop_null().field("zone")
    return sorted(pc.utf8_upper(found).unique().to_pylist())


def with_offsets(texts: pa.Array, given: Mapping[str, str]) -> pa.Array:
    """Replaces each abbreviation whose meaning is known or given."""
    offsets = {**OFFSETS, **given}
    for zone in offsets.keys() & _zones_in(texts):
        pattern = rf"(?i)([\d ]){zone}( |$)"
        texts = pc.replace_substring_regex(texts, pattern, rf"\1{offsets[zone]}\2")
    return texts


def zone_question(texts: pa.Array, given: str, other: Question | None = None) -> Question | None:
    """Asks about the abbreviations with several meanings that the given time format leaves open.

    A file has one time format, so the answers to another question about it are joined in.
    """
    settled = {zone.upper() for zone, _ in GIVEN_ZONE.findall(given)}
    zones = [zone for zone in _zones_in(texts) if zone in AMBIGUOUS and zone not in settled]
    if not zones:
        return other
    problem = f"The time zone {' or '.join(zones)} has several meanings."
    offsets = " ".join(f"{zone}={AMBIGUOUS[zone]}" for zone in zones)
    if other is None:
        return Question(problem, [Reply("time_format", f"{given} {offsets}".strip())])
    likely, otherwise = (
        [reply._replace(value=f"{reply.value} {offsets}") for reply in replies]
        for replies in (other.likely, other.otherwise)
    )
    return Question(f"{other.problem} {problem}", likely, otherwise)
