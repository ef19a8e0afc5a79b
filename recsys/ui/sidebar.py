"""Draws the sidebar, which has the controls that every page shares."""

from functools import partial
from typing import Any

import streamlit as st

from recsys.methods.method import PRESETS
from recsys.study import sources, versions
from recsys.study.link import View
from recsys.study.options import Group
from recsys.study.study import Study
from recsys.ui import cut, own, rules, scripts, uses
from recsys.ui.page import Page
from recsys.ui.state import CompareState, TuneState
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, button, controls, literal, show
from recsys.words import count


def draw(page: Page, with_sliders: bool) -> None:
    tab, settings = page.tab, page.tab.study.settings
    about = sources.title_of(tab.study)
    if page.data:
        users, songs = page.data.plays.shape
        about += f": {count(users, page.data.noun)}, {count(songs, 'song')}"
    if tab.study.values_in(Group.FILTERS) != Study.at_defaults().values_in(Group.FILTERS):
        about += ", after filters"
    if tab.study.test:
        about += f". Scored against {versions.name_of(tab.study.test)}"
    show("brand", about)
    uses.choice(page)
    bound(
        st.pills,
        "Methods",
        [name for name, method in settings.items() if page.offers(method)],
        key="methods",
        value=tab.study.method_names,
        on_change=tab.show_methods,
        format_func=lambda name: literal(settings[name].label),
        selection_mode="multi",
    )
    if page.split and not page.obstacle and page.run.sitting_out:
        show("note", page.run.sitting_out)
    _presets(tab)
    with st.container(gap="xsmall"):
        show("note", "Sliders")
        for method in tab.study.methods:
            if with_sliders and (names := page.sliders_of(method)):
                name = method.name
                panel = st.expander(literal(method.label), key=f"panel-{name}", on_change="rerun")
                if panel.open:
                    with panel:
                        controls(method, partial(_set_parameters, tab, name), name, names)
        panel = st.expander("Split and scoring", key="panel-split", on_change="rerun")
        if panel.open:
            with panel:
                cut.how_to_split(page)
                controls(tab.study, tab.change, "split", ["score_on", "seed", "metric", "k"])
        rules.panel(page)
    controls(tab.view, lambda values: tab.look(**values), "display")
    button("Reset all settings", _reset, tab, icon=":material/restart_alt:", type="tertiary")
    scripts.address_bar(own.named(held) if (held := tab.value.held) else "")


def _set_parameters(tab: Tab, method: str, values: dict[str, Any]) -> None:
    tab.apply(tab.study.settings[method].with_values(values))


def _presets(tab: Tab) -> None:
    settings = tab.study.settings.values()
    current = next((name for name in PRESETS if all(m == m.preset(name) for m in settings)), None)

    def choose(name: str | None) -> None:
        if name:
            tab.choose(tab.study.with_preset(name))
            tab.state(TuneState).drafts.clear()

    bound(
        st.selectbox,
        "Settings",
        PRESETS,
        key="preset",
        value=current,
        on_change=choose,
        placeholder="Your own",
        filter_mode=None,
        help="Recommended is what works on real data. "
        "Textbook is how these methods are usually taught.",
    )


def _reset(tab: Tab) -> None:
    """Returns the settings to what the app was started with."""
    groups = (Group.SPLIT, Group.TARGET, Group.BACKTEST, Group.SEED, Group.FILTERS, Group.SAMPLE)
    values = tab.start.values_in(*groups) | {"k": tab.start.k, "metric": tab.start.metric}
    if tab.study.test or not tab.study.has_plays(tab.start.plays):
        values |= {name: getattr(Study, name) for name in tab.start.values_of_time}
    if values["target"] != tab.study.target:
        values["methods"] = tab.start.method_names
    study = tab.study.with_values(values)
    tab.choose(study.with_settings(*tab.start.settings.values()).with_rules_of(tab.start))
    tab.look(n=View.n)
    tab.state(CompareState).seen.clear()
    tab.state(TuneState).drafts.clear()
