"""Shows how a file was understood, and lets the visitor correct that."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from recsys.errors import SonglabError
from recsys.formats.answers import MEANINGS, spell_answer
from recsys.formats.columns.choice import NONE
from recsys.formats.columns.reading import Preview, UnreadableError
from recsys.formats.columns.times import EXAMPLE_FORMATS
from recsys.formats.roles import OF_LISTS, OF_NAMES, OF_PLAYS, ROLES
from recsys.formats.tables.header import Layout
from recsys.formats.tables.text import ENCODINGS
from recsys.ui.widgets import bound, guarded, literal, show

Answered = Callable[[Mapping[str, Sequence[str]]], object]
"""A callback that gets further answers, by question."""

FILE_LABELS = {
    "plays": "Plays",
    "test": "Test file",
    "songs": "Names",
    "history": "History",
    "lists": "Lists",
    "listeners": "Listeners",
}
USUAL_ROLES = ("user", "rank", "song", "artist", "title", "plays", "time")
"""The roles that are always offered. Others are folded away unless a column has them."""
SHOWN_ROWS, CELL_WIDTH = 4, 60
MOST_EVENTS = 30


def fault(error: SonglabError, answered: Answered) -> None:
    """Shows why a file cannot be read, with its questions if it has any."""
    if isinstance(error, UnreadableError):
        panel(error.preview, answered, error.problem)
    else:
        show("notice", error.problem, "error")


def panel(preview: Preview, answered: Answered, problem: str = "", is_open: bool = False) -> None:
    if problem:
        show("notice", problem, "error")
    title = f"{FILE_LABELS[preview.role]}: how {literal(preview.file)} was understood"
    with st.expander(title, expanded=is_open or bool(problem)):
        if layout := preview.layout:
            headings = [f"{name} → {use}" for name, use in preview.uses()]
            rows = [[cell[:CELL_WIDTH] for cell in row] for row in layout.sample[:SHOWN_ROWS]]
            show("table", pd.DataFrame(rows, columns=headings), len(headings))
        key = f"{preview.role}-{preview.file}"
        _about_the_file(preview, answered, key)
        if layout:
            _columns(
                preview, layout, answered, f"{key}-{hash((layout.names, *layout.roles.items()))}"
            )


def _about_the_file(preview: Preview, answered: Answered, key: str) -> None:
    answers, layout = preview.answers, preview.layout

    def answer(question: str, value: str | None) -> None:
        given = {question: [spell_answer(question, answers.target, "", value or "")]}
        if question in ("header", "sheet"):  # The columns are others now.
            given["columns"] = [
                spell_answer("columns", answers.target, r, "") for r in answers.columns
            ]
        answered(given)

    def ask(
        question: str, label: str, options: Mapping[str, str], value: str, **look: object
    ) -> None:
        bound(
            st.selectbox,
            label,
            list(dict.fromkeys([*options, *filter(None, [value])])),
            key=f"{question}-{key}",
            value=value or None,
            on_change=partial(answer, question),
            format_func=lambda own: options.get(own, own),
            width=200,
            **look,
        )

    with st.container(horizontal=True):
        if len(preview.sheets) > 1:
            sheet = preview.sheets[0] if layout else ""
            ask("sheet", "Sheet", {name: name for name in preview.sheets}, sheet)
        if layout:
            rows = {"yes": "A header", "no": "Data"}
            ask("header", "The first row is", rows, "yes" if layout.has_header else "no")
        if preview.encoding or not (layout or preview.sheets):
            encoding = answers.encoding or preview.encoding
            ask("encoding", "Encoding", ENCODINGS, encoding, accept_new_options=True)
        if layout and "time" in layout.roles:
            orders = {format: order.capitalize() for order, format in EXAMPLE_FORMATS.items()}
            look = {"placeholder": "As found", "help": "Or type a format, such as %d.%m.%y %H:%M."}
            ask(
                "time_format", "Dates", orders, answers.time_format, accept_new_options=True, **look
            )


def _columns(preview: Preview, layout: Layout, answered: Answered, key: str) -> None:
    roles = {"songs": OF_NAMES, "lists": OF_LISTS, "listeners": ["user"]}.get(
        preview.role, OF_PLAYS
    )
    options, target = [NONE, *map(str, range(1, len(layout.names) + 1))], preview.answers.target
    likely = {own.key: own.value for own in preview.likely if own.option == "events"}
    events = {**preview.answers.events, **dict(list(likely.items())[:MOST_EVENTS])}

    def label(option: str) -> str:
        if option == NONE:
            return "None"
        if layout.has_header:
            return f"{layout.names[int(option) - 1]} (column {option})"
        return f"Column {option}"

    def ask(role: str) -> None:
        title, place = ROLES[role].label, layout.roles.get(role, -1) + 1
        title = title[0].upper() + title[1:]
        st.selectbox(title, options, place, label, key=f"{role}-{key}", width=200)

    def confirm() -> None:
        chosen = {role: st.session_state[f"{role}-{key}"] for role in roles}
        # Only what says something is kept, so that a link stays short.
        asked = [own.key for own in preview.likely if own.option == "columns"]
        said = [
            r for r in roles if chosen[r] != NONE or r in (*layout.roles, *asked, "user", "plays")
        ]
        meanings = {own: st.session_state[f"event-{own}-{key}"] or "" for own in events}
        columns = [spell_answer("columns", target, role, chosen[role]) for role in said]
        kinds = [spell_answer("events", target, *pair) for pair in meanings.items()]
        answered({"columns": columns, "events": kinds})

    with st.form(f"columns-{key}", border=False):
        with st.container(horizontal=True):
            for event, meaning in events.items():
                st.selectbox(
                    f"The event {literal(event or 'without a type')} is",
                    MEANINGS,
                    MEANINGS.index(meaning),
                    lambda meaning: "To be ignored" if meaning == "ignore" else f"A {meaning}",
                    key=f"event-{event}-{key}",
                    width=200,
                )
        first = [role for role in roles if role in USUAL_ROLES or role in layout.roles]
        with st.container(horizontal=True):
            for role in first:
                ask(role)
        with st.container(horizontal=True):
            st.form_submit_button("Use these", on_click=guarded(confirm), key=f"use-{key}")
            if others := [role for role in roles if role not in first]:
                with (
                    st.popover("More kinds of column", type="tertiary"),
                    st.grid(2, min_column_width=200),
                ):
                    for role in others:
                        ask(role)
