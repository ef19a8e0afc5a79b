"""Shows a radio's sitting so far and the song that really came next, and steps through it."""

import streamlit as st

from recsys.dates import day_and_time
from recsys.evaluation.listener import Listener
from recsys.present.listener import held_out_songs, sitting_songs
from recsys.ui.page import Page
from recsys.ui.state import CompareState
from recsys.ui.widgets import bound, button, show

LATEST = 12
"""So many plays of a sitting are shown."""


def sitting(page: Page, listener: Listener) -> None:
    step, state = listener.step, page.tab.state(CompareState)
    assert step is not None

    def go_to(number: int | None) -> None:
        state.step = min(max(number or 1, 1), step.total)
        state.edits, state.why = None, None

    songs, length = sitting_songs(listener.split, step, LATEST), step.play - step.opening
    began = day_and_time(int(step.timeline.times[step.opening]), step.timeline.are_dates)
    about = f"It began on {began}, and the latest song is last."
    if length > LATEST:
        about += f" These are the last {LATEST} of its {length:,} plays."
    with st.container(border=True):
        left, right = st.columns([3, 1], gap="medium")
        with left:
            show("heading", "The sitting so far", about)
            show("chips", songs)
        with right:
            show("heading", "What really came next", "The methods are not shown this.")
            show("chips", held_out_songs(listener, 1))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            label = f"Step, of {step.total:,}"
            bound(
                st.number_input,
                label,
                key="step",
                value=step.number,
                on_change=go_to,
                step=1,
                width=150,
            )
            button("Previous song", go_to, step.number - 1, disabled=step.number == 1)
            button("Next song", go_to, step.number + 1, disabled=step.number == step.total)
