"""Choosing a listener: by ID, prefix or row number, at random, or from a table."""

import secrets
from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from recsys.data.dataset import Dataset
from recsys.data.search import by_artist
from recsys.present.findings import count
from recsys.ui.lab import Lab
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, remembered, save_table, show

SHOWN = 200
"""Rows of a table or a selectbox. Searching and sorting happen on the server."""


def toolbar(lab: Lab, more: Callable[[], object] | None = None) -> None:
    tab, data, user = lab.tab, lab.loaded.data, lab.listener.id
    place = data.find_user(user)
    row = int(np.sum(data.first_seen < data.first_seen[place])) if place >= 0 else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.text_input,
            "Listener ID, or its start",
            key="user",
            value=user,
            on_change=lambda text: _find(tab, data, lab.experiment.split.test, text),
            placeholder="A new listener",
        )
        bound(
            st.number_input,
            "Row",
            key="row",
            value=row,
            on_change=lambda row: _go_to_row(tab, data, row),
            step=1,
            width=130,
            help="Listeners count from 0, in the order in which the file first has them.",
        )
        st.button(
            "Random",
            icon=":material/shuffle:",
            on_click=lambda: _go_to_row(tab, data, secrets.randbelow(len(data.users))),
        )
        browsing = remembered(
            st.toggle, "Browse", memory=tab.scratch, key="browsing", default=False
        )
        if more:
            more()
    with st.container():
        _matches(tab, user)
        if browsing:
            with st.container(border=True):
                _browse(lab)


def _go_to_row(tab: Tab, data: Dataset, row: int | None) -> None:
    if row is not None and 0 <= row < len(data.users):
        tab.look_at(data.users[data.in_file_order[row]])
    elif row is not None:
        tab.messages.append(f"There is no row {row}: they run from 0 to {len(data.users) - 1}.")


def _find(tab: Tab, data: Dataset, test: Dataset, text: str) -> None:
    text = text.strip()
    if max(data.find_user(text), test.find_user(text)) >= 0:
        tab.look_at(text)
    elif text and len(found := data.users_starting(text)):
        tab.look_at(data.users[found[0]])
        tab.scratch["matches"] = (text, len(found), data.users[found[:SHOWN]].tolist())
    elif text:
        tab.messages.append(f"No listener's ID is, or starts with, '{text[:80]}'.")


def _matches(tab: Tab, user: str) -> None:
    prefix, total, users = tab.scratch.get("matches", ("", 0, []))
    if total > 1 and user in users:
        label = f"{total:,} IDs start that way" + f"; the first {SHOWN}" * (total > SHOWN)
        bound(st.selectbox, label, users, key=f"match-{prefix}", value=user, on_change=tab.look_at)


def _browse(lab: Lab) -> None:
    tab, n, split = (
        lab.tab,
        min(lab.tab.display.n, max(lab.experiment.k, 500)),
        lab.experiment.split,
    )
    comparison = lab.comparison(lab.experiment) if len(split.test.users) else None
    if comparison:
        users, rows = split.test.users[comparison.users], split.train_users[comparison.users]
        hits = {
            f"Hits: {c.label}": comparison.results[c.name].hits(n) for c in comparison.contenders
        }
        columns = {"History": comparison.history_lengths} | hits
        spread = np.ptp(list(hits.values()), axis=0)
        orders = {"Most hits": sum(hits.values()), "Methods disagree most": spread}
        orders |= {f"Most hits: {c.label}": hits[f"Hits: {c.label}"] for c in comparison.contenders}
    else:
        users, rows = split.train.users, np.arange(len(split.train.users))
        columns, orders = {"History": split.train.history_lengths}, {}
    orders |= {"Longest history": columns["History"], "Shortest history": -columns["History"]}
    with st.container(horizontal=True):
        order = remembered(
            st.selectbox,
            "Sort by",
            list(orders),
            memory=tab.scratch,
            key="order",
            default=next(iter(orders)),
        )
        artist = remembered(
            st.text_input, "Plays the artist", memory=tab.scratch, key="artist", default=""
        )
    places = np.arange(len(users))
    if artist and artist.strip():
        fans = split.train.plays @ by_artist(split.train, artist).astype(np.float32) > 0
        places = np.flatnonzero((rows >= 0) & fans[rows])
    places = places[np.argsort(-orders[order][places], kind="stable")]

    def table(most: int | None = None) -> pd.DataFrame:
        counts = {name: values[places[:most]].astype(int) for name, values in columns.items()}
        return pd.DataFrame({"Listener": users[places[:most]], **counts})

    first = table(SHOWN)
    key = f"browse-{order}-{artist}"

    def pick() -> None:
        for row, _ in st.session_state[key].selection.cells:
            tab.look_at(first["Listener"][row])

    show(
        "note",
        f"{count(len(places), 'listener')}. Hits are in the top "
        f"{n}. Click one of the first {len(first)}.",
    )
    st.dataframe(
        first, hide_index=True, height=250, key=key, on_select=pick, selection_mode="single-cell"
    )
    save_table("listeners", table)
