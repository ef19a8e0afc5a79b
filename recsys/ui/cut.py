"""Choosing how data is split, and where a log is cut."""

from contextlib import suppress
from functools import partial

import streamlit as st

from recsys.errors import SonglabError
from recsys.moments import day_and_time, short_stamp, to_seconds
from recsys.study.declared import RANDOM
from recsys.ui.lab import NotReadyError
from recsys.ui.page import Page
from recsys.ui.widgets import bound, controls


def how_to_split(page: Page) -> None:
    """Only the ways that the data allows. The first of them is the default."""
    tab, study = page.tab, page.tab.study
    ways = ["time", *RANDOM] if page.has_times or study.split_by == "time" else list(RANDOM)
    param, way = study.param("split_by"), ways[0] if study.split_by == "auto" else study.split_by
    bound(
        st.selectbox,
        param.label,
        ways,
        key="split.split_by",
        value=way,
        on_change=lambda way: tab.change({"split_by": "auto" if way == ways[0] else way}),
        format_func=param.show,
        filter_mode=None,
        help=param.help,
    )
    if way == "time" and not study.test:
        slider(page, "split.cut")
    elif not study.test:
        controls(study, tab.change, "split", ["holdout"])


def slider(page: Page, key: str) -> None:
    with suppress(SonglabError, NotReadyError):
        study, data = page.tab.study, page.run.data
        periods = page.lab.need(page.run.profiling()).over_time
        cut = to_seconds(study.cut, "cut") if study.cut else page.run.split.cut
        if periods is None or cut is None:
            return
        stops = sorted({*(t for t in periods["start"].tolist() if _can_cut(page, t)), cut})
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
        page.tab.change({"cut": short_stamp(time)})
