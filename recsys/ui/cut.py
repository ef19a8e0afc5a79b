"""Lets the visitor choose how the data is split, and where a log is cut."""

from functools import partial

import streamlit as st

from recsys.dates import day_and_time, short_iso_time, to_seconds
from recsys.engine.loading import profiling
from recsys.study.declared import RANDOM
from recsys.ui.page import Page
from recsys.ui.waiting import LONG_PATIENCE
from recsys.ui.widgets import bound, controls


def how_to_split(page: Page) -> None:
    """Offers the ways of splitting that the data allows, with the default first."""
    tab, study = page.tab, page.tab.study
    ways = ["time", *RANDOM] if page.has_times or study.split_by == "time" else list(RANDOM)
    if study.target == "radio":
        ways = ["time"]
    elif study.splitter.use in ("given", "releases"):  # Whole listeners or songs are held out.
        ways.remove("row")
    param, way = study.param("split_by"), ways[0] if study.split_by == "auto" else study.split_by
    at_random = {"given": "The listeners, at random", "releases": "The songs, at random"}
    labels = {**param.options, "user": at_random.get(study.splitter.use, param.options["user"])}
    bound(
        st.selectbox,
        param.label,
        list(dict.fromkeys([*ways, way])),
        key="split.split_by",
        value=way,
        on_change=lambda way: tab.change({"split_by": "auto" if way == ways[0] else way}),
        format_func=labels.get,
        filter_mode=None,
        help=param.help,
    )
    if way == "time" and not study.test:
        slider(page, "split.cut")
    elif not study.test:
        controls(study, tab.change, "split", ["holdout"])


def slider(page: Page, key: str) -> None:
    """Draws the cut's slider, which must also be there to mend a cut that fails."""
    study, data = page.tab.study, page.data
    cut = page.split.cut if page.split else study.splitter.cut
    if data is None or cut is None:
        return
    if not (profile := page.poll(profiling(data), patience=LONG_PATIENCE)):
        return
    starts = [] if profile.over_time is None else profile.over_time["start"].tolist()
    stops = sorted({*(time for time in starts if _can_cut(page, time)), cut})
    if len(stops) > 1:
        bound(
            st.select_slider,
            "The cut",
            stops,
            key=key,
            value=cut,
            on_change=partial(move, page),
            format_func=partial(day_and_time, is_date=data.has_dates),
            help="The methods learn from the plays before it, and are scored on those after.",
        )


def _can_cut(page: Page, time: int) -> bool:
    events, until = page.run.data.events, page.tab.study.until
    is_in_time = not until or time < to_seconds(until, "until")
    return events is not None and events.span[0] < time <= events.span[1] and is_in_time


def move(page: Page, time: int) -> None:
    if _can_cut(page, time):
        page.tab.change({"cut": short_iso_time(time)})
