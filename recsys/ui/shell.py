"""Runs what every page shares: navigation, the sidebar, the URL, and the wait for jobs."""

import runpy
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import streamlit as st

from recsys.engine import launch
from recsys.engine.scoring import fit_of
from recsys.errors import SonglabError
from recsys.formats.demo import NOTE
from recsys.methods.method import can_learn_for_few
from recsys.present import markup
from recsys.study import link
from recsys.ui import own, server, sidebar
from recsys.ui.page import Page
from recsys.ui.tab import Tab
from recsys.ui.waiting import JOBS, NotReadyError
from recsys.ui.widgets import button, segments, show
from recsys.words import count

ICON = '<svg viewBox="0 0 100 100"><text y="88" font-size="88">&#x1F3A7;</text></svg>'
"""The tab's icon. A Material icon would be fetched from Google, and a bare emoji is slow."""
POLL_SECONDS = 0.3
"""The time between polls. Each also waits so long, so that a result shows at once."""
PROGRESS_ROWS = 6
_running = threading.local()
server.prevent_address_lookup()


def page(
    page_file: str, needs_run: bool = True, has_sliders: bool = False, shows_lists: bool = False
) -> Page:
    """Starts the fits and draws the sidebar. Every page's script calls this first.

    needs_run: The page has nothing to show before the data is read and split.
    has_sliders: The page has the methods' sliders, so the sidebar leaves them out.
    shows_lists: The page opens on one listener's lists, which then go before the whole fits.
    """
    current: Page | None = getattr(_running, "page", None)
    if current is None:  # On a fresh server, Streamlit runs a linked page without app.py.
        runpy.run_path(str(Path(page_file).parents[1] / "app.py"))
        st.stop()
    current.prepare()
    if not current.obstacle:
        if shows_lists:
            with suppress(SonglabError, NotReadyError):  # The page itself tells of either.
                current.need_listener()
        for method in (contender.method for contender in current.run.contenders):
            can_wait = shows_lists and (can_learn_for_few(method) or bool(current.waiting))
            current.start(fit_of(current.run.scoring, method), urgent=not can_wait)
    with st.sidebar:
        sidebar.draw(current, with_sliders=not has_sliders)
    if needs_run:
        current.require_run()
    return current


def run(folder: Path, icons: Mapping[str, str], after_error: str) -> None:
    """Draws the menu and runs the open page. An error links to the page `after_error`."""
    st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=300)
    scripts = {
        name: st.Page(
            folder / f"{name}.py",
            title=name.capitalize(),
            icon=f":material/{icon}:",
            default=at == 0,
        )
        for at, (name, icon) in enumerate(icons.items())
    }
    script = st.navigation(list(scripts.values()), position="top")
    st.set_page_config(page_title=f"{script.title} · Songlab")
    st.html(f"<style>{markup.source('parts.css')}{markup.source('app.css')}</style>")
    tab = _tab(script.title)
    if tab.is_going_home:
        tab.is_going_home = False
        st.switch_page(next(iter(scripts.values())))
    current = _running.page = Page(tab)
    try:
        _body(current, script, scripts[after_error])
    finally:
        _running.page = None
    current.release_the_rest()
    if (query := tab.address()) != _query():
        st.query_params.from_dict(query)
    if current.waiting:
        _show_progress(current)


def _query() -> link.Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _tab(title: str) -> Tab:
    if "tab" not in st.session_state:
        st.session_state.update(tab=Tab(launch.current(), _query()), page=title)
        server.drop_state_once_closed()
    tab: Tab = st.session_state.tab
    # An address that the app has not written says nothing of it.
    if server.came_by_history() and "v" in st.query_params:
        if _query() != tab.address():
            tab.return_to(_query())
    elif st.session_state.page != title:
        tab.look(section="")
    st.session_state.page = title
    tab.follow_files()
    return tab


def _body(current: Page, script: st.Page, after_error: st.Page) -> None:
    tab = current.tab
    if tab.search:
        current.start(tab.search)
    notices, losses = st.empty(), st.empty()
    tab.unoffered.clear()
    try:
        with st.container(key=f"page-{script.title}"):
            script.run()
    except NotReadyError as waiting:
        show("note", f"{waiting}…" if current.waiting else f"{waiting}.")
    except SonglabError as error:
        show("notice", error.problem, "error")
        st.page_link(after_error, label=f"Go to the {after_error.title} page")
    if not current.waiting:  # Until then, more may come on offer.
        tab.drop_unoffered()
    if lost := own.missed_on(script.title, tab.lost - tab.value.held):
        with losses.container(horizontal=True, vertical_alignment="center"):
            show("notice", own.loss(lost), "caution")
            button("Go on without", tab.do_without, lost, key="do-without")
    kinds = dict.fromkeys(tab.errors, "error") | dict.fromkeys(tab.notices, "caution")
    if not tab.study.plays:
        kinds[NOTE] = "caution"
    if (listeners := current.run.study.listeners) != tab.study.listeners:
        sample = f"a random sample of {count(listeners, 'listener')}"
        kinds[f"This log is too large to explore whole, so all figures are for {sample}."] = "info"
    if kinds:
        notices.html("".join(markup.part("notice", text, kind) for text, kind in kinds.items()))
    if not current.waiting:  # Otherwise the next run would wipe them before they are read.
        tab.errors.clear()
        tab.notices.clear()


def _show_progress(current: Page) -> None:
    """Shows progress, and runs the page again as soon as a job that it waits for ends."""
    jobs, is_first_draw = list(current.waiting.values()), True

    @st.fragment(run_every=POLL_SECONDS)
    def poll() -> None:
        nonlocal is_first_draw
        # The page's own run must end normally, or what it replaced would stay on screen.
        if not is_first_draw and JOBS.wait_for_any(jobs, POLL_SECONDS):
            st.rerun()
        is_first_draw = False
        done: dict[str, float] = {}
        for job in jobs:
            done.setdefault(job.label, job.progress)
        show("progress", list(done.items())[:PROGRESS_ROWS])

    with st.container(key="progress"):
        poll()


def sections(current: Page, titles: dict[str, str]) -> str:
    """Draws a row of views, of which only the chosen one is computed, and returns its key."""
    tab = current.tab
    if tab.view.section not in ("", *titles):
        tab.notices.append("The view that was asked for is not on offer here, so this is another.")
        tab.look(section="")
    chosen = tab.view.section or next(iter(titles))
    segments(
        "View",
        titles,
        key=f"view-{st.session_state.page}",
        value=chosen,
        on_change=lambda key: tab.look(section=key),
        required=True,
        wrap=True,
    )
    return chosen
