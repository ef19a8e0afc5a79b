"""The controls that every page shares."""

from contextlib import suppress
from functools import partial

import streamlit as st

from recsys.errors import SonglabError
from recsys.present.findings import count
from recsys.settings import PRESETS, preset
from recsys.ui.lab import Lab, NotReadyError
from recsys.ui.tab import Display, Tab
from recsys.ui.widgets import bound, controls, literal, show


def draw(lab: Lab, with_sliders: bool) -> None:
    tab = lab.tab
    about, has_test = "", False
    with suppress(SonglabError, NotReadyError):
        about, has_test = lab.sources.title, lab.sources.test is not None
        users, songs = lab.loaded.data.plays.shape
        about += f": {count(users, 'listener')}, {count(songs, 'song')}"
    show("brand", about)
    bound(
        st.pills,
        "Methods",
        list(tab.settings),
        key="methods",
        value=tab.shown,
        on_change=lambda names: setattr(tab, "shown", list(names)),
        format_func=lambda name: literal(tab.settings[name].label),
        selection_mode="multi",
    )
    _presets(tab)
    with st.container(gap="xsmall"):
        show("note", "Sliders")
        for name, method in tab.settings.items():
            if with_sliders and name in tab.shown and method.params():
                panel = st.expander(literal(method.label), key=f"panel-{name}", on_change="rerun")
                if panel.open:
                    with panel:
                        controls(partial(tab.settings.__getitem__, name), tab.apply, name)
        panel = st.expander("Split and scoring", key="panel-split", on_change="rerun")
        if panel.open:
            names = (
                ["score_on", "seed", "k"]
                if has_test
                else ["holdout", "split_by", "score_on", "seed", "k"]
            )
            with panel:
                controls(
                    lambda: tab.protocol, lambda new: setattr(tab, "protocol", new), "split", names
                )
    controls(lambda: tab.display, lambda new: setattr(tab, "display", new), "display")
    st.button(
        "Reset all settings",
        icon=":material/restart_alt:",
        type="tertiary",
        on_click=_reset,
        args=(tab,),
    )


def _presets(tab: Tab) -> None:
    current = next((name for name in PRESETS if preset(name) == tab.settings), None)
    bound(
        st.selectbox,
        "Settings",
        list(PRESETS),
        key="preset",
        value=current,
        on_change=lambda name: name and tab.settings.update(preset(name)),
        format_func=PRESETS.__getitem__,
        placeholder="Your own",
        filter_mode=None,
        help=(
            "Recommended is what works on real data. Textbook "
            "is how these methods are usually taught."
        ),
    )


def _reset(tab: Tab) -> None:
    tab.settings.update(preset())
    tab.protocol, tab.display = tab.launch.protocol, Display()
