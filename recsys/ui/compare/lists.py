"""Shows the lists side by side, why a song is in one, and where the held-out songs ranked."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import streamlit as st

from recsys.data.arrays import positions
from recsys.errors import SonglabError
from recsys.evaluation.contenders import Contender
from recsys.evaluation.listener import Listener, genre_mix
from recsys.evaluation.lists import overlap
from recsys.evaluation.scoring import Scoring
from recsys.present import findings, markup
from recsys.present.listener import Column, column, held_out_songs, lists_table
from recsys.present.reasons import shown_reasons
from recsys.present.tables import number
from recsys.ranking.fill import is_trending
from recsys.runtime.keys import key_of
from recsys.ui.compare import history
from recsys.ui.page import Page
from recsys.ui.scripts import clickable
from recsys.ui.state import CompareState, Seen
from recsys.ui.widgets import lead, literal, save_table, show, table
from recsys.words import count, listing

MOST_HELD_OUT = 100
MOST_PAIRS = 6


def columns(page: Page, listener: Listener) -> list[Column]:
    """Returns each method's list. While one is refitted, its old list stays, marked as such."""
    seen = page.tab.state(CompareState).seen
    return [followed(page, listener, c, page.run.scoring, seen) for c in page.run.contenders]


def followed(
    page: Page,
    listener: Listener,
    contender: Contender,
    scoring: Scoring,
    seen: dict[str, Seen],
) -> Column:
    """Returns one list, marked with what the last change did. `seen` has the earlier lists."""
    last = seen.get(contender.name)
    if last and last.listener != listener.id:
        last = None
    try:
        if (model := page.poll_model_for(listener, scoring, contender.method)) is None:
            if last:
                return replace(last.column, status="Out of date: refitting…")
            return Column.empty(contender, "Fitting…")
        served = listener.served_by(model, page.tab.view.n, scoring.k)
    except SonglabError as error:
        return Column.empty(contender, error.problem)
    except Exception as error:  # A plug-in's fault must not take the other lists with it.
        return Column.empty(contender, f"Failed: {type(error).__name__}: {error}")
    fresh = column(contender, served, model.caveat)
    cause = key_of(
        (page.tab.study, scoring, contender.method, listener.plays, listener.history.sitting)
    )
    before = None
    if last:
        before = last.before if last.cause == cause else last.column
    if before and len(before.songs) != len(fresh.songs):
        before = None
    seen[contender.name] = Seen(listener.id, cause, fresh, before)
    return fresh.since(before.songs) if before else fresh


def answer(page: Page, listener: Listener, lists: list[Column]) -> None:
    ready, held, n = [c for c in lists if not c.status], len(listener.held_out), page.tab.view.n
    noun = listener.split.whole.noun
    if not lists:
        sentence = "Choose a method in the sidebar."
    elif not ready:
        sentence = "The lists are on their way." if page.waiting else "No method could make a list."
    elif not held:
        sentence = (
            f"No song of this {noun}'s is hidden, so these lists cannot be marked right or wrong."
        )
    else:
        most = max(c.hits for c in ready)
        best = [c.label for c in ready if c.hits == most]
        songs = f"{most or 'any'} of the {held:,} songs" if held > 1 else "the one song"
        where = "in this playlist" if noun == "playlist" else "played by this listener"
        songs += f" held out ({where}, but hidden from the methods)"
        if listener.step:
            songs = "the song that really came next"
        if most:
            who = f"{listing(best)} {'each find' if best[1:] else 'finds'}"
            who = "Every method finds" if len(best) == len(lists) > 2 else who
            sentence = f"{who} {songs} in the top {n}."
        else:
            nobody = "No method" if len(ready) == len(lists) else "No method so far"
            sentence = f"{nobody} has {songs} in its top {n}."
    typical = "\u00a0"
    if listener.step:
        typical = _how_often(page)
    elif held:
        typical = _how_typical(page, max((c.hits for c in ready), default=0))
    lead(sentence, f"{page.tab.state(CompareState).reason} {typical}")


def _how_often(page: Page) -> str:
    """Says how often the best of the radios has the next song in a list of this length."""
    scoring, n = page.run.scoring.quick(), page.tab.view.n
    evaluation, _ = page.poll_evaluation(scoring, page.run.contenders, urgent=False)
    if not evaluation.results:
        return "Working out how typical that is…" if page.waiting else "\u00a0"
    rates = {name: float(own.hit_rate(n).mean()) for name, own in evaluation.results.items()}
    best = max(rates, key=lambda name: rates[name])
    return (
        f"On average over listeners, {evaluation.label(best)} has the next song in its top {n} "
        f"at about {findings.in_hundred(rates[best])} in 100 steps."
    )


def _how_typical(page: Page, hits: int) -> str:
    """Sets a listener's hits beside those of the group they are an example of, or of everybody."""
    peers, scoring, n = page.tab.state(CompareState).peers, page.run.scoring, page.tab.view.n
    if peers and peers.scoring not in map(key_of, (scoring, scoring.quick())):
        peers = None
    if not peers or peers.scoring != key_of(scoring):
        scoring = scoring.quick()
    evaluation, _ = page.poll_evaluation(scoring, page.run.contenders, urgent=False)
    if not evaluation.results:
        return "Working out how typical that is…" if page.waiting else "\u00a0"
    best = evaluation.most_hits(n)[peers.listeners] if peers else evaluation.most_hits(n)
    if peers and len(best) == 1:
        return f"Among the {peers.who}, no other was scored."
    none = findings.in_hundred(float(np.mean(best == 0)))
    as_well = findings.in_hundred(float(np.mean(best >= hits)))
    if peers:
        group = f"Of the {len(best):,} {peers.who}, about"
        if not hits:
            return f"{group} {none} in 100 have no hit either."
        return f"{group} {as_well} in 100 do this well with some method; {none} in 100 have no hit."
    if not hits:
        return f"So it is for about {none} in 100 {page.run.data.noun}s."
    return (
        f"About {as_well} in 100 {page.run.data.noun}s do this well with "
        f"some method; {none} in 100 have no hit at all."
    )


