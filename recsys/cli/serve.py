"""Starts the web app."""

import runpy
import signal
import socket
import sys
import threading
from argparse import Namespace
from pathlib import Path

import psutil

from recsys.engine import launch
from recsys.engine.run import Run
from recsys.errors import SonglabError
from recsys.ranking import warm_up

LOCAL_NAMES = ["localhost", "127.0.0.1", "::1"]
SWITCH_SECONDS = 0.0005
"""A thread waits this long for a busy one after each array operation. Python's default is 5 ms."""


def script() -> Path:
    """Returns the path of app.py: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    packed = package / "_app" / "app.py"
    return packed if packed.is_file() else package.parent / "app.py"


def server_options(host: str, port: int | None, extra_names: list[str]) -> list[str]:
    """Returns Streamlit's flags. They allow only known host names, which defeats DNS rebinding."""
    from recsys.ui.access import is_loopback  # This loads Streamlit.

    names = [*LOCAL_NAMES, *extra_names]
    shown = host
    if host in ("0.0.0.0", "::"):
        addresses = [a for card in psutil.net_if_addrs().values() for a in card]
        names += [a.address for a in addresses if a.family == socket.AF_INET]
        shown = "localhost"
    if not is_loopback(host):
        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
    return [
        f"--server.address={host}",
        f"--browser.serverAddress={shown}",  # Without it, Streamlit looks up the public address.
        *([f"--server.port={port}"] if port else []),
        *(f"--server.allowedHosts={name}" for name in dict.fromkeys([*names, host])),
    ]


def serve(run: Run, args: Namespace) -> None:
    try:
        family = socket.AF_INET6 if ":" in args.host else socket.AF_INET
        socket.create_server((args.host, args.port or 0), family=family).close()
    except OSError as error:
        place = f"{args.host}, port {args.port}" if args.port else args.host
        raise SonglabError(f"Cannot listen on {place}: {error.strerror}.") from error
    names_data = bool(args.demo or args.settings or args.rerun)
    launch.configure(launch.Launch(run.study, names_data, run.store, bool(args.allow_host)))
    sys.setswitchinterval(SWITCH_SECONDS)
    threading.Thread(target=launch.current().prepare, daemon=True).start()
    # Streamlit loads here, while the data is being read.
    flags = server_options(args.host, args.port, args.allow_host)
    threading.Thread(target=warm_up, daemon=True).start()
    flags += ["--server.headless=true"] if args.no_browser else []
    for stop in (signal.SIGINT, signal.SIGTERM):  # The server raises it anew once it has shut down.
        signal.signal(stop, lambda *_: sys.exit(0))
    sys.argv = ["streamlit", "run", str(script()), *flags]
    runpy.run_module("streamlit", run_name="__main__")  # As `python -m streamlit` does.
