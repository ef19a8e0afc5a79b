"""Lets the visitor make a new listener from a few artists."""

import streamlit as st

from recsys.data.search import best_known
from recsys.dataset import Dataset
from recsys.ui.page import Page
from recsys.ui.state import CompareState
from recsys.ui.tab import Tab
from recsys.ui.widgets import button, literal, search_box, show

OFFERED, SONGS_EACH = 6, 3


def start_from(page: Page, train: Dataset) -> None:
    """Offers the best-known artists, or those that a search finds."""
    if not train.catalogue.has_artists:
        return
    state = page.tab.state(CompareState)
    query = search_box("Or start from a few artists", state, "artist", "Artist")
    chosen = (state.edits or {}) if state.is_new_listener else {}
    found = best_known(train, query, OFFERED, SONGS_EACH)
    if not found:
        show("note", "No artist that the methods know has that name.")
    with st.container(horizontal=True, gap="xsmall"):
        for number, (artist, songs) in enumerate(found.items()):
            plays = dict.fromkeys(train.songs[songs], 1)
            is_added = plays.keys() <= chosen.keys()
            look = {"icon": ":material/check:" if is_added else ":material/add:"}
            look |= {"key": f"artist-{number}"}
            button(literal(artist), _add, page.tab, plays, disabled=is_added, **look)


def _add(tab: Tab, plays: dict[str, int]) -> None:
    """Adds songs to the new listener, or starts one with them."""
    state = tab.state(CompareState)
    if state.is_new_listener and state.edits is not None:
        state.edits, state.why = plays | state.edits, None
    else:
        tab.look_at(None, plays)
