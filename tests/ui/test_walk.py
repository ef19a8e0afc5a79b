"""A random walk through the app. What it shows is the library's answer, or the loss is named."""

import re
from dataclasses import replace

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

import recsys
from recsys.engine import launch
from recsys.engine.evaluation import Evaluation
from recsys.evaluation.contenders import with_yardsticks
from recsys.evaluation.listener import Listener
from recsys.formats import export
from recsys.present import advice
from recsys.ui import own
from recsys.ui.state import CompareState
from tests.visit import Visit

PLACES = [
    *[("compare", "")] * 3,
    *(("evaluate", view) for view in ("metrics", "sure", "whom", "example")),
    *(("explore", view) for view in ("songs", "radio", "neighbours")),
    ("scores", ""),
    ("tune", "list"),
    ("report", "lists"),
]
METHODS = ["popularity", "item-item", "user-user"]
SETTINGS = {
    "seed": [0, 1],
    "holdout": [0.2, 0.5],
    "k": [10, 500],
    "min_songs": [1, 10],
    "item-item.neighbours": [5, 200],
    "methods": [METHODS, METHODS[1:]],
}
LEFT_ALONE = {"Seeds", "Methods", "Method to tune", "Settings", "View", "Data"}
BUTTONS = (
    "Undo edits",
    "Remove",
    "Start from an empty history",
    "Open their lists",
    "Listener 1",
    "Go on without",
    "Apply",
    "Pin",
    "Reset all settings",
    "Set for shipping",
)
SECRET = "secret"
"""This is in the name of every upload, and in every name that an upload brings."""


def lists_in(page):
    sections = re.findall(r'<section class="sl-list" data-method="(.*?)"(.*?)</ol>', page, re.S)
    return {name: re.findall(r'data-song="(.*?)"', section) for name, section in sections}


