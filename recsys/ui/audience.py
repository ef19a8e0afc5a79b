"""Draws Explore's view of the listeners whom a new release would suit, and why."""

import numpy as np
import streamlit as st

from recsys.data.arrays import find
from recsys.data.history import Histories, histories_of
from recsys.data.search import search
from recsys.engine.scoring import audience_of
from recsys.methods.model import Model
from recsys.present import markup
from recsys.present.reasons import shown_reasons
from recsys.present.tables import number
from recsys.ranking.fill import fill_order
from recsys.ui.explore import OFFERED_SONGS, one_able
from recsys.ui.page import Page
from recsys.ui.scripts import clickable
from recsys.ui.server import Container
from recsys.ui.state import ExploreState
from recsys.ui.widgets import bound, button, save_table, search_box, show

LISTENERS, SHOWN_LISTENERS = 1000, 10


def audience(page: Page, answer: Container) -> None:
    train, state = page.run.split.train, page.tab.state(ExploreState)
    with st.container(horizontal=True, gap="medium"):
        query = search_box("Search", state, "query", "Artist, title or song ID", width=240)
        song = _pick_release(page, query)
        contender = one_able(page, "score")
    if song is None:
        with answer:
            show("lead", f"No new release matches “{query.strip()}”.")
        return
    model, place = page.need_model(contender.method), train.song_index(song)
    fans = page.need(audience_of(page.run.scoring, contender.method, song, LISTENERS))
    name, shown = train.catalogue.label(place), fans[:SHOWN_LISTENERS]
    with answer:
        if not len(fans):
            show("lead", f"{contender.label} finds no listener for “{name}”.")
            return
        show("lead", f"For {contender.label}, “{name}” best suits listener {fans['user'][0]}.")
    histories = {user: histories_of(train, user, None) for user in shown["user"]}
    rows = shown.assign(
        reason=[_main_reason(model, history, place) for history in histories.values()],
        score=shown["score"].map(number),
    )[["user", "reason", "score"]].set_axis(["Listener", "Strongest reason", "Score"], axis=1)
    show("heading", "The listeners whom it suits best", "Click one to see all the reasons.")
    table = markup.part("table", rows, 2, pick="See why")
    clickable(table, "audience", lambda click: setattr(state, "fan", click["row"]))
    save_table("audience", fans)

    fan = state.fan if state.fan in histories else next(iter(histories))
    score = float(shown.loc[shown["user"] == fan, "score"].iloc[0])
    show("heading", f"Why for listener {fan}", f"{contender.method.reason}:", contender.colour)
    if len(reasons := model.reasons(histories[fan], place)):
        bars, note = shown_reasons(reasons, score)
        show("bars", bars, contender.colour)
        if note:
            show("note", note)
    button("Open their lists", page.tab.compare, fan, "A listener whom the new release suits.")


def _pick_release(page: Page, query: str) -> str | None:
    """Draws the choice of a new release, which starts with the best-known artists' songs."""
    train, tab = page.run.split.train, page.tab
    if query.strip():
        found = search(train, query, len(train.songs))
    else:
        found = fill_order(train, page.run.scoring.rules.fill)
        if (picked := find(tab.view.song or "", train.songs)) >= 0:
            found = np.append(picked, found)
    found = found[train.listeners[found] == 0][:OFFERED_SONGS]
    labels = {str(train.songs[song]): train.catalogue.label(song) for song in found}
    chosen = tab.view.song if tab.view.song in labels else next(iter(labels), None)
    if query.strip() and chosen:
        tab.look(song=chosen)
    elif tab.view.song and chosen and chosen != tab.view.song:
        tab.notices.append("The song that was asked for is no new release, so this is another.")
        tab.look(song=chosen)
    bound(
        st.selectbox,
        "New release",
        labels,
        key="explore-release",
        value=chosen,
        on_change=lambda song: tab.look(song=song),
    )
    return chosen


def _main_reason(model: Model, history: Histories, song: int) -> str:
    reasons = model.reasons(history, song)
    if not len(reasons) or reasons["value"][0] <= 0:
        return ""
    return f"They play {reasons['reason'][0]}" if reasons["song"][0] else str(reasons["reason"][0])
