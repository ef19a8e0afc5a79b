"""Choosing, downloading and uploading data."""

import secrets
from functools import partial

import streamlit as st

from recsys.formats import folder
from recsys.formats.downloads import DOWNLOADS, Download, download
from recsys.formats.limits import MAX_UPLOAD_MB
from recsys.formats.unpack import File
from recsys.runtime.progress import Progress
from recsys.runtime.tasks import errand
from recsys.ui.page import Page
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, errors_shown, show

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
            _downloads(page)
        elif chosen == "upload":
            _uploads(tab)


def _from_folder(tab: Tab) -> None:
    listed = folder.listing()
    names, files = list(listed), {role: folder.name_of(getattr(tab.study, role)) for role in FILES}
    if not names:
        show(
            "note",
            "The folder data/, where the app was started, has no data "
            "files yet. Put some there, or download a set.",
        )
        return

    def choose(role: str, name: str | None) -> None:
        if name or role != "plays":
            tab.change({role: listed.get(name or "")})
            tab.look(section="folder")

    with st.container(horizontal=True):
        for role in ("plays", "songs", "test"):
            bound(
                st.selectbox,
                FILES[role],
                names,
                key=f"folder-{role}",
                value=files[role] or None,
                on_change=partial(choose, role),
                placeholder="Choose a file",
                disabled=role != "plays" and not files["plays"],
            )


def _downloads(page: Page) -> None:
    tab, target = page.tab, folder.data_folder()

    def fetch(name: str) -> None:
        def run(progress: Progress) -> bool:
            download(DOWNLOADS[name], target, progress)
            return True

        tab.errands[name] = errand(f"Downloading {name}", run)

    def use(wanted: Download, with_test: bool = False) -> None:
        test = target / wanted.test if with_test and wanted.test else None
        tab.open({"plays": target / wanted.plays, "songs": target / wanted.songs, "test": test})
        tab.look(section="folder")

    for place, (name, wanted) in zip(st.columns(3, border=True), DOWNLOADS.items(), strict=True):
        with place:
            show("heading", wanted.title, wanted.about)
            show("note", f"From {wanted.remotes[0].url.split('/')[2]}. {wanted.terms}")
            running = False
            with errors_shown():
                running = name in tab.errands and page.lab.get(tab.errands[name]) is None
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
    uploads = tab.uploads
    fresh = st.session_state.get("upload_round", "")  # New keys are the way to empty uploaders.

    def take(role: str) -> None:
        uploads.pop(role, None)
        if upload := st.session_state[f"upload-{role}-{fresh}"]:
            uploads[role] = File(upload.name, upload.getvalue())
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
        "MB each. An upload stays in memory, for this browser tab alone.",
    )
    with st.grid(2, min_column_width=300):
        for role, label in FILES.items():
            st.file_uploader(label, key=f"upload-{role}-{fresh}", on_change=take, args=(role,))
    if uploads:
        with st.container(horizontal=True, vertical_alignment="center"):
            show("note", "Uploaded: " + ", ".join(file.name for file in uploads.values()))
            if "plays" in uploads and tab.origin != "upload":
                st.button("Open them", on_click=tab.open, args=(uploads,))
            st.button("Forget them", type="tertiary", on_click=forget)
