"""What one browser tab has chosen. Widgets show this state; they do not own it."""

import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from recsys.errors import SonglabError
from recsys.methods.method import Method
from recsys.runtime.memory import Key
from recsys.runtime.tasks import Task
from recsys.study import link, sources
from recsys.study.launch import Launch
from recsys.study.options import Group
from recsys.study.study import FileName, Study
from recsys.ui.state import State

TUNING = "tuning"
"""The name of auto-tune's errand."""


class Tab:
    def __init__(self, launch: Launch, query: link.Query) -> None:
        self.store, self.start = launch.store, launch.start
        self.study, self.view, problems = link.from_query(query, self.start)
        self.state = State()
        self.uploads: dict[str, Any] = {}
        """By role. Streamlit forgets an uploader's file on leaving the page."""
        self.made_for: dict[FileName, Key] = {}
        """Per file of lists made elsewhere, the training data that it was given for."""
        self.errands: dict[str, Task[Any]] = {}
        """Work that goes on while the visitor is on other pages."""
        self.errors = [f"Part of the link was ignored. {problem[:300]}" for problem in problems]
        self.notices: list[str] = []
        """Like the errors, each is shown once."""
        self.go_to: str | None = None
        """The page to turn to on the next run."""
        if "lists" not in query:
            self._tie_lists(self.start)
            self._say_left_out([file for file in self.start.lists if file not in self.study.lists])
        self._tie_lists(self.study)

    @property
    def origin(self) -> str:
        return sources.origin_of(self.study, self.start)

    def change(self, values: Mapping[str, object]) -> None:
        self.choose(self.study.with_values(values))

    def choose(self, study: Study) -> None:
        """Turn to another Study. With other data, let go of all that belonged to the old."""
        before, self.study = self.study, study
        if _data(study) != _data(before):
            self._let_go(before)
        self._tie_lists(study)
        self.settle_lists(before)

    def _let_go(self, before: Study) -> None:
        memory = self.store.memory
        if sources.origin_of(before, self.start) == "upload":
            memory.forget(sources.scope_of(before))
        if self.origin == "upload":
            weakref.finalize(self, memory.forget, sources.scope_of(self.study))
        self.state, self.view = State(), replace(self.view, user=None, score_all=False)
        if self.study.plays != before.plays:
            self.look(read_all=False)
        self.cancel(TUNING)

    def open(self, files: Mapping[str, object]) -> None:
        """Turn to these data files, by role, and to no others."""
        self.change(dict.fromkeys(sources.DATA_FILES) | dict(files))

    def open_start(self) -> None:
        self.change(self.start.values_in(Group.DATA) | {"test": self.start.test})

    def _tie_lists(self, study: Study) -> None:
        with suppress(SonglabError):  # The page reports a file that has gone.
            for file in study.lists:
                self.made_for.setdefault(file, sources.training_key(study))

    def settle_lists(self, before: Study) -> None:
        """Lists take part while the training data is that which they were given for."""
        with suppress(SonglabError):
            now = sources.training_key(self.study) if self.made_for else None
            valid = [file for file, key in self.made_for.items() if key == now]
            self._say_left_out([f for f in before.lists if f in self.made_for and f not in valid])
            self.study = replace(self.study, lists=valid)

    def _say_left_out(self, lists: list[FileName]) -> None:
        self.notices += [
            f"The lists in {sources.name_of(file)} were made for another split, so they are left "
            "out until you go back to it."
            for file in lists
        ]

    def add_lists(self, file: FileName, answers: Mapping[str, Sequence[str]]) -> None:
        for other in list(self.made_for):
            if sources.name_of(other) == sources.name_of(file):
                self.remove_lists(other)
        self.choose(replace(self.study.with_answers(answers), lists=[*self.study.lists, file]))

    def remove_lists(self, file: FileName) -> None:
        self.made_for.pop(file, None)
        self.settle_lists(self.study)

    def look(self, **view: Any) -> None:
        self.view = replace(self.view, **view)

    def look_at(self, user: str | None, edits: dict[str, int] | None = None) -> None:
        self.look(user=user)
        compare = self.state.compare
        compare.edits, compare.why, compare.matched = edits, None, None

    def cancel(self, errand: str) -> None:
        self.errands.pop(errand, None)

    def show_methods(self, names: list[str]) -> None:
        self.change({"methods": [name for name in self.study.settings if name in names]})

    def apply(self, method: Method) -> None:
        """Take over a method's settings, and show it."""
        self.choose(self.study.with_settings(method))
        if method.name not in self.study.method_names:
            self.show_methods([*self.study.method_names, method.name])


def _data(study: Study) -> tuple[object, ...]:
    return (*(getattr(study, role) for role in sources.DATA_FILES), sources.how_read(study))
