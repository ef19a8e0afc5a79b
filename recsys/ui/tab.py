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
from recsys.study.slots import Slot
from recsys.study.study import Study
from recsys.study.versions import FileName
from recsys.ui import own
from recsys.ui.server import collect_soon
from recsys.ui.state import CHOICES, CompareState, Field, Peers, ReportState, TuneState, Upload
from recsys.ui.trail import Trail
from recsys.ui.value import TabValue

STEP = "at"
"""Under this name, the address has the mark of a value that only this tab can return to."""


class Tab:
    """Holds a tab's value in parts that pages can change, and what else its pages remember.

    `value` gathers the parts, and `return_to` replaces them all. So a link, a reload, Back and
    Forward are one and the same way in.
    """

    def __init__(self, launch: Launch, query: link.Query) -> None:
        self.store, self.start = launch.store, launch.start.watched()
        self.study, self.view = self.start, link.View()
        self._states: dict[type, Any] = {}
        self.made_for: dict[FileName, Hashable] = {}
        """This maps each file of outside lists to the key of the training plays it was made for."""
        self.lost: frozenset[str] = frozenset()
        self.uploads: dict[str, Any] = {}
        """These are the uploaded data files, by role, whether they are open or not."""
        self.search: Task[bool] | None = None
        """The running auto-tune goes on while the visitor is on other pages."""
        self.errors: list[str] = []
        self.notices: list[str] = self.start.answers_lost_since(launch.start)
        """These cautions go to the top of the page. Like the errors, each is shown once."""
        self.is_going_home = False
        """This says whether the next run turns to the home page, which shows a listener's lists."""
        self.unoffered: dict[Field, str] = {}
        """These choices were not among their widgets' options in this run, with their labels."""
        self._given: Mapping[Field, Any] = {}
        self._trail = Trail()
        self.return_to(query)

    @property
    def value(self) -> TabValue:
        """This is all that the tab holds now. Later changes leave it as it is."""
        blank = {kind: kind() for kind in self._states}
        choices = {}
        for kind, name in CHOICES:
            if kind in blank:
                chosen = getattr(self._states[kind], name)
                if chosen != getattr(blank[kind], name):
                    choices[kind, name] = _detached(chosen)
        return TabValue(self.study, self.view, choices, self.lost, dict(self.made_for))

    def address(self) -> link.Query:
        """Returns the query that leads back to the tab's value, as far as any query can."""
        self.lost -= self.value.held
        value = self.value
        query = value.to_query(self.start)
        return query | {STEP: [self._trail.mark_of(value)]} if value.held else query

    def return_to(self, query: link.Query) -> None:
        """Takes the value that an address stands for. Work that was started goes on."""
        before, tuning, saving = self.study, self.state(TuneState), self.state(ReportState).saving
        value = self._trail.return_to(query.get(STEP, [""])[-1]) or self._linked(query)
        answered = {**before.recall.answered, **value.study.recall.answered}
        self.study = replace(value.study, recall=replace(value.study.recall, answered=answered))
        self.view, self.lost, self.made_for = value.view, value.lost, dict(value.made_for)
        self._states = {}
        for (kind, name), chosen in value.choices.items():
            setattr(self.state(kind), name, _detached(chosen))
        if _data(self.study) != _data(before):
            self._release(before)
        else:
            self.state(TuneState).search = tuning.search or self.state(TuneState).search
            self.state(TuneState).tuned_pins = tuning.tuned_pins
        self.state(ReportState).saving = saving
        if self.origin == "upload":
            files = {role: getattr(self.study, role) for role in sources.DATA_FILES}
            self.uploads = {role: file for role, file in files.items() if file}

    def _linked(self, query: link.Query) -> TabValue:
        """Returns the value that a link gives, and says what of the link is not used."""
        value, problems = TabValue.from_query(query, self.start)
        self.errors += [f"Part of the link was ignored. {problem[:300]}" for problem in problems]
        self._given = value.choices
        study = value.study.without_idle_answers().watched()
        if study != value.study:
            self.notices.append("Answers about a file that is not open are not used.")
        made_for = _ties(study)
        if "lists" not in query:
            made_for |= _ties(self.start)
            self._say_left_out([file for file in self.start.lists if file not in study.lists])
        made_for = {file: self.made_for.get(file, key) for file, key in made_for.items()}
        return replace(value, study=study, made_for=made_for)

    def drop_unoffered(self) -> None:
        """Clears the choices that a finished page does not offer, and names those from a link."""
        for (kind, name), label in self.unoffered.items():
            if self._given.get((kind, name)) == getattr(self.state(kind), name):
                self.notices.append(f"The link's choice for “{label}” is not on offer here.")
            self._clear(kind, name)

    def _clear(self, kind: type, name: str) -> None:
        setattr(self.state(kind), name, getattr(kind(), name))

    def do_without(self, kinds: frozenset[str]) -> None:
        """Stops naming these things as lost."""
        self.lost -= kinds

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
        others = [other for other in self.answers_for(slot) if other.target != answers.target]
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

    def choose(self, study: Study) -> None:
        """Turns to another Study. With other data, it lets go of all that belonged to the old."""
        before = self.study
        held = self.value.held if study is not before else frozenset()
        self.study = study.watched()
        self.made_for = self.made_for | {
            file: key for file, key in _ties(self.study).items() if file not in self.made_for
        }
        self.settle_lists(before)
        self._drop_lapsed_drafts(before)
        if self.study.listener_info != before.listener_info and own.LISTENERS in held:
            self._forget_names_from(own.LISTENERS)
        if self.study.baseline != before.baseline:
            self.lost -= {own.BASELINE}
        if _data(self.study) != _data(before):
            self._let_go(before)
            if left := held - self.value.held - {own.DATA, own.BASELINE}:
                self.notices.append(f"The data has changed, so {own.named(left)} stayed behind.")

    def _drop_lapsed_drafts(self, before: Study) -> None:
        """Drops Tune's moved sliders for each method whose settings have changed."""
        drafts = self.state(TuneState).drafts
        for name in list(drafts):
            if self.study.settings[name] != before.settings[name]:
                del drafts[name]

    def _let_go(self, before: Study) -> None:
        self._release(before)
        self._states = {}
        self.look(**dict.fromkeys(link.IDS), score_all=False, seeds=())
        if self.study.plays != before.plays:
            self.look(read_all=False)
            self.lost -= {own.DATA, own.HISTORY, own.EDITS, own.SEARCH}

    def _release(self, before: Study) -> None:
        """Ends the work on the data of an earlier Study, and frees an upload's results."""
        memory, self.search = self.store.memory, None
        if token := sources.upload_token(before):
            memory.forget(token)
        if token := sources.upload_token(self.study):
            weakref.finalize(self, memory.forget, token)

    def _forget_names_from(self, upload: str) -> None:
        """Clears the choices that may name an upload that has gone, lest they reach the address."""
        for (kind, name), chosen in self.value.choices.items():
            if upload in CHOICES[kind, name].may_name and chosen not in self.study.settings:
                self._clear(kind, name)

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
        self._trail.forget_uploaded_data()
        collect_soon()
        if self.origin == "upload":
            self.open_start()

    def settle_lists(self, before: Study) -> None:
        """Lets just those lists take part that were given for the current training data."""
        with suppress(SonglabError):
            now = sources.training_plays(self.study) if self.made_for else None
            valid = [file for file, key in self.made_for.items() if key == now]
            self._say_left_out([f for f in before.lists if f in self.made_for and f not in valid])
            if tuple(valid) != self.study.lists:
                self.study = self._with_lists(valid).watched()
        if any(isinstance(file, File) and file not in self.study.lists for file in before.lists):
            self._forget_names_from(own.LISTS)
            self._drop_names_of_absent_lists()

    def _drop_names_of_absent_lists(self) -> None:
        """Takes the names of lists that have left out of the Study, before they reach a link."""
        study = self.study
        if any(isinstance(file, File) for file in study.lists):
            return  # Links still hide such names, and the page drops those that are absent.

        def is_here(name: str) -> bool:
            return any(versions.name_of(f).lower().startswith(name.lower()) for f in study.lists)

        self.study = replace(study, trust=list(filter(is_here, study.trust)))
        name = study.baseline.partition(",")[0]
        if name and name not in study.settings and not is_here(name):
            self.drop_baseline()

    def drop_baseline(self) -> None:
        name = self.study.baseline[:80]
        self.notices.append(f"“{name}” is not here, so the advice has no baseline.")
        self.study = replace(self.study, baseline="")

    def _with_lists(self, lists: list[FileName]) -> Study:
        return self.study.with_values({"lists": lists, "trust": self.study.trust})

    def _say_left_out(self, lists: list[FileName]) -> None:
        self.notices += [
            f"The lists in {versions.name_of(file)} were made for another split, so they are left "
            "out until you go back to it."
            for file in lists
        ]

    def add_lists(self, file: FileName) -> None:
        """Adds a file of lists, in place of any that has its name."""
        name = versions.name_of(file)
        self.made_for = {f: key for f, key in self.made_for.items() if versions.name_of(f) != name}
        others = [other for other in self.study.lists if other in self.made_for]
        self.choose(self._with_lists([*others, file]))

    def remove_lists(self, file: FileName) -> None:
        self.made_for.pop(file, None)
        self.settle_lists(self.study)

    def look(self, **view: Any) -> None:
        self.view = replace(self.view, **view)

    def look_at(self, user: str | None, edits: dict[str, int] | None = None) -> None:
        """Turns to a listener. Edits without a user are a new listener's history."""
        compare = self.state(CompareState)
        compare.is_new_listener = user is None and edits is not None
        if user != self.view.user:
            compare.step = 1
        if not compare.is_new_listener:
            self.look(user=user)
        self.look(neighbour=None)
        self.lost -= {own.HISTORY, own.EDITS}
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


def _detached(chosen: object) -> object:
    """Copies a dict, which is the one kind of choice that pages change in place."""
    return dict(chosen) if isinstance(chosen, dict) else chosen


def _ties(study: Study) -> dict[FileName, Hashable]:
    """Maps each of a Study's files of lists to the key of its training plays."""
    with suppress(SonglabError):  # The page reports a file that has gone.
        return {file: sources.training_plays(study) for file in study.lists}
    return {}


def _data(study: Study) -> tuple[object, ...]:
    """Returns a value that is equal for Studies which read the same data."""
    files = (getattr(study, role) for role in sources.DATA_FILES)
    return (*files, sources.data_guidance(study), study.sampling, study.items)
