"""Advises which method to ship, and lets the visitor edit and download the report."""

import secrets
from dataclasses import replace
from typing import Any

import streamlit as st

from recsys.engine.run import Run
from recsys.engine.scoring import fit_of
from recsys.errors import SonglabError
from recsys.evaluation.measure import require_held_out
from recsys.evaluation.verdict import Verdict
from recsys.present.report import reporting
from recsys.study.declared import SECTIONS
from recsys.study.study import Study
from recsys.study.versions import name_of
from recsys.ui import advice
from recsys.ui.evaluate import listener_info
from recsys.ui.page import Page
from recsys.ui.scripts import download
from recsys.ui.state import Download, ReportState
from recsys.ui.widgets import bound, button, controls, show

MOST_EXAMPLES = Study.options()["examples"].most_in_app


def answer(page: Page) -> Verdict | None:
    """Shows the advice, and returns the verdict once it is final."""
    field, _ = page.poll_evaluation(page.run.scoring, page.field)
    verdict, is_final = page.poll_verdict(field) if field.results else (None, False)
    advice.answer(
        verdict, is_final, "The report is one HTML file that opens offline and prints well."
    )
    advice.choices(page, verdict)
    return verdict if is_final else None


def brief(page: Page) -> None:
    tab, study, data = page.tab, page.tab.study, page.run.data

    def option(name: str) -> dict[str, Any]:
        return {"key": name, "on_change": lambda value: tab.change({name: value})}

    def choose_examples(text: str) -> None:
        is_one_id = data.find_user(text.strip()) >= 0
        ids = [text] if is_one_id else text.split(",")
        tab.change(
            {"examples": [completed(user.strip()) for user in ids if user.strip()][:MOST_EXAMPLES]}
        )

    def completed(start: str) -> str:
        found = data.users_starting(start)
        return str(data.users[found[0]]) if len(found) and data.find_user(start) < 0 else start

    left, right = st.columns(2, gap="medium")
    with left:
        bound(st.text_input, "Title", value=study.title, max_chars=200, **option("title"))
        bound(
            st.text_area, "Your note", value=study.note, height=68, max_chars=5000, **option("note")
        )
        controls(study, tab.change, "report", ["identify"])
    with right:
        bound(
            st.text_input,
            "Example listeners",
            key="examples",
            value=", ".join(map(str, study.examples)),
            on_change=choose_examples,
            placeholder="IDs or their starts, with commas between. Or leave it to the report.",
        )
        bound(
            st.pills,
            "Sections",
            SECTIONS,
            value=list(study.sections),
            selection_mode="multi",
            wrap=True,
            **option("sections"),
        )


def preview(page: Page) -> None:
    """Shows the report. A download waits for it, and lapses if the Study changes meanwhile."""
    tab, state = page.tab, page.tab.state(ReportState)

    def ask() -> None:
        state.download = Download(secrets.token_hex(8), tab.study)

    def forget() -> None:
        state.download = None

    if state.download and state.download.study != tab.study:
        forget()
        tab.notices.append(
            "The report was not downloaded, because the settings changed while it was being made."
        )
    button(
        "Making the report…" if state.download else "Download the report",
        ask,
        key="report-download",
        type="primary",
        icon=":material/download:",
    )
    try:
        require_held_out(page.run.split)
        criteria = listener_info.need_chosen(page)
        run = _without_unusable_lists(page)
        report = page.poll(reporting(run.scoring, run.contenders, run.study, run.study, criteria))
    except SonglabError:
        if state.download:
            forget()
            st.rerun()  # The button has been drawn as busy.
        raise
    if report:
        with st.container(border=True):
            st.iframe(report, height=900)
        if state.download:
            download("report.html", report, state.download.ticket, forget)


def _without_unusable_lists(page: Page) -> Run:
    study, usable = page.run.study, []
    for file in study.lists:
        try:
            page.need(fit_of(page.run.scoring, page.need(page.run.reading_lists(file))))
            usable.append(file)
        except SonglabError as error:
            show("notice", f"The report leaves out {name_of(file)}. {error.problem}", "caution")
    trust = study.trust if len(usable) == len(study.lists) else ()
    return Run(replace(study, lists=usable, trust=trust), page.tab.store)
