"""Choosing, downloading and uploading data."""

import secrets
from functools import partial

import streamlit as st

from recsys.formats import folder
from recsys.formats.limits import MAX_UPLOAD_MB
from recsys.formats.unpack import File
from recsys.study import sources
from recsys.ui.data import download
from recsys.ui.page import Page
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, show

ORIGINS = {
    "given": "Opened at start",
    "demo": "Demo",
    "folder": "Data folder",
    "download": "Download",
    "upload": "Upload",
}
FILES = {
    "plays": "Plays",
    "songs": "Song names (optional)",
    "test": "Test file (optional)",
    "mismatches": "The MSD's sid_mismatches.txt (optional)",
}


def origin(page: Page) -> None:
    tab = page.tab
    origins = [name for name in ORIGINS if name != "given" or tab.start.plays]
    chosen = next((name for name in (tab.view.section, tab.origin) if name in origins), "folder")

    def choose(name: str) -> None:
        if name == "given":
            tab.open_start()
        elif name == "demo":
            tab.open({})
        tab.look(section=name)

    bound(
        st.segmented_control,
        "Data",
        origins,
        key="origin",
        value=chosen,
        on_change=choose,
        format_func=ORIGINS.__getitem__,
        required=True,
        label_visibility="collapsed",
    )
    with st.container():
        if chosen == "folder":
            _from_folder(tab)
        elif chosen == "download":
            download.cards(tab)
        elif chosen == "upload":
            _uploads(tab)


def _from_folder(tab: Tab) -> None:
    listed = folder.listing()
    if not listed:
        note = "The folder data/, where the app was started, has no data files yet."
        show("note", f"{note} Put some there, or download a set.")
        return

    def choose(role: str, name: str | None) -> None:
        if name or role != "plays":
            tab.change({role: listed.get(name or "")})
            tab.look(section="folder")

    def chosen(role: str) -> str | None:
        files = sources.files_in_role(tab.study, role)
        return folder.name_of(files[0]) or None if len(files) == 1 else None

    with st.container(horizontal=True):
        for role in ("plays", "songs", "test"):
            bound(
                st.selectbox,
                FILES[role],
                list(listed),
                key=f"folder-{role}",
                value=chosen(role),
                on_change=partial(choose, role),
                placeholder="Choose a file or a folder",
                disabled=role != "plays" and not chosen("plays"),
            )


def _uploads(tab: Tab) -> None:
    uploads = tab.uploads
    fresh = st.session_state.get("upload_round", "")  # New keys are the way to empty uploaders.

    def take(role: str) -> None:
        uploads.pop(role, None)
        if given := st.session_state[f"upload-{role}-{fresh}"]:
            files = [
                File(own.name, own.getvalue()) for own in (given if role == "plays" else [given])
            ]
            uploads[role] = files if role == "plays" else files[0]
        if "plays" in uploads:
            tab.open(uploads)
        elif tab.origin == "upload":
            tab.open_start()

    def forget() -> None:
        uploads.clear()
        st.session_state.upload_round = secrets.token_hex(4)
        if tab.origin == "upload":
            tab.open_start()

    show(
        "note",
        f"Text, CSV, Excel, Parquet or JSON, plain or packed, up to {MAX_UPLOAD_MB} "
        "MB each. Several files of plays are one history. "
        "An upload stays in memory, for this browser tab alone.",
    )
    with st.grid(2, min_column_width=300):
        for role, label in FILES.items():
            st.file_uploader(
                label,
                accept_multiple_files=role == "plays",
                key=f"upload-{role}-{fresh}",
                on_change=take,
                args=(role,),
            )
    if uploads:
        with st.container(horizontal=True, vertical_alignment="center"):
            others = [file for role, file in uploads.items() if role != "plays"]
            show("note", "Uploaded: " + ", ".join(map(str, [*uploads.get("plays", []), *others])))
            if "plays" in uploads and tab.origin != "upload":
                st.button("Open them", on_click=tab.open, args=(uploads,))
            st.button("Forget them", type="tertiary", on_click=forget)
