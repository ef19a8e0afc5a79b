"""The Data page: choosing, downloading and uploading data."""

import secrets
from functools import partial

import streamlit as st

from recsys.data import folder
from recsys.data.downloads import DOWNLOADS, Download, download
from recsys.data.limits import MAX_UPLOAD_MB
from recsys.data.unpack import File
from recsys.experiment import Store
from recsys.ui.lab import Lab
from recsys.ui.tab import ORIGINS, DataChoice, Tab
from recsys.ui.widgets import bound, errors_shown, show
from recsys.work import Progress

FILES = {
    "plays": "Plays",
    "songs": "Song names (optional)",
    "test": "Test file (optional)",
    "mismatches": "The MSD's sid_mismatches.txt (optional)",
}


def origin(lab: Lab) -> None:
    tab = lab.tab
    origins = [name for name in ORIGINS if name != "given" or tab.launch.sources.plays]
    chosen = tab.section if tab.section in origins else tab.data.origin

    def choose(name: str) -> None:
        if name in ("given", "demo") and name != tab.data.origin:
            tab.open(DataChoice(name))
        tab.section = name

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
            _downloads(lab)
        elif chosen == "upload":
            _uploads(tab)


def _from_folder(tab: Tab) -> None:
    names, files = list(folder.listing()), tab.data.files
    if not names:
        return show(
            "note",
            "The folder data/, where the app was started, has no data "
            "files yet. Put some there, or download a set.",
        )

    def choose(role: str, name: str | None) -> None:
        chosen = {r: n for r, n in (files | {role: name}).items() if n}
        if "plays" in chosen:
            tab.open(
                DataChoice("folder", chosen, columns={} if role == "plays" else tab.data.columns)
            )
            tab.section = "folder"

    with st.container(horizontal=True):
        for role in ("plays", "songs", "test"):
            bound(
                st.selectbox,
                FILES[role],
                names,
                key=f"folder-{role}",
                value=files.get(role) if files.get(role) in names else None,
                on_change=partial(choose, role),
                placeholder="Choose a file",
                disabled=role != "plays" and not files,
            )


def _downloads(lab: Lab) -> None:
    tab, target = lab.tab, folder.data_folder()

    def fetch(name: str) -> None:
        def run(progress: Progress) -> bool:
            download(DOWNLOADS[name], target, progress)
            return True

        tab.errands[name] = Store().task(
            f"Downloading {name}", ("download", secrets.token_hex(8)), run
        )

    def use(wanted: Download, with_test: bool = False) -> None:
        files = {"plays": wanted.plays, "songs": wanted.songs} | (
            {"test": wanted.test} if with_test and wanted.test else {}
        )
        tab.open(DataChoice("folder", files))
        tab.section = "folder"

    for place, (name, wanted) in zip(st.columns(3, border=True), DOWNLOADS.items(), strict=True):
        with place:
            show("heading", wanted.title, wanted.about)
            show("note", f"From {wanted.remotes[0].url.split('/')[2]}. {wanted.terms}")
            running = False
            with errors_shown():
                running = name in tab.errands and lab.get(tab.errands[name]) is None
            if running:
                st.button("Cancel", key=f"cancel-{name}", on_click=tab.cancel, args=(name,))
            elif not wanted.is_in(target):
                st.button(
                    "Download",
                    key=f"get-{name}",
                    icon=":material/download:",
                    on_click=fetch,
                    args=(name,),
                )
            else:
                st.button("Open", key=f"open-{name}", type="primary", on_click=use, args=(wanted,))
                if wanted.test:
                    st.button(
                        "Open with its own test set",
                        key=f"test-{name}",
                        on_click=use,
                        args=(wanted, True),
                    )


def _uploads(tab: Tab) -> None:
    """Streamlit forgets an uploader's file on leaving the page, so the tab keeps the files."""
    waiting: dict[str, File] = st.session_state.setdefault("uploads", {})
    fresh = st.session_state.get("upload_round", "")  # New keys are the way to empty uploaders.

    def take(role: str) -> None:
        upload = st.session_state[f"upload-{role}-{fresh}"]
        waiting.pop(role, None)
        waiting.update({role: File(upload.name, upload.getvalue())} if upload else {})
        columns = tab.data.columns if role != "plays" and tab.data.origin == "upload" else {}
        tab.open(
            DataChoice("upload", uploads=dict(waiting), columns=columns)
            if "plays" in waiting
            else tab.usual_data
        )

    def forget() -> None:
        waiting.clear()
        st.session_state.upload_round = secrets.token_hex(4)
        tab.open(tab.usual_data)

    show(
        "note",
        f"Text, CSV, Excel, Parquet or JSON, plain or packed, up to {MAX_UPLOAD_MB} "
        "MB each. An upload stays in memory, for this browser tab alone.",
    )
    with st.grid(2, min_column_width=300):
        for role, label in FILES.items():
            st.file_uploader(label, key=f"upload-{role}-{fresh}", on_change=take, args=(role,))
    if waiting:
        with st.container(horizontal=True, vertical_alignment="center"):
            show("note", "Uploaded: " + ", ".join(file.name for file in waiting.values()))
            if "plays" in waiting and tab.data.origin != "upload":
                st.button(
                    "Open them",
                    on_click=tab.open,
                    args=(DataChoice("upload", uploads=dict(waiting)),),
                )
            st.button("Forget them", type="tertiary", on_click=forget)
