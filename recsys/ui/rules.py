"""Draws the sidebar's panel of rules for the lists."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from recsys.data.catalogue import Catalogue
from recsys.engine.loading import Input, previewing_file, reading_rules
from recsys.errors import SonglabError
from recsys.formats.answers import Answers
from recsys.formats.columns.reading import UnreadableError
from recsys.formats.tables.unpack import File
from recsys.present.rules import in_force
from recsys.ranking.rules import NO_RULES
from recsys.study import versions
from recsys.study.slots import Slot
from recsys.study.study import Study
from recsys.ui import questions
from recsys.ui.page import Page
from recsys.ui.state import RulesState
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, button, controls, show, uploader

GENRES = {"genres": "Only these genres", "without_genres": "Never these genres"}
FILES = {"only": "Only the songs in a file", "without": "Never the songs in a file"}
MOST_GENRES = 300


def panel(page: Page) -> None:
    tab, study = page.tab, page.tab.study
    expander = st.expander("Rules for the lists", key="panel-rules", on_change="rerun")
    if expander.open:
        with expander:
            buttons(tab, "panel")
            offered = (
                study.rules.offered(page.data.catalogue) if page.data else study.rules.declared()
            )
            names = [name for name in offered if name in study.rules.params()]
            controls(study.rules, partial(change, tab), "rules", names)
            if page.data:
                _genres(tab, page.data.catalogue)
            for role in FILES:
                _file(page, role)
            if page.data and page.data.has_times:
                controls(study.rules, partial(change, tab), "rules", ["fill"])
    if not page.obstacle and (note := in_force(page.run.rules)):
        show("note", note)


def change(tab: Tab, values: dict[str, Any]) -> None:
    tab.change({NO_RULES.path(name): value for name, value in values.items()})


def buttons(tab: Tab, key: str) -> None:
    study = tab.study
    shipping, without = study.rules.for_shipping(), _without_rules(study)
    with st.container(horizontal=True, gap="xsmall"):
        button(
            "Set for shipping",
            change,
            tab,
            shipping.changes_from(study.rules),
            key=f"{key}-shipping",
            help="At most two songs per artist, and one version of a song.",
            disabled=shipping == study.rules,
        )
        button(
            "No rules",
            lambda: tab.choose(_without_rules(tab.study)),
            key=f"{key}-no-rules",
            type="tertiary",
            disabled=without == study,
        )


def _without_rules(study: Study) -> Study:
    return study.with_rules_of(Study(rules=study.rules.lifted()))


def _genres(tab: Tab, catalogue: Catalogue) -> None:
    known = catalogue.genres[catalogue.genres != ""].value_counts().index[:MOST_GENRES]
    for name, label in GENRES.items():
        chosen = list(getattr(tab.study, name))
        if offered := sorted({*known, *chosen}):
            keep = partial(tab.set_option, name)
            bound(st.multiselect, label, offered, key=f"rules.{name}", value=chosen, on_change=keep)


def _file(page: Page, role: str) -> None:
    tab = page.tab

    def take(files: list[File]) -> None:
        _try(page, Slot(role, tuple(files)))

    if file := getattr(tab.study, role):
        show("note", f"{FILES[role]}: {versions.name_of(file)}")
        button("Remove", tab.set_option, role, None, key=f"remove-{role}", type="tertiary")
        _understood(page, role)
        return
    about = "An ID per line, or a table with columns of song, artist or title."
    uploader(FILES[role], f"{role}_file", take, help=about, max_upload_size=50)
    if (upload := tab.state(RulesState).refused.get(role)) and upload.error:
        questions.fault(upload.error, partial(_answer, page, upload.slot))


def _understood(page: Page, role: str) -> None:
    """Shows how the file in use was understood, or asks what is open about it."""
    tab, obstacle = page.tab, page.obstacle
    if isinstance(obstacle, UnreadableError) and obstacle.preview.role == role:
        questions.fault(obstacle, tab.answer)
        return
    with suppress(SonglabError):  # The page reports a file that has gone.
        task = previewing_file(Input.of(getattr(tab.study, role)), role, tab.study.guidance)
        for preview in page.poll(task) or []:
            questions.panel(preview, tab.answer)


def _answer(page: Page, slot: Slot, answers: Answers) -> None:
    page.tab.answer_ahead(slot, answers)
    _try(page, slot)


def _try(page: Page, slot: Slot) -> None:
    """Takes a file of songs, unless it cannot be read or is of no use."""
    tab, refused = page.tab, page.tab.state(RulesState).refused
    study = tab.study.with_values({slot.role: slot.files[0]})
    refused.pop(slot.role, None)
    try:
        page.store.run(reading_rules(study, page.run.data))
    except SonglabError as error:
        refused[slot.role] = tab.refused(slot, error)
    else:
        tab.choose(study)
