"""The parts of the Compare page."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import streamlit as st

from recsys.errors import SonglabError
from recsys.evaluation.comparison import Contender, overlap
from recsys.experiment import Experiment
from recsys.present import findings, markup
from recsys.present.listener import Column, Listener, lists_table, songs_table
from recsys.present.tables import number
from recsys.ui import history
from recsys.ui.lab import Lab
from recsys.ui.widgets import clickable, literal, save_table, show, table

MOST_HELD_OUT = 100
MOST_REASONS = 8


@dataclass(frozen=True)
class _Seen:
    """A list as it was last shown, and the list before the change that led to it."""

    listener: str
    cause: tuple[object, ...]
    column: Column
    before: Column | None


def columns(lab: Lab, listener: Listener) -> list[Column]:
    """Each method's list. While one is being refitted, its old list stays, marked out of date."""
    return [column(lab, listener, contender) for contender in lab.contenders]


def column(
    lab: Lab, listener: Listener, contender: Contender, experiment: Experiment | None = None
) -> Column:
    experiment, tab = experiment or lab.experiment, lab.tab
    seen = tab.scratch.setdefault("seen", {})
    slot = (contender.name, experiment is lab.experiment)
    last = seen[slot] if slot in seen and seen[slot].listener == listener.id else None
    try:
        if (model := lab.model(contender.method, experiment)) is None:
            if last:
                return replace(last.column, status="Out of date: refitting…")
            return Column.empty(contender, "Fitting…")
        fresh = listener.column(contender, model, tab.display.n, experiment.k)
    except Exception as error:  # A plug-in's fault must not take the other lists with it.
        known = isinstance(error, SonglabError)
        return Column.empty(
            contender, str(error) if known else f"Failed: {type(error).__name__}: {error}"
        )
    cause = (experiment.key, contender.method.identity(), tab.edits)
    before = last and (last.before if last.cause == cause else last.column)
    if before and len(before.songs) != len(fresh.songs):
        before = None
    seen[slot] = _Seen(listener.id, cause, fresh, before)
    return fresh.since(before.songs) if before else fresh


def answer(lab: Lab, listener: Listener, lists: list[Column]) -> None:
    ready, held, n = [c for c in lists if not c.status], len(listener.held_out()), lab.tab.display.n
    if not ready:
        sentence = "The lists are on their way." if lists else "Choose a method in the sidebar."
    elif not held:
        sentence = (
            "This listener has no held-out songs, so these lists cannot be marked right or wrong."
        )
    else:
        most = max(c.hits for c in ready)
        best = [c.label for c in ready if c.hits == most]
        songs = "this listener's one held-out song"
        if held > 1:
            songs = f"{most or 'any'} of this listener's {held:,} held-out songs"
        if most:
            who = f"{findings.listing(best)} {'each find' if best[1:] else 'finds'}"
            who = "Every method finds" if len(best) == len(lists) > 2 else who
            sentence = f"{who} {songs} in the top {n}."
        else:
            sentence = (
                f"No method{' so far' * (len(ready) < len(lists))} has {songs} in its top {n}."
            )
    with st.container(gap="xxsmall"):
        show("lead", sentence)
        show(
            "note", _how_typical(lab, max((c.hits for c in ready), default=0)) if held else "\u00a0"
        )


def _how_typical(lab: Lab, hits: int) -> str:
    comparison, n = lab.comparison(lab.estimate, urgent=False), lab.tab.display.n
    if not comparison:
        return "Working out how typical that is…"
    best = np.max([result.hits(n) for result in comparison.results.values()], axis=0)
    none = findings.in_hundred(np.mean(best == 0))
    if not hits:
        return f"So it is for about {none} in 100 listeners."
    as_well = findings.in_hundred(np.mean(best >= hits))
    return (
        f"About {as_well} in 100 listeners do this well with "
        f"some method; {none} in 100 have no hit at all."
    )


def side_by_side(lab: Lab, listener: Listener, lists: list[Column]) -> None:
    def explain(click: Mapping[str, str]) -> None:
        lab.tab.scratch["why"] = (click["method"], click["song"])

    show("heading", "What each method recommends", aside="Click a song to see why it is there.")
    with st.container(gap="xsmall"):
        clickable(markup.part("lists", lists, live=True), "lists", explain)
        save_table("lists", lambda: lists_table([c for c in lists if not c.status]))
    name, song = lab.tab.scratch.get("why", ("", ""))
    for contender, own in zip(lab.contenders, lists, strict=True):
        if name == contender.name and not own.status:
            dialog = st.dialog(
                "Why this song?",
                width="medium",
                on_dismiss=lambda: lab.tab.scratch.pop("why", None),
            )
            dialog(_why)(lab, listener, contender, own, song)


def _why(lab: Lab, listener: Listener, contender: Contender, own: Column, chosen: str) -> None:
    place = next((at for at, song in enumerate(own.songs) if song.id == chosen), None)
    if place is None:
        return show("note", "This song has left the list.")
    song, model = own.songs[place], lab.need_model(contender.method)
    show("chips", [song])
    where = f"Number {place + 1} for {contender.label}"
    if song.is_fill:
        listeners = findings.count(model.data.listeners[song.index], "listener")
        show(
            "heading",
            f"{where}, as fill",
            f"The method had no more to suggest, and this song has {listeners}.",
            contender.colour,
        )
    else:
        reasons = model.reasons(listener.history, song.index)
        terms = list(reasons.itertuples(index=False, name=None))
        if len(terms) > MOST_REASONS + 2:
            rest = terms[MOST_REASONS:]
            terms = [*terms[:MOST_REASONS], (f"{len(rest)} more", sum(value for _, value in rest))]
        show(
            "heading",
            f"{where}, with a score of {number(song.score)}",
            f"{contender.method.reason}:",
            contender.colour,
        )
        if terms:
            show("bars", terms, contender.colour)
            save_table("reasons", reasons)
    if st.button("Add it to the history", icon=":material/add:"):
        history.edit(lab, listener, {"action": "add", "song": chosen})
        st.rerun()


def held_out(lab: Lab, listener: Listener, lists: list[Column]) -> None:
    songs, ready = listener.held_out_songs(), [c for c in lists if not c.status]
    depth = max(lab.experiment.k, lab.tab.display.n)
    if not songs:
        return
    about = f"Really played, but hidden from the methods. A dash is a rank beyond {depth}."
    show(
        "heading",
        "Where the held-out songs ranked",
        about + f" The first {MOST_HELD_OUT}:" * (len(songs) > MOST_HELD_OUT),
    )
    with st.container(gap="xsmall"):
        show("held_out", songs[:MOST_HELD_OUT], ready, depth, lab.tab.display.n)
        ranks = {c.name: pd.array([rank or None for rank in c.ranks], "Int64") for c in ready}
        save_table(
            "held-out", lambda: songs_table(songs).join(pd.DataFrame(ranks), rsuffix="_rank")
        )


def agreement(lists: list[Column]) -> None:
    tops = {
        c.label: np.array([[s.index for s in c.songs]], dtype=int) for c in lists if not c.status
    }
    if len(tops) > 1:
        pairs = overlap(tops).sort_values("shared", ascending=False, kind="stable")
        shown = {
            "Lists": pairs["method"] + " and " + pairs["other"],
            "Songs in both": pairs["shared"].astype(int),
        }
        show("heading", "How far the lists overlap", "Lists can differ widely and be equally good.")
        table("overlap", pd.DataFrame(shown))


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
