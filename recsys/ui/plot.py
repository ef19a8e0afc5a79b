"""Shows a chart on a page, with buttons that download it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from recsys.present import charts
from recsys.ui.widgets import guarded, saves


def chart(
    name: str,
    draw: Callable[..., charts.Chart],
    data: pd.DataFrame,
    *args: object,
    caption: tuple[str, str] | None = None,
    on_pick: Callable[[Mapping[str, Any]], object] | None = None,
) -> None:
    """Shows the chart `draw(data, *args)` with its downloads. It is rebuilt only on a change.

    caption: A title and a subtitle for its images, which leave the page's headings behind.
    """
    drawn = st.session_state.setdefault("charts", {})
    wanted = (data.to_json(double_precision=15, date_format="iso"), args)
    if name not in drawn or drawn[name][0] != wanted:
        drawn[name] = (wanted, charts.spec(draw(data, *args)))
    spec = drawn[name][1]
    # A chart that is drawn anew forgets its selection, so that the same point can be picked again.
    key = f"chart-{name}{hash(repr(wanted))}" if on_pick else f"chart-{name}"

    def picked() -> None:
        if on_pick and (points := st.session_state[key].selection.get(charts.PICK)):
            on_pick(points[0])

    with st.container(gap=None):
        clicks: Any = guarded(picked) if on_pick else "ignore"
        st.vega_lite_chart(spec=dict(spec), width="stretch", key=key, on_select=clicks)
        titled = spec | {"title": {"text": caption[0], "subtitle": caption[1]}} if caption else spec
        images = {ending: partial(charts.image, titled, ending) for ending in ("png", "svg")}
        saves(name, lambda: data, **images)