def side_by_side(page: Page, listener: Listener, lists: list[Column]) -> None:
    state = page.tab.state(CompareState)

    def explain(click: Mapping[str, str]) -> None:
        state.why = (click["method"], click["song"])

    def dismiss() -> None:
        state.why = None

    show("heading", "What each method recommends", aside="Click a song to see why it is there.")
    with st.container(gap="xsmall"):
        clickable(markup.part("lists", lists, live=True), "lists", explain)
        save_table("lists", lambda: lists_table([c for c in lists if not c.status]))
    name, song = state.why or ("", "")
    for contender, own in zip(page.run.contenders, lists, strict=True):
        if name == contender.name and not own.status:
            dialog = st.dialog("Why this song?", width="medium", on_dismiss=dismiss)
            dialog(_why)(page, listener, contender, own, song)


def _why(page: Page, listener: Listener, contender: Contender, own: Column, chosen: str) -> None:
    place = next((at for at, song in enumerate(own.songs) if song.id == chosen), None)
    if place is None:
        show("note", "This song has left the list.")
        return
    song = own.songs[place]
    model = page.poll_model_for(listener, page.run.scoring, contender.method)
    model = model or page.need_model(contender.method)
    show("chips", [replace(song, remark=model.data.catalogue.details(song.index))])
    where = f"Number {place + 1} for {contender.label}"
    if song.is_fill:
        listeners = count(model.data.listeners[song.index], "listener")
        about = f"The method had no more to suggest, and this song has {listeners}."
        if is_trending(model.data, model.rules.fill):
            about += " Fill favours the songs that were played lately."
        show("heading", f"{where}, as fill", about, contender.colour)
    else:
        reasons = model.reasons(listener.history, song.index)
        heading = f"{where}, with a score of {number(song.score)}"
        show("heading", heading, f"{contender.method.reason}:", contender.colour)
        if len(reasons):
            bars, note = shown_reasons(reasons, song.score)
            show("bars", bars, contender.colour)
            if note:
                show("note", note)
            save_table("reasons", reasons)
    if model.data.listeners[song.index] and st.button(
        "Add it to the history", icon=":material/add:"
    ):
        history.edit(page, listener, {"action": "add", "song": chosen})
        st.rerun()


def held_out(page: Page, listener: Listener, lists: list[Column]) -> None:
    songs, ready = held_out_songs(listener, MOST_HELD_OUT), [c for c in lists if not c.status]
    depth = max(page.run.scoring.k, page.tab.view.n)
    if not songs:
        return
    heading = "Where the held-out songs ranked"
    about = "Really played, but hidden from the methods."
    if listener.step:
        heading = "Where the next song ranked"
    elif (split := listener.split).cut is not None:
        heading = "What they went on to play, and where it ranked"
        kinds = {"new": "The songs that were new to them", "releases": "The new releases"}
        which = kinds.get(split.rule.use, "Every song")
        about = f"{which} from {split.cut_in_words} on, in order."
    about += f" A dash is a rank beyond {depth}."
    if len(listener.held_out) > MOST_HELD_OUT:
        about += f" The first {MOST_HELD_OUT}:"
    show("heading", heading, about)
    with st.container(gap="xsmall"):
        show("held_out", songs, ready, depth, page.tab.view.n)
        ranks = {c.name: np.array(c.ranks) for c in ready}
        save_table("held-out", lambda: listener.held_out_table(ranks))


def agreement(lists: list[Column]) -> None:
    ids = {c.label: [str(song.id) for song in c.songs] for c in lists if not c.status}
    everything = list(chain(*ids.values()))
    tops = {label: positions(own, everything)[None] for label, own in ids.items()}
    if len(tops) > 1:
        pairs = overlap(tops).sort_values("shared", ascending=False, kind="stable")
        shown = {
            "Lists": pairs["method"] + " and " + pairs["other"],
            "Songs in both": pairs["shared"].astype(int),
        }
        about, every = "Lists can differ widely and be equally good.", pd.DataFrame(shown)
        if len(every) > MOST_PAIRS:
            about += f" The {MOST_PAIRS} most alike:"
        show("heading", "How far the lists overlap", about)
        table("overlap", every[:MOST_PAIRS], every)


def genres(listener: Listener, lists: list[Column]) -> None:
    columns = {c.label: [song.genre for song in c.songs] for c in lists if not c.status}
    theirs = listener.split.train.catalogue.genres[list(listener.plays)].tolist()
    mix = genre_mix({"Their songs": theirs} | columns)
    if columns and len(mix):
        show("heading", "Genres", "As shares of the songs whose genre is known.")
        shown = mix.set_index("genre").map(lambda share: f"{share:.0%}" if share else "")
        table("genres", shown.rename_axis("Genre").reset_index(), mix)


def how_it_works(contenders: list[Contender]) -> None:
    methods = {c.method.name: c.method for c in contenders if c.method.idea}
    if not methods:
        return
    show("heading", "How it works")
    with st.container(gap="xsmall"):
        for name, method in methods.items():
            panel = st.expander(
                f"How {literal(method.label)} works", key=f"how-{name}", on_change="rerun"
            )
            if panel.open:
                with panel:
                    show("paragraph", method.idea)
                    for line in filter(None, method.formula.split(r"\qquad")):
                        st.latex(line)
                    show("note", method.symbols)
