"""What to ship, and the report that says so."""

import secrets
from dataclasses import replace
from typing import Any

import streamlit as st

from recsys.errors import SonglabError
from recsys.evaluation.comparison import with_baseline, yardsticks_for
from recsys.present import findings
from recsys.present.decision import advice
from recsys.present.report import render
from recsys.study.declared import SECTIONS
from recsys.study.evaluation import Evaluation
from recsys.study.run import Run
from recsys.study.sources import name_of
from recsys.study.study import Study
from recsys.ui.lab import NotReadyError
from recsys.ui.page import Page
from recsys.ui.scripts import download
from recsys.ui.widgets import bound, controls, show

MOST_EXAMPLES = Study.options()["examples"].most_in_app


def answer(page: Page) -> None:
    lineup, experiment = with_baseline(page.contenders), page.experiment
    results, failures = page.results(experiment, lineup)
    bars = yardsticks_for(experiment.split)
    is_ready = len(page.results(experiment, bars)[0]) == len(bars)
    if is_ready and results and len(results) + len(failures) == len(lineup):
        evaluation, windows = Evaluation.of(experiment, lineup, results), None
        if (cuts := page.tab.study.windows) > 1:
            try:
                windows = experiment.backtests(evaluation.contenders, cuts, page.lab.need)
            except (NotReadyError, SonglabError):
                show("lead", findings.headline(evaluation))
                return
        show("lead", advice(evaluation, windows))
    else:
        show("lead", "The report is one HTML file that opens offline and prints well.")


def brief(page: Page) -> None:
    tab, study, data = page.tab, page.tab.study, page.run.data

    def option(name: str) -> dict[str, Any]:
        return {"key": name, "on_change": lambda value: tab.change({name: value})}

    def choose_examples(text: str) -> None:
        is_one_id = data.find_user(text.strip()) >= 0
        ids = [text] if is_one_id else text.split(",")
        tab.change(
            {"examples": [completed(user.strip()) for user in ids if user.strip()][:MOST_EXAMPLES]}
        )

    def completed(start: str) -> str:
        found = data.users_starting(start)
        return str(data.users[found[0]]) if len(found) and data.find_user(start) < 0 else start

    left, right = st.columns(2, gap="medium")
    with left:
        bound(st.text_input, "Title", value=study.title, max_chars=200, **option("title"))
        bound(
            st.text_area, "Your note", value=study.note, height=68, max_chars=5000, **option("note")
        )
        controls(study, tab.change, "report", ["identify"])
    with right:
        bound(
            st.text_input,
            "Example listeners",
            key="examples",
            value=", ".join(map(str, study.examples)),
            on_change=choose_examples,
            placeholder="IDs or their starts, with commas between. Or leave it to the report.",
        )
        bound(
            st.pills,
            "Sections",
            list(SECTIONS),
            value=list(study.sections),
            format_func=SECTIONS.__getitem__,
            selection_mode="multi",
            wrap=True,
            **option("sections"),
        )


def preview(page: Page) -> None:
    """The button only asks. So the file has all that was typed before the click."""
    state = page.tab.state.report
    st.button(
        "Making the report…" if state.ticket else "Download the report",
        key="report-download",
        type="primary",
        icon=":material/download:",
        on_click=lambda: setattr(state, "ticket", secrets.token_hex(8)),
    )
    try:
        report = page.lab.get(_without_unusable_lists(page).reporting(render))
    except SonglabError:
        state.ticket = ""
        raise
    if report:
        with st.container(border=True):
            st.iframe(report, height=900)
        if state.ticket:
            download("report.html", report, state.ticket, lambda: setattr(state, "ticket", ""))


def _without_unusable_lists(page: Page) -> Run:
    study, usable = page.scored.study, []
    for file in study.lists:
        try:
            page.lab.need(page.experiment.fit(page.lab.need(page.run.reading_lists(file))))
            usable.append(file)
        except SonglabError as error:
            show("notice", f"The report leaves out {name_of(file)}. {error.problem}", "caution")
    return Run(replace(study, lists=usable), page.tab.store, page.lab.need)
