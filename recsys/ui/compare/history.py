"""Shows the listener's history on Compare, and lets the visitor edit or replace it."""

from collections.abc import Mapping
from functools import partial
from typing import cast

import numpy as np
import streamlit as st

from recsys.data.history import match, unmatched
from recsys.data.search import search
from recsys.dataset import Dataset
from recsys.errors import SonglabError
from recsys.evaluation.listener import Listener
from recsys.formats.answers import Answers
from recsys.formats.tables.unpack import File
from recsys.present import markup
from recsys.present.listener import no_song, played, songs_of
from recsys.study.slots import Slot
from recsys.ui import questions
from recsys.ui.compare import artists
from recsys.ui.page import Page
from recsys.ui.scripts import clickable
from recsys.ui.state import CompareState, Matched, Upload
from recsys.ui.widgets import button, save_table, search_box, show, toggle, uploader
from recsys.words import count, listing

FEW, MANY = 16, 1000
"""So many songs of a history are shown at first, and on request."""
FOUND = 12


def edit(page: Page, listener: Listener, click: Mapping[str, str]) -> None:
    """Adds a play of the clicked song to the history, or removes the song."""
    plays, state = listener.plays, page.tab.state(CompareState)
    if state.edits is None:
        state.edits = _by_id(listener.split.train, plays)
    if click["action"] == "add":
        state.edits[click["song"]] = state.edits.get(click["song"], 0) + 1
    else:
        state.edits.pop(click["song"], None)
    state.why = None


def _by_id(train: Dataset, plays: Mapping[int, int]) -> dict[str, int]:
    return dict(zip(train.songs[list(plays)], plays.values(), strict=True))


def history(page: Page, listener: Listener) -> None:
    tab, state, total = page.tab, page.tab.state(CompareState), listener.history.plays.nnz
    noun, given = listener.split.whole.noun, listener.given if state.edits is None else []
    heading = f"The methods know {count(total, 'song')} "
    heading += "of this playlist" if noun == "playlist" else "that this listener plays"
    if len(given):
        heading = f"The methods are given {count(len(given), 'song')} of this {noun}"
    elif listener.is_dated.any():
        heading += ", the latest first" if total > 1 else ""
    elif listener.split.cut is not None and not listener.step and state.edits is None:
        heading = "A newcomer, with no play before the cut"
    if state.edits is not None:
        heading += " (an edited history)" if listener.id else f" (a new {noun})"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        show("heading", heading)
        if total > FEW:
            toggle("Show more", state, "whole_history")
        if state.edits is not None:
            label = "Remove your history" if state.matched else "Undo edits"
            button(label, tab.look_at, tab.view.user, icon=":material/undo:", type="tertiary")
    songs = played(listener, MANY if state.whole_history else FEW)
    chips = markup.part(
        "chips", songs, total - len(songs), "remove", "×", "Take out of the history"
    )
    clickable(chips, "history", partial(edit, page, listener))
    if unknown := [label for label, song in given if song < 0]:
        names = listing([f"“{label}”" for label in unknown[:FEW]])
        show("note", f"Given too, but not in the training data: {names}.")


def what_if_switch(page: Page) -> None:
    toggle("What if? Or your own history", page.tab.state(CompareState), "what_if")


def what_if(page: Page, listener: Listener) -> None:
    tab, state, train = page.tab, page.tab.state(CompareState), listener.split.train
    if not state.what_if:
        st.empty()
        return
    left, right = st.container(border=True).columns(2, gap="medium")
    with left:
        query = search_box("Add a song", state, "query", "Artist or title")
        if query.strip():
            found = search(train, query, FOUND + len(listener.plays))
            songs = songs_of(train, found[~np.isin(found, list(listener.plays))][:FOUND])
            if songs:
                html = markup.part("chips", songs, 0, "add", "+", "Add to the history")
            elif len(found):
                html = markup.part("note", "Those songs are in the history.")
            else:
                html = markup.part("note", no_song(listener.split, query))
            clickable(html, "found", partial(edit, page, listener))
        artists.start_from(page, train)
        button("Start from an empty history", tab.look_at, None, {})
    with right:
        label = "Or use your own: a Spotify, Last.fm or ListenBrainz export"
        uploader(label, "own_history", partial(_take, page), several=True)
    if state.own and state.own.error:
        questions.fault(state.own.error, partial(_answer, page, state.own.slot))
    elif state.own and state.matched:
        _matches(state.matched, partial(_answer, page, state.own.slot))


def _take(page: Page, files: list[File]) -> None:
    """Adds files to the export that is in use. One that is there already does not count twice."""
    matched = page.tab.state(CompareState).matched
    earlier = cast(tuple[File, ...], matched.files) if matched else ()
    by_content = {file.content: file for file in (*earlier, *files)}
    _use_own(page, Slot("history", tuple(by_content.values())))


def _answer(page: Page, slot: Slot, answers: Answers) -> None:
    page.tab.answer_ahead(slot, answers)
    _use_own(page, slot)


def _use_own(page: Page, slot: Slot) -> None:
    train, state = page.run.split.train, page.tab.state(CompareState)
    try:
        own, previews = page.run.history(slot.files, page.run.data, page.tab.answers_for(slot))
        found = match(train, own)
    except SonglabError as error:
        state.own = page.tab.refused(slot, error)
        return
    page.tab.look_at(None, _by_id(train, found.plays))
    songs = count(len(own.songs), "song")
    if len(slot.files) > 1:
        songs += f", from {len(slot.files):,} files,"
    sentence = f"Matched {found.found:,} of your {songs} in the training data."
    state.own = Upload(slot)
    state.matched = Matched(
        sentence, unmatched(own, found), own.notes, previews, slot.files, found.times
    )


def _matches(matched: Matched, answered: questions.Answered) -> None:
    show("notice", matched.sentence)
    with st.container(gap="xsmall"):
        if len(matched.missing):
            with st.expander(f"The {count(len(matched.missing), 'song')} without a match"):
                table = matched.missing.rename(columns=str.capitalize)
                st.dataframe(table[:MANY], hide_index=True, height=250)
                save_table("unmatched", matched.missing)
        with st.expander("What was counted and dropped"):
            show("bullets", matched.notes)
        for preview in matched.previews:
            questions.panel(preview, answered)
