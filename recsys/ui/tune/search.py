"""Searching for the best settings."""

import streamlit as st

from recsys.evaluation.comparison import line_up
from recsys.evaluation.tuning import Trials
from recsys.present import charts, tables
from recsys.runtime.progress import Progress
from recsys.runtime.tasks import errand
from recsys.ui.plot import chart
from recsys.ui.state import Search
from recsys.ui.tab import TUNING
from recsys.ui.tune.bench import Bench
from recsys.ui.widgets import remembered, show
from recsys.words import count

DURATIONS = {15: "15 s", 30: "30 s", 60: "1 min", 180: "3 min", 600: "10 min"}


def panel(bench: Bench) -> None:
    tab, task = bench.tab, bench.tab.errands.get(TUNING)
    if task and bench.page.lab.job(task).finished.is_set():
        bench.page.lab.get(tab.errands.pop(TUNING))
        task = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seconds = remembered(
            st.selectbox,
            "Search for",
            list(DURATIONS),
            state=bench.state,
            field="seconds",
            format_func=DURATIONS.__getitem__,
            filter_mode=None,
        )
        if task:
            st.button("Stop", icon=":material/stop:", on_click=tab.cancel, args=(TUNING,))
        else:
            st.button(
                "Start",
                icon=":material/play_arrow:",
                type="primary",
                on_click=_begin,
                args=(bench, seconds),
            )
    search = bench.state.search
    if task and search:
        bench.page.lab.get(task)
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
            st.button("Apply the best", type="primary", on_click=bench.apply, args=(best,))
            st.button("Move the sliders there", on_click=bench.try_out, args=(best,))
    else:
        show("note", "Searches the sliders' ranges with Optuna, starting from where they stand.")


def _is_about(search: Search, bench: Bench) -> bool:
    return (search.validation, search.start.name) == (bench.validation.key, bench.name)


def _begin(bench: Bench, seconds: int) -> None:
    validation = bench.validation
    search = bench.state.search = Search(validation.key, bench.draft)

    def run(progress: Progress) -> bool:
        for trial in validation.search(search.start, seconds, progress):
            search.trials.append(trial)
        return True

    bench.tab.errands[TUNING] = errand(f"Tuning {search.start.label}", run)


def _search_so_far(search: Search) -> None:
    if not (trials := Trials(search.trials)):
        show("note", "The first trial is running…")
        return
    curve = trials.table()
    curve["best"] = curve["map"].where(curve["is_complete"], 0).cummax()
    gain = f"from {trials[0].map.mean:.4f} to {trials.best.map.mean:.4f}"
    show("heading", f"{search.start.label}: {gain} in {count(len(trials), 'trial')}")
    chart("auto-tune", charts.search_progress, curve, line_up([search.start])[0].colour)
    if not curve["is_complete"].all():
        show("note", "Pale trials fell behind on a sample and stopped there, so they are rough.")
