"""Draws Explore's radio, which starts every method's list from a song or a few."""

from collections.abc import Callable, Mapping

import numpy as np
import streamlit as st

from recsys.data.arrays import positions
from recsys.data.history import radio_of
from recsys.data.search import search
from recsys.evaluation.listener import Listener
from recsys.methods.given_lists import GivenLists
from recsys.present import markup
from recsys.present.listener import lists_table, no_song, songs_of
from recsys.study.link import MOST_SEEDS
from recsys.ui.compare.lists import followed
from recsys.ui.explore import absent_songs
from recsys.ui.page import Page
from recsys.ui.scripts import clickable
from recsys.ui.server import Container
from recsys.ui.state import ExploreState
from recsys.ui.widgets import save_table, search_box, show
from recsys.words import listing

FOUND = 8


def radio(page: Page, answer: Container) -> None:
    tab, split, state = page.tab, page.run.split, page.tab.state(ExploreState)
    train = split.train
    lineup = [c for c in page.run.contenders if not isinstance(c.method, GivenLists)]
    wanted = list(tab.view.seeds or [tab.view.song or train.songs[train.by_popularity[0]]])
    seeds = positions(wanted, train.songs)
    absent = [song for song, place in zip(wanted, seeds, strict=True) if place < 0]
    seeds = seeds[seeds >= 0]
    ids = [str(song) for song in train.songs[seeds]]

    def edit(click: Mapping[str, str]) -> None:
        kept = [] if click["action"] == "only" else [song for song in ids if song != click["song"]]
        if click["action"] != "remove":
            kept = [*kept, click["song"]][-MOST_SEEDS:]
        tab.look(seeds=tuple(kept))
        state.radio_query = ""
        state.seen.clear()

    _seeds(page, seeds, edit)
    if not ids:
        with answer:
            show("lead", f"{absent_songs(page, absent)} Choose another song to start from.")
        return
    listener = Listener(split, "", radio_of(train, ids))
    columns = [followed(page, listener, c, page.run.scoring, state.seen) for c in lineup]
    names = listing([f"“{train.catalogue.label(song)}”" for song in seeds])
    with answer:
        show("lead", f"What each method would play after {names}.")
        if absent:
            show("notice", absent_songs(page, absent), "caution")
    if columns:
        lists = markup.part("lists", columns, True, "Start from this song")
        clickable(lists, "radio", lambda click: edit({**click, "action": "only"}))
        save_table("radio", lambda: lists_table(columns).drop(columns="hit"))


def _seeds(page: Page, seeds: np.ndarray, edit: Callable[[Mapping[str, str]], None]) -> None:
    split, state = page.run.split, page.tab.state(ExploreState)
    query = search_box(
        "Add a song to start from", state, "radio_query", "Artist, title or song ID", width=360
    )
    with st.container(gap="xsmall"):
        if query.strip():
            found = songs_of(split.train, search(split.train, query, FOUND))
            chips = markup.part("chips", found, 0, "add", "+", "Start from it too")
            clickable(
                chips if found else markup.part("note", no_song(split, query)), "more-seeds", edit
            )
    action = "remove" if len(seeds) > 1 else ""
    chips = markup.part("chips", songs_of(split.train, seeds), 0, action, "×", "Leave it out")
    clickable(chips, "seeds", edit)
