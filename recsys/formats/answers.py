"""What a user may say about how a file is read, where the file itself leaves it open.

An answer is text, as on the command line. It is about the plays, unless it starts with another
file's role or name and a colon: `songs:cp1251`, or `may.csv:user=2`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from recsys.errors import SonglabError, expect_among, wrong_kind

PLAYS = "plays"
LISTENERS = "listeners"
FILE_ROLES = (PLAYS, "test", "songs", "history", "lists", "only", "without", LISTENERS)
QUESTIONS = {
    "columns": "--column",
    "header": "--header",
    "sheet": "--sheet",
    "encoding": "--encoding",
    "time_format": "--time-format",
    "events": "--event",
}
KEYED = {"columns": "user=customer", "events": "share=ignore"}
"""The questions with an answer per key, and an example of one."""
MEANINGS = ("play", "skip", "dislike", "ignore")
MIN_SECONDS = 30
_TARGET = re.compile(r"([^:=%]+):(.*)", re.DOTALL)


def split_answer(question: str, text: str) -> tuple[str, str, str]:
    """The file that an answer is about, its key if it has one, and its value."""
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
    """From a dict, a flag, one text or several. A later answer replaces an earlier one.

    An empty answer takes one back.
    """
    if isinstance(given, Mapping) and question in KEYED:
        given = [f"{key}={value}" for key, value in given.items()]
    elif isinstance(given, bool) and question == "header":
        given = ["yes" if given else "no"]
    elif given is None or isinstance(given, str):
        given = [given or ""]
    if not isinstance(given, list | tuple) or not all(isinstance(text, str) for text in given):
        raise wrong_kind(given, question, f"text, as for {QUESTIONS[question]}, or a list of such")
    parts = [split_answer(question, text) for text in given if text]
    latest = {(target, key): value for target, key, value in parts}
    return tuple(spell_answer(question, *about, value) for about, value in latest.items() if value)


@dataclass(frozen=True)
class Answers:
    """About one file. What is empty is left to the reader."""

    target: str = PLAYS
    """How a further answer would have to name the file."""
    columns: Mapping[str, str] = field(default_factory=dict)
    header: str = ""
    sheet: str = ""
    encoding: str = ""
    time_format: str = ""
    events: Mapping[str, str] = field(default_factory=dict)

    def over(self, other: Answers) -> Self:
        """With another file's answers wherever these have none."""
        return replace(self, **{q: getattr(self, q) or getattr(other, q) for q in QUESTIONS})


@dataclass(frozen=True)
class Guidance:
    """The answers about all files."""

    texts: Mapping[str, Iterable[str]] = field(default_factory=dict)
    """By question."""
    min_seconds: float = MIN_SECONDS

    @classmethod
    def of(cls, given: Mapping[str, Any], min_seconds: float = MIN_SECONDS) -> Self:
        for question in given:
            expect_among(question, QUESTIONS, "option")
        return cls(
            {question: as_texts(question, own) for question, own in given.items()}, min_seconds
        )

    def retargeted(self, old: str, new: str) -> Self:
        """With the answers about one file given to another."""

        def moved(question: str, text: str) -> str:
            target, key, value = split_answer(question, text)
            return spell_answer(question, new if target == old else target, key, value)

        return replace(
            self, texts={q: [moved(q, text) for text in own] for q, own in self.texts.items()}
        )

    def about(self, target: str) -> Answers:
        found: dict[str, Any] = {question: {} for question in KEYED}
        for question, texts in self.texts.items():
            for own_target, key, value in (split_answer(question, text) for text in texts):
                if own_target == target and question in KEYED:
                    found[question][key] = value
                elif own_target == target:
                    found[question] = value
        return Answers(target, **found)


def target_for(file_name: str) -> str:
    """A file's name as answers give it."""
    return re.sub(r"[:=%]", "_", file_name).strip()
