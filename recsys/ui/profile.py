"""The Data page: what is loaded."""

import numpy as np
import pandas as pd
import streamlit as st

from recsys.data.profile import profile
from recsys.errors import SonglabError
from recsys.present import charts
from recsys.present.findings import count, listing
from recsys.ui.lab import Lab, NotReadyError
from recsys.ui.plot import chart
from recsys.ui.widgets import controls, show, table


def answer(lab: Lab) -> None:
    try:
        summary = lab.loaded.data.summary()
    except NotReadyError:
        return show("lead", "Reading the data…")
    except SonglabError:
        return show("lead", "The data cannot be used as it stands.")
    sizes = [
        count(summary[key], noun)
        for key, noun in (("users", "listener"), ("songs", "song"), ("plays", "play"))
    ]
    show("lead", f"{lab.sources.title} has {listing(sizes)}.")


def filters(lab: Lab) -> None:
    tab = lab.tab
    show("heading", "Keep only what has at least this many")
    for place, name in zip(
        st.columns(3, gap="large"), ("min_plays", "min_songs", "min_listeners"), strict=True
    ):
        with place:
            controls(
                lambda: tab.protocol, lambda new: setattr(tab, "protocol", new), "filter", [name]
            )


def overview(lab: Lab) -> None:
    data, split, test = lab.loaded.data, lab.experiment.split, lab.loaded.test
    found = lab.need(
        lab.store.task("Profiling", ("profile", data.fingerprint), lambda _: profile(data))
    )
    notes = [
        *data.notes,
        *(f"Test file: {note}" for note in (test.notes if test else ())),
        *split.notes,
    ]
    show("bullets", notes or ["Nothing was merged or dropped."])
    show(
        "figures",
        [
            (f"{data.plays.nnz:,}", "listener-song pairs"),
            (
                f"{100 * data.plays.nnz / len(data.users) / len(data.songs):.2g}%",
                "of all possible pairs were played",
            ),
            (f"{np.median(data.history_lengths):g}", "songs in the median history"),
            (
                f"{data.named.mean():.0%}",
                f"of songs have a name, covering {found.named_rows:.0%} of pairs",
            ),
            (f"{split.unreachable:.1%}", "of held-out songs are beyond any method's reach"),
        ],
    )
    first, second, third = st.columns(3, gap="medium")
    with first:
        show("heading", "History lengths")
        chart("history-lengths", charts.counts, found.history_lengths, "Songs played", "Listeners")
    with second:
        show("heading", "The long tail")
        chart("long-tail", charts.long_tail, found.long_tail)
    with third:
        show("heading", "Play counts")
        chart("play-counts", charts.counts, found.play_counts, "Plays of a song", "Pairs")
    left, right = st.columns([3, 2], gap="medium")
    with left:
        songs = [data.song_label(song) for song in data.by_popularity[: len(found.top_songs)]]
        show("heading", "Top songs")
        table(
            "top-songs",
            pd.DataFrame(
                {"Song": songs, "Listeners": found.top_songs["listeners"].map("{:,}".format)}
            ),
            found.top_songs,
        )
    if len(found.top_artists):
        with right:
            show("heading", "Top artists")
            shown = {
                "Artist": found.top_artists["artist"],
                "Plays": found.top_artists["plays"].map("{:,}".format),
            }
            table("top-artists", pd.DataFrame(shown), found.top_artists)
