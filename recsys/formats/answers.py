"""Holds what a user may say about how a file is read, where the file itself leaves it open.

An answer is text, as on the command line. It is about the plays, unless it starts with another
file's role or name and a colon: `songs:cp1251`, or `may.csv:user=2`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from recsys.errors import SonglabError, expect_among, wrong_kind

PLAYS = "plays"
LISTENERS = "listeners"
FEATURES = "features"
FILE_ROLES = (PLAYS, "test", "songs", FEATURES, "history", "lists", "only", "without", LISTENERS)
QUESTIONS = {
    "columns": "--column",
    "header": "--header",
    "sheet": "--sheet",
    "encoding": "--encoding",
    "time_format": "--time-format",
    "events": "--event",
}
KEYED = {"columns": "user=customer", "events": "share=ignore"}
"""These questions have an answer per key. Each is given with an example."""
MEANINGS = ("play", "skip", "dislike", "ignore")
MIN_SECONDS = 30
_TARGET = re.compile(r"([^:=%]+):(.*)", re.DOTALL)


def _split(question: str, text: str) -> tuple[str, str, str]:
    """Returns the file that an answer is about, its key if it has one, and its value."""
    target, rest = match.groups() if (match := _TARGET.fullmatch(text)) else (PLAYS, text)
    key = ""
    if question in KEYED:
        key, equals, rest = rest.partition("=")
        if not equals:
            raise SonglabError(f"The answer '{text}' should look like {KEYED[question]}.")
    value = rest.strip()
    if value and question in ("header", "events"):
        value = value.lower()
        expect_among(value, ("yes", "no") if question == "header" else MEANINGS, "such answer as")
    return target.strip() or PLAYS, key.strip().lower(), value


def spell_answer(question: str, target: str, key: str, value: str) -> str:
    text = f"{key}={value}" if question in KEYED else value
    return text if target == PLAYS and not _TARGET.fullmatch(text) else f"{target}:{text}"


def as_texts(question: str, given: Any) -> tuple[str, ...]:
    """Spells a dict, a bool or texts alike. A later answer wins, and an empty one clears."""
    if isinstance(given, Mapping) and question in KEYED:
        given = [f"{key}={value}" for key, value in given.items()]
    elif isinstance(given, bool) and question == "header":
        given = ["yes" if given else "no"]
    elif given is None or isinstance(given, str):
        given = [given or ""]
    if not isinstance(given, list | tuple) or not all(isinstance(text, str) for text in given):
        raise wrong_kind(given, question, f"text, as for {QUESTIONS[question]}, or a list of such")
    parts = [_split(question, text) for text in given if text]
    latest = {(target, key): value for target, key, value in parts}
    return tuple(spell_answer(question, *about, value) for about, value in latest.items() if value)


@dataclass(frozen=True)
class Answers:
    """Holds the answers about one file. What is empty is left to the reader."""

    target: str = PLAYS
    """This is the role or the name by which an answer addresses the file."""
    columns: Mapping[str, str] = field(default_factory=dict)
    header: str = ""
    sheet: str = ""
    encoding: str = ""
    time_format: str = ""
    events: Mapping[str, str] = field(default_factory=dict)

    def over(self, other: Answers) -> Self:
        """Returns a copy that has another file's answers wherever these have none."""
        return replace(self, **{q: getattr(self, q) or getattr(other, q) for q in QUESTIONS})


@dataclass(frozen=True)
class Guidance:
    """Holds the answers about all files."""

    answers: tuple[Answers, ...] = ()
    min_seconds: float = MIN_SECONDS

    @classmethod
    def of(
        cls, given: Mapping[str, Any], min_seconds: float = MIN_SECONDS, role: str = PLAYS
    ) -> Self:
        """Reads answers that are given by question. Those that name no file are about `role`."""
        found: dict[str, dict[str, Any]] = {}
        for question, texts in given.items():
            expect_among(question, QUESTIONS, "option")
            for target, key, value in (_split(question, own) for own in as_texts(question, texts)):
                said = found.setdefault(role if target == PLAYS else target, {})
                said[question] = (
                    said.get(question, {}) | {key: value} if question in KEYED else value
                )
        return cls(tuple(Answers(target, **found[target]) for target in sorted(found)), min_seconds)

    def about(self, target: str) -> Answers:
        return next((own for own in self.answers if own.target == target), Answers(target))


def target_for(file_name: str) -> str:
    """Returns a file's name as answers give it."""
    return re.sub(r"[:=%]", "_", file_name).strip()
