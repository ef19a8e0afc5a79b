"""The parts of the Report page."""

import re

import streamlit as st

from recsys import export
from recsys.evaluation.comparison import Comparison, line_up
from recsys.evaluation.measure import require_held_out
from recsys.methods.base import Method
from recsys.present import findings
from recsys.report import SECTIONS, Brief, Study, render, with_baseline
from recsys.ui.lab import Lab
from recsys.ui.widgets import remembered, show

MOST_ROWS = 5_000_000
"""In a download of every user's lists, which has to fit in memory."""


def answer(lab: Lab) -> None:
    results, _ = lab.gather(lab.experiment.result, line_up(_methods(lab)))
    if len(results) < len(_methods(lab)):
        return show("lead", "The report is one HTML file that opens offline and prints well.")
    comparison = Comparison(lab.experiment.split, line_up(_methods(lab)), results, lab.experiment.k)
    show("lead", findings.headline(comparison))


def _methods(lab: Lab) -> list[Method]:
    return with_baseline(
        [c.method for c in lab.contenders[: len(lab.contenders) - len(lab.tab.pins)]]
    )


def brief(lab: Lab) -> Brief:
    scratch = lab.tab.scratch
    left, right = st.columns(2, gap="medium")
    with left:
        title = remembered(
            st.text_input, "Title", memory=scratch, key="title", default=Brief.title, max_chars=200
        )
        note = remembered(
            st.text_area,
            "Your note",
            memory=scratch,
            key="note",
            default="",
            height=68,
            max_chars=5000,
        )
    with right:
        users = remembered(
            st.text_input,
            "Example listeners",
            memory=scratch,
            key="examples",
            default="",
            placeholder="IDs, with commas between. Or leave it to the report.",
        )
        sections = remembered(
            st.pills,
            "Sections",
            list(SECTIONS),
            memory=scratch,
            key="sections",
            default=list(SECTIONS),
            format_func=SECTIONS.__getitem__,
            selection_mode="multi",
            wrap=True,
        )
    text = (users or "").strip()
    ids = [text] if lab.loaded.data.find_user(text) >= 0 else re.split(r"\s*,\s*", text)
    return Brief(
        title or Brief.title,
        note or "",
        tuple(s for s in SECTIONS if s in sections),
        tuple(filter(None, ids))[:20],
    )


def preview(lab: Lab, chosen: Brief) -> None:
    require_held_out(lab.experiment.split)
    tab, methods = lab.tab, _methods(lab)
    study = Study(
        lab.sources, lab.loaded, tab.protocol, lab.experiment, methods, tab.launch.plugins
    )
    key = (
        "report",
        lab.store.open(lab.sources).key,
        lab.experiment.key,
        tab.protocol,
        chosen,
        tuple(m.identity() for m in methods),
    )
    page = lab.get(
        lab.store.task("Making the report", key, lambda progress: render(study, chosen, progress))
    )
    st.download_button(
        "Download the report",
        page or "",
        "report.html",
        "text/html",
        type="primary",
        icon=":material/download:",
        disabled=page is None,
        on_click="ignore",
    )
    if tab.pins:
        show("note", "Pinned runs are left out, since one command could not reproduce them.")
    if page:
        with st.container(border=True):
            st.iframe(page, height=900)


def all_lists(lab: Lab) -> None:
    contenders, scratch = {c.name: c for c in lab.contenders}, lab.tab.scratch
    data, n, seed = lab.loaded.data, lab.tab.display.n, lab.tab.protocol.seed
    show(
        "heading",
        "Lists for all listeners",
        f"The top {n} of each, from a fit on all the data, with nothing held out.",
    )
    if len(data.users) * min(n, len(data.songs)) > MOST_ROWS:
        return show(
            "note",
            f"That is over {MOST_ROWS:,} rows. Shorten the lists, "
            "or stream them with: songlab recommend --all",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = remembered(
            st.selectbox,
            "Method",
            list(contenders),
            memory=scratch,
            key="exported",
            default=None,
            format_func=lambda name: contenders[name].label,
            placeholder="Choose one",
        )
        ending = remembered(
            st.selectbox,
            "Format",
            ["csv", "parquet"],
            memory=scratch,
            key="format",
            default="csv",
            format_func={"csv": "CSV", "parquet": "Parquet"}.__getitem__,
            filter_mode=None,
        )
        ready = (
            name is not None
            and lab.get(lab.store.fit(contenders[name].method, data, seed)) is not None
        )
        store = lab.store

        def file() -> bytes:
            parts = store.model(contenders[name].method, data, seed).recommend_all(n)
            return export.to_bytes((part.assign(method=name) for part in parts), ending)

        st.download_button(
            "Download",
            file,
            f"lists.{ending}",
            icon=":material/download:",
            disabled=not ready,
            on_click="ignore",
        )
