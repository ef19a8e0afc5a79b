"""Decides what a row of a log stands for: a play, a skip, a dislike or nothing that counts."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
import pyarrow.compute as pc

from recsys.data.arrays import arrow
from recsys.formats.answers import MEANINGS, Answers
from recsys.formats.columns.cells import MAYBE_MISSING, MISSING, Cells
from recsys.formats.questions import Question, QuestionError, Reply
from recsys.formats.roles import plain, words


class Fate(IntEnum):
    PLAY = 0
    SHORT = 1
    SKIP = 2
    DISLIKE = 3
    """Skips and dislikes keep a song from being offered as new. Later fates are dropped."""
    OTHER_EVENT = 4
    NO_TIME = 5
    ZERO = 6
    NO_SONG = 7
    HEADER = 8
    STRAY = 9
    NO_USER = 10


_WORDS = {
    "play": "play played plays listen listened stream streamed scrobble complete completed "
    "finished trackplay songplay nextsong",
    "skip": "skip skipped skips trackskip songskip",
    "dislike": "dislike disliked dislikes thumbsdown thumbdown ban hide block",
    "ignore": "like liked love loved thumbsup thumbup unlike undislike",
}
USUAL_EVENTS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
_FATES = dict(zip(MEANINGS, (Fate.PLAY, Fate.SKIP, Fate.DISLIKE, Fate.OTHER_EVENT), strict=True))
YES = ("true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero")
NO = ("", "false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso")
_UNKNOWN = ("", "-", *(own.lower() for own in MISSING + MAYBE_MISSING))
_SECONDS = {"seconds": 1, "milliseconds": 0.001, "minutes": 60, "percent": 0.01}


def fates_of(cells: Cells, among: np.ndarray, answers: Answers, min_seconds: float) -> np.ndarray:
    """Returns each row's fate. Its length decides on a skip, or else its type or flag does."""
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
    """Returns which of the flagged rows have no value in a column."""
    rows, unknown = np.flatnonzero(among), np.zeros(len(cells), dtype=bool)
    unknown[rows] = pc.is_in(pc.utf8_lower(cells.texts(role, rows)), arrow(_UNKNOWN))
    return unknown


def _lengths(cells: Cells, role: str, among: np.ndarray, answers: Answers) -> np.ndarray:
    lengths = cells.numbers(role, "thousands" if role == "milliseconds" else "decimal")
    unread = among & np.isnan(lengths)
    unread &= ~is_unknown(cells, role, unread)
    cells.refuse(unread, role, "length", "is not a number", answers)
    return lengths * cells.numbers("track_seconds", "decimal") if role == "percent" else lengths


def _flags(cells: Cells, role: str, among: np.ndarray, answers: Answers) -> np.ndarray:
    coded = cells.coded(role)
    flags = [text.lower() for text in coded.texts.to_pylist()]
    is_odd = among & ~np.isin(flags, (*YES, *NO, *_UNKNOWN))[coded.codes]
    cells.refuse(is_odd, role, f"flag {role}", "is neither yes nor no", answers)
    return np.isin(flags, YES)[coded.codes]


def _by_event(cells: Cells, among: np.ndarray, answers: Answers) -> np.ndarray:
    coded = cells.coded("event")
    types = coded.texts.to_pylist()
    fates = np.array([_FATES.get(_meaning(own, answers), -1) for own in types], np.int8)[
        coded.codes
    ]
    if (is_odd := among & (fates < 0)).any():
        questions = event_questions([types[at] for at in set(coded.codes[is_odd])], answers)
        where = cells.where(int(is_odd.argmax()))
        raise QuestionError(where, answers.target, questions)
    return fates


def _meaning(event: str, answers: Answers) -> str:
    return answers.events.get(event.lower()) or USUAL_EVENTS.get(plain(event), "")


def event_questions(types: Iterable[str], answers: Answers) -> list[Question]:
    """Returns one question about all event types that are not understood, if there are any."""
    odd = {own.lower(): own for own in sorted(types, key=str.lower) if not _meaning(own, answers)}
    likely = []
    for key, event in odd.items():
        meanings = [USUAL_EVENTS[word] for word in words(event) if word in USUAL_EVENTS]
        likely.append(Reply("events", max(meanings, key=MEANINGS.index, default="ignore"), key))
    listed = " or ".join(repr(own[:40]) for own in list(odd)[:10])
    problem = (
        f"It is not clear whether an event of the type {listed} is a play, a skip or a dislike."
    )
    return [Question(problem, likely)] if odd else []
