"""Saves a run in the background, with the settings that were in use at the click."""

from dataclasses import replace

import streamlit as st

from recsys.engine.evaluation import Evaluation
from recsys.engine.run import Run
from recsys.errors import SonglabError
from recsys.runtime.tasks import Task, Work
from recsys.saved import runs as saved
from recsys.saved.run_names import MOST_CHARACTERS
from recsys.ui.page import Page
from recsys.ui.state import ReportState
from recsys.ui.widgets import button, guarded, remembered, show


def form(page: Page) -> None:
    tab, state = page.tab, page.tab.state(ReportState)
    _follow(page)
    about = "It keeps the settings, and each listener's ID, results and top 20, on the server."
    if tab.origin == "upload":
        about += " That holds for uploaded data too, and every visitor can then see the run."
    show("heading", "Save this run", about)
    is_busy = state.saving is not None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        remembered(st.text_input, "Name", state, "run_name", max_chars=MOST_CHARACTERS, width=280)
        button(
            "Saving…" if is_busy else "Save",
            guarded(lambda: _begin(page)),
            key="run-save",
            type="primary",
            disabled=is_busy,
        )
    if is_busy:
        show(
            "note", "It will have the settings from when you pressed Save. You need not wait here."
        )


def _begin(page: Page) -> None:
    tab, state, drawn = page.tab, page.tab.state(ReportState), page.run.study
    if state.saving:  # This is the second half of a double click.
        return
    name = saved.check_name(state.run_name.strip())
    # The tab may be a change ahead of the page, but only the page knows the samples of large data.
    run = Run(replace(tab.study, listeners=drawn.listeners, sample=drawn.sample), tab.store)

    def save(_: Work) -> str:
        # It reports no progress, which is where a job that nobody waits for would be stopped.
        if not run.contenders:
            raise SonglabError("Choose a method in the sidebar.")
        evaluation = Evaluation.run(run.store, run.scoring, run.contenders, run.study)
        return saved.save_run(evaluation, name).name

    state.saving = page.start(Task("Saving the run", save, is_kept=False))


def _follow(page: Page) -> None:
    """Waits for the run that is being saved, and says how that has ended."""
    state = page.tab.state(ReportState)
    if (job := state.saving) is None:
        return
    if not job.finished.is_set():
        page.waiting[job.key] = job
        return
    state.saving = None
    if job.error:
        page.tab.errors.append(f"The run was not saved. {job.error.problem}")
    else:
        state.run_name, state.before, state.after = "", None, job.value
        st.toast("The run was saved.")
