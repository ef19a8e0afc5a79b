"""Lists the saved runs, compares two of them, and lets the visitor rename or delete one."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import streamlit as st

from recsys.errors import SonglabError
from recsys.present import changes as shown
from recsys.saved import runs as saved
from recsys.saved.changes import compare_runs
from recsys.saved.run_names import MOST_CHARACTERS, composed
from recsys.ui.page import Page
from recsys.ui.report.rerun import take_over
from recsys.ui.state import ReportState
from recsys.ui.widgets import (
    button,
    errors_shown,
    guarded,
    remembered,
    select,
    show,
    table,
    toggle,
)

MAIN_FIGURES = ("hit_rate_at_10", "artists_per_list")


def saved_runs(page: Page) -> None:
    runs = saved.saved_runs()
    if runs.empty:
        return
    if readable := runs["name"][runs["problem"] == ""].tolist():
        with errors_shown():
            _side_by_side(page, readable)
    _listing(runs)
    panel = st.expander("Rename or delete a run", key="panel-runs", on_change="rerun")
    if panel.open:
        with panel:
            _rename_or_delete(page, runs["name"].tolist())


def _side_by_side(page: Page, names: list[str]) -> None:
    state = page.tab.state(ReportState)
    show("heading", "Saved runs")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        after = select("Run", names, state, "after")
        others = [name for name in names if name != after]
        before = select("Against", others, state, "before", placeholder="Save another")
        button(
            "Rerun on the open data",
            guarded(lambda: take_over(page, after)),
            help="Take over its methods, split and rules.",
        )
    if before:
        _changes(page, before, after)


def _listing(runs: pd.DataFrame) -> None:
    listed = runs.assign(
        saved=runs["saved"].str.replace("T", " ").str[:16],
        data=runs["data"] + runs["problem"],
        users=runs["users"].map("{:,}".format).where(runs["problem"] == "", ""),
        value=runs["value"].map("{:.4f}".format, na_action="ignore").fillna(""),
    ).drop(columns=["map", "problem"])
    headings = ["Name", "Saved (UTC)", "Data", "Listeners", "Best", "Judged by", "Figure"]
    show("heading", "All of them")
    table("runs", listed.set_axis(headings, axis=1), runs, text_columns=3)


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


def _rename_or_delete(page: Page, names: list[str]) -> None:
    state = page.tab.state(ReportState)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = select("Which run", names, state, "edited", default=None, placeholder="Choose one")
        remembered(st.text_input, "New name", state, "new_name", max_chars=MOST_CHARACTERS)
        button("Rename", _rename, state, name, disabled=name is None)
        button("Delete…", setattr, state, "deleting", name, disabled=name is None)
    if state.refusal:
        show("notice", state.refusal, "error")
    if not page.waiting:  # Otherwise the next run would wipe it before it is read.
        state.refusal = ""
    if state.deleting != name:
        state.deleting = None
    if state.deleting:
        show("notice", f"Delete “{name}” for every visitor? This cannot be undone.", "caution")
        with st.container(horizontal=True):
            button("Yes, delete it", _delete, state, name, type="primary")
            button("Keep it", setattr, state, "deleting", None)


def _rename(state: ReportState, name: str) -> None:
    new_name = composed(state.new_name.strip())
    with _reported(state, "renamed"):
        saved.rename_run(name, new_name)
        for field in ("before", "after", "edited"):
            if getattr(state, field) == name:
                setattr(state, field, new_name)
        state.new_name = ""


def _delete(state: ReportState, name: str) -> None:
    state.deleting = state.edited = None
    with _reported(state, "deleted"):
        saved.delete_run(name)


@contextmanager
def _reported(state: ReportState, done: str) -> Iterator[None]:
    """Says that a run was renamed or deleted, or why not. The page's top may be out of sight."""
    try:
        yield
    except SonglabError as error:
        state.refusal = error.problem
    except OSError as error:
        state.refusal = f"The run could not be {done}: {error.strerror or error}."
    else:
        st.toast(f"The run was {done}.")
