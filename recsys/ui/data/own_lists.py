"""Lists made elsewhere."""

from functools import partial

import streamlit as st

from recsys.formats import export
from recsys.formats.unpack import File
from recsys.study import sources
from recsys.ui.page import Page
from recsys.ui.widgets import guarded, show


def exchange(page: Page) -> None:
    tab, split, experiment = page.tab, page.run.split, page.experiment

    def add() -> None:
        if upload := st.session_state.lists_file:
            file = File(upload.name, upload.getvalue())
            experiment.fit(page.run.reading_lists(file).run()).run()  # Unusable lists end here.
            tab.add_lists(file)

    about = (
        "Make lists from the training file with any tool. Uploaded as "
        "user, rank and song, they join every comparison on this split."
    )
    show("heading", "Your own model's lists", about)
    with st.container(horizontal=True):
        for name, half in (("train", split.train), ("test", split.test)):
            st.download_button(
                f"{name}.txt",
                partial(export.triplets, half),
                f"{name}.txt",
                icon=":material/download:",
                on_click="ignore",
            )
    st.file_uploader("Lists made elsewhere", key="lists_file", on_change=guarded(add))
    for number, lists in enumerate(tab.made_for):
        state = "In the comparison" if lists in tab.study.lists else "Made for another split"
        with st.container(horizontal=True, vertical_alignment="center"):
            show("note", f"{state}: {sources.name_of(lists)}")
            key = f"remove-lists-{number}"
            st.button("Remove", key=key, type="tertiary", on_click=tab.remove_lists, args=(lists,))
