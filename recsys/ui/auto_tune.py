"""The Tune page: searching for the best settings."""

import secrets
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import streamlit as st

from recsys.evaluation import tuning
from recsys.evaluation.comparison import line_up
from recsys.methods.base import Method
from recsys.present import charts, findings, tables
from recsys.ui.plot import chart
from recsys.ui.tune import Bench
from recsys.ui.widgets import remembered, show
from recsys.work import Progress

DURATIONS = {15: "15 s", 30: "30 s", 60: "1 min", 180: "3 min", 600: "10 min"}


@dataclass
class _Search:
    validation: tuple[object, ...]
    start: Method
    trials: list[tuning.Trial] = field(default_factory=list)


def panel(bench: Bench) -> None:
    tab, task = bench.tab, bench.tab.errands.get("tuning")
    if task and bench.lab.job(task).finished.is_set():
        bench.lab.get(tab.errands.pop("tuning"))
        task = None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seconds = remembered(
            st.selectbox,
            "Search for",
            list(DURATIONS),
            memory=tab.scratch,
            key="duration",
            default=30,
            format_func=DURATIONS.__getitem__,
            filter_mode=None,
        )
        if task:
            st.button("Stop", icon=":material/stop:", on_click=tab.cancel, args=("tuning",))
        else:
            st.button(
                "Start",
                icon=":material/play_arrow:",
                type="primary",
                on_click=_begin,
                args=(bench, seconds),
            )
    search = tab.scratch.get("search")
    if task:
        bench.lab.get(task)
        st.fragment(_search_so_far, run_every=1)(tab.scratch["search"])
    elif search and search.trials and search.validation == bench.validation.key:
        _search_so_far(search)
        best = tuning.best(search.trials).method
        if best == search.start:
            return show("paragraph", "Nothing beat the starting point by more than chance would.")
        show("paragraph", f"{tables.settings_text(best)}.")
        with st.container(horizontal=True):
            st.button("Apply the best", type="primary", on_click=bench.apply, args=(best,))
            st.button("Move the sliders there", on_click=bench.try_out, args=(best,))
    else:
        show("note", "Searches the sliders' ranges with Optuna, starting from where they stand.")


def _begin(bench: Bench, seconds: int) -> None:
    validation = bench.validation
    search = bench.tab.scratch["search"] = _Search(validation.key, bench.draft)

    def run(progress: Progress) -> bool:
        for trial in validation.search(search.start, seconds, progress):
            search.trials.append(trial)
        return True

    key = ("tuning", secrets.token_hex(8))
    bench.tab.errands["tuning"] = bench.lab.store.task(f"Tuning {search.start.label}", key, run)


def _search_so_far(search: _Search) -> None:
    if not (trials := list(search.trials)):
        return show("note", "The first trial is running…")
    maps = np.array([trial.map.mean for trial in trials])
    curve = pd.DataFrame(
        {"trial": np.arange(1, len(maps) + 1), "map": maps, "best": np.maximum.accumulate(maps)}
    )
    gain = f"from {maps[0]:.4f} to {tuning.best(trials).map.mean:.4f}"
    show("heading", f"{search.start.label}: {gain} in {findings.count(len(trials), 'trial')}")
    chart("auto-tune", charts.search_progress, curve, line_up([search.start])[0].colour)