class Walk(RuleBasedStateMachine):
    """Remembers what was shown at each address, as the judge of Back and of a reload."""

    def __init__(self, data):
        super().__init__()
        self.data, self.visit, self.history = data, Visit(), []

    def shown(self):
        visit = self.visit
        kinds = ("selectbox", "select_slider", "toggle", "button_group", "text_input")
        widgets = [(w.label, w.value) for kind in kinds for w in getattr(visit.app.main, kind)]
        return visit.lead, lists_in(visit.html), widgets

    @rule(place=st.sampled_from(PLACES))
    def go(self, place):
        self.visit.go_to(place[0]).view(place[1])

    @rule(name=st.sampled_from(list(SETTINGS)), which=st.integers(0, 1))
    def change_a_setting(self, name, which):
        self.visit.tab.change({name: SETTINGS[name][which]})
        self.visit.settle()

    @rule(which=st.integers(0, 30), option=st.integers(0, 30))
    def use_a_widget(self, which, option):
        main = self.visit.app.main
        widgets = [*main.selectbox, *main.select_slider, *main.toggle, *main.button_group]
        widgets = [w for w in widgets if w.label not in LEFT_ALONE and not w.disabled]
        widgets = [w for w in widgets if "#" in w.key and getattr(w, "options", True)]
        if widgets:
            widget = widgets[which % len(widgets)]
            if widget.type == "toggle":
                widget.set_value(not widget.value)
            else:
                _, _, values = self.visit.app.session_state[widget.key.rpartition("#")[0] + "#"]
                widget.set_value(values[option % len(values)])
            self.visit.settle()

    @rule(which=st.integers(0, 30))
    def press_a_button(self, which):
        buttons = [b for b in self.visit.app.button if b.label.startswith(BUTTONS)]
        if buttons := [button for button in buttons if not button.disabled]:
            buttons[which % len(buttons)].click()
            self.visit.run_once()
            self.visit.go_to(self.visit.page)  # The button may have led to another page.

    @rule(row=st.integers(0, 5))
    def choose_a_listener(self, row):
        self.visit.go_to("compare").set("number_input", "Row", row)

    @rule(song=st.integers(0, 300))
    def edit_the_history(self, song):
        tab = self.visit.go_to("compare").tab
        edits = {**(tab.state(CompareState).edits or {}), self.data.songs[song]: 2}
        tab.look_at(tab.view.user, edits)
        self.visit.settle()

    @rule(first=st.integers(0, 3))
    def upload_a_history(self, first):
        visit = self.visit.go_to("compare").set("toggle", "What if? Or your own history", True)
        songs = "\n".join(["song", *self.data.songs[first : first + 5]])
        visit.upload("Or use your own", f"{SECRET}.csv", songs)

    @rule()
    def upload_a_block_list(self):
        if not self.visit.tab.study.without:
            songs = "\n".join(self.data.songs[self.data.by_popularity[:10]])
            self.visit.open_panel("panel-rules").upload("Never the", f"{SECRET}.txt", songs)

    @rule(as_baseline=st.booleans())
    def upload_lists(self, as_baseline):
        song = self.data.songs[self.data.by_popularity[20]]
        rows = ["user,rank,song", *(f"{user},1,{song}" for user in self.data.users)]
        self.visit.go_to("data").upload("Lists made elsewhere", f"{SECRET}.csv", "\n".join(rows))
        self.visit.go_to("evaluate")
        if as_baseline:
            self.visit.set("selectbox", "What runs today", SECRET)

    @rule()
    def upload_listeners(self):
        if not self.visit.go_to("evaluate").view("whom").tab.study.listener_info:
            rows = [f"{user},{SECRET}-{at % 2}" for at, user in enumerate(self.data.users)]
            table = "\n".join([f"user,{SECRET}", *rows])
            self.visit.upload("A table of listeners", f"{SECRET}.csv", table)

    @rule()
    def upload_plays(self):
        visit = self.visit.go_to("data").view("upload")
        visit.upload("Plays", f"{SECRET}.txt", export.triplets(self.data)).go_to("compare")

    @rule(steps=st.integers(1, 6))
    def go_back_or_forward(self, steps):
        address, value, shown, tab = self.history[-min(steps + 1, len(self.history))]
        self.visit.back_to(address)
        self.check_return(value, shown, is_same_tab=tab is self.visit.tab)

    @rule()
    def reload(self):
        _, value, shown, _ = self.history[-1]
        self.visit = self.visit.reloaded()
        self.check_return(value, shown, is_same_tab=False)

    def check_return(self, value, shown, is_same_tab):
        visit = self.visit
        if is_same_tab or not value.held:
            assert visit.tab.value == value
            assert self.shown() == shown
        else:
            assert visit.tab.lost == value.held | value.lost

    @invariant()
    def what_is_shown_is_the_librarys(self):
        visit, tab = self.visit, self.visit.tab
        run, state = recsys.Run(tab.study, tab.store), tab.state(CompareState)
        assert SECRET not in str(visit.address)
        for kind in own.missed_on(visit.page.capitalize(), tab.lost):
            assert own.KINDS[kind].noun in visit.text
        if visit.page == "compare":
            user = "" if state.is_new_listener else tab.view.user
            assert visit.widget("text_input", "Listener ID, or its start").value == user
            history, shown = Listener.of(run.split, user, state.edits).history, lists_in(visit.html)
            assert list(shown) == [contender.name for contender in run.contenders]
            for contender in run.contenders:
                if not contender.is_outside:
                    model = contender.method.fit(run.split.train, seed=tab.study.seed)
                    expected = replace(model, rules=run.rules).list_of(history, tab.view.n)
                    assert shown[contender.name] == expected["song"].tolist()
        if visit.page in ("evaluate", "report"):
            field = with_yardsticks(run.contenders, run.split.train)
            verdict = Evaluation.run(run.store, run.scoring, field, run.study).verdict()
            assert visit.lead == advice.headline(verdict)
            assert " ".join(advice.why(verdict)) in visit.text
        self.history.append((visit.address, tab.value, self.shown(), tab))


def test_a_random_walk_never_shows_something_else_in_silence(files, data):
    launch.configure(launch.Launch(recsys.Study(plays=files[0], songs=files[2], methods=METHODS)))
    walks = max(settings().max_examples // 15, 1)
    short = settings(max_examples=walks, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Walk(data), settings=short)
