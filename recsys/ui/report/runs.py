"""Saves a run, and compares two saved runs."""

from dataclasses import replace

import streamlit as st

from recsys.errors import SonglabError
from recsys.present import changes as shown
from recsys.saved import runs as saved
from recsys.saved.changes import compare_runs
from recsys.study import visitor
from recsys.study.study import Study
from recsys.ui.page import Page
from recsys.ui.state import ReportState
from recsys.ui.tab import Tab
from recsys.ui.widgets import button, errors_shown, guarded, remembered, select, show, table, toggle

MAIN_FIGURES = ("hit_rate_at_10", "artists_per_list")


def saving(page: Page) -> None:
    tab, state = page.tab, page.tab.state(ReportState)
    about = "It keeps the settings, and each listener's ID, results and top 20, on the server."
    if tab.origin == "upload":
        about += " That holds for uploaded data too, and every visitor can then see the run."
    show("heading", "Save this run", about)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        remembered(st.text_input, "Name", state, "run_name", max_chars=64, width=280)
        label = "Saving…" if state.is_saving else "Save"
        button(label, lambda: setattr(state, "is_saving", True), key="run-save", type="primary")
    with errors_shown():
        if state.is_saving:
            _save(page)


def _save(page: Page) -> None:
    """Saves the run that the button asked for, under the name as typed, once it is scored."""
    state, name = page.tab.state(ReportState), page.tab.state(ReportState).run_name.strip()
    state.is_saving = False
    saved.check_name(name)
    evaluation, failures = page.poll_evaluation(page.run.scoring, page.run.contenders)
    if failures or not page.run.contenders:
        raise SonglabError(failures[0] if failures else "Choose a method in the sidebar.")
    if len(evaluation.results) < len(page.run.contenders):
        state.is_saving = True
        return
    try:
        saved.save_run(replace(evaluation, origin=page.run.study), name)
    except OSError as error:
        raise SonglabError(f"The run could not be saved: {error.strerror or error}.") from error
    state.run_name, state.before, state.after = "", None, name
    st.toast("The run was saved.")
    st.rerun()


def side_by_side(page: Page) -> None:
    state, names = page.tab.state(ReportState), saved.names()
    if not names:
        return
    show("heading", "Saved runs")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        after = select("Run", names, state, "after")
        others = [name for name in names if name != after]
        before = select("Against", others, state, "before", placeholder="Save another")
        button(
            "Rerun on the open data",
            guarded(lambda: _rerun(page.tab, after)),
            help="Take over its methods, split and rules.",
        )
    if before:
        _changes(page, before, after)
    runs = saved.saved_runs()
    listed = runs.assign(
        saved=runs["saved"].str.replace("T", " ").str[:16],
        users=runs["users"].map("{:,}".format),
        best=runs["best"] + runs.pop("problem"),
        value=runs["value"].map("{:.4f}".format, na_action="ignore").fillna(""),
    )
    headings = ["Name", "Saved (UTC)", "Data", "Listeners", "Best", "Judged by", "Figure"]
    show("heading", "All of them")
    table("runs", listed[runs.columns.drop("map")].set_axis(headings, axis=1), runs, text_columns=3)


def _changes(page: Page, before: str, after: str) -> None:
    changes = compare_runs(before, after)
    show("paragraph", shown.summary(changes))
    if len(changes.differences):
        show("heading", "What differs")
        differences = changes.differences.set_axis(["What", "Before", "After"], axis=1)
        table("differences", differences, text_columns=3)
    else:
        show("note", "The data and the settings are the same.")
    if len(changes.figures):
        about = "In brackets are 95% intervals, paired where the listeners are the same."
        show("heading", "The figures", "" if changes.not_comparable else about)
        every = toggle("Every figure", page.tab.state(ReportState), "every_figure")
        only = () if every else (changes.metric, *MAIN_FIGURES)
        table("changes", shown.figures(changes, only), changes.figures, 2)
    if len(lists := shown.lists(changes)):
        show("heading", "The lists")
        table("lists-kept", lists, changes.lists)


def _rerun(tab: Tab, name: str) -> None:
    values = saved.load_run(name).lasting_values()
    values = {n: v for n, v in values.items() if n not in Study.names_of_data()}
    study, problems = visitor.admit(tab.study, values, tab.start)
    tab.choose(study)
    tab.errors += [f"Part of the run was not taken over. {problem}" for problem in problems]
    st.toast("Its settings are in use. Save the run to compare it.")
