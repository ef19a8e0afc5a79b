"""What every page shares: navigation, the sidebar, the URL, and the wait for jobs."""

import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit import net_util

from recsys.errors import SonglabError
from recsys.formats.demo import NOTE
from recsys.methods.method import can_learn_for_few
from recsys.present import markup
from recsys.study import launch, link
from recsys.ui import server, sidebar
from recsys.ui.lab import JOBS, Lab, NotReadyError
from recsys.ui.page import Page
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, show
from recsys.words import count

PAGES = {
    "compare": ":material/queue_music:",
    "evaluate": ":material/leaderboard:",
    "scores": ":material/ssid_chart:",
    "tune": ":material/tune:",
    "explore": ":material/explore:",
    "data": ":material/database:",
    "report": ":material/description:",
}
ICON = '<svg viewBox="0 0 100 100"><text y="88" font-size="88">&#x1F3A7;</text></svg>'
"""A Material icon would be fetched from Google, and a bare emoji takes Streamlit long to check."""
POLL_SECONDS = 0.3
"""Between polls, and also how long each waits: a result shows at once, for few redraws."""
PROGRESS_ROWS = 6
_running = threading.local()
# As in cli/serve.py, for a plain `streamlit run`.
net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def page(page_file: str) -> Page:
    """A page script's first call.

    On a fresh server, Streamlit runs a linked page without app.py. This then hands over to it.
    """
    if getattr(_running, "page", None) is None:
        run(Path(page_file).parent)
        st.stop()
    return _running.page


def run(folder: Path) -> None:
    st.set_page_config(page_icon=ICON, layout="wide", initial_sidebar_state=300)
    scripts = {
        name: st.Page(
            folder / f"{name}.py", title=name.capitalize(), icon=icon, default=name == "compare"
        )
        for name, icon in PAGES.items()
    }
    script = st.navigation(list(scripts.values()), position="top")
    st.set_page_config(page_title=f"{script.title} · Songlab")
    st.html(f"<style>{markup.source('parts.css')}{markup.source('app.css')}</style>")
    tab = _tab(script.title)
    if wanted := tab.go_to:
        tab.go_to = None
        st.switch_page(scripts[wanted])
    current = _running.page = Page(tab)
    try:
        _body(current, script)
    finally:
        _running.page = None
    current.lab.release_the_rest()
    if (query := link.to_query(tab.study, tab.view, tab.start)) != _query():
        st.query_params.from_dict(query)
    if current.lab.waiting:
        _wait(current.lab)
    elif "altair" not in sys.modules:  # Compare has no chart, but the next page will.
        threading.Timer(0.5, import_module, ["altair"]).start()


def _query() -> link.Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def _tab(title: str) -> Tab:
    if "tab" not in st.session_state:
        st.session_state.update(tab=Tab(launch.current(), _query()), page=title)
        server.drop_state_once_closed()
    tab: Tab = st.session_state.tab
    if st.session_state.page != title:
        st.session_state.page = title
        tab.look(section="")
    # An address that the app has not written says nothing of it.
    if server.came_by_history() and "v" in st.query_params:
        tab.return_to(_query())
    tab.settle_lists(tab.study)  # The data's file may have changed since the last run.
    return tab


def _body(current: Page, script: st.Page) -> None:
    tab, lab = current.tab, current.lab
    for errand in tab.errands.values():
        lab.job(errand)
    # Fits start before anything is drawn, and go on whichever page is open.
    with suppress(SonglabError, NotReadyError):
        if is_compare := script.title == "Compare":
            current.choose_listener()  # The fits would hold that up.
        for contender in current.contenders:
            can_wait = is_compare and can_learn_for_few(contender.method)
            lab.job(current.experiment.fit(contender.method), urgent=not can_wait)
    with st.sidebar:
        sidebar.draw(current, with_sliders=script.title != "Tune")
    notices = st.empty()
    try:
        with st.container(key=f"page-{script.title}"):
            script.run()
    except NotReadyError as waiting:
        show("note", f"{waiting}…")
    except SonglabError as error:
        show("notice", error.problem, "error")
        st.page_link("pages/data.py", label="Go to the Data page", icon=PAGES["data"])
    kinds = dict.fromkeys(tab.errors, "error") | dict.fromkeys(tab.notices, "caution")
    if not tab.study.plays:
        kinds[NOTE] = "caution"
    with suppress(SonglabError, NotReadyError):
        if (listeners := current.run.study.listeners) != tab.study.listeners:
            sample = f"a random sample of {count(listeners, 'listener')}"
            kinds[f"This log is too large to explore whole, so all figures are for {sample}."] = (
                "info"
            )
    if kinds:
        notices.html("".join(markup.part("notice", text, kind) for text, kind in kinds.items()))
    if not lab.waiting:  # Otherwise the next run would wipe them before they are read.
        tab.errors.clear()
        tab.notices.clear()


def _wait(lab: Lab) -> None:
    """Show progress, and run the page again as soon as a job that it waits for ends."""
    jobs, is_first_draw = list(lab.waiting.values()), True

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
    """A row of tabs, of which only the chosen one is computed. Returns its key."""
    tab = current.tab
    chosen = tab.view.section if tab.view.section in titles else next(iter(titles))
    bound(
        st.segmented_control,
        "View",
        list(titles),
        key=f"view-{st.session_state.page}",
        value=chosen,
        on_change=lambda key: tab.look(section=key),
        format_func=titles.__getitem__,
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )
    return chosen
