"""The Data page: how the columns were understood."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from recsys.data.columns import NONE, ROLES, Layout, UnclearColumnsError
from recsys.data.load import preview
from recsys.ui.lab import Lab
from recsys.ui.tab import Tab
from recsys.ui.widgets import show

ROLE_LABELS = dict(
    zip(ROLES, ["Listener", "Song ID", "Artist", "Title", "Play count"], strict=True)
)


def understood(lab: Lab) -> bool:
    """How the columns were understood, with a way to say otherwise. False if they are unclear."""
    sources, tab = lab.sources, lab.tab
    if (plays := sources.plays) is None:
        return True
    task = lab.store.task(
        "Looking at the columns",
        ("columns", lab.store.open(sources).key),
        lambda _: preview(plays, sources.columns),
    )
    try:
        layout, problem = lab.get(task), ""
    except UnclearColumnsError as error:
        layout, problem = error.layout, error.problem
    if layout is None:
        return True
    with st.expander(
        "How the columns were understood", expanded=bool(problem) or tab.data.origin == "upload"
    ):
        if problem:
            show("notice", f"{problem} Say which column is which.", "caution")
        role_at = {
            column: ROLE_LABELS.get(role, "Spare ID") for role, column in layout.roles.items()
        }
        headings = [
            f"{name} → {role_at.get(at, 'not used')}" for at, name in enumerate(layout.names)
        ]
        show(
            "table",
            pd.DataFrame(layout.sample[:4], columns=headings).map(lambda cell: cell[:60]),
            len(headings),
        )
        _choose_columns(tab, layout, str(hash(task.key)))
    return not problem


def _choose_columns(tab: Tab, layout: Layout, key: str) -> None:
    options = [NONE, *map(str, range(1, len(layout.names) + 1))]

    def label(option: str) -> str:
        return (
            "None"
            if option == NONE
            else f"{layout.names[int(option) - 1]} (column {option})"
            if layout.has_header
            else f"Column {option}"
        )

    def confirm() -> None:
        chosen = {role: st.session_state[f"column-{role}-{key}"] for role in ROLES}
        tab.open(replace(tab.data, columns=chosen))

    with (
        st.form(f"columns-{key}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        for role, title in ROLE_LABELS.items():
            st.selectbox(
                title, options, layout.roles.get(role, -1) + 1, label, key=f"column-{role}-{key}"
            )
        st.form_submit_button("Use these", on_click=confirm)
