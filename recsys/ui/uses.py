"""Lets the visitor choose what the lists are for."""

from functools import partial

import streamlit as st

from recsys.data.uses import USES
from recsys.dataset import Dataset
from recsys.ui.page import Page
from recsys.ui.widgets import bound

FIRST_GIVEN = 5
"""So many songs are given when that use is chosen."""


def choice(page: Page) -> None:
    """Offers the uses that the data can serve, and the one that is chosen already."""
    study = page.tab.study
    use, param = study.splitter.use, study.param("target")
    served = uses_of(page.data, has_test_file=bool(study.test)) if page.data else []
    offered = [name for name in USES if name in (use, "new", *served)]
    bound(
        st.selectbox,
        param.label,
        offered,
        key="use",
        value=use,
        on_change=partial(_choose, page),
        format_func=lambda name: USES[name].label,
        filter_mode=None,
        help="\n\n".join(f"**{USES[name].label}:** {USES[name].about}" for name in offered),
    )
    if study.given:
        param = study.param("given")
        bound(
            st.select_slider,
            param.label,
            sorted({*filter(None, param.stops()), study.given}),
            key="given",
            value=study.given,
            on_change=lambda given: page.tab.change({"given": given}),
            help=param.help,
        )


def uses_of(data: Dataset, has_test_file: bool) -> list[str]:
    """Names the uses that some data can serve."""
    has_content = data.catalogue.is_grouped_by_artist or data.features is not None
    serves = {
        "new": True,
        "all": data.plays.data.max() > 1 or has_test_file,
        "radio": data.has_times and not has_test_file,
        "given": len(data.users) > 1,
        "releases": has_content,
    }
    return [name for name in USES if serves[name]]


def _choose(page: Page, use: str) -> None:
    """Changes the use. Methods that were the old use's own give way to those of the new."""
    study = page.tab.study
    target = "new" if use == "given" else use
    values: dict[str, object] = {"target": target, "given": FIRST_GIVEN if use == "given" else 0}
    if use == "radio":
        values["split_by"] = "auto"
    are_usual = set(study.method_names) == set(USES[study.splitter.use].methods)
    if are_usual:
        values["methods"] = USES[use].methods
    elif not any(method.serves(target) for method in study.methods):
        values["methods"] = (*study.method_names, *USES[use].methods)
    page.tab.change(values)
    if use == "given":  # Only those who are held out have songs given, so another is shown.
        page.tab.look_at(None)
