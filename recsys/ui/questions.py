"""Shows how a file was understood, and lets the visitor correct that."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
import streamlit as st

from recsys.errors import SonglabError
from recsys.formats.answers import KEYED, MEANINGS, Answers
from recsys.formats.columns.choice import NONE
from recsys.formats.columns.reading import Preview, UnreadableError
from recsys.formats.columns.times import EXAMPLE_FORMATS
from recsys.formats.questions import Reply
from recsys.formats.roles import OF_FEATURES, OF_LISTS, OF_NAMES, OF_PLAYS, OF_SETS, ROLES
from recsys.formats.tables.header import Layout
from recsys.formats.tables.text import ENCODINGS
from recsys.study.slots import target_of
from recsys.ui.widgets import bound, button, guarded, literal, show

Answered = Callable[[Answers], object]
"""This callback gets all the answers about one file, in place of the earlier ones."""

FILE_LABELS = {
    "plays": "Plays",
    "test": "Test file",
    "songs": "Names",
    "features": "Features",
    "history": "History",
    "lists": "Lists",
    "listeners": "Listeners",
    "only": "Allowed songs",
    "without": "Excluded songs",
}
COLUMN_ROLES = {
    "songs": OF_NAMES,
    "features": OF_FEATURES,
    "lists": OF_LISTS,
    "listeners": ["user"],
    "only": OF_SETS,
    "without": OF_SETS,
}
"""These are the roles that a column can have, in each kind of file that holds no plays."""
USUAL_ROLES = ("user", "rank", "song", "artist", "title", "plays", "time")
"""These roles are always offered. Others are folded away unless a column has them."""
AS_FOUND = "As found"
SHOWN_ROWS, CELL_WIDTH = 4, 60
MOST_EVENTS = 30


def fault(error: SonglabError, answered: Answered) -> None:
    """Shows why a file cannot be read, and a form with the likely answers to its questions."""
    show("notice", error.problem, "error")
    if isinstance(error, UnreadableError):
        _Form(error.preview, answered, is_refused=True).draw(is_open=True)


def panel(preview: Preview, answered: Answered, is_open: bool = False) -> None:
    """Shows how a file that could be read was understood."""
    _Form(preview, answered, is_refused=False).draw(is_open)


class _Form:
    """Draws the controls for one file, which start at what was understood and what is likely."""

    def __init__(self, preview: Preview, answered: Answered, is_refused: bool) -> None:
        self.preview, self.answered, self.is_refused = preview, answered, is_refused
        self.given = replace(preview.answers, target=target_of(preview))
        self.proposed = _with_replies(self.given, preview.likely)
        """These are the answers that the button accepts if no control is touched."""
        self.likely_roles = {reply.key for reply in preview.likely if reply.option == "columns"}
        columns = preview.layout.names if preview.layout else ()  # Two files may share a name.
        self.key = f"{preview.role}-{preview.file}-{hash(columns)}-{is_refused}"

    def draw(self, is_open: bool) -> None:
        preview, layout = self.preview, self.preview.layout
        title = f"{FILE_LABELS[preview.role]}: how {literal(preview.file)} was understood"
        with st.expander(title, expanded=is_open):
            if layout:
                headings = [f"{name} → {use}" for name, use in preview.uses()]
                rows = [[cell[:CELL_WIDTH] for cell in row] for row in layout.sample[:SHOWN_ROWS]]
                show("table", pd.DataFrame(rows, columns=headings), len(headings))
            if self.proposed != self.given:
                show("note", "The likely answers are filled in. Check them, then press Use these.")
            with st.container(horizontal=True):
                self._about_the_file()
            if layout:
                self._columns(layout)
            elif self.proposed != self.given:
                accept = guarded(partial(self.answered, self.proposed))
                button("Use these", accept, key=f"use-{self.key}", type="primary")

    def _about_the_file(self) -> None:
        preview, layout, proposed = self.preview, self.preview.layout, self.proposed
        if len(preview.sheets) > 1 or (proposed.sheet and not layout):
            sheet = preview.sheets[0] if layout else proposed.sheet
            self._ask("sheet", "Sheet", {name: name for name in preview.sheets}, sheet)
        if layout or proposed.header:
            found = "yes" if layout and layout.has_header else "no"
            header = proposed.header if proposed.header != self.given.header else found
            self._ask("header", "The first row is", {"yes": "A header", "no": "Data"}, header)
        if preview.encoding or not (layout or preview.sheets):
            encoding = proposed.encoding or preview.encoding
            self._ask("encoding", "Encoding", ENCODINGS, encoding, accept_new_options=True)
        if proposed.time_format or (layout and "time" in layout.roles):
            orders = {format: order.capitalize() for order, format in EXAMPLE_FORMATS.items()}
            self._ask(
                "time_format",
                "Dates",
                {AS_FOUND: AS_FOUND, **orders},
                proposed.time_format or AS_FOUND,
                accept_new_options=True,
                help="Or type a format, such as %d.%m.%y %H:%M.",
            )

    def _ask(
        self, question: str, label: str, options: Mapping[str, str], value: str, **look: object
    ) -> None:
        """Draws a choice that applies at once, since it changes what the other controls show."""

        def answer(chosen: str | None) -> None:
            changes: dict[str, Any] = {question: "" if chosen in (None, AS_FOUND) else chosen}
            if question in ("header", "sheet"):  # The columns are others now.
                changes["columns"] = {}
            self.answered(replace(self.given, **changes))

        bound(
            st.selectbox,
            label,
            list(dict.fromkeys([*options, *filter(None, [value])])),
            key=f"{question}-{self.key}",
            value=value or None,
            on_change=answer,
            format_func=lambda own: options.get(own, own),
            width=200,
            **look,
        )

    def _shown_columns(self, layout: Layout) -> dict[str, str]:
        """Returns the option at which each role's control starts: a column's number, or none."""
        likely = {
            role: _option_for(self.proposed.columns[role], layout) for role in self.likely_roles
        }
        found = {role: str(column + 1) for role, column in layout.roles.items()}
        shown = {role: own for role, own in found.items() if own not in likely.values()} | likely
        roles = COLUMN_ROLES.get(self.preview.role, OF_PLAYS)
        return {role: shown.get(role, NONE) for role in roles}

    def _columns(self, layout: Layout) -> None:
        shown = self._shown_columns(layout)
        events = dict(islice(self.proposed.events.items(), len(self.given.events) + MOST_EVENTS))
        # Another file or another guess gets new controls, which start at their own values.
        key = (
            f"{self.key}-{hash((layout.names, *layout.sample[0], *shown.items(), *events.items()))}"
        )

        def confirm() -> None:
            columns = {role: st.session_state[f"{role}-{key}"] for role in shown}
            meanings = {own: st.session_state[f"event-{own}-{key}"] or "" for own in events}
            self._confirm(layout, columns, meanings)

        with st.form(f"columns-{key}", border=False):
            with st.container(horizontal=True):
                for event, meaning in events.items():
                    _ask_event(event, meaning, key)
            first = [role for role in shown if role in USUAL_ROLES or shown[role] != NONE]
            first += [role for role in shown if role in self.likely_roles and role not in first]
            with st.container(horizontal=True):
                for role in first:
                    _ask_column(role, shown[role], layout, key)
            with st.container(horizontal=True):
                st.form_submit_button(
                    "Use these",
                    on_click=guarded(confirm),
                    key=f"use-{key}",
                    type="primary" if self.is_refused else "secondary",
                )
                if others := [role for role in shown if role not in first]:
                    with (
                        st.popover("More kinds of column", type="tertiary"),
                        st.grid(2, min_column_width=200),
                    ):
                        for role in others:
                            _ask_column(role, shown[role], layout, key)

    def _confirm(self, layout: Layout, chosen: dict[str, str], meanings: dict[str, str]) -> None:
        """Passes on what the controls say. If that is how the file is read anyway, does nothing."""
        answers = replace(self.proposed, events={e: own for e, own in meanings.items() if own})
        is_open = self.is_refused and self.proposed == self.given  # No likely answer settles it.
        if is_open or chosen != self._shown_columns(layout):
            # Only what says something is kept, so that a link stays short.
            needed = (*layout.roles, *answers.columns, "user", "plays")
            said = {role: own for role, own in chosen.items() if own != NONE or role in needed}
            answers = replace(answers, columns={**answers.columns, **said})
        if answers != self.given:
            self.answered(answers)


def _with_replies(answers: Answers, replies: Sequence[Reply]) -> Answers:
    for option, value, key in replies:
        said: Any = {**getattr(answers, option), key: value} if option in KEYED else value
        answers = replace(answers, **{option: said})
    return answers


def _options(layout: Layout) -> list[str]:
    return [NONE, *map(str, range(1, len(layout.names) + 1))]


def _option_for(column: str, layout: Layout) -> str:
    """Returns the option for a column that is given by its heading or its number."""
    headings = [name.lower() for name in layout.names]
    if column.lower() in headings:
        return str(headings.index(column.lower()) + 1)
    return column if column in _options(layout) else NONE


def _ask_column(role: str, shown: str, layout: Layout, key: str) -> None:
    def label(option: str) -> str:
        if option == NONE:
            return "None"
        if layout.has_header:
            return f"{layout.names[int(option) - 1]} (column {option})"
        return f"Column {option}"

    title, options = ROLES[role].label, _options(layout)
    title = title[0].upper() + title[1:]
    st.selectbox(title, options, options.index(shown), label, key=f"{role}-{key}", width=200)


def _ask_event(event: str, shown: str, key: str) -> None:
    st.selectbox(
        f"The event {literal(event or 'without a type')} is",
        MEANINGS,
        MEANINGS.index(shown) if shown else None,
        lambda meaning: "To be ignored" if meaning == "ignore" else f"A {meaning}",
        key=f"event-{event}-{key}",
        width=200,
    )
