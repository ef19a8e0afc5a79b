"""How the columns were understood."""

import pandas as pd
import streamlit as st

from recsys.formats.columns import NONE, ROLES, Layout, UnclearColumnsError
from recsys.ui.page import Page
from recsys.ui.tab import Tab
from recsys.ui.widgets import show

ROLE_LABELS = dict(
    zip(ROLES, ["Listener", "Song ID", "Artist", "Title", "Play count"], strict=True)
)


def understood(page: Page) -> bool:
    """How the columns were understood, with a way to say otherwise. False if they are unclear."""
    tab = page.tab
    if not tab.study.plays:
        return True
    task = page.run.previewing(tab.study.plays)
    try:
        layout, problem = page.lab.get(task), ""
    except UnclearColumnsError as error:
        layout, problem = error.layout, error.problem
    if layout is None:
        return True
    with st.expander(
        "How the columns were understood", expanded=bool(problem) or tab.origin == "upload"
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
        if option == NONE:
            return "None"
        if layout.has_header:
            return f"{layout.names[int(option) - 1]} (column {option})"
        return f"Column {option}"

    def confirm() -> None:
        chosen = {role: st.session_state[f"column-{role}-{key}"] for role in ROLES}
        tab.change({"columns": chosen})

    with (
        st.form(f"columns-{key}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        for role, title in ROLE_LABELS.items():
            st.selectbox(
                title, options, layout.roles.get(role, -1) + 1, label, key=f"column-{role}-{key}"
            )
        st.form_submit_button("Use these", on_click=confirm)
