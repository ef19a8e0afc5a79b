"""Describes the loaded data in figures and charts, and offers its filters."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from recsys.dates import day, to_seconds
from recsys.engine.loading import profiling
from recsys.evaluation.scoring import is_large
from recsys.formats.roles import LENGTHS, ROLES
from recsys.present import charts
from recsys.study import sources
from recsys.study.options import Group
from recsys.study.study import Study
from recsys.ui import cut_chart
from recsys.ui.page import Page
from recsys.ui.plot import chart
from recsys.ui.waiting import NotReadyError
from recsys.ui.widgets import controls, show, table
from recsys.words import count, listing


def answer(page: Page) -> None:
    if page.data is None:
        is_waiting = isinstance(page.obstacle, NotReadyError)
        show("lead", "Reading the data…" if is_waiting else "The data cannot be used as it stands.")
        return
    summary = page.data.summary()
    item = page.run.study.items.removesuffix("s")
    sizes = [
        count(summary[key], noun)
        for key, noun in (("users", "listener"), ("songs", item), ("plays", "play"))
    ]
    sentence = f"{sources.title_of(page.tab.study)} has {listing(sizes)}"
    if page.run.study.listeners:
        sentence = f"The sample of {sentence}"
    if summary["first_time"]:
        first, last = (day(to_seconds(summary[key], key)) for key in ("first_time", "last_time"))
        sentence += f", on {first}" if first == last else f", from {first} to {last}"
    show("lead", f"{sentence}.")


def reading(page: Page) -> None:
    """Offers the items, the least length of a play and the sample's size, where they matter."""
    tab, names = page.tab, []
    if page.data:
        if page.data.catalogue.is_grouped_by_artist:
            names.append("items")
        lengths = {ROLES[role].label for role in LENGTHS}
        if any(use in lengths for _, _, use in page.data.columns):
            names.append("min_seconds")
        if page.run.study.listeners or is_large(page.data) or tab.view.read_all:
            names.append("listeners")
    shown = page.run.study if "listeners" in names else tab.study
    names += [
        name for name in tab.study.changes_from(Study()) if name in Study.names_in(Group.DATA)
    ]

    def change(values: dict[str, Any]) -> None:
        tab.change(values)
        if "listeners" in values:
            tab.look(read_all=not values["listeners"])

    for place, name in zip(st.columns(3, gap="large"), dict.fromkeys(names), strict=False):
        with place:
            controls(shown, change, "reading", [name])


def filters(page: Page) -> None:
    tab = page.tab
    show("heading", "Keep only what has at least this many")
    names = Study.names_in(Group.FILTERS)
    for place, name in zip(st.columns(len(names), gap="large"), names, strict=True):
        with place:
            controls(tab.study, tab.change, "filter", [name])


def overview(page: Page) -> None:
    page.require_run()
    data, split = page.run.data, page.run.split
    found = page.need(profiling(data))
    notes = [*page.run.loaded.notes, *split.notes]
    show("bullets", notes or ["Nothing was merged or dropped."])
    density = 100 * data.plays.nnz / len(data.users) / len(data.songs)
    named = f"of songs have a name, covering {found.named_rows:.0%} of pairs"
    figures = [
        (f"{data.plays.nnz:,}", f"{data.noun}-song pairs"),
        (f"{density:.2g}%", "of all possible pairs were played"),
        (f"{np.median(data.history_lengths):g}", "songs in the median history"),
        (f"{data.catalogue.named.mean():.0%}", named),
        (
            f"{split.questions.unreachable:.1%}",
            "of held-out songs were played by nobody in training",
        ),
    ]
    if data.features:
        covered = data.features.covers(data.songs) / len(data.songs)
        figures.insert(4, (f"{covered:.0%}", f"of {page.run.study.items} have features"))
    show("figures", figures)
    cut_chart.draw(page)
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
        songs = [data.catalogue.label(song) for song in data.by_popularity[: len(found.top_songs)]]
        show("heading", "Top songs")
        shown = {"Song": songs, "Listeners": found.top_songs["listeners"].map("{:,}".format)}
        table("top-songs", pd.DataFrame(shown), found.top_songs)
    if len(found.top_artists):
        with right:
            show("heading", "Top artists")
            shown = {
                "Artist": found.top_artists["artist"],
                "Plays": found.top_artists["plays"].map("{:,}".format),
            }
            table("top-artists", pd.DataFrame(shown), found.top_artists)
