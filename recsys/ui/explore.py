"""The parts of the Explore page."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from recsys.data.search import search
from recsys.evaluation.comparison import line_up
from recsys.present import explore
from recsys.present.findings import count
from recsys.present.listener import Column, Listener, lists_table, songs_of
from recsys.ui import picker
from recsys.ui.lab import Lab
from recsys.ui.widgets import remembered, save_table, show, table

LENGTHS = (10, 20, 50, 100, 200, explore.MOST_SIMILAR)
SHOWN_NEIGHBOURS, SHOWN_SONGS = 20, 15


def similar_songs(lab: Lab, answer: DeltaGenerator) -> None:
    train, scratch, settings = lab.experiment.split.train, lab.tab.scratch, lab.tab.settings
    with st.container(horizontal=True, gap="medium"):
        query = remembered(
            st.text_input,
            "Search",
            memory=scratch,
            key="song_query",
            default="",
            width=240,
            placeholder="Artist, title or song ID",
            type="search",
            live=True,
        )
        found = search(train, query, 50) if query and query.strip() else train.by_popularity[:50]
        labels = {
            train.songs[i]: f"{train.song_label(i)} ({count(train.listeners[i], 'listener')})"
            for i in found
        }
        chosen = remembered(
            st.selectbox,
            "Song",
            list(labels),
            memory=scratch,
            key="song",
            default=next(iter(labels), None),
            format_func=labels.__getitem__,
        )
        n = remembered(
            st.select_slider,
            "Similar songs",
            LENGTHS,
            memory=scratch,
            key="similar",
            default=20,
            width=180,
        )
    if chosen is None:
        with answer:
            return show("lead", "No song has all of those words in its name.")
    song = int(found[list(labels).index(chosen)])
    cosine = settings["item-item"].with_values(
        {"neighbours": explore.MOST_SIMILAR, "similarity": "cosine", "asymmetry": 0.5}
    )
    columns = []
    for contender in line_up([cosine, settings["hpf"]], {0: "By cosine", 1: "By HPF"}):
        model = lab.model(contender.method)
        column = Column.empty(contender, "" if model else "Fitting…")
        columns.append(
            replace(column, songs=explore.similar_songs(model, song, n)) if model else column
        )
    with answer:
        if closest := next((column for column in columns if column.songs), None):
            other = train.song_label(closest.songs[0].index)
            show(
                "lead",
                f"{closest.label}, the song most like “{train.song_label(song)}” is “{other}”.",
            )
        else:
            show("lead", f"Songs like {train.song_label(song)}.")
    show(
        "note",
        "Cosine counts the listeners that two songs share, with item-item's caution about rare "
        "songs. HPF compares their mixes of taste groups. Both run from 0 to 1.",
    )
    show("lists", columns)
    save_table("similar-songs", lambda: lists_table(columns).drop(columns=["source", "hit"]))


def neighbours(lab: Lab, answer: DeltaGenerator) -> None:
    picker.toolbar(lab)
    listener, method = lab.listener, lab.tab.settings["user-user"]
    nearest = explore.neighbours(lab.need_model(method), listener.history)
    with answer:
        if not len(nearest):
            return show("lead", "Nobody else plays any of this listener's songs.")
        shared, others = nearest.loc[0, ["shared_songs", "other_songs"]]
        show(
            "lead",
            f"This listener's nearest neighbour shares {count(shared, 'song')} "
            f"with them, and could pass on {others:,} more.",
        )
    users = nearest["user"][:SHOWN_NEIGHBOURS].tolist()
    other = remembered(
        st.selectbox, "Neighbour", users, memory=lab.tab.scratch, key="neighbour", default=users[0]
    )
    own, theirs = listener.plays, Listener.of(listener.split, other).plays
    zones = {
        "Only this listener": [song for song in own if song not in theirs],
        "Both play": [song for song in own if song in theirs],
        "The neighbour would pass on": sorted(
            theirs.keys() - own.keys(), key=lambda song: -theirs[song]
        ),
    }
    train = listener.split.train
    show(
        "venn",
        [
            (title, songs_of(train, np.array(songs[:SHOWN_SONGS], dtype=int)), len(songs))
            for title, songs in zones.items()
        ],
    )
    headings = ["Listener", "Similarity", "Shared songs", "Other songs"]
    shown = nearest[:SHOWN_NEIGHBOURS].assign(similarity=nearest["similarity"].map("{:.3g}".format))
    show("heading", "Nearest neighbours", "Under the settings of user-user.")
    table("neighbours", shown.set_axis(headings, axis=1), nearest)


def taste_groups(lab: Lab, answer: DeltaGenerator) -> None:
    picker.toolbar(lab)
    method = lab.tab.settings["hpf"]
    model = lab.need_model(method)
    groups = lab.quick(
        ("groups", lab.experiment.fit(method).key), lambda: explore.taste_groups(model)
    )
    mix = explore.taste_mix(model, lab.listener.history)
    strongest = np.argsort(-mix)[:6]
    with answer:
        top = strongest[0]
        show(
            "lead",
            f"This listener leans most to the taste group “{groups['name'][top]}”, "
            f"at {mix[top]:.0%} of their expected plays.",
        )
    show(
        "heading",
        "Their mix",
        "A short history says little, so HPF leaves some weight on every group.",
    )
    show(
        "bars",
        [(f"{k + 1}. {groups['name'][k]}", mix[k]) for k in strongest],
        method.colour,
        percent=True,
    )
    show(
        "heading",
        f"HPF's {count(len(groups), 'taste group')}",
        "Each is named after the artists that weigh most in it.",
    )
    groups = groups.assign(listener_share=mix).sort_values("share", ascending=False)
    shown = {
        "Group": groups["group"],
        "Top artists": groups["top_artists"],
        "All listening": groups["share"].map("{:.1%}".format),
        "This listener": groups["listener_share"].map("{:.1%}".format),
    }
    table("taste-groups", pd.DataFrame(shown), groups, text_columns=2)
