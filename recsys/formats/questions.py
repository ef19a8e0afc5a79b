"""Words the questions that the reader asks where a file can be read in more than one way."""

import shlex
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from recsys.errors import SonglabError
from recsys.formats.answers import KEYED, QUESTIONS, spell_answer


class Reply(NamedTuple):
    """Holds one answer, such as that the column `plays` is "times"."""

    option: str
    value: str
    key: str = ""


class Question(NamedTuple):
    problem: str
    """This sentence says what is open."""
    likely: Sequence[Reply]
    """This answer is probably right."""
    otherwise: Sequence[Reply] = ()
    """This is the next most likely answer, if there is one."""


class QuestionError(SonglabError):
    """Holds all questions about one file. It ends with the likely answer to them all.

    `understood` has the fields of a `Preview` that are known so far, for a page to show.
    """

    def __init__(
        self, file: str, target: str, questions: Sequence[Question], **understood: Any
    ) -> None:
        self.file, self.target = file, target
        self.questions, self.understood = list(questions), understood
        self.likely = [reply for own in questions for reply in own.likely]
        problem = f"{file}: {' '.join(own.problem for own in questions)}"
        super().__init__(problem, self._advice(self._keywords), self._advice(self._flags))

    def _advice(self, spell: Callable[[Sequence[Reply]], str]) -> str:
        others = [spell(own.otherwise) for own in self.questions if own.otherwise]
        besides = f"Also possible: {'; '.join(others)}. " if others else ""
        return f"{besides}The likely answer is: {spell(self.likely)}"

    def _text(self, reply: Reply) -> str:
        return spell_answer(reply.option, self.target, reply.key, reply.value)

    def _flags(self, replies: Sequence[Reply]) -> str:
        latest = {(own.option, own.key): self._text(own) for own in replies}
        return " ".join(f"{QUESTIONS[key[0]]} {shlex.quote(text)}" for key, text in latest.items())

    def _keywords(self, replies: Sequence[Reply]) -> str:
        keywords: dict[str, Any] = {}
        for reply in replies:
            if reply.option in KEYED:
                key, _, value = self._text(reply).partition("=")
                keywords.setdefault(reply.option, {})[key] = value
            else:
                keywords[reply.option] = self._text(reply)
        return ", ".join(f"{option}={value!r}" for option, value in keywords.items())
