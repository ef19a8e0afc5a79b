"""Holds what one browser tab has chosen. Widgets show this state; they do not own it."""

import weakref
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from recsys.engine.launch import Launch
from recsys.errors import SonglabError
from recsys.formats.answers import QUESTIONS, Answers
from recsys.formats.columns.reading import UnreadableError
from recsys.formats.tables.unpack import File
from recsys.methods.method import Method
from recsys.runtime.tasks import Task
from recsys.study import link, sources, versions
from recsys.study.options import Group
from recsys.study.recall import Recall
from recsys.study.slots import Slot
from recsys.study.study import Study
from recsys.study.versions import FileName
from recsys.ui.server import collect_soon
from recsys.ui.state import CompareState, Peers, Upload


class Tab:
    """Holds a tab's Study, what it looks at, its uploads, and what its pages remember."""

    def __init__(self, launch: Launch, query: link.Query) -> None:
        self.store, self.start = launch.store, launch.start.watched()
        study, self.view, problems = link.from_query(query, self.start)
        self.study = study.without_idle_answers().watched()
        self._states: dict[type, Any] = {}
        self.uploads: dict[str, Any] = {}
        """These are the uploaded data files, by role."""
        self.made_for: dict[FileName, Hashable] = {}
        """This maps each file of outside lists to the key of the training plays it was made for."""
        self.search: Task[bool] | None = None
        """The running auto-tune goes on while the visitor is on other pages."""
        self.errors = _ignored(problems)
        self.notices: list[str] = self.start.answers_lost_since(launch.start)
        """These cautions go to the top of the page. Like the errors, each is shown once."""
        if self.study != study:
            self.notices.append("Answers about a file that is not open are not used.")
        self.is_going_home = False
        """This says whether the next run turns to the home page, which shows a listener's lists."""
        if "lists" not in query:
            self._tie_lists(self.start)
            self._say_left_out([file for file in self.start.lists if file not in self.study.lists])
        self._tie_lists(self.study)

    def state[S](self, kind: type[S]) -> S:
        """Returns what a page remembers, as a dataclass that starts anew with other data."""
        return self._states.setdefault(kind, kind())

    @property
    def origin(self) -> str:
        return sources.origin_of(self.study, self.start)

    def change(self, values: Mapping[str, object]) -> None:
        """Sets options. Other plays clear the filters, and the rules that name genres or files."""
        if "plays" in values and not self.study.has_plays(values["plays"]):
            values = {**Study().values_in(Group.FILTERS, Group.RULES), **values}
        self.choose(self.study.with_values(values))

    def set_option(self, name: str, value: object) -> None:
        self.change({name: value})

    def answer(self, answers: Answers) -> None:
        """Takes the answers about one of the Study's files."""
        self.choose(self.study.answering(answers))

    def answers_for(self, slot: Slot) -> list[Answers]:
        """Returns the answers that hold for files which are not part of the Study."""
        return self.study.recall.answers_for(slot)

    def answer_ahead(self, slot: Slot, answers: Answers) -> None:
        """Keeps the answers about a file that is not part of the Study, for when it is read."""
        others = [own for own in self.answers_for(slot) if own.target != answers.target]
        self.study = replace(self.study, recall=self.study.recall.noting(slot, [*others, answers]))

    def refused(self, slot: Slot, error: SonglabError) -> Upload:
        """Pairs files with their error and a preview, so that a wrong answer can be mended."""
        if not isinstance(error, UnreadableError):
            previews = list(slot.tables(self.answers_for(slot)).values())
            error = UnreadableError(error, previews[0]) if previews else error
        return Upload(slot, error)

    def follow_files(self) -> None:
        """Drops the answers and the lists that no longer hold, as a file has been rewritten."""
        self.start, study = self.start.watched(), self.study.watched()
        if study is not self.study:
            self.notices += study.answers_lost_since(self.study)
        self.choose(study)

    def return_to(self, query: link.Query) -> None:
        """Follows Back or Forward. An upload is in no link, and so stays as it is."""
        start, view, now = self.start, self.view, self.study
        uploads = {
            name: file
            for name in sources.SONG_SETS
            if isinstance(file := getattr(now, name), File) and name not in query
        }
        if is_upload := query.get("data") == ["upload"]:
            start = start.with_values({n: getattr(now, n) for n in Study.names_of_data()} | uploads)
            query = query | {"data": [""]}
        study, earlier, problems = link.from_query(query, start)
        if isinstance(now.listener_info, File) and study.has_plays(now.plays):
            uploads |= now.values_in(Group.BREAKDOWNS)
        study = replace(study, recall=Recall(now.recall.answered)).with_values(uploads)
        self.errors += _ignored(problems)
        self.choose(study)
        if not is_upload and earlier.user != view.user:
            self.look_at(earlier.user)
        ids = {name: getattr(view, name) for name in (*link.IDS, "seeds") if is_upload}
        self.view = replace(earlier, runs=view.runs, **ids)

    def choose(self, study: Study) -> None:
        """Turns to another Study. With other data, it lets go of all that belonged to the old."""
        before, self.study = self.study, study.watched()
        if _data(self.study) != _data(before):
            self._let_go(before)
        self._tie_lists(self.study)
        self.settle_lists(before)

    def _let_go(self, before: Study) -> None:
        memory = self.store.memory
        if token := sources.upload_token(before):
            memory.forget(token)
        if token := sources.upload_token(self.study):
            weakref.finalize(self, memory.forget, token)
        self._states, self.search = {}, None
        self.look(**dict.fromkeys(link.IDS), score_all=False, seeds=())
        if self.study.plays != before.plays:
            self.look(read_all=False)

    def open(self, files: Mapping[str, object]) -> None:
        """Turns to these data files, by role, and to no others."""
        self.change(dict.fromkeys(sources.DATA_FILES) | dict(files))

    def open_start(self) -> None:
        """Turns to the data that the app was started with, whose files bring their answers."""
        values = self.start.values_in(Group.DATA, Group.FILTERS, Group.RULES, Group.BREAKDOWNS)
        values = {name: value for name, value in values.items() if name not in QUESTIONS}
        self.change(values | {"test": self.start.test})

    def forget_uploads(self) -> None:
        self.uploads.clear()
        collect_soon()
        if self.origin == "upload":
            self.open_start()

    def _tie_lists(self, study: Study) -> None:
        with suppress(SonglabError):  # The page reports a file that has gone.
            for file in study.lists:
                self.made_for.setdefault(file, sources.training_plays(study))

    def settle_lists(self, before: Study) -> None:
        """Lets just those lists take part that were given for the current training data."""
        with suppress(SonglabError):
            now = sources.training_plays(self.study) if self.made_for else None
            valid = [file for file, key in self.made_for.items() if key == now]
            self._say_left_out([f for f in before.lists if f in self.made_for and f not in valid])
            if tuple(valid) != self.study.lists:
                self.study = self._with_lists(valid).watched()

    def _with_lists(self, lists: list[FileName]) -> Study:
        return self.study.with_values({"lists": lists, "trust": self.study.trust})

    def _say_left_out(self, lists: list[FileName]) -> None:
        self.notices += [
            f"The lists in {versions.name_of(file)} were made for another split, so they are left "
            "out until you go back to it."
            for file in lists
        ]

    def add_lists(self, file: FileName) -> None:
        for other in list(self.made_for):
            if versions.name_of(other) == versions.name_of(file):
                self.remove_lists(other)
        self.choose(self._with_lists([*self.study.lists, file]))

    def remove_lists(self, file: FileName) -> None:
        self.made_for.pop(file, None)
        self.settle_lists(self.study)

    def look(self, **view: Any) -> None:
        self.view = replace(self.view, **view)

    def look_at(self, user: str | None, edits: dict[str, int] | None = None) -> None:
        self.look(user=user)
        compare = self.state(CompareState)
        compare.edits, compare.why, compare.matched, compare.reason = edits, None, None, ""
        compare.own, compare.peers = None, None

    def compare(self, user: str, reason: str, peers: Peers | None = None) -> None:
        """Turns to a listener's lists, and says why. `peers` are those they are an example of."""
        self.look_at(user)
        compare = self.state(CompareState)
        compare.reason, compare.peers, self.is_going_home = reason, peers, True

    def show_methods(self, names: list[str]) -> None:
        self.change({"methods": [name for name in self.study.settings if name in names]})

    def apply(self, method: Method) -> None:
        """Takes over a method's settings, and adds it to the comparison."""
        self.choose(self.study.with_settings(method))
        if method.name not in self.study.method_names:
            self.show_methods([*self.study.method_names, method.name])


def _ignored(problems: list[str]) -> list[str]:
    return [f"Part of the link was ignored. {problem[:300]}" for problem in problems]


def _data(study: Study) -> tuple[object, ...]:
    """Returns a value that is equal for Studies which read the same data."""
    files = (getattr(study, role) for role in sources.DATA_FILES)
    return (*files, sources.data_guidance(study), study.sampling)
