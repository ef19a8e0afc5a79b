"""The parts of the Report page."""

from typing import Any

import streamlit as st

from recsys.evaluation.comparison import with_baseline
from recsys.formats import export
from recsys.methods.given_lists import GivenLists
from recsys.present import findings
from recsys.present.report import render
from recsys.study.evaluation import Evaluation
from recsys.study.study import SECTIONS, Study
from recsys.ui.page import Page
from recsys.ui.widgets import bound, remembered, show

MOST_ROWS = 5_000_000
"""In a download of every user's lists, which has to fit in memory."""
MOST_EXAMPLES = Study.options()["examples"].most_in_app


def answer(page: Page) -> None:
    lineup = with_baseline(page.contenders)
    results, _ = page.results(page.experiment, lineup)
    if len(results) == len(lineup):
        show("lead", findings.headline(Evaluation.of(page.experiment, lineup, results)))
    else:
        show("lead", "The report is one HTML file that opens offline and prints well.")


def brief(page: Page) -> None:
    tab, study, data = page.tab, page.tab.study, page.run.data

    def option(name: str) -> dict[str, Any]:
        return {"key": name, "on_change": lambda value: tab.change({name: value})}

    def choose_examples(text: str) -> None:
        is_one_id = data.find_user(text.strip()) >= 0
        ids = [text] if is_one_id else text.split(",")
        tab.change({"examples": [user.strip() for user in ids][:MOST_EXAMPLES]})

    left, right = st.columns(2, gap="medium")
    with left:
        bound(st.text_input, "Title", value=study.title, max_chars=200, **option("title"))
        bound(
            st.text_area, "Your note", value=study.note, height=68, max_chars=5000, **option("note")
        )
    with right:
        bound(
            st.text_input,
            "Example listeners",
            key="examples",
            value=", ".join(map(str, study.examples)),
            on_change=choose_examples,
            placeholder="IDs, with commas between. Or leave it to the report.",
        )
        bound(
            st.pills,
            "Sections",
            list(SECTIONS),
            value=list(study.sections),
            format_func=SECTIONS.__getitem__,
            selection_mode="multi",
            wrap=True,
            **option("sections"),
        )


def preview(page: Page) -> None:
    report = page.lab.get(page.scored.reporting(render))
    st.download_button(
        "Download the report",
        report or "",
        "report.html",
        "text/html",
        type="primary",
        icon=":material/download:",
        disabled=report is None,
        on_click="ignore",
    )
    if report:
        with st.container(border=True):
            st.iframe(report, height=900)


def all_lists(page: Page) -> None:
    contenders = {c.name: c for c in page.contenders if not isinstance(c.method, GivenLists)}
    data, n, state = page.run.unsplit, page.tab.view.n, page.tab.state.report
    show(
        "heading",
        "Lists for all listeners",
        f"The top {n} of each, from a fit on all the data, with nothing held out.",
    )
    if len(data.users) * min(n, len(data.songs)) > MOST_ROWS:
        show(
            "note",
            f"That is over {MOST_ROWS:,} rows. Shorten the lists, "
            "or stream them with: songlab recommend --all",
        )
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = remembered(
            st.selectbox,
            "Method",
            list(contenders),
            state=state,
            field="exported",
            format_func=lambda name: contenders[name].label,
            placeholder="Choose one",
        )
        ending = remembered(
            st.selectbox,
            "Format",
            ["csv", "parquet"],
            state=state,
            field="format",
            format_func={"csv": "CSV", "parquet": "Parquet"}.__getitem__,
            filter_mode=None,
        )
        method = contenders[name].method if name else None
        fit = page.lab.get(page.run.fitting(method)) if method else None

        def file() -> bytes:
            parts = fit.model(method, data).recommend_all(n) if fit and method else []
            return export.to_bytes((part.assign(method=name) for part in parts), ending)

        st.download_button(
            "Download",
            file,
            f"lists.{ending}",
            icon=":material/download:",
            disabled=fit is None,
            on_click="ignore",
        )
