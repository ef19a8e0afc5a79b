"""Hands out the split, and takes in lists that another tool has made from it."""

from functools import partial

import streamlit as st

from recsys.dataset import Split
from recsys.engine.run import Run
from recsys.engine.scoring import fit_of
from recsys.errors import SonglabError
from recsys.evaluation.scoring import Scoring
from recsys.formats.answers import Answers
from recsys.formats.export.split_files import content_of, split_files
from recsys.formats.tables.unpack import File
from recsys.study import versions
from recsys.study.slots import LISTS, Slot
from recsys.study.versions import FileName
from recsys.ui import questions
from recsys.ui.page import Page
from recsys.ui.state import DataState
from recsys.ui.widgets import button, download_button, show, uploader


def exchange(page: Page) -> None:
    is_in_use = bool(page.tab.made_for or page.tab.state(DataState).lists)
    panel = st.expander("Compare your own model's lists", expanded=is_in_use)
    if page.split:
        with panel:
            _exchange(page, page.split)


def _exchange(page: Page, split: Split) -> None:
    tab, state = page.tab, page.tab.state(DataState)

    def take(files: list[File]) -> None:
        _add(page, files[0])

    files = split_files(split)
    about = (
        "Make lists from the training file with any tool. Uploaded as user, song and "
        "a rank or a score, they join every comparison on this split."
    )
    if "train.csv" in files:
        about += " The .txt files hold counts, and the .csv files keep any times and skips."
    if "given.txt" in files:
        about += f" Make a list for each {split.whole.noun} of given.txt, from its songs there."
    show("note", about)
    with st.container(horizontal=True):
        for name, write in files.items():
            download_button(name, partial(content_of, write), name)
    uploader("Lists made elsewhere", "lists_file", take)
    if (upload := state.lists) and upload.error:
        questions.fault(upload.error, partial(_answer, page, upload.slot.files[0]))
    for number, lists in enumerate(tab.made_for):
        status = "In the comparison" if lists in tab.study.lists else "Made for another split"
        with st.container(horizontal=True, vertical_alignment="center"):
            show("note", f"{status}: {versions.name_of(lists)}")
            key = f"remove-lists-{number}"
            button("Remove", tab.remove_lists, lists, key=key, type="tertiary")
        if lists in tab.study.lists:
            _understood(page, lists)


def _understood(page: Page, file: FileName) -> None:
    try:
        if given := page.poll(page.run.reading_lists(file)):
            questions.panel(given.preview, partial(_answer, page, file))
    except SonglabError as error:
        questions.fault(error, partial(_answer, page, file))


def _answer(page: Page, file: FileName, answers: Answers) -> None:
    """Tries a file of lists anew with other answers. Until it works, it is out of the Study."""
    page.tab.remove_lists(file)
    page.tab.answer_ahead(Slot(LISTS, (file,)), answers)
    _add(page, file)


def _add(page: Page, file: FileName) -> None:
    """Tries a file of lists, and takes it if it works."""
    tab = page.tab
    try:
        run = Run(tab.study.with_values({"lists": [file]}), tab.store)
        lists = run.store.run(run.reading_lists(file))
        run.store.run(fit_of(Scoring(page.run.split, run.study.seed), lists))
    except SonglabError as error:
        tab.state(DataState).lists = tab.refused(Slot(LISTS, (file,)), error)
    else:
        tab.add_lists(file)
        tab.state(DataState).lists = None
