"""Lets the visitor choose, download or upload data."""

from collections.abc import Iterable, Mapping
from functools import partial

import streamlit as st

from recsys.formats import folder
from recsys.formats.limits import MAX_UPLOAD_MB
from recsys.formats.tables.unpack import File
from recsys.present import markup
from recsys.study import sources, versions
from recsys.study.options import Group
from recsys.study.study import Study
from recsys.ui.data import download
from recsys.ui.page import Page
from recsys.ui.scripts import clickable
from recsys.ui.server import collect_soon
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, button, segments, show, uploader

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
    "features": "Song features (optional)",
    "test": "Test file (optional)",
    "mismatches": "The MSD's sid_mismatches.txt (optional)",
}
CONTENTS = {
    "plays": "A row per play or per pair: listener, song, and a time or a count if you have them. "
    "Several files at once are one history.",
    "songs": "A row per song: its ID, artist and title, and any album, year, genre or tags.",
    "features": "A row per song: its ID, and numbers, a vector or tags. Or an .npy file together "
    "with its IDs, such as audio.npy and audio.ids.txt.",
    "test": "Like the plays. The methods are scored on it, and nothing is held out.",
    "mismatches": "Marks the names that the Million Song Dataset suspects.",
}


def origin(page: Page) -> None:
    tab = page.tab
    origins = {name: text for name, text in ORIGINS.items() if name != "given" or tab.start.plays}
    chosen = next((name for name in (tab.view.section, tab.origin) if name in origins), "folder")

    def choose(name: str) -> None:
        if name == "given":
            tab.open_start()
        elif name == "demo":
            tab.open({})
        tab.look(section=name)

    segments("Data", origins, key="origin", value=chosen, on_change=choose, required=True)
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

    def choose_features(names: list[str]) -> None:
        tab.change({"features": [listed[name] for name in names if name in listed]})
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
        bound(
            st.multiselect,
            FILES["features"],
            list(listed),
            key="folder-features",
            value=list(filter(None, map(folder.name_of, tab.study.features))),
            on_change=choose_features,
            placeholder="Choose files",
            disabled=not chosen("plays"),
        )


def _uploads(tab: Tab) -> None:
    def take(role: str, files: list[File]) -> None:
        others = _uploaded(tab, [own for own in FILES if own != "plays"])
        if role == "plays" and "plays" in tab.uploads and others:
            tab.notices.append(
                f"Still in use with these plays: {', '.join(others)}. Remove what does not belong."
            )
        tab.uploads[role] = files if _takes_several(role) else files[0]
        if "plays" in tab.uploads:
            tab.open(tab.uploads)
        collect_soon()

    show(
        "note",
        f"Text, CSV, Excel, Parquet or JSON, plain or packed, up to {MAX_UPLOAD_MB} MB each. "
        "An upload stays in memory, for this browser tab alone.",
    )
    with st.grid(2, min_column_width=300):
        for role, label in FILES.items():
            with st.container(gap="xxsmall"):
                uploader(label, f"upload-{role}", partial(take, role), several=_takes_several(role))
                show("note", CONTENTS[role])
    if uploads := tab.uploads:
        with st.container(horizontal=True, vertical_alignment="center"):
            names = ", ".join(_uploaded(tab, FILES))
            missing = "" if "plays" in uploads else " Now add the plays."
            show("note", f"Uploaded: {names}.{missing}")
            if "plays" in uploads and tab.origin != "upload":
                button("Open them", tab.open, uploads)
            button("Forget them", tab.forget_uploads, type="tertiary")


def _takes_several(role: str) -> bool:
    return Study.options()[role].many


def _uploaded(tab: Tab, roles: Iterable[str]) -> list[str]:
    """Returns the names of the files that were uploaded in these roles."""
    held = {role: tab.uploads[role] for role in roles if role in tab.uploads}
    groups = (own if _takes_several(role) else [own] for role, own in held.items())
    return [str(file) for files in groups for file in files]


def in_use(tab: Tab) -> None:
    """Shows the files and filters that go with the plays, each with a way to remove it."""
    study, usual = tab.study, Study()
    parts = {
        role: f"{label.removesuffix(' (optional)')}: "
        + ", ".join(map(versions.name_of, sources.files_in_role(study, role)))
        for role, label in FILES.items()
        if role != "plays" and getattr(study, role)
    }
    for name, value in study.values_in(Group.FILTERS).items():
        if value != getattr(usual, name):
            parts[name] = f"{study.param(name).label}: at least {value:,}"

    def remove(click: Mapping[str, str]) -> None:
        if (name := click["part"]) in parts:
            if tab.origin == "upload":
                tab.uploads.pop(name, None)
            tab.change({name: getattr(usual, name)})

    plays = f"Plays: {sources.title_of(study)}"
    clickable(markup.part("in_use", plays, parts), "in-use", remove)
