"""Decides whether visitors need a token, and sets up the web server accordingly."""

import ipaddress
import os
import secrets
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress

import streamlit as st
from starlette.middleware import Middleware

from recsys.engine import launch
from recsys.ui import server

TOKEN = "SONGLAB_TOKEN"
LOGIN = "SONGLAB_LOGIN"
"""If this variable is `proxy`, a proxy has a login of its own, and no token is made."""
TOKEN_BYTES = 24
_is_set_up = False


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def is_shared(address: str | None, names: Sequence[str]) -> bool:
    """Tells whether others may reach a server. Streamlit takes no address, or no names, as all."""
    return not (address and names and all(map(is_loopback, [address, *names])))


def token_for(shared: bool, environment: Mapping[str, str]) -> str | None:
    """Returns the token that was set, or else a new one if the app is shared with no login."""
    if given := environment.get(TOKEN, "").strip():
        return given
    if shared and environment.get(LOGIN) != "proxy":
        return secrets.token_hex(TOKEN_BYTES)
    return None


def _is_shared_now() -> bool:
    address, names = st.get_option("server.address"), st.get_option("server.allowedHosts")
    return launch.current().is_shared or is_shared(address, names)


def middleware() -> list[Middleware]:
    """Returns what is to stand before the app, and says on the terminal who can get in."""
    global _is_set_up
    server.prevent_address_lookup()
    shared = _is_shared_now()
    token = token_for(shared, os.environ)
    _is_set_up = True
    if token is None:
        if shared:
            _announce(f"{LOGIN}=proxy is set: whoever reaches this port sees the data, unasked.")
        return []

    from recsys.ui.sign_in import RequireToken  # The usual start does without its templates.

    if token == os.environ.get(TOKEN, "").strip():
        _announce(f"Visitors are asked for the token in {TOKEN}.")
    else:
        _announce(f"Visitors are asked for this token: {token}")
    return [Middleware(RequireToken, token)]


def _announce(text: str) -> None:
    print(f"\n  {text}", file=sys.stderr, flush=True)


def stop_if_unguarded() -> None:
    """Ends a page's run if it needs a token, but the server was started without `middleware`."""
    has_visitor = bool(st.context.headers)  # Under `AppTest`, there is no server and no request.
    if has_visitor and not _is_set_up and token_for(_is_shared_now(), os.environ):
        st.error("This server cannot ask for the token, so it shows nothing. Start `songlab`.")
        st.stop()


@asynccontextmanager
async def opening_browser(_: st.App) -> AsyncIterator[None]:
    """Opens a browser once the server listens, which Streamlit does only for a plain script."""
    if not st.get_option("server.headless"):
        host, port = st.get_option("browser.serverAddress"), st.get_option("server.port")
        scheme = "https" if st.get_option("server.sslCertFile") else "http"
        host = f"[{host}]" if ":" in host else host
        url = f"{scheme}://{host}:{port}/{st.get_option('server.baseUrlPath').strip('/')}"
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    yield
