"""Lets the visitor keep settings, as pinned runs or in a settings file."""

from functools import partial

import streamlit as st

from recsys.formats.tables.unpack import File
from recsys.methods.method import Method
from recsys.present import tables
from recsys.study import file, sources, visitor
from recsys.study.study import Study
from recsys.ui.state import TuneState
from recsys.ui.tab import Tab
from recsys.ui.tune.bench import Bench
from recsys.ui.tune.origin import is_tuned
from recsys.ui.widgets import bound, button, download_button, show, uploader

MOST_PINS = Study.options()["pins"].most_in_app


def pins(bench: Bench) -> None:
    tab = bench.tab
    runs = [*tab.view.runs, *(pin for pin in tab.study.pins if pin not in tab.view.runs)]
    tab.look(runs=tuple(runs))
    if not runs:
        show("note", "Pin a run to come back to it, or to put it beside the current settings.")

    def set_beside(run: Method, beside: bool) -> None:
        others = [pin for pin in tab.study.pins if pin != run]
        tab.change({"pins": [*others, run] if beside else others})
        if beside and is_tuned(tab, run):
            tab.choose(tab.study.noting_tuned(run))

    def forget(run: Method) -> None:
        tab.look(runs=tuple(other for other in runs if other != run))
        set_beside(run, False)

    for number, run in enumerate(runs):
        with st.container(border=True, gap="xsmall"):
            values, noun = bench.values(run), bench.validation.noun
            figure = "validating…" if values is None else f"validation {noun} {values.mean():.4f}"
            show("heading", f"{run.label}: {figure}", tables.settings_text(run), run.colour)
            with st.container(horizontal=True, vertical_alignment="center"):
                bound(
                    st.toggle,
                    "On Compare and Evaluate",
                    key=f"beside-{number}",
                    value=run in tab.study.pins,
                    on_change=partial(set_beside, run),
                    disabled=run not in tab.study.pins and len(tab.study.pins) >= MOST_PINS,
                )
                button("Go back to it", bench.try_out, run, key=f"back-{number}", type="tertiary")
                button("Unpin", forget, run, key=f"unpin-{number}", type="tertiary")


def settings_file(bench: Bench) -> None:
    tab, study = bench.tab, bench.page.run.study
    moved = [own for own in bench.state.drafts.values() if own != study.settings[own.name]]
    about = (
        "The whole study: the data's files, the filters, the split, the methods and the "
        "report's text."
    )
    if moved:
        labels = ", ".join(own.label for own in moved)
        about += f" It has the sliders as you have moved them here, for: {labels}."
    show("note", about)
    for own in moved:
        study = study.with_tuned(own) if is_tuned(tab, own) else study.with_settings(own)
    download_button("Download settings", file.to_toml(study), "settings.toml")
    uploader(
        "Apply a settings file",
        "settings_file",
        lambda files: _apply_file(tab, files[0]),
        type="toml",
        max_upload_size=1,
    )


def _apply_file(tab: Tab, upload: File) -> None:
    values = file.values_of(upload)
    before, methods = tab.study, [name.partition(".")[0] for name in values if "." in name]
    study, problems = visitor.admit(before, values, tab.start)
    tab.choose(study)
    if "methods" not in values:  # It holds settings alone, so those are what to look at.
        tab.show_methods([*study.method_names, *methods])
    for name in methods:
        tab.state(TuneState).drafts.pop(name, None)
    tab.errors += [f"Part of {upload.name} was not applied. {problem}" for problem in problems]
    title = sources.title_of(study)
    if not study.has_plays(before.plays):
        tab.notices.append(f"{upload.name} was made on other data, now open: {title}.")
    elif problems:
        tab.notices.append(
            f"The rest of {upload.name} is in use, on the data that was already open: {title}."
        )
    if not problems:
        st.toast("The settings file was applied.")
