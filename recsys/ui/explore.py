"""Draws Explore's views of similar songs, similar listeners and taste groups."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from recsys.data.arrays import find
from recsys.data.search import search
from recsys.data.uses import CORE
from recsys.engine.scoring import taste_groups_of
from recsys.evaluation.contenders import Contender, line_up
from recsys.evaluation.listener import Listener
from recsys.methods.method import Method
from recsys.present import markup
from recsys.present.listener import (
    Column,
    leaning,
    lists_table,
    no_song,
    songs_of,
    with_shared_listeners,
)
from recsys.ui import picker
from recsys.ui.page import Page
from recsys.ui.scripts import clickable
from recsys.ui.server import Container
from recsys.ui.state import ExploreState
from recsys.ui.widgets import bound, button, remembered, save_table, search_box, select, show, table
from recsys.words import count, listing

LENGTHS = (10, 20, 50, 100, 200, 500)
OFFERED_SONGS, SHOWN_SONGS = 50, 15
NEIGHBOURS, SHOWN_NEIGHBOURS = 100, 20
SHOWN_GROUPS = 6
FOR_RELEASES = ("content",)


def _able(page: Page, ability: str) -> list[Contender]:
    """Returns the chosen methods that can fill a view or, if none can, the usual ones."""
    study = page.tab.study
    is_for_releases = study.target == "releases"
    usual = [study.settings[name] for name in (FOR_RELEASES if is_for_releases else CORE)]

    def is_able(method: Method) -> bool:
        return method.can(ability) and (method.scores_releases or not is_for_releases)

    return line_up([*filter(is_able, study.methods)] or [*filter(is_able, usual)])


def one_able(page: Page, ability: str) -> Contender:
    """Returns a method that can fill a view, and offers the choice if there are several."""
    able = {contender.name: contender for contender in _able(page, ability)}
    if len(able) == 1:
        return next(iter(able.values()))
    labels = {name: contender.label for name, contender in able.items()}
    return able[select("Method", labels, page.tab.state(ExploreState), "method", width=280)]


def absent_songs(page: Page, songs: list[str]) -> str:
    """Says that the methods cannot use these songs, which were chosen earlier or by a link."""
    data, split, names = page.run.data, page.run.split, []
    for song in songs:
        place = find(song, data.songs)
        names.append(f"“{data.catalogue.label(place) if place >= 0 else song[:80]}”")
    where = "in the training data" if split.cut is None else f"before {split.cut_in_words}"
    return f"Nobody plays {listing(names)} {where}, so the methods have nothing to go by."


def similar_songs(page: Page, answer: Container) -> None:
    train, state = page.run.split.train, page.tab.state(ExploreState)
    with st.container(horizontal=True, gap="medium"):
        query = search_box("Search", state, "query", "Artist, title or song ID", width=240)
        found = train.by_popularity[:OFFERED_SONGS]
        if query.strip():
            found = search(train, query, OFFERED_SONGS)
        elif (picked := find(page.tab.view.song or "", train.songs)) >= 0 and picked not in found:
            found = np.append(picked, found)
        labels = {
            train.songs[i]: f"{train.catalogue.label(i)} ({count(train.listeners[i], 'listener')})"
            for i in found
        }
        wanted = page.tab.view.song
        chosen = wanted if wanted in labels else next(iter(labels), None)
        if absent := wanted and wanted not in labels and not query.strip():
            chosen = None
        if query.strip() and chosen:
            page.tab.look(song=chosen)
        bound(
            st.selectbox,
            "Song",
            labels,
            key="explore-song",
            value=chosen,
            on_change=lambda song: page.tab.look(song=song),
        )
        n = remembered(st.select_slider, "Similar songs", state, "length", LENGTHS, width=180)
    if chosen is None:
        with answer:
            if absent:
                show("lead", f"{absent_songs(page, [str(wanted)])} Choose another song.")
            else:
                show("lead", no_song(page.run.split, query))
            return
    lineup, columns = _able(page, "similar_songs"), []
    for contender in lineup:
        if model := page.poll_model(page.run.scoring, contender.method.for_similar_songs()):
            songs = with_shared_listeners(
                model.similar_songs(chosen, n), train, train.song_index(chosen)
            )
            columns.append(replace(Column.empty(contender), songs=songs))
        else:
            columns.append(Column.empty(contender, "Fitting…"))
    name = train.catalogue.label(train.song_index(chosen))
    with answer:
        if closest := next((column for column in columns if column.songs), None):
            other = train.catalogue.label(train.song_index(closest.songs[0].id))
            show("lead", f"For {closest.label}, the song most like “{name}” is “{other}”.")
        else:
            show("lead", f"Songs like {name}.")
    notes = [f"{c.label} goes by {c.method.likeness}." for c in lineup if c.method.likeness]
    show("note", " ".join([*notes, "Beside each song: how many listeners play both."]))

    def open_song(click: Mapping[str, str]) -> None:
        state.query = ""
        page.tab.look(song=click["song"])

    clickable(markup.part("lists", columns, True, "Songs like this one"), "similar", open_song)
    save_table("similar-songs", lambda: lists_table(columns).drop(columns=["source", "hit"]))


def neighbours(page: Page, answer: Container) -> None:
    listener, tab = page.need_listener(), page.tab
    picker.toolbar(page, listener)
    contender = one_able(page, "similar_listeners")
    model = page.need_model(contender.method)
    nearest = model.listeners_like(listener.history, NEIGHBOURS)
    with answer:
        if not len(nearest):
            show("lead", "Nobody else plays any of this listener's songs.")
            return
        shared, others = nearest.loc[0, ["shared_songs", "other_songs"]]
        show(
            "lead",
            f"This listener's nearest neighbour shares {count(shared, 'song')} "
            f"with them, and could pass on {others:,} more.",
        )
    users = nearest["user"][:SHOWN_NEIGHBOURS].tolist()
    if (wanted := tab.view.neighbour) and wanted not in users:
        tab.notices.append(
            f"Listener '{wanted[:80]}' is not among the nearest neighbours, so this is the nearest."
        )
        tab.look(neighbour=None)
    other = str(tab.view.neighbour or users[0])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.selectbox,
            "Neighbour",
            users,
            key="neighbour",
            value=other,
            on_change=lambda user: tab.look(neighbour=user),
        )
        button("Open their lists", tab.compare, other, "A neighbour of the last listener.")
    own, theirs = listener.plays, Listener.of(listener.split, other).plays
    zones = {
        "Only this listener": [song for song in own if song not in theirs],
        "Both play": [song for song in own if song in theirs],
        "The neighbour would pass on": sorted(
            theirs.keys() - own.keys(), key=lambda song: -theirs[song]
        ),
    }
    train = listener.split.train
    venn = [
        (title, songs_of(train, np.array(songs[:SHOWN_SONGS], dtype=int)), len(songs))
        for title, songs in zones.items()
    ]
    show("venn", venn)
    headings = ["Listener", "Similarity", "Shared songs", "Other songs"]
    shown = nearest[:SHOWN_NEIGHBOURS].assign(similarity=nearest["similarity"].map("{:.3g}".format))
    show("heading", "Nearest neighbours", f"Under the settings of {contender.label}.")
    rows = markup.part("table", shown.set_axis(headings, axis=1), pick="Compare their songs")
    clickable(rows, "neighbours", lambda click: tab.look(neighbour=click["row"]))
    save_table("neighbours", nearest)


def taste_groups(page: Page, answer: Container) -> None:
    listener = page.need_listener()
    picker.toolbar(page, listener)
    contender = one_able(page, "taste_groups")
    found = page.need(taste_groups_of(page.run.scoring, contender.method))
    groups, model = found.table, page.need_model(contender.method)
    mix = model.taste_shares(found, listener.history)
    strongest = [k for k in np.argsort(-mix)[:SHOWN_GROUPS] if round(mix[k], 2)]
    with answer:
        show("lead", leaning(groups, mix))
    if strongest:
        show("heading", "Their mix", "A short history says little about a taste.")
        bars = [(f"{k + 1}. {groups['name'][k]}", mix[k], f"{mix[k]:.0%}") for k in strongest]
        show("bars", bars, contender.colour)
    about = "Each is named after the artists that set it apart from all listening."
    show("heading", f"{contender.label}'s {count(len(groups), 'taste group')}", about)
    groups = groups.assign(listener_share=mix).sort_values("share", ascending=False)
    shown = {
        "Group": groups["group"],
        **({"Genre": groups["genre"]} if (groups["genre"] != "").any() else {}),
        "Artists that set it apart": groups["top_artists"],
        "All listening": groups["share"].map("{:.1%}".format),
        "This listener": groups["listener_share"].map("{:.1%}".format),
    }
    table("taste-groups", pd.DataFrame(shown), groups, text_columns=len(shown) - 2)
