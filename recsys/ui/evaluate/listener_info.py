"""Takes in a table of listeners, and tells the pages what results can be broken down by."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from recsys.engine.breakdowns import all_users, offering, reading_listeners, reading_songs
from recsys.engine.run import Run
from recsys.errors import SonglabError
from recsys.evaluation.columns import criterion_named
from recsys.evaluation.segments import Criterion
from recsys.formats.answers import LISTENERS, Answers
from recsys.formats.info import Info
from recsys.formats.tables.unpack import File
from recsys.present import breakdowns
from recsys.study.slots import Slot
from recsys.ui import questions
from recsys.ui.page import Page
from recsys.ui.state import EvaluateState
from recsys.ui.widgets import button, show, uploader


def _need_info(page: Page) -> Info | None:
    reading = reading_listeners(page.run.study, page.run.split)
    return page.need(reading) if reading else None


def need_offered(page: Page) -> list[Criterion]:
    """Returns the criteria on offer. A faulty table of listeners adds none, as `panel` tells."""
    listeners = None
    with suppress(SonglabError):
        listeners = _need_info(page)
    songs = reading_songs(page.run.study)
    return page.need(offering(page.run.split, listeners, page.need(songs) if songs else None))


def need_chosen(page: Page) -> tuple[Criterion, ...]:
    """Returns the Study's criteria. Any that is not on offer is dropped from it, with a notice."""
    tab, names = page.tab, page.run.study.by
    offered, found = need_offered(page) if names else [], {}
    for name in names:
        try:
            found[name] = criterion_named(name, offered)
        except SonglabError as error:
            tab.notices.append(f"A breakdown is left out. {error.problem}")
    if len(found) < len(names):
        tab.study = replace(tab.study, by=list(found))
        page.run = Run(replace(page.run.study, by=list(found)), tab.store)
    return tuple(dict.fromkeys(found.values()))


def panel(page: Page) -> None:
    """Offers to upload a table of listeners, or shows how the one in use was understood."""
    state, file = page.tab.state(EvaluateState), page.tab.study.listener_info

    def take(files: list[File]) -> None:
        _try(page, Slot(LISTENERS, tuple(files)))

    if file:
        _in_use(page)
        return
    with st.expander("Add what you know about your listeners", expanded=bool(state.listener_info)):
        about = (
            "Upload a table with a row per listener: their ID, and columns such as country or "
            "plan. No method sees it, and it stays in memory, for this browser tab alone."
        )
        show("note", about)
        uploader("A table of listeners", "listener_info", take)
    if (upload := state.listener_info) and upload.error:
        questions.fault(upload.error, partial(_answer, page, upload.slot))


def _in_use(page: Page) -> None:
    tab = page.tab

    row = st.container(horizontal=True, vertical_alignment="center")
    status = "The table of listeners cannot be used."
    try:
        if info := _need_info(page):
            status = breakdowns.coverage(info, all_users(page.run.split))
            questions.panel(info.preview, tab.answer)
    except SonglabError as error:
        questions.fault(error, tab.answer)
    with row:
        show("note", status)
        button("Remove", _remove, page, key="remove-listener-info", type="tertiary")


def _answer(page: Page, slot: Slot, answers: Answers) -> None:
    page.tab.answer_ahead(slot, answers)
    _try(page, slot)


def _try(page: Page, slot: Slot) -> None:
    """Takes an uploaded table if it can be read, and shows its first column."""
    tab, state, split = page.tab, page.tab.state(EvaluateState), page.run.split
    study = tab.study.with_values({"listener_info": slot.files[0]})
    try:
        if reading := reading_listeners(study, split):
            state.breakdown = f"listeners:{next(iter(page.store.run(reading).columns))}"
    except SonglabError as error:
        state.listener_info = tab.refused(slot, error)
    else:
        tab.choose(study)
        state.listener_info = None


def _remove(page: Page) -> None:
    """Drops the table, and those of the Study's criteria that only it could serve."""
    study = page.tab.study.with_values({"listener_info": None})
    songs = reading_songs(study)
    offered = page.store.run(
        offering(page.run.split, None, page.store.run(songs) if songs else None)
    )
    kept = []
    for name in study.by:
        with suppress(SonglabError):
            kept.append(criterion_named(name, offered).name)
    page.tab.choose(replace(study, by=kept))
