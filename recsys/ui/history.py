"""The listener's history on Compare, and what-if edits to it."""

from collections.abc import Mapping

import streamlit as st

from recsys.data.history import match
from recsys.data.load import read_plays
from recsys.data.search import search
from recsys.data.unpack import File
from recsys.errors import SonglabError
from recsys.present import markup
from recsys.present.findings import count
from recsys.present.listener import Listener, songs_of
from recsys.ui.lab import Lab
from recsys.ui.widgets import clickable, remembered, show

FEW, MANY = 16, 1000
"""Songs of a history shown at first, and on request."""


def edit(lab: Lab, listener: Listener, click: Mapping[str, str]) -> None:
    """Add or remove the clicked song."""
    tab, plays = lab.tab, listener.plays
    if tab.edits is None:
        tab.edits = dict(zip(listener.split.train.songs[list(plays)], plays.values(), strict=True))
    edits = {song: times for song, times in tab.edits.items() if song != click["song"]}
    tab.edits = edits | ({click["song"]: 1} if click["action"] == "add" else {})
    tab.scratch.pop("why", None)


def history(lab: Lab, listener: Listener) -> None:
    tab, total = lab.tab, listener.history.plays.nnz
    with st.container(horizontal=True, vertical_alignment="bottom"):
        state = "an edited history" if listener.id else "a new listener"
        show(
            "heading",
            f"Plays {count(total, 'song')}" + (f" ({state})" if tab.edits is not None else ""),
        )
        if total > FEW:
            remembered(
                st.toggle, "Show more", memory=tab.scratch, key="whole_history", default=False
            )
        if tab.edits is not None:
            st.button(
                "Undo edits",
                icon=":material/undo:",
                type="tertiary",
                on_click=tab.look_at,
                args=(tab.user,),
            )
    played = listener.played(MANY if tab.scratch.get("whole_history") else FEW)
    chips = markup.part(
        "chips", played, total - len(played), "remove", "×", "Take out of the history"
    )
    clickable(chips, "history", lambda click: edit(lab, listener, click))


def what_if_switch(lab: Lab) -> None:
    remembered(st.toggle, "What if?", memory=lab.tab.scratch, key="what_if", default=False)


def what_if(lab: Lab, listener: Listener) -> None:
    tab, train = lab.tab, listener.split.train
    if not tab.scratch.get("what_if"):
        st.empty()
        return
    left, right = st.container(border=True).columns(2, gap="medium")
    with left:
        query = remembered(
            st.text_input,
            "Add a song",
            memory=tab.scratch,
            key="query",
            default="",
            placeholder="Artist or title",
            type="search",
            live=True,
        )
        if query and query.strip():
            played = listener.plays
            found = search(train, query, 12 + len(played))
            songs = songs_of(train, found[[song not in played for song in found]][:12])
            chips = markup.part("chips", songs, 0, "add", "+", "Add to the history")
            nothing = markup.part("note", "No unplayed song has all of those words in its name.")
            clickable(
                chips if songs else nothing, "found", lambda click: edit(lab, listener, click)
            )
        st.button("Start from an empty history", on_click=tab.look_at, args=(None, {}))
    with right:
        st.file_uploader(
            "Or use your own: a Spotify, Last.fm or ListenBrainz export",
            key="own_history",
            accept_multiple_files=True,
            on_change=lambda: _use_own(lab),
        )
        if matched := tab.scratch.get("matched"):
            show("notice", matched)


def _use_own(lab: Lab) -> None:
    """A long Spotify history comes as several files."""
    train, edits, found, total = lab.experiment.split.train, dict[str, int](), 0, 0
    try:
        for upload in st.session_state.own_history:
            own = read_plays(File(upload.name, upload.getvalue()), one_person=True)
            plays, matched = match(train, own)
            found, total = found + matched, total + len(own.songs)
            for song, times in zip(train.songs[list(plays)], plays.values(), strict=True):
                edits[song] = edits.get(song, 0) + times
    except SonglabError as error:
        lab.tab.messages.append(str(error))
        return
    if total:
        lab.tab.look_at(None, edits)
        lab.tab.scratch["matched"] = (
            f"Matched {found:,} of your {count(total, 'song')} in this catalogue."
        )
