"""The Data page: lists made elsewhere."""

from functools import partial

import streamlit as st

from recsys import export
from recsys.data.unpack import File
from recsys.errors import SonglabError
from recsys.methods.given_lists import read_lists
from recsys.ui.lab import Lab
from recsys.ui.widgets import show


def exchange(lab: Lab) -> None:
    tab, split = lab.tab, lab.experiment.split

    def add() -> None:
        if upload := st.session_state.lists_file:
            try:
                lists = read_lists(File(upload.name, upload.getvalue()))
            except SonglabError as error:
                return tab.messages.append(str(error))
            tab.lists = [*(other for other in tab.lists if other.name != lists.name), lists]

    about = (
        "Make lists from the training file with any tool. Uploaded as "
        "user, rank and song, they join every comparison."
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
    st.file_uploader("Lists made elsewhere", key="lists_file", on_change=add)
    for number, lists in enumerate(tab.lists):
        with st.container(horizontal=True, vertical_alignment="center"):
            show("note", f"In the comparison: {lists.label}")
            st.button(
                "Remove",
                key=f"remove-lists-{number}",
                type="tertiary",
                on_click=tab.lists.remove,
                args=(lists,),
            )
