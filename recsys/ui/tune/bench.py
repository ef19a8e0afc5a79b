"""Draws Tune's sliders, list and sweeps. All of them use splits of the training data alone."""

import numpy as np
import pandas as pd
import streamlit as st

from recsys.engine import validation
from recsys.engine.scoring import listener_to_show
from recsys.evaluation.contenders import Contender, line_up
from recsys.evaluation.listener import Listener
from recsys.evaluation.result import estimate, paired
from recsys.methods.method import Method
from recsys.present import charts
from recsys.study.link import MOST_RUNS
from recsys.ui.compare import lists
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.state import TuneState
from recsys.ui.tune.origin import is_tuned
from recsys.ui.widgets import button, controls, lead, literal, select, show


class Bench:
    """Holds the method being tuned, whose draft settings reach other pages only when applied."""

    def __init__(self, page: Page) -> None:
        self.page, self.tab, self.state = page, page.tab, page.tab.state(TuneState)
        page.need(page.run.splitting_for_validation())
        self.validation, study = page.run.validation, page.tab.study
        self.tunable = {
            name: method
            for name, method in study.settings.items()
            if page.offers(method) and method.params() and method.serves(study.target)
        }
        chosen = line_up(method for method in study.methods if method.name in self.tunable)
        first = next((c.name for c in sorted(chosen, key=lambda c: c.is_simple)), None)
        wanted = self.state.method if self.state.method in self.tunable else None
        self.name = wanted or first or next(iter(self.tunable))

    @property
    def start(self) -> Method:
        return self.tab.study.settings[self.name]

    @property
    def draft(self) -> Method:
        return self.state.drafts.get(self.name, self.start)

    @property
    def contender(self) -> Contender:
        return line_up([self.draft])[0]

    def try_out(self, method: Method) -> None:
        self.state.drafts[method.name], self.state.method = method, method.name

    def apply(self, method: Method) -> None:
        if is_tuned(self.tab, method):
            self.tab.choose(self.tab.study.with_tuned(method))
        self.tab.apply(method)
        st.toast(f"Applied. Every page now uses these settings for {literal(method.label)}.")
        self.state.drafts.pop(method.name, None)
        self.state.method = method.name

    def undo(self) -> None:
        self.state.drafts.pop(self.name, None)

    def pin(self) -> None:
        if self.draft not in self.tab.view.runs:
            if is_tuned(self.tab, self.draft):
                self.state.tuned_pins.add(self.draft)
            self.tab.look(runs=(*self.tab.view.runs, self.draft)[-MOST_RUNS:])
        self.tab.look(section="pins")

    def values(self, method: Method) -> np.ndarray | None:
        return self.page.poll(validation.validating(self.validation, method))


def answer(bench: Bench) -> None:
    now, before = bench.values(bench.draft), bench.values(bench.start)
    sentence = f"Validating {bench.draft.label}…"
    detail = "Validation hides part of the training data. The test data plays no part on this page."
    if now is not None:
        (mean, low, high), noun = estimate(now), bench.validation.noun
        sentence = (
            f"{bench.draft.label} has a validation {noun} of {mean:.4f} ({low:.4f} to {high:.4f})"
        )
        if before is not None and bench.draft != bench.start:
            change, verdict = paired(now, before), "no clear difference"
            if change.is_clear:
                verdict = "clearly better" if change.estimate.mean > 0 else "clearly worse"
            sentence += f": {change.estimate.mean:+.4f} from the starting point, {verdict}"
        sentence += "."
    lead(sentence, detail)


def sliders(bench: Bench) -> None:
    changed = bench.draft != bench.start
    labels = {name: method.label for name, method in bench.tunable.items()}
    select("Method to tune", labels, bench.state, "method", default=bench.name)
    with st.container(horizontal=True, gap="xsmall"):
        button(
            "Apply",
            lambda: bench.apply(bench.draft),
            type="primary",
            disabled=not changed,
            help="Use these settings on every page.",
        )
        button("Pin", bench.pin, help="Keep this run, to come back to or to compare.")
        button("Undo", bench.undo, disabled=not changed)

    def change(values: dict[str, object]) -> None:
        bench.try_out(bench.draft.with_values(values))

    controls(bench.draft, change, f"tune.{bench.name}", bench.page.sliders_of(bench.draft))


def one_list(bench: Bench) -> None:
    page, scoring = bench.page, bench.validation
    user = page.tab.view.user
    if user is None or scoring.split.test.find_user(user) < 0:
        user = page.need(listener_to_show(scoring, bench.start))
    listener = Listener.of(scoring.split, user)
    show("note", f"The list of listener {user}. Its hits are validation songs.")
    show("lists", [lists.followed(page, listener, bench.contender, scoring, bench.state.seen)])


def sweep(bench: Bench) -> None:
    draft = bench.draft
    params = {
        name: draft.param(name) for name in bench.page.sliders_of(draft) if draft.applies(name)
    }
    labels = {name: param.label for name, param in params.items()}
    name = select(
        "Parameter to sweep", labels, bench.state, "swept", default=None, placeholder="Choose one"
    )
    if name is None:
        show("note", "Tries values across a slider's range, with the others as they stand.")
        return
    show("note", params[name].help)
    tasks = validation.sweep(bench.validation, draft, name)
    if points := bench.page.in_turn(tasks):
        curve = pd.concat(points, ignore_index=True)
        values, now = curve.pop("setting").tolist(), getattr(draft, name)
        marks, best = {now: "current"}, now
        if len(points) == len(tasks) > 1:  # Until then, any value may turn out the highest.
            figures = dict(zip(values, curve["value"], strict=True))
            best = max([now, *values], key=figures.__getitem__)  # A tie goes to the current one.
            marks[best] = "highest, current" if best == now else "highest"
        curve.insert(0, "setting", [params[name].show(value) for value in values])
        curve["mark"] = [marks.get(value, "") for value in values]
        chart(
            "sweep",
            charts.sweep,
            curve,
            params[name].label,
            bench.validation.noun,
            bench.contender.colour,
        )
        if best != now:
            label = f"Apply the highest: {literal(params[name].show(best))}"
            button(label, bench.apply, draft.with_values({name: best}))
