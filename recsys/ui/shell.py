"""What every page shares: navigation, the sidebar, the URL, and the wait for jobs."""

import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import streamlit as st

from recsys import launch
from recsys.data.demo import NOTE
from recsys.errors import SonglabError
from recsys.present import markup
from recsys.ui import link, sidebar
from recsys.ui.lab import JOBS, Lab, NotReadyError
from recsys.ui.tab import Tab
from recsys.ui.widgets import bound, show

PAGES = {
    "compare": ":material/queue_music:",
    "evaluate": ":material/leaderboard:",
    "scores": ":material/ssid_chart:",
    "tune": ":material/tune:",
    "explore": ":material/explore:",
    "data": ":material/database:",
    "report": ":material/description:",
}
POLL_SECONDS = 0.3
"""Between polls, and also how long each waits: a result shows at once, for few redraws."""
_run = threading.local()


def lab(page_file: str) -> Lab:
    """A page script's first call.

    On a fresh server, Streamlit runs a linked page without app.py. This then hands over to it.
    """
    if getattr(_run, "lab", None) is None:
        run(Path(page_file).parent)
        st.stop()
    return _run.lab


def run(folder: Path) -> None:
    # The browser would fetch a Material page icon from Google; an emoji is drawn locally.
    st.set_page_config(page_icon="🎧", layout="wide", initial_sidebar_state=300)
    pages = [
        st.Page(
            folder / f"{name}.py", title=name.capitalize(), icon=icon, default=name == "compare"
        )
        for name, icon in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · Songlab")
    st.html(f"<style>{markup.stylesheet('parts.css')}{markup.stylesheet('app.css')}</style>")
    tab = _tab(page.title)
    if wanted := tab.scratch.pop("go_to", None):
        st.switch_page(pages[list(PAGES).index(wanted)])
    lab = _run.lab = Lab(tab)
    try:
        _body(lab, page)
    finally:
        _run.lab = None
    lab.release_the_rest()
    if (url := link.to_url(tab)) != st.query_params.to_dict():
        st.query_params.from_dict(url)
    _wait(lab)
    if (
        not lab.waiting and "altair" not in sys.modules
    ):  # Compare has no chart, but the next page will.
        threading.Timer(0.5, import_module, ["altair"]).start()


def _tab(page: str) -> Tab:
    if "tab" not in st.session_state:
        st.session_state.update(tab=Tab(launch.current()), page=page)
        link.from_url(st.session_state.tab, st.query_params.to_dict())
    tab: Tab = st.session_state.tab
    if st.session_state.page != page:
        st.session_state.page, tab.section = page, ""
    return tab


def _body(lab: Lab, page: st.Page) -> None:
    tab = lab.tab
    for errand in tab.errands.values():
        lab.job(errand)
    # Fits start before anything is drawn, and go on whichever page is open.
    with suppress(SonglabError, NotReadyError):
        for contender in lab.contenders:
            lab.job(lab.experiment.fit(contender.method))
    with st.sidebar:
        sidebar.draw(lab, with_sliders=page.title != "Tune")
    notices = st.empty()
    try:
        with st.container(key=f"page-{page.title}"):
            page.run()
    except NotReadyError as waiting:
        show("note", f"{waiting}…")
    except SonglabError as error:
        show("notice", str(error), "error")
        st.page_link("pages/data.py", label="Choose other data", icon=PAGES["data"])
    lines = [(message, "error") for message in dict.fromkeys(tab.messages)]
    lines += [(NOTE, "caution")] if tab.data.origin == "demo" else []
    if lines:
        notices.html("".join(markup.part("notice", *line) for line in lines))
    if not lab.waiting:  # Otherwise the next run would wipe them before they are read.
        tab.messages.clear()


def _wait(lab: Lab) -> None:
    """Show progress, and run the page again as soon as a job that it waits for ends."""
    jobs = list(lab.waiting.values())
    if not jobs:
        return
    first_draw = [True]

    @st.fragment(run_every=POLL_SECONDS)
    def poll() -> None:
        # The page's own run must end normally, or what it replaced would stay on screen.
        if not (first_draw and first_draw.pop()) and JOBS.wait_for_any(jobs, POLL_SECONDS):
            st.rerun()
        show("progress", list({job.label: job.progress for job in jobs[::-1]}.items())[::-1][:6])

    with st.container(key="progress"):
        poll()


def sections(lab: Lab, titles: dict[str, str]) -> str:
    """A row of tabs, of which only the chosen one is computed. Returns its key."""
    tab = lab.tab
    chosen = tab.section if tab.section in titles else next(iter(titles))
    bound(
        st.segmented_control,
        "View",
        list(titles),
        key=f"view-{st.session_state.page}",
        value=chosen,
        on_change=lambda key: setattr(tab, "section", key),
        format_func=titles.__getitem__,
        required=True,
        wrap=True,
        label_visibility="collapsed",
    )
    return chosen
