"""Hands out the split, and takes in lists that another tool has made from it."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st

from recsys.dataset import Split
from recsys.engine.run import Run
from recsys.engine.scoring import fit_of
from recsys.errors import SonglabError
from recsys.evaluation.scoring import Scoring
from recsys.formats.answers import Guidance, target_for
from recsys.formats.export.split_files import content_of, split_files
from recsys.formats.tables.unpack import File
from recsys.study import sources
from recsys.ui import questions
from recsys.ui.page import Page
from recsys.ui.state import DataState, Upload
from recsys.ui.widgets import button, download_button, errors_shown, show, uploader


def exchange(page: Page) -> None:
    is_in_use = bool(page.tab.made_for or page.tab.state(DataState).lists)
    panel = st.expander("Compare your own model's lists", expanded=is_in_use)
    if page.split:
        with panel:
            _exchange(page, page.split)


def _exchange(page: Page, split: Split) -> None:
    tab, state = page.tab, page.tab.state(DataState)

    def take(files: list[File]) -> None:
        _add(page, Upload(list(files)), {})

    files = split_files(split)
    about = (
        "Make lists from the training file with any tool. Uploaded as user, song and "
        "a rank or a score, they join every comparison on this split."
    )
    if "train.csv" in files:
        about += " The .txt files hold counts, and the .csv files keep any times and skips."
    show("note", about)
    with st.container(horizontal=True):
        for name, write in files.items():
            download_button(name, partial(content_of, write), name)
    uploader("Lists made elsewhere", "lists_file", take)
    if (upload := state.lists) and upload.error:
        questions.fault(upload.error, partial(_add, page, upload))
    for number, lists in enumerate(tab.made_for):
        status = "In the comparison" if lists in tab.study.lists else "Made for another split"
        with st.container(horizontal=True, vertical_alignment="center"):
            show("note", f"{status}: {sources.name_of(lists)}")
            key = f"remove-lists-{number}"
            button("Remove", tab.remove_lists, lists, key=key, type="tertiary")
        if lists in tab.study.lists:
            with errors_shown():
                if given := page.poll(page.run.reading_lists(lists)):
                    questions.panel(given.preview, partial(_add, page, Upload([lists])))


def _add(page: Page, upload: Upload, answers: Mapping[str, Sequence[str]]) -> None:
    """Tries a file of lists and takes it if it works. The answers are about this file alone."""
    tab, file = page.tab, upload.files[0]
    upload.note(Guidance(answers).retargeted("lists", target_for(sources.name_of(file))).texts)
    try:
        run = Run(tab.study.with_answers(upload.answers), tab.store)
        lists = run.store.run(run.reading_lists(file))
        run.store.run(fit_of(Scoring(page.run.split, run.study.seed), lists))
    except SonglabError as error:
        upload.error, tab.state(DataState).lists = error, upload
    else:
        tab.add_lists(file, upload.answers)
        tab.state(DataState).lists = None
