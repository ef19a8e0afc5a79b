"""The listener's history on Compare, and what-if edits to it."""

from collections.abc import Mapping

import numpy as np
import streamlit as st

from recsys.data.history import match
from recsys.data.search import search
from recsys.evaluation.listener import Listener
from recsys.formats.load import read_plays
from recsys.formats.unpack import File
from recsys.present import markup
from recsys.present.listener import played, songs_of
from recsys.ui.page import Page
from recsys.ui.widgets import clickable, guarded, remembered, show
from recsys.words import count

FEW, MANY = 16, 1000
"""Songs of a history shown at first, and on request."""
FOUND = 12


def edit(page: Page, listener: Listener, click: Mapping[str, str]) -> None:
    """Add or remove the clicked song."""
    plays, state = listener.plays, page.tab.state.compare
    if state.edits is None:
        state.edits = dict(
            zip(listener.split.train.songs[list(plays)], plays.values(), strict=True)
        )
    if click["action"] == "add":
        state.edits[click["song"]] = 1
    else:
        state.edits.pop(click["song"], None)
    state.why = None


def history(page: Page, listener: Listener) -> None:
    tab, state, total = page.tab, page.tab.state.compare, listener.history.plays.nnz
    heading = f"Plays {count(total, 'song')}"
    if state.edits is not None:
        heading += " (an edited history)" if listener.id else " (a new listener)"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show("heading", heading)
        if total > FEW:
            remembered(st.toggle, "Show more", state=state, field="whole_history")
        if state.edits is not None:
            st.button(
                "Undo edits",
                icon=":material/undo:",
                type="tertiary",
                on_click=tab.look_at,
                args=(tab.view.user,),
            )
    songs = played(listener, MANY if state.whole_history else FEW)
    chips = markup.part(
        "chips", songs, total - len(songs), "remove", "×", "Take out of the history"
    )
    clickable(chips, "history", lambda click: edit(page, listener, click))


def what_if_switch(page: Page) -> None:
    remembered(st.toggle, "What if?", state=page.tab.state.compare, field="what_if")


def what_if(page: Page, listener: Listener) -> None:
    tab, state, train = page.tab, page.tab.state.compare, listener.split.train
    if not state.what_if:
        st.empty()
        return
    left, right = st.container(border=True).columns(2, gap="medium")
    with left:
        query = remembered(
            st.text_input,
            "Add a song",
            state=state,
            field="query",
            placeholder="Artist or title",
            type="search",
            live=True,
        )
        if query and query.strip():
            found = search(train, query, FOUND + len(listener.plays))
            songs = songs_of(train, found[~np.isin(found, list(listener.plays))][:FOUND])
            chips = markup.part("chips", songs, 0, "add", "+", "Add to the history")
            nothing = markup.part("note", "No unplayed song has all of those words in its name.")
            clickable(
                chips if songs else nothing, "found", lambda click: edit(page, listener, click)
            )
        st.button("Start from an empty history", on_click=tab.look_at, args=(None, {}))
    with right:
        st.file_uploader(
            "Or use your own: a Spotify, Last.fm or ListenBrainz export",
            key="own_history",
            accept_multiple_files=True,
            on_change=guarded(lambda: _use_own(page)),
        )
        if state.matched:
            show("notice", state.matched)


def _use_own(page: Page) -> None:
    """A long Spotify history comes as several files."""
    train, edits, found, total = page.run.split.train, dict[str, int](), 0, 0
    for upload in st.session_state.own_history:
        own = read_plays(File(upload.name, upload.getvalue()), one_person=True)
        plays, matched, _ = match(train, own)
        found, total = found + matched, total + len(own.songs)
        for song, times in zip(train.songs[list(plays)], plays.values(), strict=True):
            edits[song] = edits.get(song, 0) + times
    if total:
        page.tab.look_at(None, edits)
        matches = f"Matched {found:,} of your {count(total, 'song')} in this catalogue."
        page.tab.state.compare.matched = matches
