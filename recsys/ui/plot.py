"""A chart on a page."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from recsys.present import charts
from recsys.ui.widgets import saves


def chart(name: str, draw: Callable[..., charts.Chart], data: pd.DataFrame, *args: object) -> None:
    """`draw(data, *args)`, with its downloads. Building a chart is slow enough to remember."""
    drawn, wanted = (
        st.session_state.setdefault("charts", {}),
        (data.to_json(double_precision=15, date_format="iso"), args),
    )
    if name not in drawn or drawn[name][0] != wanted:
        drawn[name] = (wanted, charts.spec(draw(data, *args)))
    spec = drawn[name][1]
    with st.container(gap=None):
        st.vega_lite_chart(spec=dict(spec), width="stretch", key=f"chart-{name}")
        images = {ending: partial(charts.image, spec, ending) for ending in ("png", "svg")}
        saves(name, lambda: data, **images)
