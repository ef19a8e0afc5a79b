"""Songlab's web app. Start it with `songlab`, or with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from recsys.ui import access

PAGES = {
    "compare": "queue_music",
    "evaluate": "leaderboard",
    "scores": "ssid_chart",
    "tune": "tune",
    "explore": "explore",
    "data": "database",
    "report": "description",
}
"""The scripts in pages/ with their icons, in the menu's order. The first is the home page."""

if __spec__:  # Streamlit imports this file once to get the server, which it finds by `st.App`.
    app = st.App(__file__, middleware=access.middleware(), lifespan=access.opening_browser)
else:  # The server then runs it as a script for each page.
    from recsys.ui import shell

    access.stop_if_unguarded()
    shell.run(Path(__file__).parent / "pages", PAGES, after_error="data")
