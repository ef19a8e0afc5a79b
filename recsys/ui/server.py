"""What Streamlit's server knows or keeps, and offers no public call for."""

import gc
import threading
import time
from asyncio import Future
from typing import cast

from streamlit import config, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from recsys.formats.unpack import File

WATCH_SECONDS = 2


def came_by_history() -> bool:
    """Whether Back or Forward led to this run. Every other run comes with an address too."""
    context = get_script_run_ctx()
    return bool(context and context.is_history_navigation)


def take_over(upload: UploadedFile) -> File:
    """The server would keep its own copy until long after the tab has closed."""
    file = File(upload.name, upload.getvalue())
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)  # type: ignore[attr-defined]
    return file


def collect_soon() -> None:
    """Widgets' callbacks hold on to data in cycles, which only a full collection frees."""
    timer = threading.Timer(WATCH_SECONDS, gc.collect)
    timer.daemon = True
    timer.start()


def drop_state_once_closed() -> None:
    """When this tab can no longer reconnect. Streamlit would wait for another tab to close."""
    if not (context := get_script_run_ctx()) or not runtime.exists():
        return
    server, session = runtime.get_instance(), context.session_id
    # Once its time is up, Streamlit no longer finds the session to close it.
    patience = config.get_option("server.disconnectedSessionTTL") - 3 * WATCH_SECONDS

    def close() -> None:
        server.close_session(session)
        # The server's loop still refers to the last session that it has served.
        context.session_state._state.clear()
        context.session_state._state._new_widget_state.widget_metadata.clear()
        context.fragment_storage.clear()
        collect_soon()

    def watch() -> None:
        last_seen = time.monotonic()
        while time.monotonic() - last_seen <= max(patience, 0) + WATCH_SECONDS / 2:
            time.sleep(WATCH_SECONDS)
            if server.is_active_session(session):
                last_seen = time.monotonic()
        cast(Future[None], server.stopped).get_loop().call_soon_threadsafe(close)

    threading.Thread(target=watch, daemon=True).start()
