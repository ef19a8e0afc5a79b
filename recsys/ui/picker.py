"""Lets the visitor choose a listener: by ID, prefix or row number, at random, or from a table."""

import secrets
from collections.abc import Callable

import numpy as np
import streamlit as st

from recsys.dataset import Dataset
from recsys.evaluation.examples import listeners
from recsys.evaluation.listener import Listener
from recsys.ui.page import Page
from recsys.ui.state import Matches, PickerState
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, button, remembered, save_table, select, show, toggle
from recsys.words import count

SHOWN = 200
"""The most rows of a table or a selectbox. Searching and sorting happen on the server."""


def toolbar(page: Page, listener: Listener, more: Callable[[], object] | None = None) -> None:
    tab, data, user = page.tab, page.run.data, listener.id
    place = data.find_user(user)
    row = int(np.sum(data.first_seen < data.first_seen[place])) if place >= 0 else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.text_input,
            f"{data.noun.capitalize()} ID, or its start",
            key="user",
            value=user,
            on_change=lambda text: _find(tab, data, page.run.split.test, text),
            placeholder=f"A new {data.noun}",
        )
        bound(
            st.number_input,
            "Row",
            key="row",
            value=row,
            on_change=lambda row: _go_to_row(tab, data, row),
            step=1,
            width=130,
            help=f"{data.noun.capitalize()}s count from 0, in the order of the file.",
        )
        button(
            "Random",
            lambda: _go_to_row(tab, data, secrets.randbelow(len(data.users))),
            icon=":material/shuffle:",
        )
        browsing = toggle("Browse", tab.state(PickerState), "browsing")
        if more:
            more()
    with st.container():
        _matches(tab, user)
        if browsing:
            with st.container(border=True):
                _browse(page, user)


def _go_to_row(tab: Tab, data: Dataset, row: int | None) -> None:
    if row is not None and 0 <= row < len(data.users):
        tab.look_at(data.users[data.in_file_order[row]])
    elif row is not None:
        tab.errors.append(f"There is no row {row}: they run from 0 to {len(data.users) - 1}.")


def _find(tab: Tab, data: Dataset, test: Dataset, text: str) -> None:
    text = text.strip()
    if max(data.find_user(text), test.find_user(text)) >= 0:
        tab.look_at(text)
    elif text and len(found := data.users_starting(text)):
        tab.look_at(data.users[found[0]])
        tab.state(PickerState).matches = Matches(
            text, len(found), data.users[found[:SHOWN]].tolist()
        )
    elif text:
        tab.errors.append(f"No {data.noun}'s ID is, or starts with, '{text[:80]}'.")


def _matches(tab: Tab, user: str) -> None:
    matches = tab.state(PickerState).matches
    if matches and matches.total > 1 and user in matches.first:
        label = f"{matches.total:,} IDs start that way"
        if matches.total > SHOWN:
            label += f"; the first {SHOWN}"
        key = f"match-{matches.prefix}"
        bound(st.selectbox, label, matches.first, key=key, value=user, on_change=tab.look_at)


def _browse(page: Page, user: str) -> None:
    tab, scoring, state = page.tab, page.run.scoring, page.tab.state(PickerState)
    n = min(tab.view.n, scoring.depth)
    lineup = page.run.contenders if len(scoring.split.test.users) else []
    evaluation, _ = page.poll_evaluation(scoring, lineup)
    found = listeners(scoring, evaluation.results, n, state.artist or "")
    labels = {f"hits_{c.name}": c.label for c in evaluation.contenders}
    orders = {}
    if labels:
        hits = found[list(labels)].to_numpy()
        orders = {"Most hits": hits.sum(axis=1), "Methods disagree most": np.ptp(hits, axis=1)}
        orders |= {f"Most hits: {label}": found[column] for column, label in labels.items()}
    orders |= {"Longest history": found["history"], "Shortest history": -found["history"]}
    with st.container(horizontal=True):
        order = select("Sort by", list(orders), state, "order")
        remembered(st.text_input, "Plays the artist", state, "artist")
    headings = {"user": page.run.data.noun.capitalize(), "history": "History"}
    headings |= {column: f"Hits: {label}" for column, label in labels.items()}
    table = found.iloc[np.argsort(-np.asarray(orders[order]), kind="stable")]
    table = table.rename(columns=headings).reset_index(drop=True)
    first = table[:SHOWN]

    def key() -> str:
        return f"browse-{state.table}-{order}-{state.artist}"

    def picked() -> list[str]:
        cells = st.session_state[key()].selection.cells if key() in st.session_state else []
        return [first[headings["user"]].get(row) for row, _ in cells]

    def pick() -> None:
        for chosen in picked():
            tab.look_at(chosen)

    if picked() not in ([], [user]):  # A cell that stays selected would not report a click.
        state.table += 1

    show(
        "note",
        f"{count(len(table), page.run.data.noun)}. Hits are in the top {n}. "
        f"Click one of the first {len(first)}.",
    )
    st.dataframe(
        first, hide_index=True, height=250, key=key(), on_select=pick, selection_mode="single-cell"
    )
    save_table("listeners", table)
