"""What a row of a log stands for: a play, a skip, a dislike, or nothing that counts."""

from enum import IntEnum

import numpy as np
import pyarrow.compute as pc

from recsys.data.arrays import arrow
from recsys.formats.answers import MEANINGS, Answers
from recsys.formats.columns.cells import Cells
from recsys.formats.roles import plain
from recsys.formats.tables.header import QuestionError


class Fate(IntEnum):
    PLAY = 0
    SHORT = 1
    SKIP = 2
    DISLIKE = 3
    """It and the two before it keep a song from being offered as new. The rest is dropped."""
    OTHER_EVENT = 4
    NO_TIME = 5
    ZERO = 6
    NO_SONG = 7
    HEADER = 8
    STRAY = 9


_WORDS = {
    "play": "play played plays listen listened stream streamed scrobble complete completed "
    "finished trackplay songplay nextsong",
    "skip": "skip skipped skips trackskip songskip",
    "dislike": "dislike disliked dislikes thumbsdown thumbdown ban hide block",
    "ignore": "like liked love loved thumbsup thumbup unlike undislike",
}
USUAL_EVENTS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_FATES = dict(zip(MEANINGS, (Fate.PLAY, Fate.SKIP, Fate.DISLIKE, Fate.OTHER_EVENT), strict=True))
_YES = ("true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero")
_NO = ("", "false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso")
_UNKNOWN = ("", "na", "n/a", "nan", "null", "none", "\\n", "-")
"""What stands for a missing value."""
_SECONDS = {"seconds": 1, "milliseconds": 0.001, "minutes": 60, "percent": 0.01}


class EventsError(QuestionError):
    """`events` are the types that are not understood."""

    events: list[str]


def fates_of(cells: Cells, among: np.ndarray, answers: Answers, min_seconds: float) -> np.ndarray:
    """A play's length decides whether it is a skip. Where it has none, its type or flag does."""
    fates = np.full(len(cells), Fate.PLAY, dtype=np.int8)
    if "event" in cells.columns:
        fates = _by_event(cells, among, answers)
    if "skipped" in cells.columns:
        fates[_flags(cells, "skipped", among, answers) & (fates == Fate.PLAY)] = Fate.SKIP
    if role := next((role for role in _SECONDS if role in cells.columns), None):
        lengths = _lengths(cells, role, among, answers)
        is_short = lengths < min_seconds / _SECONDS[role]
        is_decided = (fates <= Fate.SKIP) & ~np.isnan(lengths)
        fates = np.where(is_decided, is_short.view(np.int8), fates)  # Fate.SHORT is 1.
    if "disliked" in cells.columns:
        fates[_flags(cells, "disliked", among, answers)] = Fate.DISLIKE
    return fates


def is_unknown(cells: Cells, role: str, among: np.ndarray) -> np.ndarray:
    """Which of the flagged rows have no value in a column."""
    rows, unknown = np.flatnonzero(among), np.zeros(len(cells), dtype=bool)
    unknown[rows] = pc.is_in(pc.utf8_lower(cells.texts(role, rows)), arrow(_UNKNOWN))
    return unknown


def _lengths(cells: Cells, role: str, among: np.ndarray, answers: Answers) -> np.ndarray:
    lengths = cells.numbers(role, "thousands" if role == "milliseconds" else "decimal")
    unread = among & np.isnan(lengths)
    remedy = f"To do without it: {answers.flag('columns', f'{role}=none')}."
    cells.refuse(
        unread & ~is_unknown(cells, role, unread), role, "length", "is not a number", remedy
    )
    cells.refuse(among & (lengths < 0), role, "length", "is negative", remedy)
    return lengths * cells.numbers("track_seconds", "decimal") if role == "percent" else lengths


def _flags(cells: Cells, role: str, among: np.ndarray, answers: Answers) -> np.ndarray:
    coded = cells.coded(role)
    words = [text.lower() for text in coded.texts.to_pylist()]
    is_odd = np.array([word not in (*_YES, *_NO, *_UNKNOWN) for word in words], dtype=bool)
    remedy = f"To do without it: {answers.flag('columns', f'{role}=none')}."
    cells.refuse(among & is_odd[coded.codes], role, f"flag {role}", "is neither yes nor no", remedy)
    return np.isin(words, _YES)[coded.codes]


def _by_event(cells: Cells, among: np.ndarray, answers: Answers) -> np.ndarray:
    coded = cells.coded("event")
    types = [text.lower() for text in coded.texts.to_pylist()]
    meanings = [answers.events.get(own) or USUAL_EVENTS.get(plain(own)) for own in types]
    fates = np.array([_FATES.get(meaning or "", -1) for meaning in meanings], np.int8)[coded.codes]
    if (is_odd := among & (fates < 0)).any():
        odd = sorted({types[code] for code in np.unique(coded.codes[is_odd])})
        error = EventsError(
            f"{cells.where(int(is_odd.argmax()))}: it is not clear whether an event of the type "
            f"{' or '.join(repr(own[:40]) for own in odd[:10])} is a play.",
            f"Say so for each type, as in {answers.flag('events', f'{odd[0][:40]}=ignore')}. "
            f"The choices are {', '.join(MEANINGS)}.",
            cells.layout,
        )
        error.events = odd
        raise error
    return fates
