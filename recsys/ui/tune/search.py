"""Starts, stops and shows the automatic search for a method's best settings."""

import streamlit as st

from recsys.engine import validation
from recsys.evaluation.contenders import line_up
from recsys.evaluation.metrics import METRICS
from recsys.evaluation.tuning import Trials
from recsys.present import charts, tables
from recsys.runtime.keys import key_of
from recsys.runtime.tasks import Task, Work
from recsys.ui.plot import chart
from recsys.ui.state import Search
from recsys.ui.tune.bench import Bench
from recsys.ui.widgets import button, select, show
from recsys.words import count

DURATIONS = {15: "15 s", 30: "30 s", 60: "1 min", 180: "3 min", 600: "10 min"}


def panel(bench: Bench) -> None:
    tab, task = bench.tab, bench.tab.search
    if task and bench.page.start(task).finished.is_set():
        ended, task, tab.search = task, None, None
        bench.page.poll(ended)  # This raises the error of a search that has failed.
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seconds = select("Search for", DURATIONS, bench.state, "seconds", filter_mode=None)
        if task:
            button("Stop", setattr, tab, "search", None, icon=":material/stop:")
        else:
            button("Start", _begin, bench, seconds, icon=":material/play_arrow:", type="primary")
    search = bench.state.search
    if task and search:
        bench.page.poll(task)
        if _is_about(search, bench):
            st.fragment(_search_so_far, run_every=1)(search)
        else:
            show("note", f"An earlier search is still running, for {search.start.label}.")
    elif search and search.trials and _is_about(search, bench):
        _search_so_far(search)
        best = search.trials.best.method
        if best == search.start:
            show("paragraph", "Nothing beat the starting point by more than chance would.")
            return
        show("paragraph", f"{tables.settings_text(best)}.")
        with st.container(horizontal=True):
            button("Apply the best", bench.apply, best, type="primary")
            button("Move the sliders there", bench.try_out, best)
    else:
        show("note", "Searches the sliders' ranges with Optuna, starting from where they stand.")


def _is_about(search: Search, bench: Bench) -> bool:
    return (search.validation, search.start.name) == (key_of(bench.validation), bench.name)


def _begin(bench: Bench, seconds: int) -> None:
    scoring = bench.validation
    search = bench.state.search = Search(key_of(scoring), bench.draft)

    def run(work: Work) -> bool:
        for trial in validation.search(work.store, scoring, search.start, seconds, work.progress):
            search.trials.append(trial)
        return True

    bench.tab.search = Task(f"Tuning {search.start.label}", run, is_kept=False)


def _search_so_far(search: Search) -> None:
    if not (trials := Trials(search.trials)):
        show("note", "The first trial is running…")
        return
    metric, colour = trials[0].metric, line_up([search.start])[0].colour
    curve = trials.table().rename(columns={metric: "value"})
    curve["best"] = curve["value"].where(curve["is_complete"], 0).cummax()
    gain = f"from {trials[0].score.mean:.4f} to {trials.best.score.mean:.4f}"
    show("heading", f"{search.start.label}: {gain} in {count(len(trials), 'trial')}")
    chart("auto-tune", charts.search_progress, curve, METRICS[metric], colour)
    if not curve["is_complete"].all():
        show("note", "Pale trials fell behind on a sample and stopped there, so they are rough.")
