"""Deals with Streamlit's server. No other module uses Streamlit's private parts."""

import gc
import math
import threading
import time
from contextlib import suppress
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.typing import UploadedFile

from recsys.formats.tables.unpack import File

if TYPE_CHECKING:
    from streamlit.delta_generator import DeltaGenerator as Container  # It has no public home.
else:
    Container = Any

WATCH_SECONDS = 2
GRACE_SECONDS = 3
"""A tab counts as open for this long after it has disconnected, so that it can reconnect."""
GONE = (ImportError, AttributeError, TypeError)
"""A private part raises one of these once Streamlit has removed or changed it."""


class Connection:
    """Identifies one browser tab until it disconnects. A tab that reconnects gets a new one."""

    _open_until = math.inf

    def is_open(self) -> bool:
        return time.monotonic() < self._open_until

    def close(self) -> None:
        self._open_until = time.monotonic() + GRACE_SECONDS


@st.cache_resource(scope="session", on_release=Connection.close, show_spinner=False)
def this_connection() -> Connection:
    """Returns the connection of the tab whose page is being drawn."""
    return Connection()


def prevent_address_lookup() -> None:
    """Keeps Streamlit from asking an outside service for this machine's public address."""
    with suppress(*GONE):
        resolve_name("streamlit.net_util").get_external_ip = lambda: None


def came_by_history() -> bool:
    """Returns whether the browser's Back or Forward button led to this run of the page."""
    with suppress(*GONE):
        return bool(_run_context().is_history_navigation)
    return False


def take_over(upload: UploadedFile) -> File:
    """Returns an upload as a File, and frees the server's copy, which would outlive the tab."""
    with suppress(*GONE):
        context = _run_context()
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
    return File(upload.name, upload.getvalue())


def collect_soon() -> None:
    """Schedules a full garbage collection, because widgets' callbacks hold data in cycles."""
    timer = threading.Timer(WATCH_SECONDS, gc.collect)
    timer.daemon = True
    timer.start()


def drop_state_once_closed() -> None:
    """Frees this tab's state once it cannot reconnect. Streamlit waits for another tab to close."""
    # Once its time is up, Streamlit no longer finds the session to close it.
    patience = st.get_option("server.disconnectedSessionTTL") - 3 * WATCH_SECONDS

    def close() -> None:
        collect_soon()
        with suppress(*GONE):
            server.close_session(context.session_id)
            # The server's loop still refers to the last session that it has served.
            context.session_state._state.clear()
            context.session_state._state._new_widget_state.widget_metadata.clear()
            context.fragment_storage.clear()

    def watch() -> None:
        last_seen = time.monotonic()
        with suppress(*GONE):
            while time.monotonic() - last_seen <= max(patience, 0) + WATCH_SECONDS / 2:
                time.sleep(WATCH_SECONDS)
                # A Connection would miss an idle tab that reconnects, since no page runs then.
                if server.is_active_session(context.session_id):
                    last_seen = time.monotonic()
            server.stopped.get_loop().call_soon_threadsafe(close)

    with suppress(*GONE, RuntimeError):  # RuntimeError means that no server is running.
        server, context = resolve_name("streamlit.runtime:get_instance")(), _run_context()
        threading.Thread(target=watch, daemon=True).start()


def _run_context() -> Any:
    return resolve_name("streamlit.runtime.scriptrunner:get_script_run_ctx")()
