"""Offers the lists, the model and its tables as downloads."""

import io

import streamlit as st

from recsys.evaluation.verdict import Verdict
from recsys.formats import export
from recsys.methods.model import Model
from recsys.present.rules import in_force
from recsys.saved.model_file import HOLDS_HISTORIES, require_songs, write_model
from recsys.saved.provenance import of_lists
from recsys.study.study import Study
from recsys.ui.page import Page
from recsys.ui.state import ReportState
from recsys.ui.widgets import download_button, select, show

MOST_ROWS = 5_000_000
"""The most rows in a download of lists, which has to fit in memory."""
FILES = {
    "model": ("The model", "model.songlab"),
    "csv": ("Everybody's lists, as CSV", "lists.csv"),
    "parquet": ("Everybody's lists, as Parquet", "lists.parquet"),
    "similar_songs": ("Similar songs, as Parquet", "similar-songs.parquet"),
    "vectors": ("Factor vectors, as Parquet", "vectors.parquet"),
}
ABILITIES = ("similar_songs", "vectors")


def downloads(page: Page, verdict: Verdict | None) -> None:
    """Offers the advised method's files, or those of another that the visitor chooses."""
    contenders = {own.name: own for own in page.field if not own.is_outside}
    advised = verdict.method if verdict and verdict.method in contenders else None
    run, n, state = page.run, page.tab.view.n, page.tab.state(ReportState)
    page.need(run.reading_for_lists())
    show("note", f"From a fit on all the data, with nothing held out. {in_force(run.rules)}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = {name: contender.label for name, contender in contenders.items()}
        name = select(
            "Method", labels, state, "exported", default=advised, placeholder="Choose one"
        )
        method = contenders[name].method if name else None
        offered = {
            own: label
            for own, (label, _) in FILES.items()
            if own not in ABILITIES or (method and method.can(own))
        }
        what = select("Take away", offered, state, "what", filter_mode=None)
        rows = len(run.data.songs if what == "similar_songs" else run.data.users) * n
        is_too_long = what not in ("model", "vectors") and rows > MOST_ROWS
        if what not in ABILITIES:
            require_songs(run.unsplit, run.rules)
        model = None
        if method and not is_too_long and (fit := page.poll(run.fitting(method))):
            model = fit.model(method, run.unsplit, run.rules)
        download_button(
            "Download",
            lambda: _file(model, what, n, str(name), run.study) if model else b"",
            FILES[what][1],
            disabled=model is None,
        )
    if is_too_long:
        show("note", f"That is over {MOST_ROWS:,} rows. Shorten the lists, or take the model.")
    elif what == "model":
        show("notice", HOLDS_HISTORIES, "caution")
    elif what != "vectors":
        show("note", f"The top {n} of each.")
    if model and what == "csv":
        download_button(
            "Where these lists come from (JSON)",
            lambda: of_lists([model], run.study),
            "lists.csv.about.json",
            type="tertiary",
        )


def _file(model: Model, what: str, n: int, name: str, study: Study) -> bytes:
    if what == "model":
        stream = io.BytesIO()
        write_model(model, stream, study)
        return stream.getvalue()
    about = of_lists([model], study)
    if what in ABILITIES:
        parts = model.vectors() if what == "vectors" else model.similar_table(n)
        return export.to_bytes(parts, "parquet", about)
    return export.to_bytes((p.assign(method=name) for p in model.recommend_all(n)), what, about)
